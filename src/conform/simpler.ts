import { valueToJson } from '../values/json.js';
import { type Edge, lastOf, type ModelGraph, type Route, RouteTree, START } from './cover/graph.js';

const EDGES_FROM_THE_START = 10_000;
const EDGES_FROM_A_STEP = 200;
const ALTERNATIVES = 4;

/** Proposes routes that are simpler than a given one. Each is made of the graph's edges, so it is a path of the model. */
export class Simplifier {
  readonly #choices = new Map<Edge, string>();
  readonly #trees = new Map<number, { tree: RouteTree; edges: Edge[] }>();

  constructor(readonly graph: ModelGraph) {}

  /** The boldest come first. */
  *candidates(route: Route): Generator<Route> {
    yield* this.#sameStepNearer(route);
    yield* this.#shortcuts(route, 0);
    yield* this.#deletions(route);
    for (let from = 1; from < route.length; from++) yield* this.#shortcuts(route, from);
    yield* this.#earlierChoices(route);
  }

  /** Every route of this many steps, and those that end sooner; or nothing, if there are more than `most`. */
  allRoutes(steps: number, most: number): Route[] | undefined {
    let routes: Route[] = this.graph.edgesFrom(START).map((start) => [start]);
    for (let step = 0; step < steps && routes.length <= most; step++) {
      const longer: Route[] = [];
      for (const route of routes) {
        const edges = this.graph.edgesFrom(lastOf(route).to);
        if (longer.length + edges.length > most) return undefined;
        longer.push(...(edges.length > 0 ? edges.map((edge) => [...route, edge]) : [route]));
      }
      routes = longer;
    }
    return routes.length <= most ? routes : undefined;
  }

  /** The last step may diverge wherever it is taken. */
  *#sameStepNearer(route: Route): Generator<Route> {
    const { tree, edges } = this.#around(START);
    const last = lastOf(route);
    const places = edges.filter(
      (edge) => edge.action === last.action && this.#choicesOf(edge) === this.#choicesOf(last),
    );
    for (const edge of places.slice(0, ALTERNATIVES)) yield [...tree.routeTo(edge.from), edge];
  }

  /** Replaces the edges from index `from` on by a shorter way to a later state of the route. */
  *#shortcuts(route: Route, from: number): Generator<Route> {
    const { tree } = this.#around(route[from].from);
    for (let to = route.length - 1; to > from; to--) {
      const way = tree.has(route[to].from) ? tree.routeTo(route[to].from) : undefined;
      if (way && way.length < to - from) yield [...route.slice(0, from), ...way, ...route.slice(to)];
    }
  }

  *#deletions(route: Route): Generator<Route> {
    for (let size = route.length >> 1; size > 0; size = size > 3 ? size >> 1 : size - 1) {
      for (let from = 1; from + size < route.length; from += size > 3 ? size : 1) {
        yield this.#follow(route.slice(0, from), route.slice(from + size));
      }
    }
  }

  *#earlierChoices(route: Route): Generator<Route> {
    for (const [index, edge] of route.entries()) {
      const earlier = this.graph
        .edgesFrom(edge.from)
        .filter(({ action, id }) => action === edge.action && id < edge.id);
      for (const other of earlier.slice(0, ALTERNATIVES)) {
        yield this.#follow([...route.slice(0, index), other], route.slice(index + 1));
      }
    }
  }

  /** Takes the same steps from another state, as nearly as the model allows, and skips those that it does not. */
  #follow(route: Edge[], steps: Route): Route {
    for (const step of steps) {
      const branches = this.graph.edgesFrom(lastOf(route).to).filter(({ action }) => action === step.action);
      const edge =
        branches.find((branch) => this.#choicesOf(branch) === this.#choicesOf(step)) ??
        branches.find(({ picks }) => String(picks) === String(step.picks)) ??
        branches[0];
      if (edge) route.push(edge);
    }
    return route;
  }

  #choicesOf(edge: Edge): string {
    let text = this.#choices.get(edge);
    if (text === undefined) {
      text = JSON.stringify(valueToJson(this.graph.transition(edge).choices));
      this.#choices.set(edge, text);
    }
    return text;
  }

  /** The neighbourhood of a state, which is bounded because the graph may not be. */
  #around(state: number): { tree: RouteTree; edges: Edge[] } {
    let found = this.#trees.get(state);
    if (!found) {
      found = { tree: new RouteTree(state), edges: [] };
      for (const edge of found.tree.grow((from) => this.graph.edgesFrom(from))) {
        if (found.edges.push(edge) >= (state === START ? EDGES_FROM_THE_START : EDGES_FROM_A_STEP)) break;
      }
      this.#trees.set(state, found);
    }
    return found;
  }
}
