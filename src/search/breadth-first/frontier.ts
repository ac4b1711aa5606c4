import { addSuccessors, type Block, newBlock } from '../../cache/block.js';
import type { Workspace } from '../../cache/workspace.js';
import type { Layout } from '../../execute/slots/layout.js';
import { Translation } from '../../execute/slots/translation.js';
import { PieceQueue } from '../store/piece-queue.js';
import type { SpillStore } from '../store/spill-store.js';

/** Part of a block: the states from number `cursor` on. */
export interface Source {
  readonly block: Block;
  readonly cursor: number;
}

/**
 * A first-in, first-out queue of states. Only the blocks at its two ends are kept in 32-bit words. Those between are
 * packed, a piece each, with as few bits as the ids allow.
 */
export class Frontier implements Source {
  size = 0;
  /** States are read from this block, starting with number `cursor`. */
  block: Block;
  cursor = 0;
  tail: Block;
  readonly layout: Layout;
  readonly width: number;
  readonly #capacity: number;
  readonly #middle: PieceQueue;
  /** Room in the arena for one piece. */
  readonly #piece: Int32Array;

  /** It takes over the workspace's blocks. */
  constructor(
    readonly workspace: Workspace,
    spill: SpillStore,
  ) {
    this.layout = workspace.layout;
    this.width = this.layout.width;
    this.#capacity = workspace.capacity;
    this.#piece = workspace.piece;
    this.#middle = new PieceQueue(spill, this.#piece.length);
    [this.block, this.tail] = workspace.blocks;
    this.block.count = 0;
    this.tail.count = 0;
  }

  /** Adds a state with this fingerprint, and gives the base in `tail.states` at which to write its vector. */
  push(high: number, low: number): number {
    const { tail } = this;
    if (tail.count === this.#capacity) this.#packTail();
    tail.fingerprints[tail.count * 2] = high;
    tail.fingerprints[tail.count * 2 + 1] = low;
    this.size++;
    return tail.count++ * this.width;
  }

  /** Adds the successors of the first `count` of the workspace's `moving`, for a batch that starts at state `first`. */
  pushSuccessors({ states }: Block, first: number, count: number): void {
    const { tail, width } = this;
    const sources = this.layout.arena.addressOf(states, first * width);
    for (let at = 0; at < count; ) {
      if (tail.count === this.#capacity) this.#packTail();
      at = addSuccessors(this.layout.arena.kernel, sources, this.workspace.moving, at, count, tail);
    }
    this.size += count;
  }

  /** Adds the pieces in the first `length` words. */
  pushPieces(pieces: Int32Array, length: number): void {
    this.#packTail();
    const before = this.#middle.states;
    this.#middle.push(pieces, length);
    this.size += this.#middle.states - before;
  }

  /** Takes up to so many whole pieces off the front, of at most `most` states together. Gives the words of `into` used. */
  takePieces(pieces: number, most: number, into: Int32Array): number {
    if (this.cursor < this.block.count) return 0;
    if (this.#middle.states === 0) this.#packTail();
    const before = this.#middle.states;
    const words = this.#middle.take(most, into, pieces);
    this.size -= before - this.#middle.states;
    return words;
  }

  /** How many states can be read from `block` now; zero only if the queue is empty. */
  readable(): number {
    if (this.cursor === this.block.count) this.#refill();
    return this.block.count - this.cursor;
  }

  /** Takes states off the front. */
  drop(count: number): void {
    for (let left = count; left > 0; ) {
      const dropped = Math.min(left, this.readable());
      this.cursor += dropped;
      left -= dropped;
    }
    this.size -= count;
  }

  /** A reader that takes nothing off the front. Each call copies that many more states, by way of the spare block. */
  reader(): (count: number) => Block {
    const { width } = this;
    const unpacked = this.workspace.spare;
    const pieces = this.#middle.contents();
    let [from, cursor] = [this.block, this.cursor];
    return (count) => {
      const copy = newBlock(count, width);
      while (copy.count < count) {
        if (cursor === from.count) {
          const { value: piece } = pieces.next();
          if (piece) this.#piece.set(piece);
          from = piece ? this.#unpack(unpacked) : this.tail;
          cursor = 0;
        }
        const end = Math.min(from.count, cursor + count - copy.count);
        copy.states.set(from.states.subarray(cursor * width, end * width), copy.count * width);
        copy.fingerprints.set(from.fingerprints.subarray(cursor * 2, end * 2), copy.count * 2);
        copy.count += end - cursor;
        cursor = end;
      }
      return copy;
    };
  }

  /** Moves every state to a queue for another split. Fingerprints do not depend on the split. */
  moveTo(other: Frontier): Frontier {
    const translation = new Translation(this.layout.root, this.layout.values, other.layout);
    for (; this.readable() > 0; this.drop(1)) {
      const { block, cursor } = this;
      const base = other.push(block.fingerprints[cursor * 2], block.fingerprints[cursor * 2 + 1]);
      translation.translate(block.states, cursor * this.width, other.tail.states, base);
    }
    return other;
  }

  #packTail(): void {
    const { states, fingerprints, count } = this.tail;
    if (count === 0) return;
    const { arena, width, idBits } = this.layout;
    const piece = this.#piece;
    const bytes = arena.kernel.pack(states.byteOffset, fingerprints.byteOffset, count, width, idBits, piece.byteOffset);
    this.#middle.push(piece, bytes >> 2);
    this.tail.count = 0;
  }

  /** `into` is in the arena. */
  #unpack(into: Block): Block {
    const { states, fingerprints } = into;
    const { kernel } = this.layout.arena;
    into.count = kernel.unpack(this.#piece.byteOffset, this.width, states.byteOffset, fingerprints.byteOffset);
    return into;
  }

  #refill(): void {
    this.cursor = 0;
    if (this.#middle.take(Infinity, this.#piece, 1) > 0) this.#unpack(this.block);
    else {
      [this.block, this.tail] = [this.tail, this.block];
      this.tail.count = 0;
    }
  }
}
