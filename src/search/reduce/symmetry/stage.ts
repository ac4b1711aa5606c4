import { EFFECTS, HIGH, LOW, RECORD_WORDS, WRITES } from '../../../cache/successors.js';
import type { Interpreter } from '../../../execute/interpreter.js';
import type { Layout } from '../../../execute/slots/layout.js';
import type { SearchOutcome } from '../../outcome.js';
import type { Batch, Section, Stage } from '../../pipeline.js';
import { SymmetryAudit } from './audit.js';
import { CanonicalForms } from './canonical-forms.js';
import { type Allowance, ClosureCheck } from './closure.js';
import { OrbitPrints } from './orbit-prints.js';
import { Symmetry } from './places.js';

const WALKS_FOR_FULL_CHECK = 5_000_000;
const THOROUGH_TRIALS = 4096;
const LONGEST_AUDIT_GAP = 128;
const SPLIT_ORBITS = 'some shared objects are too alike to be put in order, so an orbit may count as several states';

interface Evidence {
  /** How many states were shown to stand for their orbits. */
  checked: number;
  isSampling: boolean;
  hasDoubts: boolean;
  splitsOrbits: boolean;
}

/**
 * Makes a breadth-first search visit one state of each orbit. Only fingerprints change: the state that stands for an
 * orbit is the first one that was really reached, so routes need no permuting back.
 */
export class SymmetryStage implements Stage {
  readonly #symmetry: Symmetry;
  readonly #audit: SymmetryAudit;
  readonly #forms: CanonicalForms;
  #prints: OrbitPrints | undefined;
  #closure: ClosureCheck | undefined;
  #allowance: Allowance | undefined;
  readonly #evidence: Evidence = { checked: 0, isSampling: false, hasDoubts: false, splitsOrbits: false };
  #checkedInBatch = 0;
  /** How many states to pass before the next audit. */
  #gap = 0;
  #audited = 0;
  readonly #seenEffects: boolean[] = [];

  constructor(interpreter: Interpreter) {
    this.#symmetry = new Symmetry(interpreter);
    this.#audit = new SymmetryAudit(this.#symmetry);
    this.#forms = new CanonicalForms(this.#symmetry);
  }

  identify(layout: Layout, vector: Int32Array): [high: number, low: number] {
    const prints = this.#printsFor(layout);
    prints.take(vector);
    return [prints.high, prints.low];
  }

  /** Once the full check has used up its allowance, the next states are audited, and ever fewer of the later ones. */
  inspect(batch: Batch): void {
    this.#evidence.isSampling ||= !this.#checkInFull(batch);
    if (!this.#evidence.isSampling) return;
    let index = this.#gap;
    while (index < batch.count) {
      const thorough = this.#audit.trials < THOROUGH_TRIALS;
      this.#auditState(batch, index, thorough);
      index += thorough ? 1 : Math.min(1 + (++this.#audited >> 5), LONGEST_AUDIT_GAP);
    }
    this.#gap = index - batch.count;
  }

  refine(batch: Batch): void {
    const { space, block, first, count, successors, ends } = batch;
    if (this.#evidence.isSampling && this.#auditNovelties(batch)) {
      // The audit may have dropped the trees, which the batch's transitions point into.
      space.expandAll(block, first, first + count);
    }
    const prints = this.#printsFor(space.layout);
    const { records } = successors;
    for (let index = 0, transition = 0; index < count; index++) {
      for (; transition < ends[index]; transition++) {
        if (records[transition * RECORD_WORDS + WRITES] === 0) continue;
        prints.takeSuccessor(block.states, (first + index) * space.width, successors, transition);
        records[transition * RECORD_WORDS + HIGH] = prints.high;
        records[transition * RECORD_WORDS + LOW] = prints.low;
      }
    }
  }

  record(): void {
    this.#evidence.checked += this.#checkedInBatch;
    this.#checkedInBatch = 0;
  }

  export(): Section<Evidence>[] {
    this.#evidence.hasDoubts ||= this.#audit.hasDoubts;
    this.#evidence.splitsOrbits ||= !this.#forms.isExact;
    return [{ head: this.#evidence }];
  }

  merge({ head }: Section<Evidence>): void {
    this.#evidence.checked += head.checked;
    for (const flag of ['isSampling', 'hasDoubts', 'splitsOrbits'] as const) this.#evidence[flag] ||= head[flag];
  }

  /** An action may be enabled only in states that others stand for. */
  finish(outcome: SearchOutcome): SearchOutcome {
    const { checked, isSampling, hasDoubts, splitsOrbits } = this.export()[0].head;
    return {
      ...outcome,
      untaken: new Set(this.#symmetry.interpreter.program.actions.keys()),
      symmetry: { promise: isSampling || hasDoubts ? 'sampled' : 'checked', statesChecked: hasDoubts ? 0 : checked },
      warnings: [...(outcome.warnings ?? []), ...(splitsOrbits || hasDoubts ? [SPLIT_ORBITS] : [])],
    };
  }

  #checkInFull(batch: Batch): boolean {
    const { space, count } = batch;
    this.#allowance ??= { left: space.tuning.symmetryWalks ?? WALKS_FOR_FULL_CHECK };
    if (this.#closure?.space !== space) {
      this.#closure = new ClosureCheck(space, this.#printsFor(space.layout), this.#audit, this.#allowance);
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
    this.#audit.check(batch.space, this.#printsFor(batch.space.layout), this.#enter(batch, index), thorough);
  }

  #enter({ space, block, first }: Batch, index: number): Int32Array {
    space.position = first + index;
    return block.states.slice(space.position * space.width, (space.position + 1) * space.width);
  }

  #printsFor(layout: Layout): OrbitPrints {
    if (this.#prints?.layout !== layout) this.#prints = new OrbitPrints(layout, this.#forms);
    return this.#prints;
  }
}
