// Randomness and the clock. Any use of them by a run is an error, whatever becomes of the value.
import crypto from 'node:crypto';
import os from 'node:os';
import { types } from 'node:util';
import { ModelError } from '../../support/errors.js';
import { isHarmless, libraryCallers, MAX_FRAMES } from './callers.js';
import { patchDuringRuns } from './patches.js';

export { arePatchesOn as isWatchingAmbient, withPatches as watchingAmbient } from './patches.js';

export type Callable = (...args: never[]) => unknown;

interface Source {
  name: string;
  kind: 'random' | 'clock';
}

/** What a use is reported to. It keeps the error, since the model may catch it. */
interface Run {
  fail(error: ModelError, builtIn: string): void;
}

export interface AmbientUse {
  name: string;
  args: readonly unknown[];
  /** Whether the call goes ahead whatever the answer, as code captured the built-in. */
  isCaptured?: boolean;
  error(advice: string): ModelError;
}

/** Takes over the judging of uses, and gives the result of each. */
export interface AmbientListener {
  hear(use: AmbientUse, real: () => unknown): unknown;
}

const WHY = { random: 'whose result is random', clock: 'which reads the clock' };
const ADVICE = {
  random: 'Use step.choose, which tries every value, or a counter in the state',
  clock: 'Keep the time in the state, and let an action advance it',
};
const NEW_DATE: Source = { name: 'new Date()', kind: 'clock' };
/** Fewer random bytes than this are not a pool for later calls. */
const POOL_BYTES = 128;

let run: Run | undefined;
let listener: AmbientListener | undefined;
/** Whether a shim is calling its built-in, and so has judged the call already. */
let isForwarding = false;
const sources = new Map<Callable, Source>();
/** The libraries whose pools a listener has answered for. */
const heardPools = new Set<string>();
const shims = new WeakMap<Callable, Callable>();

/** Makes each use an error of `current`, until the next call. */
export function refuseAmbientIn(current: Run | undefined): void {
  run = current;
  listener = undefined;
}

export function listeningToAmbient(current: AmbientListener, body: () => void): void {
  const outer = listener;
  listener = current;
  try {
    body();
  } finally {
    listener = outer;
  }
}

export const isInRun = (): boolean => run !== undefined;

/** The built-ins themselves, which code that captured one calls past the shims. */
export function ambientSources(): Callable[] {
  return [...sources.keys()];
}

export const isShim = (thing: object): boolean => shims.get(thing as Callable) === thing;

function ambientError({ name, kind }: Source, verb = 'called', advice = ADVICE[kind]): ModelError {
  // The user's line may lie many calls out.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = MAX_FRAMES;
  const error = new ModelError(`is not deterministic: it ${verb} ${name}, ${WHY[kind]}. ${advice}`);
  Error.stackTraceLimit = stackTraceLimit;
  return error;
}

const useOf = (source: Source, args: readonly unknown[], verb?: string): AmbientUse => ({
  name: source.name,
  args,
  error: (advice) => ambientError(source, verb, advice),
});

/** Gives the result of the use, which `real` works out. */
function noteUse(
  source: Source,
  trap: Callable,
  real: () => unknown,
  args: readonly unknown[] = [],
  verb?: string,
): unknown {
  if (listener) return isHarmless(libraryCallers(trap)) ? real() : listener.hear(useOf(source, args, verb), real);
  if (run && !isHarmless(libraryCallers(trap))) run.fail(ambientError(source, verb), source.name);
  return real();
}

/** For a call that cannot be stopped. The run keeps the error. */
export function noteCapturedUse(builtIn: Callable, argumentCount: number): void {
  const source = sources.get(builtIn) as Source;
  if (isForwarding || (source === NEW_DATE && argumentCount > 0)) return;
  if (!run && !listener) return;
  const callers = libraryCallers(builtIn);
  // Node has captured them too.
  if (callers[0]?.file.startsWith('node:') || isHarmless(callers)) return;
  if (listener) listener.hear({ ...useOf(source, []), isCaptured: true }, () => {});
  else run?.fail(ambientError(source), source.name);
}

function forward<Result>(call: () => Result): Result {
  isForwarding = true;
  try {
    return call();
  } finally {
    isForwarding = false;
  }
}

/** Whether the code at this location is of a library whose place in its pool has had no effect. */
export const hasHeardPool = (location = ''): boolean =>
  [...heardPools].some((library) => location.replaceAll('\\', '/').includes(`node_modules/${library}/`));

export const isPool = (bytes: unknown): bytes is Uint8Array =>
  types.isUint8Array(bytes) && bytes.byteLength >= POOL_BYTES;

/** Libraries of ids draw many bytes at once, and ask for the pool's length whenever they hand some out. */
function watchPool(pool: unknown, source: Source, trap: Callable): void {
  if (!isPool(pool)) return;
  if (!libraryCallers(trap).some(({ library }) => library)) return;
  const { length } = pool;
  function get(): number {
    if (listener) for (const { library } of libraryCallers(get)) if (library) heardPools.add(library);
    return noteUse(source, get, () => length, [pool], 'used bytes from') as number;
  }
  Reflect.defineProperty(pool, 'length', { get, configurable: true });
}

function shimOf(original: Callable, source: Source, isUse: (args: unknown[]) => boolean = () => true): Callable {
  function apply(target: Callable, receiver: unknown, args: unknown[]): unknown {
    const real = (): unknown => forward(() => Reflect.apply(target, receiver, args));
    const result = isUse(args) ? noteUse(source, apply, real, args) : real();
    if (result === args[0]) watchPool(result, source, apply);
    return result;
  }
  const shim = shims.get(original) ?? new Proxy(original, { apply });
  shims.set(original, shim).set(shim, shim);
  return shim;
}

function watch(kind: Source['kind'], label: string, object: object | undefined, keys: string[]): void {
  const holder = (object ?? {}) as Record<string, Callable>;
  for (const key of keys.filter((each) => each in holder)) {
    const source = { name: `${label}.${key}`, kind };
    sources.set(holder[key], source);
    patchDuringRuns(holder, key, (original) => shimOf(original, source), { whileLoading: true });
  }
}

const KEY_MAKERS = ['generateKey', 'generateKeyPair', 'generatePrime'].flatMap((name) => [name, `${name}Sync`]);
const temporalNow: object | undefined = Reflect.get(globalThis, 'Temporal')?.Now;

watch('random', 'Math', Math, ['random']);
watch('random', 'crypto', crypto, [
  'randomBytes',
  'randomFill',
  'randomFillSync',
  'randomInt',
  'randomUUID',
  'randomUUIDv7',
]);
watch('random', 'crypto', crypto, KEY_MAKERS);
watch('random', 'crypto', Object.getPrototypeOf(crypto.webcrypto), ['getRandomValues', 'randomUUID']);
watch('clock', 'Date', Date, ['now']);
watch('clock', 'performance', performance, ['now', 'mark']);
watch('clock', 'process.hrtime', process.hrtime, ['bigint']);
watch('clock', 'process', process, ['hrtime', 'uptime', 'cpuUsage']);
watch('clock', 'os', os, ['uptime']);
watch('clock', 'Temporal.Now', temporalNow, [
  'instant',
  'plainDateISO',
  'plainTimeISO',
  'plainDateTimeISO',
  'zonedDateTimeISO',
]);

const FORMAT: Source = { name: 'Intl.DateTimeFormat with no date', kind: 'clock' };
const formatShim = (original: Callable) => shimOf(original, FORMAT, ([date]) => date === undefined);
const formats = Intl.DateTimeFormat.prototype as unknown as Record<string, Callable>;
patchDuringRuns(formats, 'formatToParts', formatShim);
patchDuringRuns(
  formats,
  'format',
  (getter) =>
    function (this: unknown) {
      return formatShim(Reflect.apply(getter, this, []));
    },
  { isGetter: true },
);

const dateTraps: ProxyHandler<DateConstructor> = {
  apply: function apply(target) {
    return noteUse({ name: 'Date()', kind: 'clock' }, apply, () => forward(target));
  },
  construct: function construct(target, args, newTarget) {
    const real = (): object => forward(() => Reflect.construct(target, args, newTarget));
    return args.length === 0 ? (noteUse(NEW_DATE, construct, real) as object) : real();
  },
  // A test's fake `Date` has a `now` of its own.
  get: (target, key) =>
    key === 'now' ? shimOf(target.now, { name: 'Date.now', kind: 'clock' }) : Reflect.get(target, key),
};

function dateShim(original: Callable): Callable {
  const shim = shims.get(original) ?? new Proxy(original as DateConstructor, dateTraps);
  shims.set(original, shim).set(shim, shim);
  return shim;
}

// Not while loading: packages keep `Date` to compare it with later.
sources.set(Date, NEW_DATE);
patchDuringRuns(globalThis as { Date: Callable }, 'Date', dateShim);
patchDuringRuns(Date.prototype as unknown as { constructor: Callable }, 'constructor', dateShim);
