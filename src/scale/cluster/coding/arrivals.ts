import type { LevelTask } from '../protocol.js';
import { bitsFor } from './numbers.js';
import type { Scratch } from './scratch.js';

/** A page is just under a size that Redis's allocator hands out. */
const PAGE_BYTES = 2 ** 15;
const PAGE_BITS = (PAGE_BYTES - 256) * 8;
/** What the code of a first word takes beyond the logarithm of the mean step. */
const EXCESS_BITS = 2;
const MOST_PER_PAGE = PAGE_BITS / 32;
const HOMES_PER_ARRIVAL = 2;
/** As powers of two. In between, it has at least 16 bits for each arrival. */
const SIEVE_BYTES = { least: 15, most: 28 };

/** Finds which of the fingerprints that were sent to a partition are new, with kernel/cluster/arrivals.ts. */
export class Arrivals {
  /** How many earlier fingerprints have passed. */
  earlier = 0;
  readonly #page: Buffer;
  readonly #suspects: Int32Array;

  /** `prints` has two words for each. A scratch memory serves one set of arrivals at a time. */
  constructor(
    { partition, partitions }: Pick<LevelTask, 'partition' | 'partitions'>,
    readonly prints: Int32Array,
    readonly scratch: Scratch,
  ) {
    const count = prints.length / 2;
    const homes = count * HOMES_PER_ARRIVAL + 1;
    const sieveBytes = 2 ** Math.min(Math.max(bitsFor(count * 2), SIEVE_BYTES.least), SIEVE_BYTES.most);
    const flags = scratch.bytes(count).byteOffset;
    const [table, sieve] = [homes + count, sieveBytes / 4].map((words) => scratch.zeros(words).byteOffset);
    scratch.kernel.bindPartition(partition, partitions);
    if (!scratch.kernel.addArrivals(prints.byteOffset, count, flags, table, homes, sieve, sieveBytes))
      throw new Error('a state came to the wrong partition');
    // One page's steps may be far longer than the level's.
    this.#page = scratch.bytes(PAGE_BYTES * 2);
    this.#suspects = scratch.words(MOST_PER_PAGE);
  }

  strikeOut(page: Uint8Array): void {
    this.#page.set(page);
    if (this.#page.readUInt32LE(0) > MOST_PER_PAGE) throw new Error('a page of fingerprints is damaged');
    this.earlier += this.scratch.kernel.strikeOut(this.#page.byteOffset, this.#suspects.byteOffset);
  }

  /** Strikes out all but the first `most` new ones, and gives how many are left. */
  keepFirst(most: number): number {
    return this.scratch.kernel.keepFirst(most);
  }

  /** The new ones among `count` arrivals from `first` on, counting from there. */
  newAmong(first: number, count: number): Int32Array {
    const rows = this.scratch.words(count);
    return rows.subarray(0, this.scratch.kernel.listNew(first, count, rows.byteOffset));
  }

  /** Of the `count` new ones. Nothing can be struck out afterwards. */
  pages(count: number): Uint8Array[] {
    const { scratch } = this;
    const page = this.#page;
    return scratch.briefly(() => {
      const sorted = scratch.words(count * 2);
      scratch.kernel.sortNew(sorted.byteOffset);
      const meanStep = Math.max(((sorted[count * 2 - 2] - sorted[0]) >>> 0) / count, 1);
      const most = Math.floor(PAGE_BITS / (32 + Math.log2(meanStep) + EXCESS_BITS));
      const pages: Uint8Array[] = [];
      for (let from = 0; from < count; from += most) {
        scratch.kernel.clear(page.byteOffset, page.length);
        const bytes = scratch.kernel.writePage(
          sorted.byteOffset + from * 8,
          Math.min(most, count - from),
          page.byteOffset,
        );
        pages.push(new Uint8Array(page.subarray(0, bytes)));
      }
      return pages;
    });
  }
}
