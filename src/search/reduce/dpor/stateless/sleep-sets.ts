import type { Frame, Path } from '../../../depth-first/path.js';
import { BACKTRACK, type Policy, type Selection } from '../../../depth-first/search.js';
import type { Run } from '../footprint.js';

/**
 * Keeps, of the paths that differ only in the order of independent steps, the one that comes first. That still reaches
 * every state, cycles or not: a shortest path stays a shortest one in any such order, and so never meets itself.
 */
export class SleepSets implements Selection {
  readonly method = 'sleep sets';
  /** By depth: the transitions that need not be taken there. */
  readonly #sets: Run[][] = [[]];

  constructor(readonly path: Path) {}

  select(top: Frame): number {
    return firstAwake(top, this.update(top));
  }

  /** The sleep set of the top state, which has just been entered or come back to. */
  update(top: Frame): Run[] {
    const depth = this.path.length - 1;
    if (top.taken > 0) this.#sets[depth].push(top.run);
    else if (depth === 0) this.#sets[depth] = [];
    else {
      const step = this.path.frames[depth - 1].run.footprint;
      this.#sets[depth] = this.#sets[depth - 1].filter(({ footprint }) => !footprint.conflictsWith(step));
    }
    return this.#sets[depth];
  }
}

export const sleepSets: Policy = (path) => new SleepSets(path);

export function firstAwake({ transitions, ordinal }: Frame, asleep: readonly Run[]): number {
  for (let next = ordinal + 1; next < transitions.length; next++) {
    if (!asleep.some(({ branch }) => branch === transitions[next].branch)) return next;
  }
  return BACKTRACK;
}
