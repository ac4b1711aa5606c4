import type { Block } from './block.js';
import { Frontier, type Source } from './frontier.js';
import { PARCEL_STATES, type Parcel, pack, range, unpack } from './parcel.js';
import type { Shelf, Shelved } from './shelf.js';
import type { Workspace } from './workspace.js';

interface Waiting {
  first: number;
  count: number;
  bytes: Shelved;
}

/** States that someone else found and numbered, being expanded here. */
interface Guest extends Source {
  cursor: number;
  readonly parcel: Parcel;
}

/** The states that one shard has yet to expand: those that it found itself, and parcels of others'. */
export class Agenda {
  frontier: Frontier;
  /** How many states of the current level are left. */
  remaining = 0;
  /** The number of the state at the front of the frontier, and how many from there are in the current level. */
  #ownNext: number;
  #ownRemaining = 0;
  #parcels: Waiting[] = [];
  #laterParcels: Waiting[] = [];
  #guest: Guest | undefined = undefined;

  constructor(
    workspace: Workspace,
    readonly shelf: Shelf,
    firstNumber: number,
  ) {
    this.frontier = new Frontier(workspace, shelf);
    this.#ownNext = firstNumber;
  }

  /** In this level and the next. */
  get size(): number {
    const later = this.#laterParcels.reduce((sum, { count }) => sum + count, 0);
    return this.remaining + this.frontier.size - this.#ownRemaining + later;
  }

  /** The number of the state at the cursor of `source()`. */
  get next(): number {
    return this.#guest ? this.#guest.parcel.first + this.#guest.cursor : this.#ownNext;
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
    if (this.#laterParcels.length > 0) [this.#parcels, this.#laterParcels] = [this.#laterParcels, []];
  }

  /** Where the next states are. Throws what `unpack` does, and then loses nothing. */
  source(): Source {
    if (this.#guest) return this.#guest;
    if (this.#ownRemaining > 0 && this.frontier.readable() > 0) return this.frontier;
    const waiting = this.#parcels.at(-1) as Waiting;
    const parcel = { ...waiting, bytes: this.shelf.read(waiting.bytes) };
    this.#guest = { parcel, block: unpack(this.frontier.layout, parcel.bytes), cursor: 0 };
    this.#takeParcel();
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

  receive(parcel: Parcel, isNextLevel = false): void {
    (isNextLevel ? this.#laterParcels : this.#parcels).push({ ...parcel, bytes: this.shelf.put(parcel.bytes) });
    if (!isNextLevel) this.remaining += parcel.count;
  }

  /** Gives away some states of the current level: up to `most`, or else one parcel that was never opened. */
  donate(most: number): Parcel | undefined {
    if (this.#parcels.length > 0) {
      const parcel = this.#takeParcel();
      this.remaining -= parcel.count;
      return parcel;
    }
    const count = Math.min(most, PARCEL_STATES, this.#guest ? this.readable : this.#ownRemaining);
    if (count === 0) return undefined;
    const { block, cursor } = this.#guest ?? { block: this.frontier.reader()(count), cursor: 0 };
    const parcel = this.#pack(block, cursor, count, this.next);
    this.drop(count);
    return parcel;
  }

  /** Every waiting state, none of which is taken off. */
  *contents(): Generator<[parcel: Parcel, isNextLevel: boolean]> {
    if (this.#guest) yield [this.#pack(this.#guest.block, this.#guest.cursor, this.readable, this.next), false];
    for (const list of [this.#parcels, this.#laterParcels]) {
      for (const each of list) yield [{ ...each, bytes: this.shelf.read(each.bytes) }, list === this.#laterParcels];
    }
    const read = this.frontier.reader();
    for (let done = 0; done < this.frontier.size; ) {
      const isNextLevel = done >= this.#ownRemaining;
      const count = Math.min(PARCEL_STATES, (isNextLevel ? this.frontier.size : this.#ownRemaining) - done);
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
    this.frontier = this.frontier.moveTo(new Frontier(workspace, this.shelf));
  }

  #takeParcel(): Parcel {
    const waiting = this.#parcels.pop() as Waiting;
    return { ...waiting, bytes: this.shelf.take(waiting.bytes) };
  }

  #pack(block: Block, from: number, count: number, first: number): Parcel {
    return { first, count, bytes: pack(this.frontier.layout, block, range(from, from + count)) };
  }
}
