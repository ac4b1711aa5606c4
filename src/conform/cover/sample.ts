import { createRequire } from 'node:module';
import { type Edge, lastOf, type ModelGraph, type Route, START } from './graph.js';
import type { Refusals } from './refusals.js';

/** Seeded random routes without end, which expand only the states that they pass. Untaken transitions go first. */
export function* sample(graph: ModelGraph, seed: string, length: number, refusals: Refusals): Generator<Route> {
  // Loaded here, since every model imports this file through the package's entry point.
  const seedrandom: typeof import('seedrandom') = createRequire(import.meta.url)('seedrandom');
  const random = seedrandom(seed);
  const anyOf = <Item>(items: readonly Item[]): Item => items[Math.floor(random() * items.length)];
  const taken = new Set<Edge>();

  function next(route: Route): Edge | undefined {
    let edges = graph.edgesFrom(route.length > 0 ? lastOf(route).to : START);
    while (edges.length > 0) {
      const untaken = edges.filter((edge) => !taken.has(edge));
      const pool = untaken.length > 0 ? untaken : edges;
      // The action is drawn first, or one with many choices would crowd out the rest.
      const action = anyOf([...new Set(pool.map((edge) => edge.action))]);
      const drawn = anyOf(pool.filter((edge) => edge.action === action));
      if (refusals.allows(() => [...route, drawn])) return drawn;
      edges = edges.filter((edge) => edge !== drawn);
    }
    return undefined;
  }

  for (;;) {
    const route: Edge[] = [];
    while (route.length <= length) {
      const edge = next(route);
      if (!edge) break;
      taken.add(edge);
      route.push(edge);
    }
    if (route.length === 0) return;
    yield route;
  }
}
