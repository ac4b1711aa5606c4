import type { Block } from '../../cache/block.js';
import type { Workspace } from '../../cache/workspace.js';
import { MOST_PACKED_STATES, type PackedStates, pack, range, unpack } from '../store/packed-states.js';
import type { Spilled, SpillStore } from '../store/spill-store.js';
import { Frontier, type Source } from './frontier.js';

interface Waiting {
  first: number;
  count: number;
  bytes: Spilled;
}

/** States that someone else found and numbered, being expanded here. */
interface Guest extends Source {
  cursor: number;
  readonly packed: PackedStates;
}

/** The states that one worker has yet to expand: those that it found itself, and packed states of others'. */
export class WorkQueue {
  frontier: Frontier;
  /** How many states of the current level are left. */
  remaining = 0;
  /** The number of the state at the front of the frontier, and how many from there are in the current level. */
  #ownNext: number;
  #ownRemaining = 0;
  #packs: Waiting[] = [];
  #laterPacks: Waiting[] = [];
  #guest: Guest | undefined = undefined;

  constructor(
    workspace: Workspace,
    readonly spill: SpillStore,
    firstNumber: number,
  ) {
    this.frontier = new Frontier(workspace, spill);
    this.#ownNext = firstNumber;
  }

  /** In this level and the next. */
  get size(): number {
    const later = this.#laterPacks.reduce((sum, { count }) => sum + count, 0);
    return this.remaining + this.frontier.size - this.#ownRemaining + later;
  }

  /** The number of the state at the cursor of `source()`. */
  get next(): number {
    return this.#guest ? this.#guest.packed.first + this.#guest.cursor : this.#ownNext;
  }

  /** How many states can be read from `source()` at once. */
  get readable(): number {
    if (this.#guest) return this.#guest.block.count - this.#guest.cursor;
    return Math.min(this.frontier.readable(), this.#ownRemaining);
  }

  /** Call it only when nothing remains. */
  startLevel(): void {
    this.remaining = this.size;
    this.#ownRemaining = this.frontier.size;
    if (this.#laterPacks.length > 0) [this.#packs, this.#laterPacks] = [this.#laterPacks, []];
  }

  /** Where the next states are. Throws what `unpack` does, and then loses nothing. */
  source(): Source {
    if (this.#guest) return this.#guest;
    if (this.#ownRemaining > 0 && this.frontier.readable() > 0) return this.frontier;
    const waiting = this.#packs.at(-1) as Waiting;
    const packed = { ...waiting, bytes: this.spill.read(waiting.bytes) };
    this.#guest = { packed, block: unpack(this.frontier.layout, packed.bytes), cursor: 0 };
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
    this.#ownNext += count;
    this.#ownRemaining -= count;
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
    const count = Math.min(most, MOST_PACKED_STATES, this.#guest ? this.readable : this.#ownRemaining);
    if (count === 0) return undefined;
    const { block, cursor } = this.#guest ?? { block: this.frontier.reader()(count), cursor: 0 };
    const packed = this.#pack(block, cursor, count, this.next);
    this.drop(count);
    return packed;
  }

  /** Every waiting state, none of which is taken off. */
  *contents(): Generator<[pack: PackedStates, isNextLevel: boolean]> {
    if (this.#guest) yield [this.#pack(this.#guest.block, this.#guest.cursor, this.readable, this.next), false];
    for (const list of [this.#packs, this.#laterPacks]) {
      for (const each of list) yield [{ ...each, bytes: this.spill.read(each.bytes) }, list === this.#laterPacks];
    }
    const read = this.frontier.reader();
    for (let done = 0; done < this.frontier.size; ) {
      const isNextLevel = done >= this.#ownRemaining;
      const count = Math.min(MOST_PACKED_STATES, (isNextLevel ? this.frontier.size : this.#ownRemaining) - done);
      yield [this.#pack(read(count), 0, count, this.#ownNext + done), isNextLevel];
      done += count;
    }
  }

  relayout(workspace: Workspace): void {
    if (this.#guest) {
      const rest = this.#pack(this.#guest.block, this.#guest.cursor, this.readable, this.next);
      this.drop(rest.count);
      this.receive(rest);
    }
    this.frontier = this.frontier.moveTo(new Frontier(workspace, this.spill));
  }

  #takePack(): PackedStates {
    const waiting = this.#packs.pop() as Waiting;
    return { ...waiting, bytes: this.spill.take(waiting.bytes) };
  }

  #pack(block: Block, from: number, count: number, first: number): PackedStates {
    return { first, count, bytes: pack(this.frontier.layout, block, range(from, from + count)) };
  }
}
