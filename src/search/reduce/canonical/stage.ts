import type { StateSpace } from '../../../cache/state-space.js';
import { HIGH, LOW, RECORD_WORDS, WRITES } from '../../../cache/successors.js';
import type { Batch, Stage } from '../../pipeline.js';
import type { CanonicalForms } from '../symmetry/canonical-forms.js';
import { IdPrints } from '../symmetry/id-prints.js';
import { OrbitPrints } from '../symmetry/orbit-prints.js';
import { SummedPrints } from '../symmetry/summed-prints.js';
import type { Prints } from './prints.js';
import { ViewPrints } from './view-prints.js';

/**
 * Makes a breadth-first search visit one state of each orbit or view. Only fingerprints change: the state that stands
 * for the others is the first one that was really reached, so routes need no permuting back.
 */
export class CanonicalStage implements Stage {
  #prints: Prints | undefined;

  constructor(
    readonly usesView: boolean,
    /** Those of the symmetry, if one is used. */
    readonly forms?: CanonicalForms,
  ) {}

  printsFor(space: StateSpace): Prints {
    if (this.#prints?.layout !== space.layout) this.#prints = this.#newPrints(space);
    return this.#prints;
  }

  identify(space: StateSpace, vector: Int32Array): [high: number, low: number] {
    const prints = this.printsFor(space);
    prints.take(vector);
    return [prints.high, prints.low];
  }

  refine({ space, block, first, count, successors, ends }: Batch): void {
    const prints = this.printsFor(space);
    const { records } = successors;
    for (let index = 0, transition = 0; index < count; index++) {
      space.position = first + index;
      for (; transition < ends[index]; transition++) {
        if (records[transition * RECORD_WORDS + WRITES] === 0) continue;
        prints.takeSuccessor(block.states, (first + index) * space.width, successors, transition);
        records[transition * RECORD_WORDS + HIGH] = prints.high;
        records[transition * RECORD_WORDS + LOW] = prints.low;
      }
    }
  }

  #newPrints(space: StateSpace): Prints {
    const { forms } = this;
    if (!forms) return new ViewPrints(space);
    const { symmetry } = forms;
    if (this.usesView) return new SummedPrints(new ViewPrints(space), symmetry, true);
    if (symmetry.groups.length === 0) return new IdPrints(space.layout, symmetry);
    const orbits = new OrbitPrints(space.layout, forms);
    return symmetry.ids.groups.length === 0 ? orbits : new SummedPrints(orbits, symmetry, false);
  }
}
