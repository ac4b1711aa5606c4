import { isView } from '../../values/intern.js';
import { patchDuringRuns } from './patches.js';

export { arePatchesOn as isWatchingAmbient, withPatches as watchingAmbient } from './patches.js';

// While user code runs, the globals that could make it unrepeatable are watched, and can be skewed.

const SKEWED_DRAWS = 4;
/** Large and odd in every unit, so that any use of the clock shows. */
const CLOCK_SKEW_MS = 34_304_461_111;

const real = { random: Math.random, Date };
let uses = 0;
let skew = 0;
let skewedDraws = 0;

function random(): number {
  uses++;
  // Later draws are real, or a loop that draws until it succeeds would never end.
  if (skew === 0 || skewedDraws++ >= SKEWED_DRAWS) return real.random();
  return skew < 0 ? 0 : 1 - Number.EPSILON;
}

function now(): number {
  uses++;
  return real.Date.now() + skew * CLOCK_SKEW_MS;
}

const clockTraps: ProxyHandler<DateConstructor> = {
  get: (target, key) => (key === 'now' ? now : Reflect.get(target, key)),
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
};

patchDuringRuns(Math, 'random', (original) => {
  real.random = original;
  return random;
});
patchDuringRuns(globalThis, 'Date', (original) => {
  real.Date = original;
  return new Proxy(original, clockTraps);
});

function withoutViews(value: unknown, seen: Map<unknown, unknown>): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (seen.has(value)) return seen.get(value);
  const copy = (item: unknown): unknown => withoutViews(item, seen);
  seen.set(value, value);
  let plain = value;
  if (Array.isArray(value)) plain = value.map(copy);
  else if (value instanceof Set) plain = new Set([...value].map(copy));
  else if (value instanceof Map) plain = new Map([...value].map(([key, item]) => [copy(key), copy(item)]));
  else if (isView(value) || Object.getPrototypeOf(value) === Object.prototype) {
    plain = Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copy(item)]));
  }
  seen.set(value, plain);
  return plain;
}

// The built-in cannot see through a view of the state.
patchDuringRuns(
  globalThis,
  'structuredClone',
  (clone) => (value) => clone(withoutViews(value, new Map()) as typeof value),
);

/** Goes up whenever watched code draws a random number or reads the clock. */
export function ambientUses(): number {
  return uses;
}

/** Runs `body` with the lowest (-1) or highest (1) random numbers, and with the clock far behind or ahead. */
export function withSkew<Result>(direction: -1 | 0 | 1, body: () => Result): Result {
  skew = direction;
  skewedDraws = 0;
  try {
    return body();
  } finally {
    skew = 0;
  }
}
