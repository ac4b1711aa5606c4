/** The parts of a slot are the 32 bits of a mask. Each key of a map, set or record hashes to one of them. */
export const WHOLE = -1;

const signature = (accesses: readonly number[]): number =>
  accesses.reduce((bits, slot, at) => (at % 2 === 0 ? bits | (1 << slot) : bits), 0);

function shareSlot(left: readonly number[], right: readonly number[]): boolean {
  for (let one = 0; one < left.length; one += 2) {
    for (let other = 0; other < right.length; other += 2) if (left[one] === right[other]) return true;
  }
  return false;
}

/** What a run read and wrote: each a list of pairs, of a slot and a mask of its parts. */
export class Footprint {
  /** Kept by `Dependencies`: the routines that may conflict with this footprint, and when that was worked out. */
  rivals: Int32Array = new Int32Array(0);
  rivalsVersion = -1;
  readonly #written: number;
  readonly #touched: number;

  constructor(
    readonly routine: number,
    readonly reads: readonly number[],
    readonly writes: readonly number[],
  ) {
    this.#written = signature(writes);
    this.#touched = this.#written | signature(reads);
  }

  /** Whether one writes a slot that the other touches. Parts are ignored, so that a slot's writes are in one order. */
  conflictsWith(other: Footprint): boolean {
    if (((this.#written & other.#touched) | (other.#written & this.#touched)) === 0) return false;
    return (
      shareSlot(this.writes, other.writes) || shareSlot(this.writes, other.reads) || shareSlot(other.writes, this.reads)
    );
  }
}

/** One branch of an action, or a property's answer. It is the same in every state that agrees on what it read. */
export interface Run {
  readonly routine: number;
  /** Names the routine and its choices, whatever the state. */
  readonly branch: number;
  /** A number in the table of effects. Negative for a false guard, a discarded branch or a false property. */
  readonly effects: number;
  readonly footprint: Footprint;
  /** As `Recorder` lists them. */
  readonly writes: readonly number[];
}
