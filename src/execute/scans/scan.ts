import type { Term } from '../../values/terms/term.js';
import { type Derivations, UNSEEN } from '../slots/derivations.js';
import { leavesOf, type Shape } from '../slots/shape.js';

/** What a predicate makes of one member. One that `depends` has it read more, or throw, and so is tested every time. */
export type Verdict = 'kept' | 'dropped' | 'depends';

const BITS = 30;
/** Set in a word of a mask if a later word has any bit. */
export const MORE = 1 << BITS;

/**
 * One pure predicate on one collection, after one history of reads. It then depends on the member alone, so a table of
 * verdicts answers for any content. A content with a member that is not in the table has no answer.
 */
export class Scan {
  readonly verdicts = new Map<Term, Verdict>();
  hasDependents = false;
  readonly #bits = new Map<Term | undefined, number>();
  readonly #masks: number[] = [];
  #fork: number | undefined;

  constructor(
    readonly derivations: Derivations,
    readonly shape: Shape,
    /** False if it only matters whether any member is kept. */
    readonly tellsKeptApart: boolean,
  ) {}

  /** The derivation for one word of a mask of the members that matter. */
  mask(word: number): number {
    this.#masks[word] ??= this.derivations.fold(leavesOf(this.shape), 'or', ({ keys }) => {
      let mask = 0;
      for (const key of keys) {
        const verdict = this.verdicts.get(key);
        if (verdict === undefined) return UNSEEN;
        if (verdict === 'dropped') continue;
        const bit = this.#bitOf(verdict === 'kept' && !this.tellsKeptApart ? undefined : key) - word * BITS;
        if (bit >= 0) mask |= bit < BITS ? 1 << bit : MORE;
      }
      return mask;
    });
    return this.#masks[word];
  }

  /** The derivation that lists the members that are kept. */
  get fork(): number {
    this.#fork ??= this.derivations.fork(leavesOf(this.shape), ({ keys }) => {
      const isKnown = keys.every((key) => (this.verdicts.get(key) ?? 'depends') !== 'depends');
      return isKnown ? keys.filter((key) => this.verdicts.get(key) === 'kept') : undefined;
    });
    return this.#fork;
  }

  #bitOf(key: Term | undefined): number {
    if (!this.#bits.has(key)) this.#bits.set(key, this.#bits.size);
    return this.#bits.get(key) as number;
  }
}
