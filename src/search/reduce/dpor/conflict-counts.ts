import type { Layout } from '../../../execute/slots/layout.js';
import { fieldName } from '../../../values/field-names.js';
import type { Reduction } from '../../result.js';
import type { Expansion } from './expansion.js';
import type { Footprint } from './footprint.js';

const EXACT_STATES = 4096;
const SAMPLE_EVERY = 16;
const FIELDS_LISTED = 5;

/** Counts, for each slot, the states in which a transition writes it and another action's, or a property, touches it. */
export class ConflictCounts {
  readonly #counts: Float64Array;
  /** By slot: the latest state that counted for it, and the latest in which it was written, by whom and where. */
  readonly #countedIn: Float64Array;
  readonly #writtenIn: Float64Array;
  readonly #writer: Int32Array;
  readonly #parts: Int32Array;
  #state = 0;

  constructor(readonly layout: Layout) {
    this.#counts = new Float64Array(layout.width);
    this.#countedIn = new Float64Array(layout.width);
    this.#writtenIn = new Float64Array(layout.width);
    this.#writer = new Int32Array(layout.width);
    this.#parts = new Int32Array(layout.width);
  }

  add({ runs, propertyCount, transitions, transitionCount }: Expansion): void {
    if (++this.#state > EXACT_STATES && this.#state % SAMPLE_EVERY !== 0) return;
    for (let at = 0; at < transitionCount; at++) {
      const { routine, writes } = transitions[at].footprint;
      this.#touch(routine, writes);
      this.#write(transitions[at].footprint);
    }
    for (let at = 0; at < transitionCount; at++) this.#touch(transitions[at].routine, transitions[at].footprint.reads);
    for (let at = 0; at < propertyCount; at++) this.#touch(runs[at].routine, runs[at].footprint.reads);
  }

  worst(): Reduction['conflicts'] {
    const slots = [...this.#counts.keys()].filter((slot) => this.#counts[slot] > 0);
    return slots
      .sort((left, right) => this.#counts[right] - this.#counts[left])
      .slice(0, FIELDS_LISTED)
      .map((slot) => ({ field: fieldName(this.layout.leaves[slot].path), states: this.#counts[slot] }));
  }

  #write({ routine, writes }: Footprint): void {
    for (let at = 0; at < writes.length; at += 2) {
      const slot = writes[at];
      this.#parts[slot] = writes[at + 1] | (this.#writtenIn[slot] === this.#state ? this.#parts[slot] : 0);
      this.#writtenIn[slot] = this.#state;
      this.#writer[slot] = routine;
    }
  }

  #touch(routine: number, accesses: readonly number[]): void {
    for (let at = 0; at < accesses.length; at += 2) {
      const slot = accesses[at];
      if (this.#writtenIn[slot] !== this.#state || this.#countedIn[slot] === this.#state) continue;
      if (this.#writer[slot] === routine || (this.#parts[slot] & accesses[at + 1]) === 0) continue;
      this.#countedIn[slot] = this.#state;
      this.#counts[slot] += this.#state > EXACT_STATES ? SAMPLE_EVERY : 1;
    }
  }
}
