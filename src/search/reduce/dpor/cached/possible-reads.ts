import type { StateSpace } from '../../../../cache/state-space.js';
import { FRONT, WHOLE } from '../footprint.js';
import type { Footprints } from '../footprints.js';
import { waitsFor } from './waiting-guards.js';

/**
 * The parts that could make the tests of a run go another way that matters. They must not depend on the results of the
 * tests, since a stubborn set may be the reason that another result is never seen. So an index of an array reads the back
 * too, even where it has an item, unless the action would only wait without one.
 */
export class PossibleReads {
  /** The routines and slots for which the back is read already. */
  readonly #readsBack = new Set<string>();
  /** The nodes of the trees at which an action waits, each named by the way there. */
  readonly #waiting = new Set<string>();

  constructor(
    readonly space: StateSpace,
    readonly footprints: Footprints,
  ) {}

  clear(): void {
    this.#waiting.clear();
  }

  /** For the recorder's latest run, as pairs of a slot and a mask. It may run user code. */
  ofLatestRun(routine: number, states: Int32Array, base: number): number[] {
    const { footprints } = this;
    const tests = this.space.transitionCache.recorder.reads;
    const reads: number[] = [];
    for (let at = 0; at < tests.length; at += 2) {
      if (tests[at] < 0) continue;
      const slot = footprints.slotOf(tests[at]);
      const index = footprints.indexOf(tests[at]);
      if (index === undefined) reads.push(slot, footprints.partsOfTest(tests[at]));
      else
        reads.push(slot, this.#waits(routine, tests.slice(0, at + 1), { slot, index }, states, base) ? FRONT : WHOLE);
    }
    return reads;
  }

  #waits(
    routine: number,
    way: readonly number[],
    item: { slot: number; index: number },
    states: Int32Array,
    base: number,
  ): boolean {
    const pair = `${routine} ${item.slot}`;
    if (this.#readsBack.has(pair)) return false;
    const node = `${routine} ${way}`;
    const waits = this.#waiting.has(node) || waitsFor(this.space, routine, item, states, base);
    if (waits) this.#waiting.add(node);
    else this.#readsBack.add(pair);
    return waits;
  }
}
