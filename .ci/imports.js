// Checks the direction of imports in the project at the given path, by default this one.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';

/** A folder of src/ imports only those before it. */
const LAYERS = [
  'kernel',
  'support',
  'values',
  'model',
  'execute',
  'trace',
  'search',
  'xstate',
  'packs',
  'load',
  'cluster',
  'run',
  'conform',
  'lab',
  'suite',
  'viewer',
  'cli',
];
const ENTRY_POINT = /^everypath(\/(xstate|lab|packs|openflow|invariants\/[\w-]+))?$/;
const IMPORT = /(?:\bfrom|\bimport\s*\(?|\brequire\s*\()\s*(['"`])([^'"`\s]+)\1/g;

/** src/index.ts gathers everything but the command line. */
const rankOf = (path) =>
  /^src\/index\.[jt]s$/.test(path) ? LAYERS.indexOf('cli') - 0.5 : LAYERS.indexOf(path.split('/')[1]);

function problemWith(file, specifier) {
  const [area] = file.split('/');
  if (/^everypath(\/|$)/.test(specifier)) {
    if (area === 'src') return 'src/ imports itself by path, so that the direction shows';
    return ENTRY_POINT.test(specifier) ? undefined : 'that is not a public entry point';
  }
  if (!/^[./]/.test(specifier)) return undefined;
  const target = posix.join(specifier.startsWith('.') ? posix.dirname(file) : '', specifier);
  const allowed = area === 'models' ? ['models', 'invariants'] : [area];
  if (!allowed.includes(target.split('/')[0])) return `${area}/ imports by path only from ${allowed.join('/ and ')}/`;
  return area === 'src' && rankOf(target) > rankOf(file) ? 'a folder imports only those above it' : undefined;
}

function problemsIn(root, file) {
  if (file.startsWith('src/') && rankOf(file) < 0) return [`${file}: its folder is not among the layers`];
  const code = readFileSync(join(root, file), 'utf8').replace(/^\s*(\/\/|\/?\*).*$/gm, '');
  return [...code.matchAll(IMPORT)].flatMap(([, , specifier]) => {
    const problem = problemWith(file, specifier);
    return problem ? [`${file} imports ${specifier}: ${problem}`] : [];
  });
}

const root = process.argv[2] ?? join(import.meta.dirname, '..');
const problems = ['src', 'invariants', 'models']
  .filter((area) => existsSync(join(root, area)))
  .flatMap((area) =>
    readdirSync(join(root, area), { recursive: true }).map((path) => `${area}/${path.replaceAll(sep, '/')}`),
  )
  .filter((file) => /\.m?[jt]s$/.test(file))
  .flatMap((file) => problemsIn(root, file));
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
