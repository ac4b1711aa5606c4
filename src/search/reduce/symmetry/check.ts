import type { StateSpace } from '../../../cache/state-space.js';
import { EFFECTS, RECORD_WORDS } from '../../../cache/successors.js';
import { watchingAmbient } from '../../../execute/outside/ambient.js';
import { ShapeChanged } from '../../../execute/slots/shape.js';
import { ModelError } from '../../../support/errors.js';
import type { Term } from '../../../values/terms/term.js';
import type { Budget } from '../../limits.js';
import type { SearchOutcome } from '../../outcome.js';
import type { Batch, Section, Stage } from '../../pipeline.js';
import type { CanonicalStage } from '../canonical/stage.js';
import { SymmetryAudit } from './audit.js';
import type { CanonicalForms } from './canonical-forms.js';
import { type Allowance, ClosureCheck } from './closure.js';

const WALKS_FOR_FULL_CHECK = 5_000_000;
/**
 * Ids have no shortcut past building each copy, which costs more than a state of the plain search. So they are sampled
 * as the search goes, and checked in full after it if there are no more copies than this.
 */
const COPIES_FOR_FULL_CHECK = 20_000;
/** How many trials take many orders of a state, and after how many more the sample thins out. */
const SAMPLES = { arrays: { thorough: 4096, thinning: 32 }, ids: { thorough: 256, thinning: 8 } };
const LONGEST_AUDIT_GAP = 128;
const SPLIT_ORBITS = 'some shared objects are too alike to be put in order, so an orbit may count as several states';

interface Evidence {
  /** How many states were shown to stand for their orbits. */
  checked: number;
  isSampling: boolean;
  hasDoubts: boolean;
  splitsOrbits: boolean;
}

/** Tests the promise of symmetry on the states that a search expands: in full while that is affordable, then on a sample. */
export class SymmetryCheck implements Stage {
  readonly #audit: SymmetryAudit;
  #closure: ClosureCheck | undefined;
  #allowance: Allowance | undefined;
  readonly #evidence: Evidence = { checked: 0, isSampling: false, hasDoubts: false, splitsOrbits: false };
  #checkedInBatch = 0;
  readonly #hasIds: boolean;
  /** With ids: every state so far, while they are few. */
  readonly #states: Term[] = [];
  #space: StateSpace | undefined;
  /** How many states to pass before the next audit. */
  #gap = 0;
  #audited = 0;
  readonly #seenEffects: boolean[] = [];

  constructor(
    readonly canonical: CanonicalStage,
    readonly forms: CanonicalForms,
    readonly budget: Budget,
  ) {
    this.#hasIds = forms.symmetry.ids.groups.length > 0;
    this.#audit = new SymmetryAudit(forms);
  }

  /** Once the full check has used up its allowance, the next states are audited, and ever fewer of the later ones. */
  inspect(batch: Batch): void {
    this.#evidence.isSampling ||= this.#hasIds || !this.#checkInFull(batch);
    if (!this.#evidence.isSampling) return;
    const sample = SAMPLES[this.#hasIds ? 'ids' : 'arrays'];
    let index = this.#gap;
    while (index < batch.count) {
      const thorough = this.#audit.trials < sample.thorough;
      this.#auditState(batch, index, thorough);
      index += thorough ? 1 : Math.min(1 + Math.floor(++this.#audited / sample.thinning), LONGEST_AUDIT_GAP);
    }
    this.#gap = index - batch.count;
  }

  refine(batch: Batch): void {
    const { space, block, first, count } = batch;
    // The audit may have dropped the trees, which the batch's transitions point into.
    if (this.#evidence.isSampling && this.#auditNovelties(batch)) space.expandAll(block, first, first + count);
  }

  record({ space, block, first, count }: Batch): void {
    this.#space = space;
    const most = this.#hasIds ? COPIES_FOR_FULL_CHECK / this.forms.symmetry.ids.permutations.length : 0;
    for (let at = first; at < first + count && this.#states.length < most; at++) {
      this.#states.push(space.layout.decode(block.states, at * space.width));
    }
    this.#evidence.checked += this.#checkedInBatch;
    this.#checkedInBatch = 0;
  }

  export(): Section<Evidence>[] {
    this.#evidence.hasDoubts ||= this.#audit.hasDoubts;
    this.#evidence.splitsOrbits ||= !this.forms.isExact;
    return [{ head: this.#evidence }];
  }

  merge({ head }: Section<Evidence>): void {
    this.#evidence.checked += head.checked;
    for (const flag of ['isSampling', 'hasDoubts', 'splitsOrbits'] as const) this.#evidence[flag] ||= head[flag];
  }

  /** An action may be enabled only in states that others stand for. */
  async finish(outcome: SearchOutcome): Promise<SearchOutcome> {
    try {
      if (outcome.complete && this.#states.length === outcome.counts.states)
        await this.budget.runToEnd(() => watchingAmbient(() => this.#checkStates()));
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      return { ...outcome, failure: { error } };
    }
    const { checked, isSampling, hasDoubts, splitsOrbits } = this.export()[0].head;
    return {
      ...outcome,
      untaken: new Set(this.forms.symmetry.interpreter.program.actions.keys()),
      symmetry: { promise: isSampling || hasDoubts ? 'sampled' : 'checked', statesChecked: hasDoubts ? 0 : checked },
      warnings: [...(outcome.warnings ?? []), ...(splitsOrbits || hasDoubts ? [SPLIT_ORBITS] : [])],
    };
  }

  #checkStates(): void {
    const allowance = { left: this.#space?.tuning.symmetryWalks ?? WALKS_FOR_FULL_CHECK };
    for (let space = this.#space as StateSpace; this.#evidence.checked < this.#states.length; ) {
      try {
        const closure = new ClosureCheck(space, this.canonical.printsFor(space), this.#audit, allowance);
        if (!closure.check(space.layout.encode(this.#states[this.#evidence.checked]))) return;
        this.#evidence.checked++;
      } catch (error) {
        if (!(error instanceof ShapeChanged)) throw error;
        space = space.widened(error);
      }
    }
    this.#evidence.isSampling = false;
  }

  #checkInFull(batch: Batch): boolean {
    const { space, count } = batch;
    this.#allowance ??= { left: space.tuning.symmetryWalks ?? WALKS_FOR_FULL_CHECK };
    if (this.#closure?.space !== space) {
      this.#closure = new ClosureCheck(space, this.canonical.printsFor(space), this.#audit, this.#allowance);
    }
    for (this.#checkedInBatch = 0; this.#checkedInBatch < count; this.#checkedInBatch++) {
      if (!this.#closure.check(this.#enter(batch, this.#checkedInBatch))) return false;
    }
    return true;
  }

  /** A state in which an action first runs, or first does something new, is audited however late it comes. */
  #auditNovelties(batch: Batch): boolean {
    const { count, successors, ends } = batch;
    let audited = false;
    for (let index = 0, transition = 0; index < count; index++) {
      for (let isAudited = false; transition < ends[index]; transition++) {
        const effects = successors.records[transition * RECORD_WORDS + EFFECTS];
        if (this.#seenEffects[effects]) continue;
        if (!isAudited) this.#auditState(batch, index, true);
        this.#seenEffects[effects] = isAudited = audited = true;
      }
    }
    return audited;
  }

  #auditState(batch: Batch, index: number, thorough: boolean): void {
    this.#audit.check(batch.space, this.canonical.printsFor(batch.space), this.#enter(batch, index), thorough);
  }

  #enter({ space, block, first }: Batch, index: number): Int32Array {
    space.position = first + index;
    return block.states.slice(space.position * space.width, (space.position + 1) * space.width);
  }
}
