import type { Block } from '../cache/block.js';
import type { StateSpace } from '../cache/state-space.js';
import type { Successors } from '../cache/successors.js';
import type { Layout } from '../execute/slots/layout.js';
import type { SearchOutcome } from './outcome.js';

/** Some states of one level, which the breadth-first search handles together. */
export interface Batch {
  space: StateSpace;
  /** They are states `first` to `first + count` of this block. */
  block: Block;
  first: number;
  count: number;
  /** The number of the first of them, among all states in the order found. */
  number: number;
  successors: Successors;
  /** For each state, where its transitions end in `successors`. */
  ends: Int32Array;
}

/**
 * Extends the breadth-first search. A batch that meets a new shape starts again, so `inspect` and `refine` may see it
 * twice. Before they run user code they set `space.position`, which tells the search where a model broke.
 */
export interface Stage {
  /** Replaces the fingerprint of an initial state. */
  identify?(layout: Layout, vector: Int32Array): [high: number, low: number];
  /** A distinct initial state was added. `initial` is its index among the model's. */
  seeded?(high: number, low: number, initial: number): void;
  /** Comes before the batch is expanded. */
  inspect?(batch: Batch): void;
  /** May rewrite the records of the batch's transitions, but not move them: a route counts them by position. */
  refine?(batch: Batch): void;
  /** The bytes that `record` would allocate. */
  bytesToRecord?(batch: Batch): number;
  /** The batch is done, and the first `count` transitions that `fresh` lists led to new states. */
  record?(batch: Batch, fresh: Int32Array, count: number): void;
  /** Has the last word on the search. */
  finish?(outcome: SearchOutcome): SearchOutcome | Promise<SearchOutcome>;
}
