import { backOf, type Footprint, type QueueUse } from '../footprint.js';
import type { Footprints } from '../footprints.js';

const NONE: readonly number[] = [];

/** Which steps of a path must come before which. A step is known by its position. */
export class History {
  length = 0;
  readonly #footprints: Footprint[] = [];
  /** By step: a bit for itself, and for each step that a chain of conflicts, or of items pushed and found, puts before it. */
  readonly #pasts: Int32Array[] = [];
  /** By variable: steps, in order. */
  readonly #writers: number[][] = [];
  readonly #readers: number[][] = [];

  constructor(readonly footprints: Footprints) {}

  writersOf(variable: number): readonly number[] {
    return this.#writers[variable] ?? NONE;
  }

  readersOf(variable: number): readonly number[] {
    return this.#readers[variable] ?? NONE;
  }

  /** True also of a step and itself. */
  precedes(earlier: number, later: number): boolean {
    return earlier <= later && (this.#pasts[later][earlier >> 5] & (1 << earlier)) !== 0;
  }

  /** Adds a step that starts from this state. */
  push(footprint: Footprint, vector: Int32Array): void {
    const step = this.length++;
    const { inputs, outputs, queues } = footprint;
    this.#footprints[step] = footprint;
    this.#pasts[step] ??= new Int32Array((step >> 5) + 1);
    const past = this.#pasts[step].fill(0);
    past[step >> 5] = 1 << step;
    for (const variable of inputs) this.#follow(past, this.writersOf(variable).at(-1));
    for (const queue of queues) if (queue.found > 0) this.#follow(past, this.supplierOf(queue, vector));
    for (const variable of outputs) {
      const writer = this.writersOf(variable).at(-1);
      const readers = this.readersOf(variable);
      this.#follow(past, writer);
      for (let last = readers.length - 1; last >= 0 && readers[last] > (writer ?? -1); last--) {
        this.#follow(past, readers[last]);
      }
    }
    for (const variable of inputs) this.#list(this.#readers, variable).push(step);
    for (const variable of outputs) this.#list(this.#writers, variable).push(step);
  }

  pop(): void {
    const { inputs, outputs } = this.#footprints[--this.length];
    for (const variable of inputs) this.#readers[variable].pop();
    for (const variable of outputs) this.#writers[variable].pop();
  }

  /** The step that added the last item which a run found, unless the queue had that from the start. */
  supplierOf({ slot, found }: QueueUse, vector: Int32Array): number | undefined {
    let behind = this.footprints.lengthOf(slot, vector[slot]) - found;
    return this.writersOf(backOf(slot)).findLast((step) => {
      behind -= (this.#footprints[step].queues.find((queue) => queue.slot === slot) as QueueUse).appended;
      return behind < 0;
    });
  }

  #list(lists: number[][], variable: number): number[] {
    lists[variable] ??= [];
    return lists[variable];
  }

  #follow(past: Int32Array, step: number | undefined): void {
    if (step === undefined) return;
    const other = this.#pasts[step];
    for (let word = 0; word < other.length; word++) past[word] |= other[word];
  }
}
