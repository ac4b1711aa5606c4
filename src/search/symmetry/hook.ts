import type { Interpreter } from '../../execute/interpreter.js';
import type { Layout } from '../../execute/slots/layout.js';
import type { Batch, SearchHook } from '../hooks.js';
import type { Outcome } from '../outcome.js';
import { HIGH, LOW, NOTE, RECORD_WORDS, WRITES } from '../successors.js';
import { SymmetryAudit } from './audit.js';
import { OrbitPrints } from './orbit-prints.js';
import { Symmetry } from './places.js';

const THOROUGH_TRIALS = 4096;
const LONGEST_AUDIT_GAP = 128;

/**
 * Makes a breadth-first search visit one state of each orbit. Only fingerprints change: the state that stands for an
 * orbit is the first one that was really reached, so routes need no permuting back.
 */
export class SymmetryHook implements SearchHook {
  readonly #symmetry: Symmetry;
  readonly #audit: SymmetryAudit;
  #prints: OrbitPrints | undefined;
  /** How many states to pass before the next audit. */
  #gap = 0;
  #audited = 0;
  readonly #seenNotes: boolean[] = [];

  constructor(interpreter: Interpreter) {
    this.#symmetry = new Symmetry(interpreter);
    this.#audit = new SymmetryAudit(this.#symmetry);
  }

  identify(layout: Layout, vector: Int32Array): [high: number, low: number] {
    const prints = this.#printsFor(layout);
    prints.take(vector);
    return [prints.high, prints.low];
  }

  /** Every early state is audited, and ever fewer of the later ones. */
  inspect(batch: Batch): void {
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
    if (this.#auditNovelties(batch)) {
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

  /** An action may be enabled only in states that others stand for. */
  finish(outcome: Outcome): Outcome {
    return { ...outcome, untaken: new Set(this.#symmetry.interpreter.program.actions.keys()) };
  }

  /** A state in which an action first runs, or first does something new, is audited however late it comes. */
  #auditNovelties(batch: Batch): boolean {
    const { count, successors, ends } = batch;
    let audited = false;
    for (let index = 0, transition = 0; index < count; index++) {
      for (let isAudited = false; transition < ends[index]; transition++) {
        const note = successors.records[transition * RECORD_WORDS + NOTE];
        if (this.#seenNotes[note]) continue;
        if (!isAudited) this.#auditState(batch, index, true);
        this.#seenNotes[note] = isAudited = audited = true;
      }
    }
    return audited;
  }

  #auditState({ space, block, first }: Batch, index: number, thorough: boolean): void {
    space.position = first + index;
    const vector = block.states.slice(space.position * space.width, (space.position + 1) * space.width);
    this.#audit.check(space, this.#printsFor(space.layout), vector, thorough);
  }

  #printsFor(layout: Layout): OrbitPrints {
    if (this.#prints?.layout !== layout) this.#prints = new OrbitPrints(layout, this.#symmetry.root);
    return this.#prints;
  }
}
