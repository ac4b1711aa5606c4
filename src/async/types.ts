import type { Invariant } from '../model/invariant.js';
import type { Limits } from '../search/limits.js';
import type { Coverage, ErrorReport, Incomplete, Verdict } from '../search/result.js';
import type { Counterexample, StepStory, TraceStep } from '../trace/types.js';

export interface IoOptions {
  /** The operation may reject with this instead, before or after its effect. */
  fail?: unknown;
}

export interface WrapOptions extends IoOptions {
  /** Calls take effect and return in order, as on one connection. */
  ordered?: boolean;
}

/** An object whose methods all give promises. */
export type Wrapped<Target> = {
  [Key in keyof Target]: Target[Key] extends (...args: never[]) => Promise<unknown>
    ? Target[Key]
    : Target[Key] extends (...args: infer Args) => infer Result
      ? (...args: Args) => Promise<Awaited<Result>>
      : Target[Key];
};

/** The `t` of a body: its way to everything whose timing or outcome the checker picks. */
export interface Controller {
  /** One outside operation. The checker picks when `effect` runs and, separately, when its result or throw arrives. */
  io<Result = void>(name: string, effect?: () => Result, options?: IoOptions): Promise<Awaited<Result>>;
  /** An async function, each call of which is a `t.io`. */
  wrap<Fn extends (...args: never[]) => Promise<unknown>>(name: string, fn: Fn, options?: WrapOptions): Fn;
  wrap<Args extends unknown[], Result>(
    name: string,
    fn: (...args: Args) => Result,
    options?: WrapOptions,
  ): (...args: Args) => Promise<Awaited<Result>>;
  /** Wraps every method of an object. With `ordered`, they share one connection. */
  wrapAll<Target extends object>(name: string, target: Target, options?: WrapOptions): Wrapped<Target>;
  /** Has `serve` answer the global `fetch` for the rest of this execution, and gives that `fetch`. */
  fetch(serve: (request: Request) => Response | Promise<Response>, options?: WrapOptions): typeof fetch;
  /** Starts `fn` at a moment that the checker picks. */
  spawn<Result>(name: string, fn: () => Result): Promise<Awaited<Result>>;
  /** One of the values; each is tried. */
  choose<const Value>(name: string, values: Iterable<Value>): Value;
  /** Must hold after every step. */
  always(name: string, predicate: () => unknown): void;
  /** Resolves once no operation, spawn or one-shot timer is pending. */
  idle(): Promise<void>;
  /** Fires a test point: every `name_cb` of the option `invariants` runs at once. */
  emit(name: string, ...args: unknown[]): void;
}

export type AsyncBody = (t: Controller) => unknown;

/** What a pass is a pass within. */
export interface Bounds {
  /** Failed operations in one execution. By default 1. */
  faults: number;
  /** Timers that may overtake one operation. By default 3. */
  lateTimers: number;
  /** Virtual milliseconds that an operation may take. */
  maxLatency?: number;
  /** Turns of `setImmediate` that may overtake one operation or due timer. By default 10; a result has it if it bound. */
  lateImmediates?: number;
  /** A seed for all randomness, or the values that each `Math.random()` is tried with. */
  random?: number | readonly number[];
}

interface Options extends Bounds, Pick<Limits, 'maxTime' | 'maxMemory' | 'signal'> {
  /** For the report. */
  name: string;
  /** Steps in one execution. By default 10,000, not counting the ticks of an interval with nothing else to do. */
  maxSteps: number;
  maxExecutions: number;
  /** Seconds that one step may take before it counts as an endless loop. By default 3. */
  maxStepTime: number;
  /** Samples schedules instead of trying all. That never gives a pass. */
  seed: number | string;
  /** Runs one schedule, once: a violation, its `schedule` or its `trace`, or the path of a trace file. */
  replay: string | Pick<Counterexample, 'trace'> | readonly TraceStep[];
  /** Where to save the trace of a violation. */
  traceOut: string;
  /** `Date.now()` when the body starts. By default the real time, rounded up to a second. */
  now: number;
  invariants: readonly (Invariant | (new () => Invariant))[];
  /** Names of variables outside the body that may change between executions. */
  shared: readonly string[];
  /** Called several times a second during a long search. */
  onProgress: (progress: { executions: number; seconds: number }) => void;
}

export type AsyncOptions = { [Name in keyof Options]?: Options[Name] | undefined };

export interface TimedStory extends StepStory {
  /** Virtual milliseconds since the body started. */
  time: number;
}

export interface AsyncViolation extends Counterexample {
  kind: 'throw' | 'always' | 'invariant' | 'unhandled rejection' | 'uncaught exception' | 'hang';
  story: TimedStory[];
  /** What the option `replay` takes. */
  schedule: string;
  /** `Date.now()` when the body started. */
  now: number;
  /** What was thrown, with the user's part of its stack; for a hang, where the code waits. */
  stack?: string;
}

/** Plain JSON throughout. */
export interface AsyncResult {
  verdict: Verdict;
  name: string;
  /** The schedules that were tried. A few of them run a second time, as a check. */
  executions: number;
  bounds: Bounds;
  violations: AsyncViolation[];
  coverage: Coverage;
  warnings: string[];
  seconds: number;
  incomplete?: Omit<Incomplete, 'reason'> & {
    reason: Incomplete['reason'] | 'max-steps' | 'max-executions' | 'replay';
  };
  error?: ErrorReport;
}
