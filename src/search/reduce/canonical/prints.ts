import type { Successors } from '../../../cache/successors.js';
import type { Layout } from '../../../execute/slots/layout.js';

/** The last slot lists the shared objects. */
export const hasReferences = ({ values, width }: Layout, vector: Int32Array): boolean =>
  values[width - 1][vector[width - 1]].items.length > 0;

/** Fingerprints that are equal for the states that are to count as one. They do not depend on the layout. */
export abstract class Prints {
  /** The latest fingerprint. */
  high = 0;
  low = 0;
  readonly #vector: Int32Array;

  constructor(readonly layout: Layout) {
    this.#vector = new Int32Array(layout.width);
  }

  abstract take(vector: Int32Array): void;

  /** Takes the fingerprint of the state that a transition leads to, from the state at `base`, and lends its vector. */
  takeSuccessor(states: Int32Array, base: number, successors: Successors, transition: number): Int32Array {
    const vector = this.#vector;
    for (let slot = 0; slot < vector.length; slot++) vector[slot] = states[base + slot];
    successors.applyTo(transition, vector, 0);
    this.take(vector);
    return vector;
  }
}
