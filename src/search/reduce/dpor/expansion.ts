import type { Run } from './footprint.js';

/** What every routine does in one state. Lists keep their length from state to state, so go by the counts. */
export class Expansion {
  /** Each routine's runs, whether they completed or not, from `first[routine]` to `limit[routine]`. */
  readonly runs: Run[] = [];
  readonly first: Int32Array;
  readonly limit: Int32Array;
  /** The properties' runs come first, and end here. */
  propertyCount = 0;
  /** The completed runs of actions, in the order of the plain search, so that an index is an ordinal of a route. */
  readonly transitions: Run[] = [];
  transitionCount = 0;
  /** By routine: its number of transitions. */
  readonly weights: Int32Array;

  constructor(routines: number) {
    this.first = new Int32Array(routines);
    this.limit = new Int32Array(routines);
    this.weights = new Int32Array(routines);
  }
}
