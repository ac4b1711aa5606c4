import type { Term } from '../../../values/terms/term.js';
import { inOrder } from './ids.js';
import { mixed, ObjectGraph } from './object-graph.js';
import type { Symmetry } from './places.js';

/** For one state. Any permutation of it may stand for it, so stopping early can split an orbit but never joins two. */
const MOST_ORDERS = 720;

/**
 * Picks the same permutation of all the states of an orbit, for states with references. Members are sorted by colour.
 * Where some tie, each in turn is given a colour of its own, and the result with the least hash wins.
 */
export class CanonicalForms {
  /** False once an orbit may have got two forms. */
  isExact = true;
  readonly #forms = new Map<Term, Term>();

  constructor(readonly symmetry: Symmetry) {}

  of(state: Term): Term {
    let form = this.#forms.get(state);
    if (!form) {
      form = this.#search(state);
      this.#forms.set(state, form);
    }
    return form;
  }

  /** A hash that is the same throughout an orbit, even one that is split. Other orbits may have it too. */
  outlineOf(state: Term): number {
    const { graph } = this.#surveyed(state);
    return graph.refined(graph.colours).reduce((sum, colour) => (sum + colour) | 0);
  }

  #surveyed(state: Term) {
    const { symmetry } = this;
    const [arrays, sizes] = [symmetry.locate(state), symmetry.sizesIn(state)];
    return { arrays, sizes, graph: new ObjectGraph(state, arrays, sizes, symmetry.interpreter.orders.root) };
  }

  #search(state: Term): Term {
    const { arrays, sizes, graph } = this.#surveyed(state);
    const unmoved = sizes.map(inOrder);
    const twins = new Map<string, boolean>();
    /** Whether two members may trade places with no change to the state. */
    const areTwins = (group: number, one: number, other: number): boolean => {
      const pair = `${group} ${one} ${other}`;
      if (!twins.has(pair)) {
        const swap = unmoved.with(group, unmoved[group].with(one, other).with(other, one));
        twins.set(pair, this.symmetry.permuted(state, swap, arrays) === state);
      }
      return twins.get(pair) as boolean;
    };
    /** The nodes of the first tie in which the order matters, but for twins of earlier ones. */
    const firstTie = (orders: number[][], colours: number[]): number[] | undefined => {
      for (const [group, order] of orders.entries()) {
        const nodes = graph.members[group];
        for (let at = 0; at < order.length; ) {
          const tie = [order[at++]];
          for (; at < order.length && colours[nodes[order[at]]] === colours[nodes[tie[0]]]; at++) {
            const member = order[at];
            if (!tie.some((earlier) => areTwins(group, earlier, member))) tie.push(member);
          }
          if (tie.length > 1) return tie.map((member) => nodes[member]);
        }
      }
      return undefined;
    };

    let least: Term | undefined;
    let tried = 0;
    const descend = (given: number[]): void => {
      if (tried === MOST_ORDERS) {
        this.isExact = false;
        return;
      }
      const colours = graph.refined(given);
      const orders = graph.members.map((nodes, group) =>
        unmoved[group].toSorted((left, right) => colours[nodes[left]] - colours[nodes[right]]),
      );
      const tie = firstTie(orders, colours);
      for (const node of tie ?? []) descend(colours.with(node, mixed(colours[node], 1)));
      if (tie) return;
      tried++;
      const form = this.symmetry.permuted(state, orders, arrays);
      if (!least || (form.high - least.high || form.low - least.low) < 0) least = form;
    };
    descend(graph.colours);
    return least as Term;
  }
}
