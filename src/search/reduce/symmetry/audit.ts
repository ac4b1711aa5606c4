import type { StateSpace } from '../../../cache/state-space.js';
import { ModelError } from '../../../support/errors.js';
import { Hasher } from '../../../values/terms/hash.js';
import { type Behaviour, behaviourOf, differenceOf } from '../canonical/behaviour.js';
import { hasReferences, type Prints } from '../canonical/prints.js';
import type { CanonicalForms } from './canonical-forms.js';
import { allOrders, inOrder, type Permutation } from './ids.js';
import type { Symmetry } from './places.js';

const MOST_MEMBERS_FOR_ALL_ORDERS = 4;

/** Every other order of a few members. Of many, the rotations, which put each in each place, and the reverse. */
function otherOrders(size: number): number[][] {
  const order = inOrder(size);
  if (size <= MOST_MEMBERS_FOR_ALL_ORDERS) return allOrders(order).slice(1);
  return [order.toReversed(), ...order.slice(1).map((by) => order.map((index) => (index + by) % size))];
}

/**
 * Tests the promise of symmetry on single states: a permuted copy must satisfy the same properties, and reach the same
 * orbits with the same violations. That is just what lets one state stand for its orbit.
 */
export class SymmetryAudit {
  trials = 0;
  /** Whether a difference was let pass, as it may come from an orbit with two fingerprints. */
  hasDoubts = false;
  readonly symmetry: Symmetry;
  readonly #random = new Hasher().start(0, 0);

  constructor(readonly forms: CanonicalForms) {
    this.symmetry = forms.symmetry;
  }

  /** Tries one shuffle of all groups, and if `thorough`, many orders of each. */
  check(space: StateSpace, prints: Prints, vector: Int32Array, thorough: boolean): void {
    const { symmetry } = this;
    const state = space.layout.decode(vector);
    const sizes = symmetry.allSizesIn(state);
    const unmoved = sizes.map(inOrder);
    const permutations = sizes.flatMap((size, group) =>
      thorough ? otherOrders(size).map((order) => unmoved.with(group, order)) : [],
    );
    permutations.push(unmoved.map((order) => this.#shuffled(order)));
    const compare = this.comparer(space, prints, vector);
    const tried = new Set([state]);
    for (const permutation of permutations) {
      const other = symmetry.permuted(state, permutation);
      if (tried.has(other)) continue;
      tried.add(other);
      this.trials++;
      compare(space.layout.encode(other), permutation);
    }
  }

  /** Gives a function that throws unless a permuted copy behaves as this state does. */
  comparer(space: StateSpace, prints: Prints, state: Int32Array): (copy: Int32Array, moved: Permutation) => void {
    const expected = behaviourOf(space, prints, state);
    const outline = (next: Int32Array): number | undefined =>
      hasReferences(space.layout, next) && this.symmetry.groups.length > 0
        ? this.forms.outlineOf(space.layout.decode(next))
        : undefined;
    return (copy, moved) => {
      let found: Behaviour;
      try {
        found = behaviourOf(space, prints, copy);
      } catch (error) {
        throw error instanceof ModelError ? this.#mismatch(moved, error.message, error) : error;
      }
      const exact = differenceOf(expected, found);
      if (exact === undefined) return;
      const odd = this.forms.isExact
        ? exact
        : differenceOf(behaviourOf(space, prints, state, outline), behaviourOf(space, prints, copy, outline));
      this.hasDoubts = true;
      if (odd === undefined) return;
      const { routines } = space.interpreter.runner;
      throw this.#mismatch(moved, `${routines.describe(odd)} behaves differently`, {
        action: routines.actionName(odd),
      });
    };
  }

  #shuffled(order: number[]): number[] {
    const keys = order.map(() => this.#random.add(1, 1).low);
    return order.toSorted((left, right) => keys[left] - keys[right]);
  }

  #mismatch(moved: Permutation, problem: string, details: { action?: string; cause?: unknown }): ModelError {
    const { groups, ids } = this.symmetry;
    const orders = moved.flatMap((order, group) => {
      if (order.every((from, to) => from === to)) return [];
      if (group < groups.length) return `${groups[group].join(', ')} in the order ${order.join(', ')}`;
      const names = ids.groups[group - groups.length];
      return `${order.map((from) => names[from]).join(', ')} renamed ${names.join(', ')}`;
    });
    const cause = moved.slice(0, groups.length).every((order) => order.every((from, to) => from === to))
      ? 'An id may lie inside a longer string or a constant, or the code may single one out or depend on their order'
      : 'A field may hold an index, an array may be missing from the list, or the code may single out a member';
    return new ModelError(
      `the model does not have the symmetry that it declares: with ${orders.join(' and ')}, ${problem}. ${cause}`,
      details,
    );
  }
}
