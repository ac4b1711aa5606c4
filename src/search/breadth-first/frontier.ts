import { type Block, newBlock, wordsFor } from '../../cache/block.js';
import type { Workspace } from '../../cache/workspace.js';
import type { Layout } from '../../execute/slots/layout.js';
import { Translation } from '../../execute/slots/translation.js';
import type { Spilled, SpillStore } from '../store/spill-store.js';

const bytesOf = ({ buffer, byteOffset, byteLength }: Int32Array): Uint8Array =>
  new Uint8Array(buffer, byteOffset, byteLength);

/** Part of a block: the states from number `cursor` on. */
export interface Source {
  readonly block: Block;
  readonly cursor: number;
}

/**
 * A first-in, first-out queue of states. Only the blocks at its two ends are kept in 32-bit words. Those between are
 * full, and on the spill store: their fingerprints, then their ids, packed as narrowly as they allow.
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
  #middle: Spilled[] = [];
  #middleStart = 0;

  /** It takes over the workspace's blocks. */
  constructor(
    readonly workspace: Workspace,
    readonly spill: SpillStore,
  ) {
    this.layout = workspace.layout;
    this.width = this.layout.width;
    this.#capacity = workspace.capacity;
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
      const taken = Math.min(count - at, this.#capacity - tail.count);
      const into = tail.states.byteOffset + tail.count * width * 4;
      const prints = tail.fingerprints.byteOffset + tail.count * 8;
      this.layout.arena.kernel.buildSuccessors(sources, this.workspace.moving.byteOffset + at * 4, taken, into, prints);
      tail.count += taken;
      at += taken;
    }
    this.size += count;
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
    let [from, cursor, next] = [this.block, this.cursor, this.#middleStart];
    return (count) => {
      const copy = newBlock(count, width);
      while (copy.count < count) {
        if (cursor === from.count) {
          from = next < this.#middle.length ? this.#unpack(this.spill.read(this.#middle[next++]), unpacked) : this.tail;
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
    const { states, fingerprints } = this.tail;
    const { packed } = this.workspace;
    const bytesEach = wordsFor(this.layout.largestId + 1).BYTES_PER_ELEMENT;
    const bytes = this.spill.blank(fingerprints.byteLength + states.length * bytesEach);
    bytes.set(bytesOf(fingerprints));
    if (bytesEach < 4) this.layout.arena.kernel.narrow(states.byteOffset, states.length, packed.byteOffset, bytesEach);
    bytes.set(bytesEach < 4 ? packed.subarray(0, states.length * bytesEach) : bytesOf(states), fingerprints.byteLength);
    this.#middle.push(this.spill.put(bytes));
    this.tail.count = 0;
  }

  /** `into` is in the arena. */
  #unpack(bytes: Uint8Array, into: Block): Block {
    const { states, fingerprints } = into;
    const { packed } = this.workspace;
    const ids = bytes.subarray(fingerprints.byteLength);
    const bytesEach = ids.length / states.length;
    bytesOf(fingerprints).set(bytes.subarray(0, fingerprints.byteLength));
    (bytesEach < 4 ? packed : bytesOf(states)).set(ids);
    if (bytesEach < 4) this.layout.arena.kernel.widen(packed.byteOffset, states.length, states.byteOffset, bytesEach);
    into.count = this.#capacity;
    return into;
  }

  #refill(): void {
    this.cursor = 0;
    if (this.#middleStart === this.#middle.length) {
      [this.block, this.tail] = [this.tail, this.block];
      this.tail.count = 0;
      return;
    }
    const bytes = this.spill.take(this.#middle[this.#middleStart++]);
    this.#unpack(bytes, this.block);
    this.spill.recycle(bytes);
    if (this.#middleStart * 2 >= this.#middle.length) {
      this.#middle = this.#middle.slice(this.#middleStart);
      this.#middleStart = 0;
    }
  }
}
