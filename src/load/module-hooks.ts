// Node's module hooks for users' files, which run on a thread of their own.
// A user's file is one that `loadDefault` was given, or that such a file imports by path. Its URL carries a tag.
import { readFileSync } from 'node:fs';
import type { LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath } from 'node:url';
import { transformSync } from 'oxc-transform';
import { decodeText } from '../trace/decode.js';
import { findFile, TYPESCRIPT } from './find-file.js';

const TAG = /\?everypath=\d+$/;
const BY_PATH = /^(\.\.?(\/|$)|\/|file:)/;
const OURS = /^everypath(\/|$)/;
const LENT = /^(immutable|xstate)(\/|$)/;
const ENGINE = new URL('..', import.meta.url).href;

/** These are ES modules whatever they look like, so that they run in strict mode. */
const entries = new Set<string>();

export const resolve: ResolveHook = async (specifier, context, next) => {
  if (TAG.test(specifier)) entries.add(specifier);
  const fromHere = () => next(specifier, { ...context, parentURL: import.meta.url });
  if (OURS.test(specifier)) return fromHere();
  if (LENT.test(specifier)) return Promise.resolve(next(specifier, context)).catch(fromHere);
  const tag = context.parentURL?.match(TAG)?.[0] ?? '';
  const parent = context.parentURL?.replace(TAG, '') ?? '';
  if (!BY_PATH.test(specifier) || !(tag || TYPESCRIPT.test(parent))) return next(specifier, context);
  const resolved = await next(findFile(new URL(specifier, parent).href, parent), context);
  return resolved.url.startsWith(ENGINE) || resolved.url.includes('?') ? resolved : { url: resolved.url + tag };
};

const readText = (path: string): string => decodeText(readFileSync(path));

function positionOf(source: string, byteOffset: number): string {
  const lines = Buffer.from(source)
    .toString('utf8', 0, byteOffset)
    .split(/\r\n?|\n/);
  return `${lines.length}:${lines[lines.length - 1].length + 1}`;
}

function toJavaScript(path: string, url: string, source: string): string {
  const lang = TYPESCRIPT.test(path.toLowerCase()) ? 'ts' : 'js';
  const { code, map, errors } = transformSync(path, source, { lang, sourceType: 'module', sourcemap: true });
  // Warnings count too: they mark syntax whose meaning the transform would change.
  const [problem] = errors;
  if (problem) {
    throw new SyntaxError(`${problem.message} at ${path}:${positionOf(source, problem.labels[0]?.start ?? 0)}`);
  }
  const inlineMap = Buffer.from(JSON.stringify({ ...map, sources: [url] })).toString('base64');
  return `${code}\n//# sourceMappingURL=data:application/json;base64,${inlineMap}`;
}

const isCommonJs = (source: string): boolean =>
  /\bmodule\.exports\b|\bexports\.\w+\s*=/.test(source) && !/(^|;)\s*(import[\s{*'"]|export[\s{*])/m.test(source);

export const load: LoadHook = (taggedUrl, context, next) => {
  const url = taggedUrl.replace(TAG, '');
  if (!url.startsWith('file:') || (url === taggedUrl && !TYPESCRIPT.test(url))) return next(taggedUrl, context);
  const path = fileURLToPath(url);
  const asModule = (source: string) => ({ format: 'module', source, shortCircuit: true });
  if (/\.json$/i.test(path)) return asModule(`export default JSON.parse(${JSON.stringify(readText(path))});`);
  if (!/\.m?[jt]s$/i.test(path)) return next(taggedUrl, context);
  const source = readText(path);
  const isHelper = path.endsWith('.js') && !entries.has(taggedUrl);
  if (isHelper && isCommonJs(source)) return { format: 'commonjs', shortCircuit: true };
  return asModule(toJavaScript(path, url, source));
};
