import type { Block } from '../cache/block.js';
import type { StateSpace } from '../cache/state-space.js';
import type { Successors } from '../cache/successors.js';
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

/** A piece of a search that can cross threads, runs and machines. Its head is JSON. */
export interface Section<Head = unknown> {
  head: Head;
  body?: Uint8Array;
}

/** Has the same stage on each other thread `assist` with a task. */
export type Enlist = (task: unknown) => Promise<unknown>;

/**
 * One stage of the breadth-first pipeline; each worker has its own. A batch that meets a new shape starts again, so
 * `inspect` and `refine` may see it twice. Before they run user code they set `space.position`, which tells the search
 * where a model broke.
 */
export interface Stage {
  /** At the limit on states, those that were counted are still expanded, for the edges among them. */
  readonly needsEveryEdge?: boolean;
  /** Replaces the fingerprint of an initial state. */
  identify?(space: StateSpace, vector: Int32Array): [high: number, low: number];
  /** A distinct initial state was added. `initial` is its index among the model's. */
  seeded?(high: number, low: number, initial: number): void;
  /** Comes before the batch is expanded. */
  inspect?(batch: Batch): void;
  /** May rewrite the records of the batch's transitions, but not move them: a route counts them by position. */
  refine?(batch: Batch): void;
  /** The batch is done, and the first `count` transitions that `fresh` lists led to new states. */
  record?(batch: Batch, fresh: Int32Array, count: number): void;
  /** All that it has gathered or merged, for a checkpoint or for the first worker's stage. */
  export?(): Iterable<Section>;
  merge?(section: Section): void;
  /** Has the last word on the search: on the first worker, once the others' exports are merged. */
  finish?(outcome: SearchOutcome, enlist: Enlist): SearchOutcome | Promise<SearchOutcome>;
  assist?(task: unknown): void;
}

export const seesBatches = (stages: readonly Stage[]): boolean =>
  stages.some(({ inspect, refine, record }) => inspect ?? refine ?? record);
