// What steps read from the machine while they run. A search that goes on later, or elsewhere, must find the same.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { createRequire, syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Program } from '../../model/program.js';
import { isInRun } from './ambient.js';
import { libraryCallers } from './callers.js';
import { Outside } from './outside.js';

type Callable = (...args: unknown[]) => unknown;

/** Only a hash is kept, since a variable may hold a secret. */
export type Input = [kind: Kind, name: string, digest: string];

const SYSTEM = ['hostname', 'homedir', 'tmpdir', 'platform', 'arch', 'release', 'availableParallelism', 'totalmem'];
/** V8 reads these for itself, so they count as read by any model whose code or data could ask for them. */
const SETTINGS = {
  'time zone': /Date|Temporal|\.time$/,
  locale: /Intl|[lL]ocale|Date|Temporal|\.time$|(Format|Collator|Rules|Names|Segmenter)\.prototype$/,
};
const ENGINE = new URL('../..', import.meta.url);

/** How each kind of input is called, and read. */
const KINDS = {
  variable: { noun: 'the environment variable', read: (name: string) => process.env[name] },
  variables: { noun: 'the list of', read: () => Object.keys(process.env).sort() },
  file: { noun: 'the file', read: (path: string) => (fs.statSync(path).isFile() ? fs.readFileSync(path) : 'no file') },
  folder: { noun: 'the folder', read: (path: string) => fs.readdirSync(path) },
  tree: { noun: 'the folder', read: (path: string) => fs.readdirSync(path, { recursive: true }) },
  presence: { noun: 'the presence of', read: (path: string) => [fs.realpathSync(path), fs.statSync(path).mode] },
  status: {
    noun: 'the size or time of',
    read: (path: string) =>
      [fs.lstatSync(path), fs.statSync(path)].map(({ mode, size, mtimeMs }) => [mode, size, mtimeMs]),
  },
  system: {
    noun: 'the result of',
    read: (name: string) => (name === 'cwd' ? process.cwd() : SYSTEM.includes(name) && Reflect.get(os, name)()),
  },
  setting: {
    noun: "the machine's",
    read: (name: string) => new Intl.DateTimeFormat().resolvedOptions()[name === 'locale' ? 'locale' : 'timeZone'],
  },
  /** It cannot be read again without doing what the step did. */
  unrepeatable: { noun: 'the result of', read: () => undefined },
};
type Kind = keyof typeof KINDS;

const log = new Map<string, { input: Input; epoch: number }>();
const firstEpochs = new WeakMap<Program, number>();
const originals: unknown[] = [];
const opened = new Set<unknown>();
let epoch = 0;
let isReading = false;

function digestOf(kind: Kind, name: string): string {
  isReading = true;
  try {
    const read = KINDS[kind].read(name);
    return createHash('sha256')
      .update(Buffer.isBuffer(read) ? read : JSON.stringify([read ?? null]))
      .digest('hex');
  } catch (error) {
    return String((error as NodeJS.ErrnoException).code);
  } finally {
    isReading = false;
  }
}

/** What Node looks up for itself, as `console.log` does the terminal, and what we load late, are not the model's. */
function isByModel(kind: Kind, trap: Callable): boolean {
  const holder = { stack: '' };
  Error.captureStackTrace(holder, trap);
  if (kind.startsWith('variable') && libraryCallers(trap)[0]?.file.startsWith('node:')) return false;
  const caller = holder.stack
    .split('\n')
    .find((line) => /^\s+at /.test(line) && !/[( ]node:|<anonymous>\)$/.test(line));
  return !(caller?.includes(ENGINE.href) || caller?.includes(fileURLToPath(ENGINE)));
}

function note(kind: Kind, name: string, trap: Callable): void {
  const key = `${kind} ${name}`;
  if (log.get(key)?.epoch === epoch || !isByModel(kind, trap)) return;
  log.set(key, { input: [kind, name, digestOf(kind, name)], epoch });
}

function watch(
  holder: object,
  key: string,
  inputOf: (args: unknown[], result: unknown) => [Kind, string] | undefined,
): void {
  const original: Callable | undefined = Reflect.get(holder, key);
  if (!original) return;
  originals.push(original);
  function shim(this: unknown, ...args: unknown[]): unknown {
    if (!isInRun() || isReading) return Reflect.apply(original as Callable, this, args);
    let result: unknown;
    try {
      // One of Node's functions may call another.
      isReading = true;
      result = Reflect.apply(original as Callable, this, args);
      return result;
    } finally {
      const input = inputOf(args, result);
      isReading = false;
      if (input) note(...input, shim);
    }
  }
  Reflect.set(holder, key, Object.defineProperties(shim, Object.getOwnPropertyDescriptors(original)));
}

function pathInput(kind: Kind, given: unknown): [Kind, string] | undefined {
  if (typeof given === 'number')
    return opened.has(given) ? undefined : ['unrepeatable', 'a file that was opened before'];
  const path = given instanceof URL && given.protocol === 'file:' ? fileURLToPath(given) : String(given);
  const isStream = kind === 'file' && fs.existsSync(path) && !fs.statSync(path).isFile();
  return isStream ? ['unrepeatable', `reading ${path}`] : [kind, path];
}

function watchFiles(): void {
  const paths = {
    readFileSync: 'file',
    statSync: 'status',
    lstatSync: 'status',
    readSync: 'file',
    readvSync: 'file',
  } as const;
  for (const [key, kind] of Object.entries(paths)) watch(fs, key, ([path]) => pathInput(kind, path));
  for (const key of ['existsSync', 'accessSync', 'realpathSync', 'readlinkSync']) {
    watch(fs, key, ([path]) => pathInput('presence', path));
  }
  for (const key of ['readdirSync', 'opendirSync']) {
    watch(fs, key, ([path, options]) => pathInput(Object(options).recursive ? 'tree' : 'folder', path));
  }
  watch(fs, 'openSync', ([path, flags = 'r'], file) => {
    if (/^[wa]x?$/.test(String(flags))) return undefined;
    opened.add(file);
    return pathInput('file', path);
  });
  watch(fs, 'globSync', () => ['unrepeatable', 'globSync']);
}

function watchEnvironment(): void {
  originals.push(process.env);
  const reading = (read: (env: object, key: PropertyKey) => unknown) =>
    function trap(env: object, key?: PropertyKey): never {
      if (isInRun() && !isReading && typeof key !== 'symbol') {
        if (key === undefined) note('variables', 'environment variables', trap as Callable);
        else note('variable', String(key), trap as Callable);
      }
      return read(env, key as PropertyKey) as never;
    };
  process.env = new Proxy<NodeJS.ProcessEnv>(process.env, {
    get: reading(Reflect.get),
    has: reading(Reflect.has),
    getOwnPropertyDescriptor: reading(Reflect.getOwnPropertyDescriptor),
    ownKeys: reading(Reflect.ownKeys),
    set: (env, key, value) => Reflect.set(env, key, value),
  });
}

export const isWatchingInputs = (): boolean => originals.length > 0;

/** Call it before the model loads, if you can, so that what its files capture is watched too. It is not undone. */
export function watchInputs(): void {
  if (isWatchingInputs()) return;
  watchFiles();
  watchEnvironment();
  watch(process, 'cwd', () => ['system', 'cwd']);
  for (const key of SYSTEM) watch(os, key, () => ['system', key]);
  const programs = createRequire(import.meta.url)('node:child_process');
  for (const key of ['execSync', 'execFileSync', 'spawnSync']) watch(programs, key, () => ['unrepeatable', key]);
  syncBuiltinESMExports();
}

/** From now on, what any step reads counts as this program's. */
export function recordInputsOf(program: Program): void {
  if (firstEpochs.has(program)) return;
  firstEpochs.set(program, ++epoch);
  for (const [name, pattern] of Object.entries(SETTINGS)) {
    if (!Outside.of(program).mentions(pattern)) continue;
    log.set(`setting ${name}`, { input: ['setting', name, digestOf('setting', name)], epoch });
  }
}

export function inputsOf(program: Program): Input[] {
  const first = firstEpochs.get(program) ?? Infinity;
  return [...log.values()].filter((entry) => entry.epoch >= first).map(({ input }) => input);
}

/** The name under which the model holds a way to read that was captured before `watchInputs`. */
export function unwatchedInputOf(program: Program): string | undefined {
  return originals.map((original) => Outside.of(program).reaches(original)?.name).find(Boolean);
}

export const describeInput = ([kind, name]: Input): string => `${KINDS[kind].noun} ${name}`;

/** Takes over what an earlier part of the search read, and gives the first that is not the same here and now. */
export function adoptInputs(inputs: readonly Input[]): Input | undefined {
  return inputs.find((input) => {
    const [kind, name, digest] = input;
    const known = log.get(`${kind} ${name}`);
    if (known?.epoch === epoch && kind !== 'unrepeatable') return known.input[2] !== digest;
    if (kind === 'unrepeatable' || digestOf(kind, name) !== digest) return true;
    log.set(`${kind} ${name}`, { input, epoch });
    return false;
  });
}

/** Such a path may have been made from the place of the model's own file. */
export const hasAbsolutePath = ([kind, name]: Input): boolean => kind !== 'variable' && isAbsolute(name);
