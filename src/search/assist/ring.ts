/*
 * Threads that assist a search run no user code, and so load no model and learn nothing: their kernels read the first
 * thread's trees where they lie. That thread posts jobs, each some states of the level, in a ring. Whoever takes a job
 * adds the successors to the table, and leaves the new ones in the job, with the states that need user code.
 *
 * The trees change only while the ring is empty.
 */
import { pieceWords } from '../../cache/block.js';
import { MAX_PENDING_BRANCHES, WALK_WORDS, WALKS_AT_ONCE } from '../../cache/tree-walker.js';
import type { Layout } from '../../execute/slots/layout.js';

// The words of the ring's header. The two that change with each job have cache lines of their own.
export const POSTED = 0;
export const TAKEN = 16;
export const IS_CLOSED = 32;
export const JOINED = 33;
/** The arena's size in MiB, the bits of the largest id, and where the first seat counts by effects, in how many bytes. */
export const ARENA_MIB = 34;
export const ID_BITS = 35;
export const TOTALS_AT = 36;
export const TOTALS_BYTES = 37;

// The words of a job's header. Those from TRANSITIONS on start at zero; the first three are `expandKnown`'s totals.
export const STATUS = 0;
export const INPUT_WORDS = 1;
export const TRANSITIONS = 2;
export const TERMINAL = 3;
export const CUT = 4;
export const FRESH = 5;
export const OUTPUT_WORDS = 6;
export const DEFERRED = 7;

export const [WAITING, DONE, FAILED] = [0, 1, 2];

/** Pieces in one job. */
export const JOB_PIECES = 4;
const JOBS_PER_SEAT = 4;
const OUTPUT_WORDS_PER_JOB = 2 ** 20;
/** What each state of a piece may have on average. Those beyond the room are deferred. */
const TRANSITIONS_PER_STATE = 64;
const WRITE_WORDS_PER_TRANSITION = 8;

/** Makes the arrays of a ring in a layout's arena. As they are shared, a message carries them uncopied. */
export function newRing({ arena, width }: Layout, actions: number, capacity: number, seats: number) {
  const jobStates = capacity * JOB_PIECES;
  const records = capacity * TRANSITIONS_PER_STATE;
  const freshRoom = Math.max(Math.min(records * 2, Math.floor(OUTPUT_WORDS_PER_JOB / (width + 4))), 1);
  const walks = Math.max(WALKS_AT_ONCE + actions, capacity);
  const words = (length: number): Int32Array => arena.words(length);
  const block = (count: number) => ({ states: words(count * width), fingerprints: words(count * 2), count: 0 });
  const job = () => ({
    header: words(DEFERRED + 1),
    input: words(pieceWords(capacity, width) * JOB_PIECES),
    output: words(pieceWords(capacity, width) * Math.ceil(freshRoom / capacity)),
    /** For each new state, its parent's position in the job and the ordinal of the transition. */
    parents: words(freshRoom * 2),
    deferred: block(jobStates),
    deferredPositions: words(jobStates),
  });
  const seat = () => ({
    walks: words(walks * WALK_WORDS),
    active: words(walks),
    aside: words(walks),
    pending: words(MAX_PENDING_BRANCHES),
    marks: words(capacity),
    counts: words(2),
    hits: words(actions * 2),
    records: words(records * 4),
    owners: words(records),
    writes: words(records * WRITE_WORDS_PER_TRANSITION),
    ends: words(capacity),
    listed: words(capacity + 1),
    moving: words(records + 1),
    movingPrints: words(records * 2 + 2),
    sources: block(capacity),
    successors: block(capacity),
  });
  return {
    memory: arena.memory,
    width,
    capacity,
    freshRoom,
    header: words(TOTALS_BYTES + 1),
    /** For kernel/jobs.ts. */
    brief: words(32),
    jobs: Array.from({ length: seats * JOBS_PER_SEAT }, job),
    seats: Array.from({ length: seats }, seat),
  };
}

export type Ring = ReturnType<typeof newRing>;
export type Job = Ring['jobs'][number];
