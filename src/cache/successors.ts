import type { Arena } from '../execute/slots/arena.js';
import { grown } from '../support/growth.js';

export const RECORD_WORDS = 4;
export const EFFECTS = 0;
export const HIGH = 1;
export const LOW = 2;
export const WRITES = 3;

/**
 * A list of transitions. Each is a record of four words: its effects, the two words of the successor's fingerprint, and
 * where its writes are. That is zero for a self-loop, a position in `writes`, or a negated position in `leaves`.
 * Either place holds a count, then pairs of a slot and an id that differs from the source state's.
 */
export class Successors {
  records: Int32Array;
  writes: Int32Array;
  /** By transition: the position of its source state in the batch. */
  owners: Int32Array;
  /** The words of the trees. Only `StateSpace.expandAll` points into them, and that holds until its next call. */
  leaves: Int32Array;
  count = 0;
  writesEnd = 1;

  /** With an arena, this is the list that its kernel works on. */
  constructor(readonly arena?: Arena) {
    const words = (length: number): Int32Array => arena?.words(length) ?? new Int32Array(length);
    this.owners = words(64);
    this.records = words(64 * RECORD_WORDS);
    this.writes = words(256);
    this.leaves = this.writes;
    this.#bind();
  }

  clear(): void {
    this.count = 0;
    this.writesEnd = 1;
  }

  /** Makes room for one more transition. */
  reserve(writes: number): void {
    const end = this.writesEnd + 1 + writes * 2;
    if (this.count === this.owners.length || end > this.writes.length) this.#grow(end);
  }

  /** Turns a copy of a transition's source state into its successor. */
  applyTo(index: number, states: Int32Array, base: number): void {
    const where = this.records[(index << 2) | 3];
    const words = where < 0 ? this.leaves : this.writes;
    const start = Math.abs(where) | 0;
    for (let at = start + 1, end = at + (words[start] << 1); at < end; at += 2)
      states[base + words[at]] = words[at + 1];
  }

  #grow(writesEnd: number): void {
    const larger = (array: Int32Array, needed = 0): Int32Array =>
      this.arena?.grown(array, needed) ?? grown(array, needed);
    if (this.count === this.owners.length) [this.owners, this.records] = [larger(this.owners), larger(this.records)];
    if (writesEnd > this.writes.length) this.writes = larger(this.writes, writesEnd);
    this.#bind();
  }

  #bind(): void {
    const { records, owners, writes } = this;
    this.arena?.kernel.bindSuccessors(
      records.byteOffset,
      owners.byteOffset,
      owners.length,
      writes.byteOffset,
      writes.length,
    );
  }
}
