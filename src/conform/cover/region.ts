import type { Transition } from '../../execute/interpreter.js';
import type { GraphListener } from '../../search/observe/graph-observer.js';
import type { Counts } from '../../search/result.js';
import type { Term } from '../../values/terms/term.js';
import { type Edge, type ModelGraph, START } from './graph.js';

/** The part of a graph that is to be covered: all of it, unless a limit stopped the search. */
export class Region implements GraphListener {
  readonly counts: Counts = { states: 0, transitions: 0, depth: 0, terminalStates: 0 };
  /** Whether it lacks a step that no path may take, even if that leads to a state within the limit. */
  isTooDeep = false;
  readonly #edges = new Map<number, readonly Edge[]>();

  /** The graph must be unexpanded, so that its states get their numbers in the order of the search. */
  constructor(
    readonly graph: ModelGraph,
    readonly maxDepth = Infinity,
  ) {}

  readonly edgesFrom = (state: number): readonly Edge[] =>
    state === START ? this.#within(this.graph.edgesFrom(START)) : (this.#edges.get(state) ?? []);

  /** Every edge, the starts too, nearest first. */
  edges(): Edge[] {
    return [this.edgesFrom(START), ...this.#edges.values()].flat();
  }

  reached(): void {
    this.counts.states++;
  }

  expanded(state: Term, transitions: readonly Transition[], depth: number): void {
    const { graph, counts } = this;
    const from = graph.numberOf(state);
    const edges = this.#within(graph.edgesFrom(from, transitions));
    counts.depth = depth;
    if (transitions.length === 0) counts.terminalStates++;
    else if (depth === this.maxDepth) this.isTooDeep = true;
    else {
      this.#edges.set(from, edges);
      counts.transitions += edges.length;
    }
  }

  #within(edges: readonly Edge[]): readonly Edge[] {
    const { states } = this.counts;
    return this.graph.states.length > states ? edges.filter(({ to }) => to < states) : edges;
  }
}
