// The graph that the plain search returns, and the figures that are read off it.
import { type Constants, keysWithoutOrder } from './key.js';

/** Only invariant classes word their own messages. */
export type Report = { invariant: string; message?: string };

export interface Edge {
  action: string;
  picks: number[];
  choices: unknown[];
  /** The test points emitted, in order. */
  events: string[];
  labels: Set<string>;
  reports: Report[];
  /** An index into `nodes`. */
  to: number;
}

export interface Node {
  /** The objects of the first path that came here. `memory` has each invariant class's state, in list order. */
  world: { state: unknown; memory: unknown[] };
  constants: Constants;
  depth: number;
  /** By name, whether each property is true here, and the premise of each `leadsTo`. */
  holds: Record<string, boolean>;
  premises: Record<string, boolean>;
  edges: Edge[];
  /** What fails in this state itself: `always`, and where it is terminal, `noDeadlock` and `path_end`. */
  reports: Report[];
  /** What `path_end` covered, at a terminal state. */
  labels?: Set<string>;
}

export interface Exploration {
  /** In breadth-first order. */
  nodes: Node[];
  /** One for each initial state, with what `path_start` reported and covered. */
  starts: { reports: Report[]; labels: Set<string>; to: number }[];
  /** The names of the `sometimes` properties that no state met. */
  unmet: string[];
  complete: boolean;
  /** Set by whoever knows that no code of the model looks at the order of keys or members. */
  ignoresOrder?: boolean;
}

function tally(names: string[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return Object.fromEntries(counts);
}

/** Coverage leaves out what never happened. `shortest` has a trace length for each invariant that a path violates. */
export function summarise({ nodes, starts, unmet }: Exploration) {
  const edges = nodes.flatMap((node) => node.edges);
  const shortest: Record<string, number> = {};
  const note = (reports: Report[], length: number) => {
    for (const { invariant } of reports) shortest[invariant] = Math.min(shortest[invariant] ?? Infinity, length);
  };
  for (const start of starts) note(start.reports, 0);
  for (const node of nodes) {
    note(node.reports, node.depth);
    for (const edge of node.edges) note(edge.reports, node.depth + 1);
  }
  return {
    verdict: unmet.length + Object.keys(shortest).length > 0 ? 'violation' : 'pass',
    states: nodes.length,
    transitions: edges.length,
    depth: nodes[nodes.length - 1].depth,
    terminalStates: nodes.filter((node) => node.edges.length === 0).length,
    coverage: {
      actions: tally(edges.map((edge) => edge.action)),
      testPoints: tally(edges.flatMap((edge) => edge.events)),
      labels: tally([...starts, ...edges, ...nodes].flatMap(({ labels = [] }) => [...labels])),
    },
    shortest,
    unmet,
  };
}

/** The graph with one node, the first, for each class of nodes. */
export function quotient(graph: Exploration, classOf: (node: Node, at: number) => string): Exploration {
  const numbers = new Map<string, number>();
  const firsts: Node[] = [];
  const places = graph.nodes.map((node, at) => {
    const name = classOf(node, at);
    if (!numbers.has(name)) numbers.set(name, firsts.push(node) - 1);
    return numbers.get(name) as number;
  });
  const moved = (edge) => ({ ...edge, to: places[edge.to] });
  const nodes = firsts.map((node) => ({ ...node, edges: node.edges.map(moved) }));
  return { ...graph, nodes, starts: graph.starts.map(moved) };
}

/** Merges the states that differ only in the order of keys and members. `isAmbiguous`: that takes a search to see. */
export function withoutOrder(graph: Exploration): Exploration & { isAmbiguous: boolean } {
  const keys = graph.nodes.map(({ world, constants }) => keysWithoutOrder(world, constants));
  return { ...quotient(graph, (_, at) => keys[at][0]), isAmbiguous: keys.some(({ length }) => length > 1) };
}

/** How a trace spells other values is the engine's business, so those are told apart by their picks. */
const isPlain = (choice: unknown) =>
  typeof choice === 'string' || typeof choice === 'boolean' || (Number.isFinite(choice) && !Object.is(choice, -0));

export const takes = (edge: Edge, { action, choices }: { action: string; choices: unknown[] }): boolean =>
  edge.action === action &&
  edge.choices.length === choices.length &&
  edge.choices.every((choice, index) => !isPlain(choice) || choice === choices[index]);

type Trace = { initial: number; trace: { action: string; choices: unknown[] }[]; story?: { picks: number[] }[] };

/** What is reported by the last step of a trace and by the state it ends in; `undefined` if it is no path. */
export function replay({ nodes, starts }: Exploration, { initial, trace, story }: Trace): Report[] | undefined {
  let arrivals = starts.slice(initial, initial + 1);
  for (const [index, step] of trace.entries()) {
    const matches = (edge: Edge) => takes(edge, step) && (!story || `${edge.picks}` === `${story[index]?.picks}`);
    arrivals = [...new Set(arrivals.map(({ to }) => to))].flatMap((at) => nodes[at].edges.filter(matches));
  }
  if (arrivals.length === 0) return undefined;
  return arrivals.flatMap(({ reports, to }) => [...reports, ...nodes[to].reports]);
}
