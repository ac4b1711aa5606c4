import { growTo, type Kernel, type KernelMemory, kernelOn } from '../../execute/kernel.js';

/** How many fingerprints a thread hands to the kernel at once. */
export const LIST_LENGTH = 1 << 12;
const RECENT_ENTRIES = 1 << 15;
const STRAY_BYTES = 2 ** 22;
const ENTRY_BYTES = 8;
// A seat is one thread's room to work in: fingerprints, a tag for each, and the fingerprints that it met recently.
const TAGS_AT = LIST_LENGTH * ENTRY_BYTES;
const RECENT_AT = TAGS_AT + LIST_LENGTH * 4;
const SEAT_BYTES = RECENT_AT + RECENT_ENTRIES * ENTRY_BYTES;

// To grow, a table is spread in pieces. Piece zero is its first BOTTOM_BYTES, and each round of pieces above that is as
// large as all below it. So a round moves only onto higher rounds, which go first, and its pieces can move side by side.
const BOTTOM_BYTES = 2 ** 16;
const PIECES_PER_ROUND = 16;

export const piecesOf = (bits: number): number =>
  1 + Math.max(bits - Math.log2(BOTTOM_BYTES / ENTRY_BYTES), 0) * PIECES_PER_ROUND;

export const firstOfNextRound = (piece: number): number => 1 + Math.ceil(piece / PIECES_PER_ROUND) * PIECES_PER_ROUND;

/** One thread's view of a memory that holds a list of strays, a seat for each thread, and then a table (kernel/table.ts). */
export class TableSegment {
  /** The table has 2^`bits` entries, as far as this thread knows. */
  bits = 0;
  readonly kernel: Kernel;
  /** Two words each. The kernel thins out both lists together. */
  readonly prints: Int32Array;
  readonly tags: Int32Array;
  readonly #seat: number;
  readonly #buckets: number;

  constructor(
    readonly memory: KernelMemory,
    seat: number,
    seats: number,
    readonly seed: number,
  ) {
    this.#seat = STRAY_BYTES + seat * SEAT_BYTES;
    this.#buckets = STRAY_BYTES + seats * SEAT_BYTES;
    growTo(memory, this.#buckets);
    this.kernel = kernelOn(memory);
    this.prints = new Int32Array(memory.buffer, this.#seat, LIST_LENGTH * 2);
    this.tags = new Int32Array(memory.buffer, this.#seat + TAGS_AT, LIST_LENGTH);
  }

  /** Catches up with a size that some thread has given the table. */
  look(bits: number): void {
    if (bits === this.bits) return;
    growTo(this.memory, this.#buckets + ENTRY_BYTES * 2 ** bits);
    this.kernel.bindTable(this.#buckets, bits, this.seed);
    this.bits = bits;
  }

  /** Moves one piece of a table of `oldBits` to its place in this one. */
  spread(oldBits: number, piece: number): void {
    const roundBytes = BOTTOM_BYTES * 2 ** Math.floor((piece - 1) / PIECES_PER_ROUND);
    const bytes = piece === 0 ? Math.min(BOTTOM_BYTES, ENTRY_BYTES * 2 ** oldBits) : roundBytes / PIECES_PER_ROUND;
    const bottom = piece === 0 ? 0 : roundBytes + ((piece - 1) % PIECES_PER_ROUND) * bytes;
    this.kernel.spread(bottom, bottom + bytes, 2 ** (this.bits - oldBits), this.#seat, 0, STRAY_BYTES);
  }

  settleStrays(): void {
    this.kernel.settleStrays(0);
  }

  /** Tags the first `count` fingerprints with their positions, and drops those that this thread met recently. */
  dropRecent(count: number): number {
    // A small table needs no large filter, whose pages would cost more than the table's.
    const mask = Math.min(RECENT_ENTRIES, 1 << this.bits) - 1;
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
    const words = new Int32Array(this.memory.buffer, this.#buckets, 2 * 2 ** this.bits);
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
