// When to terminate user code that keeps a search from looking at its limits.

import { getHeapSpaceStatistics, getHeapStatistics } from 'node:v8';
import type { Stopped, Terms } from '../execute/watchdog/stoppable.js';
import type { StopReason } from './result.js';

export type Runaway = Stopped<StopReason>;

/** A slice that ends by itself in this time loses nothing, and can still be saved in a checkpoint. */
const GRACE_MS = 500;
/** Likewise for memory, as a share of the limit. */
const GRACE_SHARE = 1.08;
const MOST_SHARE = 1.15;
/** An array that is full moves to one of half as much again, and nothing can interrupt that. */
const ARRAY_GROWTH = 1.5;
/** V8 aborts the process when an array would pass 1 GiB. */
const MOST_LARGE_BYTES = 2 ** 29;
const SHARE_OF_HEAP = 0.8;

function largeObjectBytes(): number {
  const spaces = getHeapSpaceStatistics().filter(({ space_name }) => space_name.endsWith('large_object_space'));
  return spaces.reduce((sum, { space_used_size }) => sum + space_used_size, 0);
}

export interface Allowance {
  ms: number;
  /** For one run of user code. */
  runMs?: number;
  maxBytes: number;
  isAborted(): boolean;
  /** Lets the call go on past the time and the signal for as long as each run of user code returns. */
  patient: boolean;
}

/** The rule for one call, which is about to start. */
export function ruleFor(allowance: Allowance): Terms<StopReason>['reasonToStop'] {
  const { ms: allowedMs, runMs = Infinity, maxBytes, isAborted, patient } = allowance;
  let largeAtStart = largeObjectBytes();
  let latestRun = -1;
  let runSeenAt = 0;
  let overdue: { ms: number; run: number } | undefined;

  const isOutOfMemory = (rss: number): boolean => {
    const large = largeObjectBytes();
    largeAtStart = Math.min(largeAtStart, large);
    const grown = large - largeAtStart;
    if (rss > maxBytes * GRACE_SHARE || rss + grown * ARRAY_GROWTH > maxBytes * MOST_SHARE) return true;
    const heap = getHeapStatistics();
    return (
      grown > MOST_LARGE_BYTES || heap.used_heap_size + grown * ARRAY_GROWTH > heap.heap_size_limit * SHARE_OF_HEAP
    );
  };

  return ({ ms, rss, run, interrupted }) => {
    // A young slice of short runs is about to end by itself.
    const isStuck = run === latestRun || ms >= GRACE_MS / 2;
    if (run !== latestRun) runSeenAt = ms;
    latestRun = run;
    if (ms - runSeenAt > runMs) return 'max-time';
    if (isStuck && isOutOfMemory(rss)) return 'max-memory';
    const isInterrupted = interrupted || isAborted();
    if (!isInterrupted && ms < allowedMs) return undefined;
    if (!overdue || (patient && overdue.run !== run)) overdue = { ms, run };
    if (ms - overdue.ms < GRACE_MS) return undefined;
    return isInterrupted ? 'interrupted' : 'max-time';
  };
}
