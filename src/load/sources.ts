import { readFileSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { decodeText } from '../support/decode.js';
import { findFile, isFile } from './find-file.js';
import type { Origin } from './origin.js';

const IMPORT_BY_PATH = /(?:\bfrom|\bimport\s*\(?)\s*(['"`])(\.\.?\/[^'"`\n]*)\1/g;

/** The text of a model's files and of all that they import by relative path, by absolute path, in a fixed order. */
export function sourcesOf({ model, plugins }: Origin): Map<string, string> {
  const sources = new Map<string, string>();
  const urls = new Set([model, ...plugins].map((file) => pathToFileURL(file).href));
  for (const url of urls) {
    // An import in a comment, or of types alone, may name no file.
    if (!isFile(url)) continue;
    const text = decodeText(readFileSync(new URL(url))).replaceAll('\r\n', '\n');
    sources.set(fileURLToPath(url), text);
    for (const [, , specifier] of text.matchAll(IMPORT_BY_PATH)) urls.add(findFile(new URL(specifier, url).href, url));
  }
  return sources;
}
