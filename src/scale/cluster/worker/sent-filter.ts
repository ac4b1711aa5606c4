import { VisitedSet } from '../../../search/store/visited.js';
import { Scratch } from '../coding/scratch.js';
import type { LevelTask } from '../protocol.js';

const BUCKET_BYTES = 32;
const BUCKET_ENTRIES = 4;
const LEAST_BYTES = 2 ** 18;
const MOST_BYTES = 2 ** 27;
/** A larger filter is slower, and few steps lead that far back. */
const MOST_EARLIER = 2 ** 22;
const SHARE_OF_MEMORY = 1 / 32;
const LIST_LENGTH = 1024;

/**
 * The states that a thread has sent lately, and need not send again. It stands in for a job's visited set. Having a fixed
 * size, it forgets, which costs only a repeat.
 */
export class SentFilter extends VisitedSet {
  /** The latest attempt whose states it has. */
  attempt: string | undefined = undefined;
  readonly #scratch = new Scratch();
  #prints: Int32Array = new Int32Array(0);
  #tags: Int32Array = new Int32Array(0);
  #buckets: Int32Array = new Int32Array(0);

  /** Forgets everything, unless `counted` is its latest attempt and it is large enough for the task's level. */
  prepare(counted: string | undefined, { incoming, earlier, partitions }: LevelTask, maxBytes: number): void {
    const most = Math.min(2 ** Math.floor(Math.log2(maxBytes * SHARE_OF_MEMORY)), MOST_BYTES);
    const states = Math.max(incoming * partitions, Math.min(earlier * partitions * 2, MOST_EARLIER));
    // It grows fourfold, so as to forget seldom.
    const wanted = BUCKET_BYTES * 4 ** Math.ceil(Math.log2(states / BUCKET_ENTRIES) / 2);
    const bytes = Math.max(Math.min(wanted, most), LEAST_BYTES, this.#buckets.byteLength);
    if (counted !== undefined && counted === this.attempt && bytes === this.#buckets.byteLength) return;
    this.attempt = undefined;
    this.#scratch.reset();
    this.#prints = this.#scratch.words(LIST_LENGTH * 2);
    this.#tags = this.#scratch.words(LIST_LENGTH);
    this.#buckets = this.#scratch.zeros(bytes / 4);
  }

  override addAll(prints: Int32Array, tags: Int32Array, count: number): number {
    const { byteOffset, byteLength } = this.#buckets;
    const mask = byteLength / BUCKET_BYTES - 1;
    let added = 0;
    for (let from = 0; from < count; from += LIST_LENGTH) {
      const to = Math.min(from + LIST_LENGTH, count);
      this.#prints.set(prints.subarray(from * 2, to * 2));
      this.#tags.set(tags.subarray(from, to));
      const kept = this.#scratch.kernel.dropSent(
        this.#prints.byteOffset,
        this.#tags.byteOffset,
        to - from,
        byteOffset,
        mask,
      );
      tags.set(this.#tags.subarray(0, kept), added);
      added += kept;
    }
    return added;
  }
}
