import { type Edge, type Route, START } from './graph.js';
import type { Region } from './region.js';

export const COVERS = ['transitions', 'states', 'pairs', 'transition-pairs', 'sample'] as const;
export type Cover = (typeof COVERS)[number];

/** What paths must cover. */
export interface Criterion {
  noun: string;
  /** The goal that is met by taking `edge` just after `previous`, if any. */
  goalOf(previous: Edge | undefined, edge: Edge): number | undefined;
  /** Runs of one or two edges that between them meet every goal, in the order in which to aim at them. */
  targets(region: Region): Iterable<[previous: Edge | undefined, edge: Edge]>;
}

/** Room for this many edges or actions in each half of a pair's number. */
const PAIR_BASE = 2 ** 26;

const isStep = (edge: Edge | undefined): edge is Edge => edge !== undefined && edge.action !== START;

// The way to a deep goal meets shallow ones for free, so the deep ones go first.
function* deepestFirst(edges: Edge[]): Generator<[undefined, Edge]> {
  for (const edge of edges.reverse()) yield [undefined, edge];
}

function* pairsFrom(edges: Edge[], { edgesFrom }: Region): Generator<[Edge, Edge]> {
  for (const first of edges) for (const second of edgesFrom(first.to)) yield [first, second];
}

function firstEntries(edges: Edge[]): Edge[] {
  let states = 0;
  return edges.filter(({ to }) => to === states && ++states);
}

const TRANSITIONS: Criterion = {
  noun: 'transition',
  goalOf: (_, edge) => (isStep(edge) ? edge.id : undefined),
  targets: (region) => deepestFirst(region.edges()),
};

export const CRITERIA: Record<Cover, Criterion> = {
  transitions: TRANSITIONS,
  sample: TRANSITIONS,
  states: {
    noun: 'state',
    goalOf: (_, edge) => edge.to,
    // The other ways into a state matter only where the shortest is refused.
    targets: (region) => deepestFirst([...region.edges(), ...firstEntries(region.edges())]),
  },
  pairs: {
    noun: 'action pair',
    goalOf: (previous, edge) => (isStep(previous) ? previous.action * PAIR_BASE + edge.action : undefined),
    // A pair of actions occurs in many places, and the nearest makes the shortest path.
    targets: (region) => pairsFrom(region.edges(), region),
  },
  'transition-pairs': {
    noun: 'transition pair',
    goalOf: (previous, edge) => (isStep(previous) ? previous.id * PAIR_BASE + edge.id : undefined),
    targets: (region) => pairsFrom(region.edges().reverse(), region),
  },
};

/** The goals that some routes have met. */
export class Goals {
  readonly #met: Set<number>;

  constructor(
    readonly criterion: Criterion,
    earlier?: Goals,
  ) {
    this.#met = new Set(earlier ? earlier.#met : []);
  }

  get size(): number {
    return this.#met.size;
  }

  isNew(previous: Edge | undefined, edge: Edge): boolean {
    const goal = this.criterion.goalOf(previous, edge);
    return goal !== undefined && !this.#met.has(goal);
  }

  add(previous: Edge | undefined, edge: Edge): void {
    const goal = this.criterion.goalOf(previous, edge);
    if (goal !== undefined) this.#met.add(goal);
  }

  addRoute(route: Route): void {
    for (const [index, edge] of route.entries()) this.add(route[index - 1], edge);
  }
}

export function countGoals(criterion: Criterion, region: Region): number {
  const goals = new Goals(criterion);
  for (const [previous, edge] of criterion.targets(region)) goals.add(previous, edge);
  return goals.size;
}
