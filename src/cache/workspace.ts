import type { Layout } from '../execute/slots/layout.js';
import { type Block, pieceWords } from './block.js';
import type { EffectsTable } from './run-effects.js';
import { Successors } from './successors.js';

/** What counts transitions by their effects. */
interface Tally {
  effectsTable: EffectsTable;
  add(effects: number, times: number): void;
}

export const MAX_BATCH = 256;
const BLOCK_WORDS = 1 << 15;

/** The arrays in a layout's arena that a breadth-first search works in. They serve one search at a time. */
export class Workspace {
  /** How many states each block holds. */
  readonly capacity: number;
  /** The two ends of the frontier. */
  readonly blocks: readonly [Block, Block];
  /** Room for one block, packed. */
  readonly piece: Int32Array;
  readonly successors: Successors;
  /** For each state of the batch, where its transitions end in `successors`. */
  readonly ends: Int32Array;
  /** The transitions that `sift` listed, and their fingerprints. */
  moving: Int32Array;
  movingPrints: Int32Array;
  /** For a short while, to whoever needs one. */
  readonly spare: Block;
  /** By effects: the transitions that no tally has yet. */
  #totals: Float64Array;

  constructor(
    readonly layout: Layout,
    blockWords = BLOCK_WORDS,
  ) {
    const { arena, width } = layout;
    this.capacity = Math.min(Math.max(Math.floor(blockWords / width), 1), MAX_BATCH);
    const block = (): Block => ({
      states: arena.words(this.capacity * width),
      fingerprints: arena.words(this.capacity * 2),
      count: 0,
    });
    this.blocks = [block(), block()];
    this.spare = block();
    this.piece = arena.words(pieceWords(this.capacity, width));
    this.successors = new Successors(arena);
    this.ends = arena.words(MAX_BATCH);
    this.moving = arena.words(0);
    this.movingPrints = arena.words(0);
    this.#totals = arena.doubles(0);
  }

  /** Copies states to the start of the spare block. */
  stage({ states, fingerprints }: Block, first: number, count: number): Block {
    const { width } = this.layout;
    this.spare.states.set(states.subarray(first * width, (first + count) * width));
    this.spare.fingerprints.set(fingerprints.subarray(first * 2, (first + count) * 2));
    this.spare.count = count;
    return this.spare;
  }

  /** Counts the transitions by effects, lists those that are no self-loops, and gives their number. */
  sift(tally: Tally): number {
    const { arena } = this.layout;
    const { count } = this.successors;
    if (this.moving.length < count) {
      this.moving = arena.words(count * 4);
      this.movingPrints = arena.words(count * 8);
    }
    if (this.#totals.length < tally.effectsTable.list.length) {
      this.handOver(tally);
      this.#totals = arena.doubles(tally.effectsTable.list.length * 4);
    }
    return arena.kernel.sift(count, this.#totals.byteOffset, this.moving.byteOffset, this.movingPrints.byteOffset);
  }

  /** Two words for each of the first `count` of `moving`: its source's position in the batch, and its ordinal there. */
  listParents(count: number): Int32Array {
    // The fingerprints have served by now.
    const into = this.movingPrints;
    this.layout.arena.kernel.listParents(this.moving.byteOffset, count, this.ends.byteOffset, 0, into.byteOffset);
    return into;
  }

  /** Gives the tally what `sift` has counted. */
  handOver(tally: Tally): void {
    const totals = this.#totals;
    for (let effects = 0; effects < totals.length; effects++)
      if (totals[effects] > 0) tally.add(effects, totals[effects]);
    totals.fill(0);
  }
}
