import { statSync } from 'node:fs';

export const TYPESCRIPT = /\.m?ts$/;
const ENDINGS = ['.ts', '.mts', '.js', '.mjs', '/index.ts', '/index.mts', '/index.js', '/index.mjs'];

export const isFile = (url: string): boolean => {
  try {
    return statSync(new URL(url)).isFile();
  } catch {
    return false;
  }
};

/** As TypeScript does, a TypeScript file prefers `x.ts` to the `x.js` that may be a stale build of it. */
export function findFile(url: string, parent: string): string {
  const source = url.replace(/\.(m?)js$/, '.$1ts');
  const spellings = TYPESCRIPT.test(parent) ? [source, url] : [url, source];
  return [...spellings, ...ENDINGS.map((ending) => url.replace(/\/$/, '') + ending)].find(isFile) ?? url;
}
