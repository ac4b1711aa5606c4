import { growTo, type Kernel, type KernelMemory, kernelOn } from '../../execute/kernel.js';

/** How many fingerprints a thread hands to the kernel at once. */
export const LIST_LENGTH = 1 << 12;
const RECENT_ENTRIES = 1 << 15;
export const BUCKET_ENTRIES = 8;
export const ENTRY_BYTES = 8;
/** The most that a table grows by in one step. */
export const MAX_GROWTH = 4;
const BUCKET_BYTES = BUCKET_ENTRIES * ENTRY_BYTES;
const PIECE_BUCKETS = 1 << 11;
// A seat is one thread's room to work in: fingerprints, a tag for each, the fingerprints that it met recently, and a
// piece of a table that is growing.
const FIRST_SEAT = BUCKET_BYTES;
const TAGS_AT = LIST_LENGTH * ENTRY_BYTES;
const RECENT_AT = TAGS_AT + LIST_LENGTH * 4;
const PIECE_AT = RECENT_AT + RECENT_ENTRIES * ENTRY_BYTES;
const SIZES_AT = PIECE_AT + (PIECE_BUCKETS + 1) * BUCKET_BYTES;
const SEAT_BYTES = SIZES_AT + PIECE_BUCKETS * MAX_GROWTH + BUCKET_BYTES;

export const piecesOf = (buckets: number): number => Math.ceil(buckets / PIECE_BUCKETS);

/** A piece leaves a few dozen. */
const strayBytesOf = (buckets: number): number => 2 ** 16 + buckets * 2;

/** One thread's view of a memory that holds a seat for each thread, and then a table (kernel/table.ts). */
export class TableSegment {
  /** How many the table has, as far as this thread knows. */
  buckets = 0;
  readonly kernel: Kernel;
  /** Two words each. The kernel thins out both lists together. */
  readonly prints: Int32Array;
  readonly tags: Int32Array;
  readonly #seat: number;
  readonly #table: number;
  #lifted = 0;

  constructor(
    readonly memory: KernelMemory,
    seat: number,
    seats: number,
    readonly seed: number,
  ) {
    this.#seat = FIRST_SEAT + seat * SEAT_BYTES;
    this.#table = FIRST_SEAT + seats * SEAT_BYTES;
    growTo(memory, this.#table);
    this.kernel = kernelOn(memory);
    this.prints = new Int32Array(memory.buffer, this.#seat, LIST_LENGTH * 2);
    this.tags = new Int32Array(memory.buffer, this.#seat + TAGS_AT, LIST_LENGTH);
  }

  /** Catches up with a size that some thread has given the table. */
  look(buckets: number): void {
    if (buckets === this.buckets) return;
    growTo(this.memory, this.#table + buckets * BUCKET_BYTES + strayBytesOf(buckets));
    this.kernel.bindTable(this.#table, buckets, this.seed);
    this.buckets = buckets;
  }

  /** Takes up one piece of the table as it was with `before` buckets. */
  lift(before: number, piece: number): void {
    const end = Math.min((piece + 1) * PIECE_BUCKETS, before);
    this.#lifted = this.kernel.lift(piece * PIECE_BUCKETS, end, this.#seat + PIECE_AT);
  }

  /** Puts that piece down where it now belongs, which is where it or higher pieces were. */
  place(before: number, piece: number): void {
    const { buckets } = this;
    const startOf = (each: number): number => Math.min(Math.floor((each * PIECE_BUCKETS * buckets) / before), buckets);
    const [list, sizes] = [this.#seat + PIECE_AT, this.#seat + SIZES_AT];
    this.kernel.place(list, this.#lifted, startOf(piece), startOf(piece + 1), sizes, strayBytesOf(buckets));
  }

  /** Tags the first `count` fingerprints with their positions, and drops those that this thread met recently. */
  dropRecent(count: number): number {
    // A small table needs no large filter, whose pages would cost more than the table's.
    const mask = Math.min(RECENT_ENTRIES - 1, -1 >>> Math.clz32(this.buckets * BUCKET_ENTRIES - 1));
    return this.kernel.dropRecent(this.#seat, this.#seat + TAGS_AT, count, this.#seat + RECENT_AT, mask);
  }

  dropKnown(count: number): number {
    return this.kernel.dropKnown(this.#seat, this.#seat + TAGS_AT, count);
  }

  /** Leaves the tags of those that were new. */
  addAll(count: number): number {
    return this.kernel.addAll(this.#seat, this.#seat + TAGS_AT, count);
  }

  takeListFrom(other: TableSegment, count: number): void {
    this.prints.set(other.prints.subarray(0, count * 2));
    this.tags.set(other.tags.subarray(0, count));
  }

  /** The fingerprints, two words each, in lists of at most `count`. */
  *contents(count: number): Generator<Int32Array> {
    const words = new Int32Array(this.memory.buffer, this.#table, 2 * BUCKET_ENTRIES * this.buckets);
    for (let from = 0; from < words.length; from += count * 2) {
      const page = words.slice(from, from + count * 2);
      let kept = 0;
      for (let entry = 0; entry < page.length; entry += 2) {
        page[kept] = page[entry];
        page[kept + 1] = page[entry + 1];
        if ((page[entry] | page[entry + 1]) !== 0) kept += 2;
      }
      if (kept > 0) yield page.subarray(0, kept);
    }
  }
}
