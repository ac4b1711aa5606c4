// Checks what each folder imports in the project at the given path, by default this one.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';

const CORE = ['support', 'values', 'model'];
const ENGINE = [...CORE, 'execute', 'trace', 'cache', 'search'];

/** What each folder of src/ may import, beside itself. */
const MAY_IMPORT = {
  kernel: [],
  support: [],
  values: ['support'],
  model: ['support', 'values'],
  execute: CORE,
  trace: [...CORE, 'execute'],
  cache: [...CORE, 'execute'],
  search: [...CORE, 'execute', 'trace', 'cache'],
  actors: CORE,
  xstate: [...CORE, 'execute'],
  load: [...CORE, 'execute', 'xstate'],
  scale: [...ENGINE, 'load'],
  run: [...ENGINE, 'load', 'scale'],
  conform: [...ENGINE, 'run'],
  async: [...ENGINE, 'run'],
  packs: [...CORE, 'execute'],
  lab: ['support', 'load'],
  'router-suite': ['support', 'values', 'trace', 'lab'],
  ruleset: ['support', 'trace', 'lab'],
  report: [...ENGINE, 'run', 'conform', 'router-suite'],
  explorer: [...ENGINE, 'xstate', 'load', 'run', 'report', 'router-suite'],
  index: [...ENGINE, 'load', 'run', 'conform'],
  cli: [...ENGINE, 'load', 'scale', 'run', 'async', 'conform', 'lab', 'ruleset', 'router-suite', 'report', 'explorer'],
};
/** A pack is written as a user would write one: on the public entry points and the invariants. */
const PACK = /^src\/packs\/[^/]+\//;
const ENTRY_POINT = /^everypath(\/(actors|async|xstate|lab|packs|openflow|invariants\/[\w-]+))?$/;
const IMPORT = /(?:\bfrom|\bimport\s*\(?|\brequire\s*\()\s*(['"`])([^'"`\s]+)\1/g;

const folderOf = (path) => path.split('/')[1].replace(/\.[jt]s$/, '');

function problemWith(file, specifier) {
  const isPack = PACK.test(file);
  const [area] = file.split('/');
  if (/^everypath(\/|$)/.test(specifier)) {
    if (area === 'src' && !isPack) return 'src/ imports itself by path, so that the direction shows';
    return ENTRY_POINT.test(specifier) ? undefined : 'that is not a public entry point';
  }
  if (!/^[./]/.test(specifier)) return undefined;
  const target = posix.join(specifier.startsWith('.') ? posix.dirname(file) : '', specifier);
  const allowed = isPack
    ? [PACK.exec(file)[0], 'invariants/']
    : area === 'models'
      ? ['models/', 'invariants/']
      : [`${area}/`];
  if (!allowed.some((start) => target.startsWith(start)))
    return `it may import by path only from ${allowed.join(' and ')}`;
  if (area !== 'src' || isPack) return undefined;
  const [from, to] = [folderOf(file), folderOf(target)];
  return from === to || MAY_IMPORT[from].includes(to) ? undefined : `${to} is not on the list of ${from}`;
}

function problemsIn(root, file) {
  if (file.startsWith('src/') && !MAY_IMPORT[folderOf(file)]) return [`${file}: its folder has no list`];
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
