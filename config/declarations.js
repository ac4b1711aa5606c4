// Deletes the declaration files that no entry point leads to. They would add 2 MB to every install.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { entryPoints, root } from './entry-points.js';

const IMPORT_BY_PATH = /\b(?:from|import)\s*\(?['"](\.[^'"]*)\.js['"]/g;

const reached = new Set(entryPoints(() => true).map((entry) => entry.replace(/js$/, 'd.ts')));
for (const file of reached) {
  for (const [, path] of readFileSync(file, 'utf8').matchAll(IMPORT_BY_PATH))
    reached.add(join(dirname(file), `${path}.d.ts`));
}
for (const name of readdirSync(join(root, 'dist'), { recursive: true })) {
  const file = join(root, 'dist', name);
  if (file.endsWith('.d.ts') && !reached.has(file)) rmSync(file);
}
