import { chartPartsOf } from '../../model/chart-parts.js';
import type { Program } from '../../model/program.js';
import { UserError } from '../../support/errors.js';
import { type Edge, type Route, START } from './graph.js';
import type { Region } from './region.js';

export const COVERS = [
  'transitions',
  'states',
  'pairs',
  'transition-pairs',
  'state-nodes',
  'statechart',
  'sample',
] as const;
export type Cover = (typeof COVERS)[number];

/** What paths must cover. */
export interface Criterion {
  /** The goal or goals that are met by taking `edge` just after `previous`, if any. */
  goalOf(previous: Edge | undefined, edge: Edge): number | readonly string[] | undefined;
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
  goalOf: (_, edge) => (isStep(edge) ? edge.id : undefined),
  targets: (region) => deepestFirst(region.edges()),
};

const CRITERIA: Record<Exclude<Cover, 'state-nodes' | 'statechart'>, Criterion> = {
  transitions: TRANSITIONS,
  sample: TRANSITIONS,
  states: {
    goalOf: (_, edge) => edge.to,
    // The other ways into a state matter only where the shortest is refused.
    targets: (region) => deepestFirst([...region.edges(), ...firstEntries(region.edges())]),
  },
  pairs: {
    goalOf: (previous, edge) => (isStep(previous) ? previous.action * PAIR_BASE + edge.action : undefined),
    // A pair of actions occurs in many places, and the nearest makes the shortest path.
    targets: (region) => pairsFrom(region.edges(), region),
  },
  'transition-pairs': {
    goalOf: (previous, edge) => (isStep(previous) ? previous.id * PAIR_BASE + edge.id : undefined),
    targets: (region) => pairsFrom(region.edges().reverse(), region),
  },
};

export const NOUNS: Record<Cover, string> = {
  transitions: 'transition',
  sample: 'transition',
  states: 'state',
  pairs: 'action pair',
  'transition-pairs': 'transition pair',
  'state-nodes': 'state node',
  statechart: 'statechart part',
};

export function criterionOf(cover: Cover, program: Program): Criterion {
  if (cover !== 'state-nodes' && cover !== 'statechart') return CRITERIA[cover];
  const all = chartPartsOf(program);
  if (all.length === 0) throw new UserError(`to cover "${cover}", the model needs an XState machine`);
  const parts = all.filter(({ state }) => cover === 'statechart' || state !== undefined);
  const wanted = new Set(parts.map(({ label }) => label));
  const initial = parts.filter(({ isInitial }) => isInitial).map(({ label }) => label);
  return {
    goalOf: (_, edge) => (isStep(edge) ? edge.labels.filter((label) => wanted.has(label)) : initial),
    // A part is reached in many places, and the nearest makes the shortest path.
    targets: (region) => region.edges().map((edge) => [undefined, edge]),
  };
}

/** The goals that some routes have met. */
export class Goals {
  readonly #met: Set<number | string>;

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
    return typeof goal === 'number' ? !this.#met.has(goal) : (goal ?? []).some((each) => !this.#met.has(each));
  }

  add(previous: Edge | undefined, edge: Edge): void {
    const goal = this.criterion.goalOf(previous, edge);
    if (typeof goal === 'number') this.#met.add(goal);
    else for (const each of goal ?? []) this.#met.add(each);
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
