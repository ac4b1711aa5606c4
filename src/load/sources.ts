import { fileURLToPath, pathToFileURL } from 'node:url';
import { splitExport } from '../support/model-file.js';
import { findFile, isFile, readSource } from './find-file.js';
import type { Origin } from './origin.js';

const IMPORT = /(?:\bfrom|\bimport\s*\(?|\brequire\s*\()\s*(['"`])((?:\.\.?\/|[^/.'"`\n])[^'"`\n]*)\1/g;

/** The text of a model's files and of all that they import by relative path or alias, in a fixed order. */
export function sourcesOf({ model, plugins }: Origin): Map<string, string> {
  const sources = new Map<string, string>();
  const urls = new Set([splitExport(model).file, ...plugins].map((file) => pathToFileURL(file).href));
  for (const url of urls) {
    // An import in a comment, or of types alone, may name no file.
    if (!isFile(url)) continue;
    const text = readSource(url).replaceAll('\r\n', '\n');
    sources.set(fileURLToPath(url), text);
    for (const [, , specifier] of text.matchAll(IMPORT)) urls.add(findFile(specifier, url) ?? url);
  }
  return sources;
}
