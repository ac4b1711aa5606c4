// The fewest paths that cover a graph are a postman's tour: one path, so long that a failure in it says little.
// So each path here takes the shortest way to a goal that is still unmet, and then meets those nearby until it is full.
import { type Criterion, Goals } from './goals.js';
import { type Edge, lastOf, type Route, RouteTree, START } from './graph.js';
import type { Refusals } from './refusals.js';
import type { Region } from './region.js';

const EDGES_LOOKED_AHEAD = 1000;

/** What earlier tours found: the goals that need no path, and the edges that no path may take. The second may grow. */
export interface Earlier {
  met?: Goals;
  avoided?: ReadonlySet<Edge>;
}

export function* tour(
  region: Region,
  criterion: Criterion,
  length: number,
  refusals: Refusals,
  { met, avoided = new Set() }: Earlier,
): Generator<Route> {
  const goals = new Goals(criterion, met);
  const edgesFrom = (state: number): readonly Edge[] =>
    avoided.size > 0 ? region.edgesFrom(state).filter((edge) => !avoided.has(edge)) : region.edgesFrom(state);
  const tree = new RouteTree(START);
  const admits = (edge: Edge): boolean => refusals.allows(() => [...tree.routeTo(edge.from), edge]);
  for (const _ of tree.grow(edgesFrom, admits));

  /** The shortest way on from a route to an unmet goal, if there is one within `room` steps. */
  function detour(route: Route, room: number): Edge[] | undefined {
    const last = lastOf(route);
    // A self-loop comes first, or the path would have to come back for it.
    const loop = edgesFrom(last.to).find((edge) => edge.to === last.to && goals.isNew(last, edge));
    if (loop && refusals.allows(() => [...route, loop])) return [loop];
    const nearby = new RouteTree(last.to);
    let looked = 0;
    for (const edge of nearby.grow(edgesFrom)) {
      if (edge.from !== last.to && ++looked > EDGES_LOOKED_AHEAD) break;
      if (!goals.isNew(nearby.entryOf(edge.from) ?? last, edge)) continue;
      const way = [...nearby.routeTo(edge.from), edge];
      if (way.length > room) break;
      if (refusals.allows(() => [...route, ...way])) return way;
    }
    return undefined;
  }

  for (const [previous, edge] of criterion.targets(region)) {
    const { from } = previous ?? edge;
    if (!goals.isNew(previous, edge) || !tree.has(from)) continue;
    const route = [...tree.routeTo(from), ...(previous ? [previous] : []), edge];
    if (route.some((step) => avoided.has(step)) || !refusals.allows(() => route)) continue;
    goals.addRoute(route);
    while (route.length <= length) {
      const way = detour(route, length + 1 - route.length);
      if (!way) break;
      for (const step of way) {
        goals.add(lastOf(route), step);
        route.push(step);
      }
    }
    yield route;
  }
}
