import { Hasher } from '../../../values/terms/hash.js';
import { Prints } from '../canonical/prints.js';
import { allPermutations, inOrder } from './ids.js';
import type { Symmetry } from './places.js';

const hasher = new Hasher();

/** Adds the hash of one permuted copy's fingerprint. A sum is the same in any order, and so throughout an orbit. */
export function addCopy(sum: { high: number; low: number }, high: number, low: number): void {
  hasher.start(high, low);
  sum.high = (sum.high + hasher.high) | 0;
  sum.low = (sum.low + hasher.low) | 0;
}

/** Makes other fingerprints blind to a symmetry, by building every permuted copy. */
export class SummedPrints extends Prints {
  constructor(
    readonly inner: Pick<Prints, 'layout' | 'take' | 'high' | 'low'>,
    readonly symmetry: Symmetry,
    /** Whether the arrays are permuted too, and not only the ids. */
    readonly permutesArrays: boolean,
  ) {
    super(inner.layout);
  }

  take(vector: Int32Array): void {
    const { layout, inner, symmetry } = this;
    const state = layout.decode(vector);
    const sizes = symmetry.sizesIn(state);
    const permutations = this.permutesArrays
      ? allPermutations(symmetry.allSizesIn(state))
      : symmetry.ids.permutations.map((ofIds) => [...sizes.map(inOrder), ...ofIds]);
    [this.high, this.low] = [0, 0];
    for (const permutation of permutations) {
      inner.take(layout.encode(symmetry.permuted(state, permutation)));
      addCopy(this, inner.high, inner.low);
    }
  }
}
