import type { Tuning } from '../tuning.js';

interface Rates {
  /** Recordings that every routine gets for nothing. */
  free: number;
  perVisit: number;
  perHit: number;
}

const RATES: Record<NonNullable<Tuning['fallback']> | 'default', Rates> = {
  default: { free: 1024, perVisit: 1 / 512, perHit: 1 / 8 },
  never: { free: Infinity, perVisit: 0, perHit: 0 },
  always: { free: 0, perVisit: 0, perHit: 0 },
  eager: { free: 2, perVisit: 1 / 4, perHit: 1 / 2 },
};

/** Recording adds little to a run that needs a view anyway. */
const VIEW_DISCOUNT = 32;

/**
 * Decides, for one routine, whether a run that missed its tree is worth recording. Recording is paid for from an
 * allowance that grows slowly with every visit and quickly with every hit. A tree that never pays thus costs a small
 * share of the time, and one that pays late takes off by itself.
 */
export class FallbackPolicy {
  recorded = 0;
  readonly #rates: Rates;
  #plainRuns = 0;
  #givenUp = 0;

  constructor(
    { fallback }: Tuning,
    readonly suitsPlainState: boolean,
  ) {
    this.#rates = RATES[fallback ?? 'default'];
  }

  get mayRunPlain(): boolean {
    return this.suitsPlainState && this.#givenUp < 4 + this.#plainRuns / 32;
  }

  get hasRunPlain(): boolean {
    return this.#plainRuns > 0 && this.mayRunPlain;
  }

  /** Negative `visits` ask for no recording. */
  shouldRecord(visits: number, hits: number): boolean {
    const { free, perVisit, perHit } = this.#rates;
    if (visits < 0) return false;
    const earned = visits * perVisit + hits * perHit;
    return this.recorded < free + (this.mayRunPlain ? earned : earned * VIEW_DISCOUNT);
  }

  ranPlain(givenUp: boolean): void {
    if (givenUp) this.#givenUp++;
    else this.#plainRuns++;
  }
}
