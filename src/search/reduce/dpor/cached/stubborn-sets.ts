import type { Expansion } from '../expansion.js';
import type { Dependencies } from './dependencies.js';

/**
 * Finds a set of routines that nothing outside it can disturb: it holds the rivals of each run of each member. So a
 * disabled action brings in whoever might enable it, and a write brings in each property that might read it, which in
 * turn brings in the writers of what it reads now.
 */
export class StubbornSets {
  #chosen: Int32Array;
  #members: Int32Array;
  /** Seeds whose sets were no better than the best, so that no set that holds one can be. */
  readonly #beaten: Int32Array;
  readonly #stack: Int32Array;

  constructor(
    readonly dependencies: Dependencies,
    readonly expansion: Expansion,
  ) {
    const { words } = dependencies;
    this.#chosen = new Int32Array(words);
    this.#members = new Int32Array(words);
    this.#beaten = new Int32Array(words);
    this.#stack = new Int32Array(words * 32);
  }

  /** Whether a routine is in the set of the latest successful `choose`. */
  has(routine: number): boolean {
    return (this.#chosen[routine >> 5] & (1 << routine)) !== 0;
  }

  /**
   * Chooses the set with the fewest transitions, among those that grow from a transition which `accepts` does.
   * False if none leaves anything out.
   */
  choose(accepts: (ordinal: number) => boolean): boolean {
    const { transitions, transitionCount } = this.expansion;
    const beaten = this.#beaten;
    for (let word = 0; word < beaten.length; word++) beaten[word] = 0;
    let best = transitionCount;
    for (let ordinal = 0; ordinal < transitionCount && best > 1; ordinal++) {
      const seed = transitions[ordinal].routine;
      if (beaten[seed >> 5] & (1 << seed)) continue;
      const weight = this.#grow(seed, best);
      if (weight < best) {
        if (!accepts(ordinal)) continue;
        best = weight;
        const spare = this.#chosen;
        this.#chosen = this.#members;
        this.#members = spare;
      }
      beaten[seed >> 5] |= 1 << seed;
    }
    return best < transitionCount;
  }

  /** Grows `#members` from a seed, and gives its number of transitions, or `bound` if it can be no less. */
  #grow(seed: number, bound: number): number {
    const { runs, first, limit, weights } = this.expansion;
    const members = this.#members;
    const beaten = this.#beaten;
    const stack = this.#stack;
    for (let word = 0; word < members.length; word++) members[word] = 0;
    members[seed >> 5] = 1 << seed;
    stack[0] = seed;
    let weight = weights[seed];
    for (let size = 1; size > 0 && weight < bound; ) {
      const routine = stack[--size];
      for (let at = first[routine]; at < limit[routine]; at++) {
        const rivals = this.dependencies.rivalsOf(runs[at].footprint);
        for (let word = 0; word < members.length; word++) {
          let added = rivals[word] & ~members[word];
          if (added & beaten[word]) return bound;
          members[word] |= added;
          for (; added !== 0; added &= added - 1) {
            const rival = (word << 5) | (31 - Math.clz32(added & -added));
            weight += weights[rival];
            stack[size++] = rival;
          }
        }
      }
    }
    return weight;
  }
}
