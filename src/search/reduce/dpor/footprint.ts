/**
 * The parts of a slot are the 32 bits of a mask. Each key of a map, set or record hashes to one of them. An array has two:
 * `shift` writes its front, and `push` its back. Finding an item at an index reads only the front.
 */
export const WHOLE = -1;
export const FRONT = 1;
export const BACK = 2;

/** What a routine read and wrote: each a list of pairs, of a slot and a mask of its parts. */
export interface Accesses {
  readonly routine: number;
  readonly reads: readonly number[];
  readonly writes: readonly number[];
}

/** What a run did with an array that has a slot of its own. */
export interface QueueUse {
  readonly slot: number;
  /** How many items the array had at least, going by the indices at which one was found. */
  found: number;
  /** Infinite if the array was written whole. */
  appended: number;
}

/** With no cache, parts are ignored, so that a variable's writes are in one order. But an array is two variables. */
export const frontOf = (slot: number): number => slot * 2;
export const backOf = (slot: number): number => slot * 2 + 1;

function variablesOf(accesses: readonly number[], queues: readonly QueueUse[]): number[] {
  const variables = new Set<number>();
  for (let at = 0; at < accesses.length; at += 2) {
    const slot = accesses[at];
    const parts = queues.some((queue) => queue.slot === slot) ? accesses[at + 1] : FRONT;
    if (parts & FRONT) variables.add(frontOf(slot));
    if (parts & BACK) variables.add(backOf(slot));
  }
  return [...variables];
}

const signature = (variables: readonly number[]): number =>
  variables.reduce((bits, variable) => bits | (1 << (variable % 31)), 0);

function overlap(left: readonly number[], right: readonly number[]): boolean {
  for (let one = 0; one < left.length; one++) {
    for (let other = 0; other < right.length; other++) if (left[one] === right[other]) return true;
  }
  return false;
}

/** What one run read and wrote. */
export class Footprint implements Accesses {
  /** Kept by `Dependencies`: the routines that may conflict with this footprint, and when that was worked out. */
  rivals: Int32Array = new Int32Array(0);
  rivalsVersion = -1;
  /** The same as variables. */
  readonly inputs: readonly number[];
  readonly outputs: readonly number[];
  readonly #written: number;
  readonly #touched: number;

  constructor(
    readonly routine: number,
    readonly reads: readonly number[],
    readonly writes: readonly number[],
    readonly queues: readonly QueueUse[],
  ) {
    this.inputs = variablesOf(reads, queues);
    this.outputs = variablesOf(writes, queues);
    this.#written = signature(this.outputs);
    this.#touched = this.#written | signature(this.inputs);
  }

  /** Whether one writes a variable that the other touches. It leaves out that one may need an item that the other adds. */
  conflictsWith(other: Footprint): boolean {
    if (((this.#written & other.#touched) | (other.#written & this.#touched)) === 0) return false;
    return (
      overlap(this.outputs, other.outputs) || overlap(this.outputs, other.inputs) || overlap(other.outputs, this.inputs)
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
