import { type Block, newBlock } from '../../cache/block.js';
import type { Workspace } from '../../cache/workspace.js';
import { MOST_PACKED_STATES, type PackedStates, pack, range, unpack } from '../store/packed-states.js';
import type { Spilled, SpillStore } from '../store/spill-store.js';
import { Frontier, type Source } from './frontier.js';

interface Waiting {
  first: number;
  count: number;
  bytes: Spilled;
}

/** States that are expanded out of their turn: those of a pack, or those that assistants deferred. */
interface Guest extends Source {
  cursor: number;
  readonly first: number;
  /** Where their numbers have gaps: each one's, less `first`. */
  readonly offsets?: Int32Array;
}

/** The states that one worker has yet to expand: those that it found itself, and packed states of others'. */
export class WorkQueue {
  frontier: Frontier;
  /** How many states of the current level are left. */
  remaining = 0;
  /** The number of the state at the front of the frontier, and how many from there are in the current level. */
  ownNext: number;
  ownRemaining = 0;
  #packs: Waiting[] = [];
  #laterPacks: Waiting[] = [];
  #guest: Guest | undefined = undefined;

  constructor(
    workspace: Workspace,
    readonly spill: SpillStore,
    firstNumber: number,
  ) {
    this.frontier = new Frontier(workspace, spill);
    this.ownNext = firstNumber;
  }

  /** In this level and the next. */
  get size(): number {
    const later = this.#laterPacks.reduce((sum, { count }) => sum + count, 0);
    return this.remaining + this.frontier.size - this.ownRemaining + later;
  }

  /** The number of the state at the cursor of `source()`. */
  get next(): number {
    return this.numberAt(0);
  }

  get hasGaps(): boolean {
    return this.#guest?.offsets !== undefined;
  }

  /** The number of a state of `source()`, counting from its cursor. */
  readonly numberAt = (index: number): number => {
    const guest = this.#guest;
    if (!guest) return this.ownNext + index;
    return guest.first + (guest.offsets?.[guest.cursor + index] ?? guest.cursor + index);
  };

  /** How many states can be read from `source()` at once. */
  get readable(): number {
    if (this.#guest) return this.#guest.block.count - this.#guest.cursor;
    return Math.min(this.frontier.readable(), this.ownRemaining);
  }

  /** Call it only when nothing remains. */
  startLevel(): void {
    this.remaining = this.size;
    this.ownRemaining = this.frontier.size;
    if (this.#laterPacks.length > 0) [this.#packs, this.#laterPacks] = [this.#laterPacks, []];
  }

  /** Where the next states are. Throws what `unpack` does, and then loses nothing. */
  source(): Source {
    if (this.#guest) return this.#guest;
    if (this.ownRemaining > 0 && this.frontier.readable() > 0) return this.frontier;
    const waiting = this.#packs.at(-1) as Waiting;
    const block = unpack(this.frontier.layout, this.spill.read(waiting.bytes));
    this.#guest = { first: waiting.first, block, cursor: 0 };
    this.#takePack();
    return this.#guest;
  }

  drop(count: number): void {
    this.remaining -= count;
    if (this.#guest) {
      this.#guest.cursor += count;
      if (this.readable === 0) this.#guest = undefined;
      return;
    }
    this.frontier.drop(count);
    this.ownNext += count;
    this.ownRemaining -= count;
  }

  /** Whether so many of its own states come next, in whole pieces. */
  canLend(count: number): boolean {
    return !this.#guest && this.ownRemaining >= count && this.frontier.cursor === this.frontier.block.count;
  }

  /** Takes off up to so many pieces of its own states, numbered from `ownNext`. Gives the words of `into` used. */
  lend(pieces: number, into: Int32Array): number {
    const { frontier } = this;
    const before = frontier.size;
    const words = frontier.takePieces(pieces, this.ownRemaining, into);
    const count = before - frontier.size;
    this.remaining -= count;
    this.ownNext += count;
    this.ownRemaining -= count;
    return words;
  }

  /** Takes back some states that it lent, whose numbers are `first` plus their positions. They come next. */
  defer({ states, fingerprints }: Block, positions: Int32Array, first: number): void {
    if (positions.length === 0) return;
    const { width } = this.frontier;
    const start = this.#guest?.block.count ?? 0;
    const end = start + positions.length;
    if (end > (this.#guest?.offsets?.length ?? 0)) {
      const larger = { block: newBlock(end * 2, width), offsets: new Int32Array(end * 2) };
      larger.block.states.set(this.#guest?.block.states ?? []);
      larger.block.fingerprints.set(this.#guest?.block.fingerprints ?? []);
      larger.offsets.set(this.#guest?.offsets ?? []);
      this.#guest = { ...larger, cursor: 0, first: this.#guest?.first ?? first };
    }
    const { block, offsets, first: base } = this.#guest as Required<Guest>;
    block.states.set(states.subarray(0, positions.length * width), start * width);
    block.fingerprints.set(fingerprints.subarray(0, positions.length * 2), start * 2);
    for (let at = 0; at < positions.length; at++) offsets[start + at] = first - base + positions[at];
    block.count = end;
    this.remaining += positions.length;
  }

  receive(packed: PackedStates, isNextLevel = false): void {
    (isNextLevel ? this.#laterPacks : this.#packs).push({ ...packed, bytes: this.spill.put(packed.bytes) });
    if (!isNextLevel) this.remaining += packed.count;
  }

  /** Gives away some states of the current level: up to `most`, or else one pack that was never opened. */
  donate(most: number): PackedStates | undefined {
    if (this.#packs.length > 0) {
      const packed = this.#takePack();
      this.remaining -= packed.count;
      return packed;
    }
    const count = Math.min(most, MOST_PACKED_STATES, this.#guest ? this.#runFrom(0) : this.ownRemaining);
    if (count === 0) return undefined;
    const { block, cursor } = this.#guest ?? { block: this.frontier.reader()(count), cursor: 0 };
    const packed = this.#pack(block, cursor, count, this.next);
    this.drop(count);
    return packed;
  }

  /** Every waiting state, none of which is taken off. */
  *contents(): Generator<[pack: PackedStates, isNextLevel: boolean]> {
    for (const packed of this.#packsOfGuest()) yield [packed, false];
    for (const list of [this.#packs, this.#laterPacks]) {
      for (const each of list) yield [{ ...each, bytes: this.spill.read(each.bytes) }, list === this.#laterPacks];
    }
    const read = this.frontier.reader();
    for (let done = 0; done < this.frontier.size; ) {
      const isNextLevel = done >= this.ownRemaining;
      const count = Math.min(MOST_PACKED_STATES, (isNextLevel ? this.frontier.size : this.ownRemaining) - done);
      yield [this.#pack(read(count), 0, count, this.ownNext + done), isNextLevel];
      done += count;
    }
  }

  relayout(workspace: Workspace): void {
    for (const rest of [...this.#packsOfGuest()]) {
      this.drop(rest.count);
      this.receive(rest);
    }
    this.frontier = this.frontier.moveTo(new Frontier(workspace, this.spill));
  }

  /** How many of the guest's states, from this one on, are numbered in a row. */
  #runFrom(index: number): number {
    let count = 1;
    while (index + count < this.readable && this.numberAt(index + count) === this.numberAt(index) + count) count++;
    return count;
  }

  *#packsOfGuest(): Generator<PackedStates> {
    const guest = this.#guest;
    for (let index = 0, count = 0; guest && index < this.readable; index += count) {
      count = this.#runFrom(index);
      yield this.#pack(guest.block, guest.cursor + index, count, this.numberAt(index));
    }
  }

  #takePack(): PackedStates {
    const waiting = this.#packs.pop() as Waiting;
    return { ...waiting, bytes: this.spill.take(waiting.bytes) };
  }

  #pack(block: Block, from: number, count: number, first: number): PackedStates {
    return { first, count, bytes: pack(this.frontier.layout, block, range(from, from + count)) };
  }
}
