import type { StateSpace } from '../../../cache/state-space.js';
import type { Derivations, Edit, Probe } from '../../../execute/slots/derivations.js';
import type { Term } from '../../../values/terms/term.js';
import { BACK, Footprint, FRONT, type QueueUse, WHOLE } from './footprint.js';

const partsOfKeys = (keys: readonly Term[]): number => keys.reduce((parts, key) => parts | (1 << key.low), 0);

/** Says which parts of which slots the tests and writes of recorded runs touch. Equal footprints are one object. */
export class Footprints {
  readonly #derivations: Derivations;
  readonly #known = new Map<string, Footprint>();

  constructor(readonly space: StateSpace) {
    this.#derivations = space.transitionCache.derivations;
  }

  clear(): void {
    this.#known.clear();
  }

  /** The slot that a test reads. */
  slotOf(test: number): number {
    const { width } = this.space;
    return test < width ? test : this.#derivations.slots[test - width];
  }

  /** The index of an array that a test looks at, if that is all that it does. */
  indexOf(test: number): number | undefined {
    const probe = this.#probeOf(test);
    return typeof probe === 'number' ? probe : undefined;
  }

  /** Whether a test looks at an index at which this content of its slot has an item. No push can change its result. */
  findsItem(test: number, id: number): boolean {
    const index = this.indexOf(test);
    return index !== undefined && index < this.lengthOf(this.slotOf(test), id);
  }

  lengthOf(slot: number, id: number): number {
    return this.space.layout.values[slot][id].items.length;
  }

  /** The parts that a test reads, if it is not an index that has an item. */
  partsOfTest(test: number): number {
    const probe = this.#probeOf(test);
    return typeof probe === 'object' ? partsOfKeys([probe]) : WHOLE;
  }

  /**
   * That of the recorder's latest run, which was on this state. One that did not complete stands for all that end at the same
   * test, so its footprint holds for any result of that test.
   */
  ofLatestRun(routine: number, states: Int32Array, base: number, isCompleted: boolean): Footprint {
    const { layout, transitionCache } = this.space;
    const { reads: tests, writes: changes } = transitionCache.recorder;
    const [reads, writes]: number[][] = [[], []];
    const queues: QueueUse[] = [];
    const queueIn = (slot: number): QueueUse | undefined =>
      layout.leaves[slot].kind !== 'array'
        ? undefined
        : (queues.find((queue) => queue.slot === slot) ?? queues[queues.push({ slot, found: 0, appended: 0 }) - 1]);
    for (let at = 0; at < tests.length; at += 2) {
      const test = tests[at];
      if (test < 0) continue;
      const slot = this.slotOf(test);
      const queue = queueIn(slot);
      const isFound = queue && (isCompleted || at + 2 < tests.length) && this.findsItem(test, states[base + slot]);
      if (isFound) queue.found = Math.max(queue.found, (this.indexOf(test) as number) + 1);
      reads.push(slot, isFound ? FRONT : this.partsOfTest(test));
    }
    for (let at = 0; at < changes.length; at += 2) {
      const slot = changes[at];
      const edit = changes[at + 1] < 0 ? (this.#derivations.sources[~changes[at + 1]] as Edit) : undefined;
      const queue = queueIn(slot);
      if (queue) queue.appended = edit && 'appended' in edit ? edit.appended.length : Infinity;
      writes.push(slot, edit ? this.partsOfEdit(edit) : WHOLE);
    }
    const name = `${routine} ${reads} ${writes} ${queues.map(({ found, appended }) => [found, appended])}`;
    if (!this.#known.has(name)) this.#known.set(name, new Footprint(routine, reads, writes, queues));
    return this.#known.get(name) as Footprint;
  }

  partsOfEdit(edit: Edit): number {
    if ('keys' in edit) return partsOfKeys([...edit.deleted, ...edit.keys]);
    return (edit.dropped > 0 ? FRONT : 0) | (edit.appended.length > 0 ? BACK : 0);
  }

  #probeOf(test: number): Probe | undefined {
    const { width } = this.space;
    return test < width ? undefined : (this.#derivations.sources[test - width] as Probe);
  }
}
