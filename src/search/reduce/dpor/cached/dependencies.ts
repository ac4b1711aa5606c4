import type { Accesses, Footprint } from '../footprint.js';

/** The parts of one slot that one routine has been seen to read and to write, in any state. */
interface Use {
  readonly routine: number;
  reads: number;
  writes: number;
  /** What its footprints read. A guard that waits for the back of a queue has that here, and not in `reads`. */
  awaits: number;
}

/** Everything that each routine has touched so far. It only grows. */
export class Dependencies {
  /** Goes up whenever two routines gain a conflict. */
  version = 0;
  /** The length of a set of routines, at 32 to the word. */
  readonly words: number;
  /** By slot. */
  readonly #uses: Use[][] = [];

  constructor(routines: number) {
    this.words = (routines + 31) >> 5;
  }

  add({ routine, reads, writes }: Accesses): void {
    for (let at = 0; at < reads.length; at += 2) this.#addUse(routine, reads[at], reads[at + 1], 0);
    for (let at = 0; at < writes.length; at += 2) this.#addUse(routine, writes[at], 0, writes[at + 1]);
  }

  /** A footprint's rivals grow with the writers of all that it read, though it is no rival of one that it only waits for. */
  addAwaited({ routine, reads }: Accesses): void {
    for (let at = 0; at < reads.length; at += 2) this.#useOf(routine, reads[at]).awaits |= reads[at + 1];
  }

  /** The routines that, in some state, write what this footprint reads or touch what it writes. */
  rivalsOf(footprint: Footprint): Int32Array {
    if (footprint.rivalsVersion !== this.version) this.#findRivals(footprint);
    return footprint.rivals;
  }

  #findRivals(footprint: Footprint): void {
    const rivals = new Int32Array(this.words);
    for (const accesses of [footprint.reads, footprint.writes]) {
      for (let at = 0; at < accesses.length; at += 2) {
        for (const { routine, reads, writes } of this.#uses[accesses[at]]) {
          const clashing = accesses === footprint.reads ? writes : reads | writes;
          if (clashing & accesses[at + 1]) rivals[routine >> 5] |= 1 << routine;
        }
      }
    }
    footprint.rivals = rivals;
    footprint.rivalsVersion = this.version;
  }

  #useOf(routine: number, slot: number): Use {
    this.#uses[slot] ??= [];
    const uses = this.#uses[slot];
    let own = uses.find((use) => use.routine === routine);
    if (!own) {
      own = { routine, reads: 0, writes: 0, awaits: 0 };
      uses.push(own);
    }
    return own;
  }

  #addUse(routine: number, slot: number, reads: number, writes: number): void {
    const own = this.#useOf(routine, slot);
    const newReads = reads & ~(own.reads | own.writes);
    const newWrites = writes & ~own.writes;
    own.reads |= reads;
    own.writes |= writes;
    const clashes = (use: Use): number => (newReads & use.writes) | (newWrites & (use.reads | use.writes | use.awaits));
    if (this.#uses[slot].some((use) => use !== own && clashes(use))) this.version++;
  }
}
