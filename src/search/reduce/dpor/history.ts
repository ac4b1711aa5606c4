import type { Footprint } from './footprint.js';

const NONE: readonly number[] = [];

/** Which steps of a path must come before which. A step is known by its position. */
export class History {
  length = 0;
  readonly #footprints: Footprint[] = [];
  /** By step: a bit for itself, and for each step that a chain of conflicts puts before it. */
  readonly #pasts: Int32Array[] = [];
  /** By slot: steps, in order. */
  readonly #writers: number[][] = [];
  readonly #readers: number[][] = [];

  writersOf(slot: number): readonly number[] {
    return this.#writers[slot] ?? NONE;
  }

  readersOf(slot: number): readonly number[] {
    return this.#readers[slot] ?? NONE;
  }

  /** True also of a step and itself. */
  precedes(earlier: number, later: number): boolean {
    return earlier <= later && (this.#pasts[later][earlier >> 5] & (1 << earlier)) !== 0;
  }

  push(footprint: Footprint): void {
    const step = this.length++;
    const { reads, writes } = footprint;
    this.#footprints[step] = footprint;
    this.#pasts[step] ??= new Int32Array((step >> 5) + 1);
    const past = this.#pasts[step].fill(0);
    past[step >> 5] = 1 << step;
    for (let at = 0; at < reads.length; at += 2) this.#follow(past, this.writersOf(reads[at]).at(-1));
    for (let at = 0; at < writes.length; at += 2) {
      const writer = this.writersOf(writes[at]).at(-1);
      const readers = this.readersOf(writes[at]);
      this.#follow(past, writer);
      for (let last = readers.length - 1; last >= 0 && readers[last] > (writer ?? -1); last--) {
        this.#follow(past, readers[last]);
      }
    }
    for (let at = 0; at < reads.length; at += 2) this.#list(this.#readers, reads[at]).push(step);
    for (let at = 0; at < writes.length; at += 2) this.#list(this.#writers, writes[at]).push(step);
  }

  pop(): void {
    const { reads, writes } = this.#footprints[--this.length];
    for (let at = 0; at < reads.length; at += 2) this.#readers[reads[at]].pop();
    for (let at = 0; at < writes.length; at += 2) this.#writers[writes[at]].pop();
  }

  #list(lists: number[][], slot: number): number[] {
    lists[slot] ??= [];
    return lists[slot];
  }

  #follow(past: Int32Array, step: number | undefined): void {
    if (step === undefined) return;
    const other = this.#pasts[step];
    for (let word = 0; word < other.length; word++) past[word] |= other[word];
  }
}
