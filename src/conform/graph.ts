import type { Interpreter, Transition } from '../execute/interpreter.js';
import { ModelError } from '../support/errors.js';
import type { Walk } from '../trace/narrate.js';
import type { Term } from '../values/term.js';

/** The `from` and `action` of an edge that only enters an initial state. Its one pick is that state's index. */
export const START = -1;

export interface Edge {
  readonly id: number;
  readonly from: number;
  readonly to: number;
  readonly action: number;
  readonly picks: readonly number[];
}

/** An edge from `START`, and then one edge for each step. */
export type Route = readonly Edge[];

export const lastOf = (route: Route): Edge => route[route.length - 1];

const NO_PICKS: readonly number[] = [];

/** A model's graph, on the user's own code. States are numbered as they are met, and expanded when asked for. */
export class ModelGraph {
  readonly states: Term[] = [];
  /** The invariants that some transition met so far violates, as indices into the program's checks. */
  readonly violated = new Set<number>();
  readonly #numbers = new Map<Term, number>();
  readonly #edges = new Map<number, Edge[]>();
  #edgeCount = 0;

  constructor(readonly interpreter: Interpreter) {
    const starts: Edge[] = [];
    interpreter.starts.forEach(({ state }, initial) => {
      if (!this.#numbers.has(state)) starts.push(this.#edge(START, state, START, [initial]));
    });
    this.#edges.set(START, starts);
  }

  /** The transitions of a state, or for `START` the ways to begin. */
  edgesFrom(state: number): readonly Edge[] {
    let edges = this.#edges.get(state);
    if (!edges) {
      edges = this.interpreter.successors(this.states[state]).map(({ state: next, action, picks, reports }) => {
        for (const { check } of reports) this.violated.add(check);
        return this.#edge(state, next, action, picks.length > 0 ? picks : NO_PICKS);
      });
      this.#edges.set(state, edges);
    }
    return edges;
  }

  /** Runs an edge again, since keeping every step's events would take most of the memory. */
  transition({ from, to, action, picks }: Edge): Transition {
    const transition = this.interpreter.step(this.states[from], action, picks);
    if (transition?.state === this.states[to]) return transition;
    const { name } = this.interpreter.program.actions[action];
    throw new ModelError(
      `the model is not deterministic: "${name}" gave another result when it was run again. ` +
        'It may use Math.random, the clock or a variable outside the state',
      { action: name },
    );
  }

  walk([start, ...steps]: Route): Walk {
    return { initial: start.picks[0], transitions: steps.map((edge) => this.transition(edge)) };
  }

  #edge(from: number, state: Term, action: number, picks: readonly number[]): Edge {
    let to = this.#numbers.get(state);
    if (to === undefined) {
      to = this.states.push(state) - 1;
      this.#numbers.set(state, to);
    }
    return { id: this.#edgeCount++, from, to, action, picks };
  }
}

export type EdgesFrom = (state: number) => readonly Edge[];

/** Shortest routes from one state, found breadth first. */
export class RouteTree {
  /** The last edge on the way to each state, nearest state first. */
  readonly #entries = new Map<number, Edge | undefined>();

  constructor(root: number) {
    this.#entries.set(root, undefined);
  }

  /** Yields each edge out of the tree as it grows. One that leads somewhere new joins it, if `admits` allows. */
  *grow(edgesFrom: EdgesFrom, admits: (edge: Edge) => boolean = () => true): Generator<Edge> {
    for (const state of this.#entries.keys()) {
      for (const edge of edgesFrom(state)) {
        if (!this.#entries.has(edge.to) && admits(edge)) this.#entries.set(edge.to, edge);
        yield edge;
      }
    }
  }

  has(state: number): boolean {
    return this.#entries.has(state);
  }

  entryOf(state: number): Edge | undefined {
    return this.#entries.get(state);
  }

  routeTo(state: number): Edge[] {
    const route: Edge[] = [];
    for (let edge = this.#entries.get(state); edge; edge = this.#entries.get(edge.from)) route.push(edge);
    return route.reverse();
  }
}
