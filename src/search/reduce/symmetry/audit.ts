import type { StateSpace } from '../../../cache/state-space.js';
import { EFFECTS, RECORD_WORDS, Successors } from '../../../cache/successors.js';
import { ModelError } from '../../../support/errors.js';
import { Hasher } from '../../../values/terms/hash.js';
import { hasReferences, type OrbitPrints } from './orbit-prints.js';
import { inOrder, type Permutation, type Symmetry } from './places.js';

const MOST_MEMBERS_FOR_ALL_ORDERS = 4;

/** What a state does and satisfies, as far as orbits tell. Each fact has the routine that it is about. */
type Behaviour = Map<string, number>;

const oddOneOf = (one: Behaviour, other: Behaviour): [string, number] | undefined =>
  [...one, ...other].find(([fact]) => !(one.has(fact) && other.has(fact)));

function allOrders(items: number[]): number[][] {
  if (items.length <= 1) return [items];
  return items.flatMap((first, at) => allOrders(items.toSpliced(at, 1)).map((rest) => [first, ...rest]));
}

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
  readonly #successors = new Successors();
  readonly #random = new Hasher().start(0, 0);

  constructor(readonly symmetry: Symmetry) {}

  /** Tries one shuffle of all groups, and if `thorough`, many orders of each. */
  check(space: StateSpace, prints: OrbitPrints, vector: Int32Array, thorough: boolean): void {
    const { symmetry } = this;
    const state = space.layout.decode(vector);
    const sizes = symmetry.sizesIn(state);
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
  comparer(space: StateSpace, prints: OrbitPrints, state: Int32Array): (copy: Int32Array, moved: Permutation) => void {
    const expected = this.#behaviourOf(space, prints, state);
    return (copy, moved) => {
      let found: Behaviour;
      try {
        found = this.#behaviourOf(space, prints, copy);
      } catch (error) {
        throw error instanceof ModelError ? this.#mismatch(moved, error.message, error) : error;
      }
      if (!oddOneOf(expected, found)) return;
      const odd = oddOneOf(this.#behaviourOf(space, prints, state, true), this.#behaviourOf(space, prints, copy, true));
      this.hasDoubts = true;
      if (!odd) return;
      const { routines } = space.interpreter.runner;
      throw this.#mismatch(moved, `${routines.describe(odd[1])} behaves differently`, {
        action: routines.actionName(odd[1]),
      });
    };
  }

  #shuffled(order: number[]): number[] {
    const keys = order.map(() => this.#random.add(1, 1).low);
    return order.toSorted((left, right) => keys[left] - keys[right]);
  }

  #behaviourOf(space: StateSpace, prints: OrbitPrints, vector: Int32Array, inOutline = false): Behaviour {
    const { program, runner } = space.interpreter;
    const { routines } = runner;
    const successors = this.#successors;
    const facts: Behaviour = new Map();
    const violated = (effects: number): number[] => space.effectsTable.list[effects].violated.toSorted();
    successors.clear();
    space.expand(vector, 0, 0, 0, successors);
    for (let transition = 0; transition < successors.count; transition++) {
      const effects = successors.records[transition * RECORD_WORDS + EFFECTS];
      const next = prints.takeSuccessor(vector, 0, successors, transition);
      const isOutlined = inOutline && hasReferences(space.layout, next);
      const orbit = isOutlined ? prints.forms.outlineOf(space.layout.decode(next)) : `${prints.high} ${prints.low}`;
      facts.set(`to ${orbit} ${violated(effects)}`, space.effectsTable.list[effects].routine);
    }
    const isTerminal = successors.count === 0;
    program.properties.forEach(({ kind }, property) => {
      const routine = routines.ofProperty(property);
      if (kind === 'noDeadlock' && !isTerminal) return;
      if (space.evaluate(routine, vector, 0) >= 0) facts.set(`holds ${property}`, routine);
    });
    if (!isTerminal) return facts;
    for (const check of violated(space.evaluate(routines.terminalEnd, vector, 0))) {
      facts.set(`ends ${check}`, routines.terminalEnd);
    }
    return facts;
  }

  #mismatch(moved: Permutation, problem: string, details: { action?: string; cause?: unknown }): ModelError {
    const orders = moved.flatMap((order, group) =>
      order.every((from, to) => from === to)
        ? []
        : `${this.symmetry.groups[group].join(', ')} in the order ${order.join(', ')}`,
    );
    return new ModelError(
      `the model does not have the symmetry that it declares: with ${orders.join(' and ')}, ${problem}. ` +
        'A field may hold an index, an array may be missing from the list, or the code may single out a member',
      details,
    );
  }
}
