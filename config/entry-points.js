import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const root = join(import.meta.dirname, '..');

function filesMatching(pattern) {
  const [folder, rest] = join(root, pattern).split('*');
  return rest ? readdirSync(folder).map((name) => folder + name + rest) : [folder];
}

/** The compiled files of the package's exports, among those whose conditions `accepts` takes. */
export function entryPoints(accepts) {
  const { exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  return Object.values(exports).flatMap((entry) =>
    entry.default && accepts(entry) ? filesMatching(entry.default) : [],
  );
}
