import { grown } from '../../support/growth.js';
import { VisitedSet } from '../store/visited.js';

export const MOST_COUNTED_EXACTLY = 750_000;

/** The fingerprints that a count kept, as base64, and how many leading zeros it asked of them. */
export interface DistinctSample {
  zeros: number;
  kept: string;
}

/**
 * Counts distinct fingerprints in bounded memory. Past its capacity it keeps only those whose low word starts with so
 * many zeros, and scales up. The result depends on the set alone, not on its order.
 */
export class DistinctCount {
  #zeros = 0;
  #set = new VisitedSet();
  #kept: Int32Array = new Int32Array(64);

  constructor(readonly capacity: number = MOST_COUNTED_EXACTLY) {}

  get isExact(): boolean {
    return this.#zeros === 0;
  }

  get estimate(): number {
    return this.#set.size * 2 ** this.#zeros;
  }

  add(high: number, low: number): void {
    if (Math.clz32(low) < this.#zeros) return;
    this.#set.reserve(1);
    if (!this.#set.add(high, low)) return;
    const end = this.#set.size * 2;
    if (end > this.#kept.length) this.#kept = grown(this.#kept, end);
    this.#kept[end - 2] = high;
    this.#kept[end - 1] = low;
    if (this.#set.size > this.capacity) this.#thin();
  }

  export(): DistinctSample {
    return { zeros: this.#zeros, kept: Buffer.from(this.#kept.buffer, 0, this.#set.size * 8).toString('base64') };
  }

  /** The same as adding all that the other count was given. */
  absorb({ zeros, kept }: DistinctSample): void {
    while (this.#zeros < zeros) this.#thin();
    // A copy is sure to be aligned.
    const words = new Int32Array(new Uint8Array(Buffer.from(kept, 'base64')).buffer);
    for (let at = 0; at < words.length; at += 2) this.add(words[at], words[at + 1]);
  }

  #thin(): void {
    const kept = this.#kept.slice(0, this.#set.size * 2);
    this.#set = new VisitedSet();
    this.#zeros++;
    for (let at = 0; at < kept.length; at += 2) this.add(kept[at], kept[at + 1]);
  }
}
