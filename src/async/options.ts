import { isInvariant } from '../model/invariant.js';
import { AMOUNT, COUNT, checkFields, FUNCTION, isObject, OBJECT, type Rule, TEXT } from '../support/validate.js';
import type { AsyncOptions, Bounds } from './types.js';

const DEFAULT_SECONDS = 60;
const DEFAULT_SAMPLES = 10_000;

const orInfinite = ([expected, accepts]: Rule): Rule => [expected, (value) => value === Infinity || accepts(value)];
const POSITIVE: Rule = ['a whole number, one or more', (value) => COUNT[1](value) && value !== 0];
const isFraction = (value: unknown): boolean => typeof value === 'number' && value >= 0 && value < 1;
const isInvariantOrClass = (value: unknown): boolean =>
  isInvariant(value) || (typeof value === 'function' && 'reportViolation' in (value.prototype ?? {}));

const RULES: Record<keyof AsyncOptions, Rule> = {
  name: TEXT,
  faults: orInfinite(COUNT),
  lateTimers: orInfinite(COUNT),
  lateImmediates: orInfinite(POSITIVE),
  maxLatency: AMOUNT,
  random: [
    'a seed, or a list of numbers from 0 to below 1',
    (value) => Number.isFinite(value) || (Array.isArray(value) && value.length > 0 && value.every(isFraction)),
  ],
  maxSteps: orInfinite(POSITIVE),
  maxExecutions: orInfinite(POSITIVE),
  maxTime: AMOUNT,
  maxStepTime: AMOUNT,
  maxMemory: AMOUNT,
  seed: ['a number or a string', (value) => Number.isFinite(value) || typeof value === 'string'],
  replay: [
    'a violation, its schedule or its trace, or the path of a trace file',
    (value) => TEXT[1](value) || Array.isArray(isObject(value) ? value.trace : value),
  ],
  traceOut: TEXT,
  now: ['milliseconds since 1970', Number.isSafeInteger],
  invariants: [
    'a list of invariant classes or their instances; for a predicate use t.always',
    (value) => Array.isArray(value) && value.every(isInvariantOrClass),
  ],
  shared: ['a list of names of variables', (value) => Array.isArray(value) && value.every(TEXT[1])],
  signal: OBJECT,
  onProgress: FUNCTION,
};

/** The options, with their defaults. */
export interface Settings extends AsyncOptions {
  faults: number;
  lateTimers: number;
  lateImmediates: number;
  maxExecutions: number;
  now: number;
  /** `performance.now()` when the body starts. */
  uptime: number;
}

export function checkOptions(options: unknown): void {
  checkFields('the options', options, RULES);
}

const nextSecond = (ms: number): number => Math.floor(ms / 1000 + 1) * 1000;

export function settingsOf(options: AsyncOptions): Settings {
  const { seed, maxTime, maxExecutions, replay } = options;
  const isUnlimited = maxTime === undefined && maxExecutions === undefined;
  return {
    ...options,
    faults: options.faults ?? 1,
    lateTimers: options.lateTimers ?? 3,
    lateImmediates: options.lateImmediates ?? 10,
    maxExecutions: maxExecutions ?? (isUnlimited && seed !== undefined ? DEFAULT_SAMPLES : Infinity),
    maxTime: isUnlimited && replay === undefined ? DEFAULT_SECONDS : maxTime,
    // No clock goes back from what a module read as it loaded.
    now: options.now ?? nextSecond(Date.now()),
    uptime: nextSecond(performance.now()),
  };
}

export function boundsOf(settings: Settings, withImmediates: boolean): Bounds {
  const { faults, lateTimers, maxLatency, lateImmediates, random } = settings;
  return {
    faults,
    lateTimers,
    ...(maxLatency !== undefined && maxLatency < Infinity && { maxLatency }),
    ...(withImmediates && { lateImmediates }),
    ...(random !== undefined && { random }),
  };
}
