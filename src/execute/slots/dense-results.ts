import type { Arena } from './arena.js';

/** As in kernel/trees.ts. */
const TEST_WORDS = 4;
const FIRST_LENGTH = 32;
/** For all derivations together. A collection may have thousands, each of which is asked about few of its contents. */
const MOST_WORDS = 1 << 22;

/**
 * The results of derivations in tables by id, while there is room. A slot has an entry too, whose results are the ids
 * themselves, so the kernel treats every test alike. An unknown result is negative.
 */
export class DenseResults {
  tests: Int32Array;
  /** By derivation. Each ends in a result that stays unknown. */
  readonly #tables: Int32Array[] = [];
  readonly #none: Int32Array;
  #room: number;

  constructor(
    readonly arena: Arena,
    readonly width: number,
    mostWords = MOST_WORDS,
  ) {
    this.#room = mostWords;
    this.tests = arena.words((width + 16) * TEST_WORDS);
    this.#none = arena.words(1).fill(-1);
    const ids = arena.words(FIRST_LENGTH + 1);
    for (let id = 0; id <= FIRST_LENGTH; id++) ids[id] = id < FIRST_LENGTH ? id : -1;
    for (let slot = 0; slot < width; slot++) this.#describe(slot, slot, ids);
  }

  /** `tests` may move. */
  add(slot: number): void {
    const test = this.width + this.#tables.push(this.#none) - 1;
    if (test * TEST_WORDS === this.tests.length) this.tests = this.arena.grown(this.tests, 0);
    this.#describe(test, slot, this.#none);
  }

  get(derivation: number, id: number): number {
    const table = this.#tables[derivation];
    return id < table.length ? table[id] : -1;
  }

  /** False if there is no room for it. */
  set(derivation: number, slot: number, id: number, result: number): boolean {
    let table = this.#tables[derivation];
    if (id >= table.length - 1) {
      const length = Math.max(FIRST_LENGTH, id * 2) + 1;
      if (length > this.#room) return false;
      this.#room -= length;
      const known = table;
      table = this.arena.words(length).fill(-1);
      table.set(known);
      this.#tables[derivation] = table;
      this.#describe(this.width + derivation, slot, table);
    }
    table[id] = result;
    return true;
  }

  #describe(test: number, slot: number, { byteOffset, byteLength }: Int32Array): void {
    this.tests.set([slot * 4, byteOffset, byteLength - 4], test * TEST_WORDS);
  }
}
