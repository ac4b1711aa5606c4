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
/** It adds much to a bare run. */
const BARE_SHARE = 1 / 4;
/** A tree that is going to pay has had its first hits by the time that this share of its free recordings is used. */
const SHARE_WITHOUT_HITS = 1 / 4;
const FREE_PER_HIT = 8;

/**
 * Decides, for one routine, whether a run that missed its tree is worth recording. Recording is paid for from an
 * allowance that grows slowly with every visit and quickly with every hit. A tree that never pays thus costs a small
 * share of the time, and one that pays late takes off by itself.
 */
export class FallbackPolicy {
  recorded = 0;
  /** Whether it has run on the plain state with no choice, emit or callback. False once that proved not to last. */
  isBare: boolean | undefined = undefined;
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
    return visits >= 0 && this.#allowance(visits, hits) > 0;
  }

  /** How many misses are to be recorded before the rest may be bare runs. */
  bareAfter(visits: number, hits: number): number {
    return this.isBare && this.mayRunPlain ? this.#allowance(visits, hits) : Infinity;
  }

  #allowance(visits: number, hits: number): number {
    const { free, perVisit, perHit } = this.#rates;
    if (!this.mayRunPlain) return free + (visits * perVisit + hits * perHit) * VIEW_DISCOUNT - this.recorded;
    const earned = visits * perVisit * (this.isBare ? BARE_SHARE : 1) + hits * perHit;
    return Math.min(free, free * SHARE_WITHOUT_HITS + hits * FREE_PER_HIT) + earned - this.recorded;
  }

  ranPlain(givenUp: boolean): void {
    if (givenUp) this.#givenUp++;
    else this.#plainRuns++;
  }
}
