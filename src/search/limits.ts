import { freemem } from 'node:os';
import { getHeapStatistics } from 'node:v8';
import { stoppable } from '../execute/watchdog/stoppable.js';
import { locationOfThrow } from '../support/location.js';
import type { Incomplete, Progress, StopReason } from './result.js';
import { type Runaway, ruleFor } from './runaways.js';

export interface Limits {
  maxStates?: number;
  maxDepth?: number;
  /** In seconds. */
  maxTime?: number;
  /** In MiB, for the whole process. By default, most of what is free when the search starts. */
  maxMemory?: number;
  /** Aborting it ends the search with what was found so far. */
  signal?: AbortSignal;
  /** Called several times a second during a long search. */
  onProgress?: (progress: Progress) => void;
}

const MIB = 2 ** 20;
const SHARE_OF_FREE_MEMORY = 0.8;
const SHARE_OF_HEAP = 0.7;
const YOUNG_GENERATION_BYTES = 48 * MIB;
/** A JavaScript `Map` holds 2^24 entries at most. */
const MAX_DISTINCT_VALUES = 16_000_000;
/** Asking the system costs as much as a short slice. */
const MEMORY_CHECK_MS = 10;

function freeBytes(): number {
  return Math.min(freemem(), process.availableMemory?.() || Infinity);
}

/** What a thread needs to keep to the limits of the search that it helps. */
export interface SharedLimits {
  maxBytes: number;
  /** In milliseconds since 1970. */
  started: number;
  aborted: Int32Array;
}

const abortWords = new WeakMap<AbortSignal, Int32Array>();

/** A word that shows the signal to a thread that takes no messages. */
function abortWordOf(signal = new AbortController().signal): Int32Array {
  const known = abortWords.get(signal);
  if (known) return known;
  const word = new Int32Array(new SharedArrayBuffer(4)).fill(Number(signal.aborted));
  signal.addEventListener('abort', () => Atomics.store(word, 0, 1));
  abortWords.set(signal, word);
  return word;
}

/** Watches the clock, the memory and the signal: between the slices of a search, and in one that does not end. */
export class Budget {
  /** `maxRunTime` is in seconds, for one run of user code. */
  readonly limits: Limits & { maxRunTime?: number };
  readonly maxBytes: number;
  /** Set once user code was terminated. Nothing that the search has built may run any more. */
  runaway: Runaway | undefined = undefined;
  readonly #started: number;
  readonly #aborted: Int32Array | undefined;
  #memoryDueAt = 0;

  constructor(limits: Budget['limits'], shared?: SharedLimits) {
    const { maxMemory } = limits;
    this.limits = limits;
    this.#started = shared ? shared.started - performance.timeOrigin : performance.now();
    this.#aborted = shared?.aborted;
    this.maxBytes =
      shared?.maxBytes ??
      (maxMemory === undefined ? process.memoryUsage.rss() + freeBytes() * SHARE_OF_FREE_MEMORY : maxMemory * MIB);
  }

  share(): SharedLimits {
    const started = performance.timeOrigin + this.#started;
    return { maxBytes: this.maxBytes, started, aborted: abortWordOf(this.limits.signal) };
  }

  /** Runs a slice of a search. Gives nothing if user code had to be terminated, and `exceeded` then says why. */
  async runSlice<Value>(slice: () => Value): Promise<Value | undefined> {
    return this.runaway ? undefined : this.#run(slice, this.maxBytes, false);
  }

  /** For work before or after a search, which a limit that has passed must end only if its user code runs away. */
  async runToEnd<Value>(work: () => Value): Promise<Value | undefined> {
    return this.#run(work, Math.max(this.maxBytes, process.memoryUsage.rss()), true);
  }

  async #run<Value>(body: () => Value, maxBytes: number, patient: boolean): Promise<Value | undefined> {
    const { maxTime = Infinity, maxRunTime = Infinity, maxMemory } = this.limits;
    const ms = (maxTime - this.seconds) * 1000;
    const reasonToStop = ruleFor({ ms, runMs: maxRunTime * 1000, maxBytes, isAborted: () => this.#isAborted, patient });
    const ended = await stoppable(body, { maxBytes, fromTheStart: maxMemory !== undefined, reasonToStop });
    if ('value' in ended) return ended.value;
    this.runaway ??= ended.stopped;
    return undefined;
  }

  get #isAborted(): boolean {
    return this.limits.signal?.aborted || this.#aborted?.[0] === 1;
  }

  get seconds(): number {
    return (performance.now() - this.#started) / 1000;
  }

  canAllocate(bytes: number): boolean {
    return process.memoryUsage.rss() + bytes <= this.maxBytes;
  }

  exceeded(distinctValues: number): StopReason | undefined {
    if (this.runaway) return this.runaway.reason;
    if (this.#isAborted) return 'interrupted';
    if (this.seconds >= (this.limits.maxTime ?? Infinity)) return 'max-time';
    if (distinctValues > MAX_DISTINCT_VALUES) return 'max-memory';
    if (performance.now() < this.#memoryDueAt) return undefined;
    const heap = getHeapStatistics();
    const heapIsFull = heap.used_heap_size > (heap.heap_size_limit - YOUNG_GENERATION_BYTES) * SHARE_OF_HEAP;
    if (heapIsFull || !this.canAllocate(0)) return 'max-memory';
    this.#memoryDueAt = performance.now() + MEMORY_CHECK_MS;
    return undefined;
  }

  describe(reason: StopReason, growing?: Incomplete['growing']): Incomplete {
    const { maxStates, maxDepth, maxTime, maxMemory } = this.limits;
    const causes: Partial<Record<StopReason, string>> = {
      'max-states': `stopped at the limit of ${maxStates} states`,
      'max-depth': `stopped at the depth limit of ${maxDepth}`,
      'max-time': `stopped at the time limit of ${maxTime} s`,
      'max-memory':
        maxMemory === undefined ? 'stopped before memory ran out' : `stopped at the memory limit of ${maxMemory} MiB`,
    };
    if (this.runaway) {
      const { reason, who, action } = this.runaway;
      const location = locationOfThrow(this.runaway);
      const message = `${causes[reason] ?? reason}, while ${who} was still running${location ? ` at ${location}` : ''}`;
      return {
        reason,
        message,
        running: { code: who.replace(/,$/, ''), ...(action && { action }), ...(location && { location }) },
      };
    }
    const cause = causes[reason] ?? reason;
    if (!growing) return { reason, message: cause };
    return { reason, message: `${cause}; ${growing.field} keeps growing (${growing.values} values so far)`, growing };
  }
}
