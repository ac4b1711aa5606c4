import type { Interpreter, Transition } from '../../execute/interpreter.js';
import type { Report } from '../../execute/runner.js';
import { notDeterministic } from '../../search/observe/graph-observer.js';
import { stateOf, type Walk } from '../../trace/narrate.js';
import type { Term } from '../../values/terms/term.js';

/** The `from` and `action` of an edge that only enters an initial state. Its one pick is that state's index. */
export const START = -1;

export interface Edge {
  readonly id: number;
  readonly from: number;
  readonly to: number;
  readonly action: number;
  readonly picks: readonly number[];
  readonly labels: readonly string[];
}

/** An edge from `START`, and then one edge for each step. */
export type Route = readonly Edge[];

export const lastOf = (route: Route): Edge => route[route.length - 1];

const NONE: readonly never[] = [];

/** A model's graph, on the user's own code. States are numbered as they are met, and expanded when asked for. */
export class ModelGraph {
  readonly states: Term[] = [];
  /** For each state, the edge by which it was first met. */
  readonly entries: Edge[] = [];
  /** The first edge met that violates each invariant, by its index in the program's checks. */
  readonly violated = new Map<number, { edge: Edge; message: string }>();
  readonly #numbers = new Map<Term, number>();
  readonly #edges = new Map<number, Edge[]>();
  #edgeCount = 0;

  constructor(readonly interpreter: Interpreter) {
    const starts: Edge[] = [];
    interpreter.starts.forEach(({ state, reports }, initial) => {
      if (!this.#numbers.has(state)) starts.push(this.#edge(START, state, START, [initial], reports));
    });
    this.#edges.set(START, starts);
  }

  numberOf(state: Term): number {
    return this.#numbers.get(state) ?? this.states.length;
  }

  /** The edges of a state, or for `START` the ways to begin. Giving its transitions saves running the model. */
  edgesFrom(state: number, transitions?: readonly Transition[]): readonly Edge[] {
    let edges = this.#edges.get(state);
    if (!edges) {
      edges = (transitions ?? this.interpreter.successors(this.states[state])).map(
        ({ state: next, action, picks, reports, labels }) =>
          this.#edge(state, next, action, picks.length > 0 ? picks : NONE, reports, labels.length > 0 ? labels : NONE),
      );
      this.#edges.set(state, edges);
    }
    return edges;
  }

  /** Runs an edge again, since keeping every step's events would take most of the memory. */
  transition({ from, to, action, picks }: Edge): Transition {
    const transition = this.interpreter.step(this.states[from], action, picks);
    if (transition?.state === this.states[to]) return transition;
    throw notDeterministic(this.interpreter.program.actions[action].name);
  }

  /** Takes the step of an edge, which may belong to another graph of the model. */
  take(state: Term, { action, picks }: Edge): Transition {
    const transition = this.interpreter.step(state, action, picks);
    if (transition) return transition;
    throw notDeterministic(this.interpreter.program.actions[action].name);
  }

  /** The route may belong to another graph of the model. */
  walk([start, ...steps]: Route): Walk {
    const walk: Walk = { initial: start.picks[0], transitions: [] };
    for (const edge of steps) walk.transitions.push(this.take(stateOf(this.interpreter, walk), edge));
    return walk;
  }

  /** The same steps as a route of another graph of the model. */
  adopt(route: Route): Route {
    let state = START;
    return route.map(({ action, picks }) => {
      const edge = this.edgesFrom(state).find((each) => each.action === action && `${each.picks}` === `${picks}`);
      if (!edge) throw notDeterministic(this.interpreter.program.actions[action].name);
      state = edge.to;
      return edge;
    });
  }

  /** A route that ends with this edge. */
  routeThrough(last: Edge): Route {
    const route = [last];
    while (lastOf(route).from !== START) route.push(this.entries[lastOf(route).from]);
    return route.reverse();
  }

  #edge(
    from: number,
    state: Term,
    action: number,
    picks: readonly number[],
    reports: readonly Report[],
    labels: readonly string[] = NONE,
  ): Edge {
    const to = this.numberOf(state);
    const edge = { id: this.#edgeCount++, from, to, action, picks, labels };
    if (to === this.states.length) {
      this.states.push(state);
      this.entries.push(edge);
      this.#numbers.set(state, to);
    }
    for (const { check, message } of reports)
      if (!this.violated.has(check)) this.violated.set(check, { edge, message });
    return edge;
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
