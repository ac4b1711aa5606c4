import { readFileSync, statSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { decodeText } from '../support/decode.js';
import { aliasesOf } from './project.js';

export const TYPESCRIPT = /\.([cm]?ts|tsx)$/i;
export const SCRIPT = /\.([cm]?[jt]s|[jt]sx)$/i;
export const OURS = /^everypath(\/|$)/;
const BY_PATH = /^(\.\.?(\/|$)|\/|file:)/;
const EXTENSIONS = ['.ts', '.mts', '.tsx', '.cts', '.js', '.mjs', '.jsx', '.cjs', '.json'];
const ENDINGS = [...EXTENSIONS, ...EXTENSIONS.map((extension) => `/index${extension}`)];

export const readSource = (url: string): string => decodeText(readFileSync(new URL(url)));

export const isFile = (url: string): boolean => {
  try {
    return statSync(new URL(url)).isFile();
  } catch {
    return false;
  }
};

/** As TypeScript does, a TypeScript file prefers `x.ts` to the `x.js` that may be a stale build of it. */
function spelt(url: string, parent: string): string | undefined {
  const sources = [url.replace(/\.([cm]?)js$/, '.$1ts'), url.replace(/\.jsx?$/, '.tsx')].filter((each) => each !== url);
  const spellings = TYPESCRIPT.test(parent) ? [...sources, url] : [url, ...sources];
  return [...spellings, ...ENDINGS.map((ending) => url.replace(/\/$/, '') + ending)].find(isFile);
}

/** A tsconfig.json that cannot be used is reported only once an import is not found without it. */
function aliasesIfKnown(specifier: string, parent: string): string[] {
  try {
    return aliasesOf(specifier, fileURLToPath(parent));
  } catch {
    return [];
  }
}

/** The URL of the user's file that an import names, by path or by an alias. Nothing for a package. */
export function findFile(specifier: string, parent: string): string | undefined {
  if (BY_PATH.test(specifier)) {
    const { href } = new URL(specifier, parent);
    return spelt(href, parent) ?? href;
  }
  if (isBuiltin(specifier) || OURS.test(specifier)) return undefined;
  return aliasesIfKnown(specifier, parent)
    .map((path) => spelt(pathToFileURL(path).href, parent))
    .find((url) => url !== undefined);
}
