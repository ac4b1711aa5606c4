import type { StateSpace } from '../../../cache/state-space.js';
import { DISABLED, LEAF_WRITES, UNKNOWN } from '../../../cache/trees.js';
import { ModelError } from '../../../support/errors.js';
import { hasReferences, type Prints } from '../canonical/prints.js';
import { Arrangement } from './arrangement.js';
import type { SymmetryAudit } from './audit.js';
import { inOrder, type Permutation } from './ids.js';

/** In walks of a tree: what it costs to run user code, or to permute a whole state. */
const DEAR_STEP = 100;

/** What the check may still spend, in walks of a tree. */
export interface Allowance {
  left: number;
}

/** The columns that a predicate reads, and the orbits, as seen in those, throughout which it has one answer. */
interface Proofs {
  columns: Set<number>;
  projections: Set<string>;
}

/**
 * Shows that a state may stand for its orbit: that each permutation of it satisfies the same properties, takes no step
 * to another orbit or with other violations, and is terminal only if the state is.
 *
 * A run depends only on the members that it touches, so it is tried with each kind of member in those positions, and
 * not on each permutation. The audit has the last word on whatever looks wrong, and throws.
 */
export class ClosureCheck {
  readonly #arrangement: Arrangement | undefined;
  readonly #proofs = new Map<number, Proofs>();
  readonly #next: Int32Array;
  /** By effects: a number for what it violates. */
  readonly #verdicts: number[] = [];
  readonly #violations = new Map<string, number>();
  #state: Int32Array = new Int32Array(0);
  /** What the latest routine read or wrote, and the leaves that it came to. */
  #slots: number[] = [];
  #leaves: number[] = [];

  constructor(
    readonly space: StateSpace,
    readonly prints: Prints,
    readonly audit: SymmetryAudit,
    readonly allowance: Allowance,
  ) {
    this.#arrangement = Arrangement.of(space.layout, audit.symmetry);
    this.#next = new Int32Array(space.width);
  }

  /** False if the allowance ran out. */
  check(state: Int32Array): boolean {
    const arrangement = this.#arrangement;
    this.#state = state;
    if (!arrangement || hasReferences(this.space.layout, state)) return this.#checkEachPermutation();
    const { program, runner } = this.space.interpreter;
    const { routines } = runner;
    this.space.trimTrees();
    arrangement.load(state);
    const steps = new Map<number, number>();
    const isCut = this.space.isCut(state, 0);
    const actions = isCut ? 0 : routines.actionCount;
    for (let action = 0; action < actions; action++) {
      this.#run(action, state);
      for (const leaf of this.#leaves) steps.set(this.#takeStep(leaf, state), this.prints.high);
    }
    const kinds = arrangement.kinds();
    const isUnknown = (leaf: number): boolean =>
      steps.get(this.#takeStep(leaf, arrangement.vector)) !== this.prints.high;
    for (let action = 0; action < actions; action++) {
      if (!this.#holdsForAll(arrangement, kinds, () => this.#run(action).filter(isUnknown).length === 0)) return false;
    }

    const ofEnds = runner.callbacks.listenersOf('path_end') ? [routines.terminalEnd] : [];
    const ofStates: number[] = [];
    for (const [index, { kind }] of program.properties.entries()) {
      (kind === 'noDeadlock' ? ofEnds : ofStates).push(routines.ofProperty(index));
    }
    if (steps.size === 0 && !isCut) ofStates.push(...ofEnds);
    else if (steps.size > 0 && ofEnds.length > 0) {
      const moves = (): boolean => program.actions.some((_, action) => this.#run(action).length > 0);
      if (!this.#holdsForAll(arrangement, kinds, moves)) return false;
    }
    return ofStates.every((routine) => this.#checkPredicate(arrangement, routine));
  }

  /** `test` must depend on the last routine that it runs alone. */
  #holdsForAll(arrangement: Arrangement, kinds: string[], test: () => boolean, mayGoOn?: () => boolean): boolean {
    return arrangement.forAll(kinds, () => {
      let holds: boolean;
      try {
        holds = test();
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        this.#compare(arrangement);
        throw error;
      }
      if (!holds) this.#compare(arrangement);
      return this.allowance.left > 0 && mayGoOn?.() !== false ? this.#slots : undefined;
    });
  }

  /** A predicate mostly reads few fields of each member, and then one proof serves many states. */
  #checkPredicate(arrangement: Arrangement, routine: number): boolean {
    const proofs = this.#proofs.get(routine) ?? { columns: new Set(), projections: new Set() };
    this.#proofs.set(routine, proofs);
    const { columns, projections } = proofs;
    const answerIn = (vector?: Int32Array): number | undefined => {
      const [leaf] = this.#run(routine, vector);
      return leaf === undefined ? undefined : this.#verdictOf(leaf);
    };
    while (this.allowance.left > 0) {
      const projection = arrangement.projection(columns);
      if (projections.has(projection)) return true;
      const [expected, known] = [answerIn(this.#state), columns.size];
      const readsNoMore = (): boolean => {
        for (const slot of this.#slots) columns.add(arrangement.columnOf[slot]);
        return columns.size === known;
      };
      if (this.#holdsForAll(arrangement, arrangement.kinds(columns), () => answerIn() === expected, readsNoMore)) {
        projections.add(projection);
        return true;
      }
      projections.clear();
      arrangement.load(this.#state);
    }
    return false;
  }

  #compare({ vector, permutation }: Arrangement): void {
    this.allowance.left -= DEAR_STEP;
    this.audit.comparer(this.space, this.prints, this.#state)(vector, permutation);
  }

  /** A swap and a rotation generate all the orders of a group. */
  #checkEachPermutation(): boolean {
    const { space, audit, allowance } = this;
    const { symmetry } = audit;
    const state = space.layout.decode(this.#state);
    const unmoved = symmetry.allSizesIn(state).map(inOrder);
    const generators = unmoved.flatMap((order, group) => {
      if (order.length < 2) return [];
      return [
        [1, 0, ...order.slice(2)],
        [...order.slice(1), 0],
      ].map((other) => unmoved.with(group, other));
    });
    const arrays = symmetry.locate(state);
    const compare = audit.comparer(space, this.prints, this.#state);
    const orbit = new Map<typeof state, Permutation>([[state, unmoved]]);
    for (const [member, sofar] of orbit) {
      if (allowance.left <= 0) return false;
      allowance.left -= DEAR_STEP + space.interpreter.runner.routines.count;
      if (member !== state) compare(space.layout.encode(member), sofar);
      for (const generator of generators) {
        const permutation = generator.map((order, group) => order.map((index) => sofar[group][index]));
        const other = symmetry.permuted(state, permutation, arrays);
        if (!orbit.has(other)) orbit.set(other, permutation);
      }
    }
    return true;
  }

  /** Gives the leaves of all the routine's branches. They last until the trees are next trimmed. */
  #run(routine: number, vector = (this.#arrangement as Arrangement).vector): number[] {
    const { transitionCache } = this.space;
    for (;;) {
      this.#slots = [];
      this.#leaves = [];
      this.allowance.left--;
      if (this.#follow(transitionCache.trees.roots[routine], vector)) return this.#leaves;
      this.allowance.left -= DEAR_STEP * transitionCache.recordAll(routine, vector, 0);
    }
  }

  /** False where the tree has no answer. */
  #follow(from: number, vector: Int32Array): boolean {
    const { trees, derivations } = this.space.transitionCache;
    const { words } = trees;
    let link = from;
    while (link > 0) {
      const test = words[link];
      if (test < 0) {
        for (let pick = 0; pick < -test; pick++) if (!this.#follow(trees.child(link, pick), vector)) return false;
        return true;
      }
      const probe = test - vector.length;
      const slot = probe < 0 ? test : derivations.slots[probe];
      this.#slots.push(slot);
      link = trees.child(link, probe < 0 ? vector[slot] : derivations.apply(probe, vector[slot]));
    }
    if (link < DISABLED) this.#leaves.push(-link);
    return link !== UNKNOWN;
  }

  /** Takes the fingerprint of the orbit that a leaf leads to. Gives its low word, mixed with what the step violates. */
  #takeStep(leaf: number, source: Int32Array): number {
    const { trees, derivations } = this.space.transitionCache;
    const { words } = trees;
    const next = this.#next;
    next.set(source);
    for (let at = leaf + LEAF_WRITES + 1, end = at + words[leaf + LEAF_WRITES] * 2; at < end; at += 2) {
      const slot = words[at];
      next[slot] = words[at + 1] >= 0 ? words[at + 1] : derivations.apply(~words[at + 1], source[slot]);
      this.#slots.push(slot);
    }
    this.prints.take(next);
    return this.prints.low ^ this.#verdictOf(leaf);
  }

  #verdictOf(leaf: number): number {
    const effects = this.space.transitionCache.trees.words[leaf];
    if (this.#verdicts[effects] === undefined) {
      const violated = String(this.space.effectsTable.list[effects].violated.toSorted());
      if (!this.#violations.has(violated)) this.#violations.set(violated, this.#violations.size);
      this.#verdicts[effects] = this.#violations.get(violated) as number;
    }
    return this.#verdicts[effects];
  }
}
