// Each way to search a model in this process, with what it owes the plain search.
import { check, conform, defineModel, replay, simulate } from 'everypath';
import { type Exploration, type Node, quotient, summarise, takes } from '../oracle/graph.js';
import { key, keysWithoutOrder } from '../oracle/key.js';
import { isCounterexample, violatedLiveness } from '../oracle/liveness.js';
import { countPaths } from '../search/dpor/generate.js';
import { build, evaluator, graphOf, type Program, render, shrink } from './blueprint.js';
import {
  boundsOf,
  differences,
  differing,
  differingSets,
  longTraces,
  outside,
  reached,
  unrealTraces,
  wrongCounts,
  wrongObservations,
  wrongVerdict,
  wrongViolations,
} from './compare.js';
import { Rng } from './rng.js';

/** Yields each disagreement, as "symptom: details". */
export type Mode = (program: Program, seed: number) => AsyncGenerator<string>;

// The engine's own re-runs are mostly off, so that a wrong result is not mended before it is seen.
const TREES = { fallback: 'never', audit: false };
const TUNINGS = [undefined, TREES, { fallback: 'always', audit: false }];

const breadthFirst = (tuning, all = true): Mode =>
  async function* ({ blueprint, graph }) {
    yield* differences(graph, await check(build(blueprint), { workers: 1, all, tuning }), all);
  };

export const BREADTH_FIRST: Record<string, Mode> = {
  trees: breadthFirst(TREES),
  defaults: breadthFirst(undefined, false),
  fallback: breadthFirst({ fallback: 'always', audit: false }),
  'eager fallback': breadthFirst({ fallback: 'eager', audit: false }),
  'dropped trees': breadthFirst({ ...TREES, treeWords: 512 }),
  'cramped batches': breadthFirst({ ...TREES, blockWords: 24, walksAtOnce: 3, denseWords: 70 }),
  rounds: breadthFirst({ ...TREES, assist: 'eager', blockWords: 24 }),
  'eager fallback and dropped trees': breadthFirst({ fallback: 'eager', treeWords: 512, audit: false }),
};

const reduced = (cache: boolean): Mode =>
  async function* ({ blueprint, graph }) {
    // A model with too many paths for a stateless search gets the cache after all.
    const options = { reduction: 'dpor', cache: cache || !countPaths(graph, 2000), all: true };
    const result = await check(build(blueprint), { ...options, tuning: { audit: false } });
    yield* wrongVerdict(graph, result);
    yield* wrongViolations(graph, result);
    yield* wrongObservations(graph, result);
    yield* unrealTraces(graph, result);
    const { least, most } = boundsOf(graph);
    if (options.cache) yield* outside('terminal', result.terminalStates, least.terminalStates, most.terminalStates);
  };

async function* simulation({ blueprint, graph }: Program, seed: number) {
  const tuning = TUNINGS[seed % TUNINGS.length];
  const result = await simulate(build(blueprint), { seed, walks: 8, maxDepth: 8, all: true, tuning });
  if (result.error) yield `error: ${result.error.message}`;
  yield* outside('states', result.states, 1, graph.nodes.length);
  for (const [kind, counts] of Object.entries(summarise(graph).coverage)) {
    // The end of a walk that was cut is no terminal state, and the programs' hooks cover nothing there.
    const invented = reached(result.coverage[kind]).filter((name) => !counts[name]);
    yield* differing(`invented ${kind}`, invented, []);
  }
  yield* unrealTraces(graph, result);
}

const stateKey = (state, constants) => keysWithoutOrder(state, constants)[0];
const keyOfNode = ({ world, constants }: Node) => stateKey(world.state, constants);

/** The plain search's graph as a real system. Objects that were chosen do not say which branch it took, so it takes all. */
function adapterFor({ nodes, starts }: Exploration, constants, expected = new Set<string>()) {
  const keys = nodes.map(keyOfNode);
  let places: number[] = [];
  return {
    reset(state) {
      places = starts.map(({ to }) => to).filter((at) => keys[at] === stateKey(state, constants));
    },
    apply(step) {
      const edges = places.flatMap((at) => nodes[at].edges.filter((edge) => takes(edge, step)));
      places = [...new Set(edges.map(({ to }) => to))];
    },
    observe: () => places.map((at) => keys[at]),
    expect(state) {
      expected.add(stateKey(state, constants));
      return [stateKey(state, constants)];
    },
    matches: (observed, [wanted]) => observed.includes(wanted),
  };
}

async function* conformance({ blueprint, graph }: Program) {
  const { model, constants } = evaluator(blueprint)();
  const expected = new Set<string>();
  const adapter = adapterFor(graph, constants, expected);
  const result = await conform(defineModel({ ...model.build({}), invariants: [] }), { adapter });
  const arrivals = graph.nodes.flatMap(({ edges }) => edges.map(({ to }) => keyOfNode(graph.nodes[to])));
  if (result.error) yield `error: ${result.error.message}`;
  for (const { message } of result.violations) yield `divergence: ${message}`;
  yield* differing('verdict', result.verdict, arrivals.length > 0 ? 'pass' : 'incomplete');
  yield* differingSets('states', expected, arrivals);
}

/** Replays a random path of the graph, which must pass the same states and meet the same violations. */
async function* replaying({ blueprint, graph }: Program, seed: number) {
  const rng = new Rng(seed);
  const initial = rng.below(graph.starts.length);
  const edges = [];
  let node = graph.nodes[graph.starts[initial].to];
  const reports = [...graph.starts[initial].reports, ...node.reports];
  while (node.edges.length > 0 && edges.length < 6) {
    const edge = rng.pick(node.edges);
    edges.push(edge);
    node = graph.nodes[edge.to];
    reports.push(...edge.reports, ...node.reports);
  }
  const { model, constants } = evaluator(blueprint)();
  const path = {
    initial,
    trace: edges.map(({ action }) => ({ action })),
    story: edges.map(({ picks }) => ({ picks })),
  };
  const result = await replay(model, path, { adapter: adapterFor(graph, constants) });
  if (result.error) yield `error: ${result.error.message}`;
  if (result.departure) yield `departure: ${JSON.stringify(result.departure)}`;
  const namesOf = (list) => list.map(({ invariant }) => invariant);
  yield* differingSets('violated', namesOf(result.violations), namesOf(reports));
}

export const MODES: Record<string, Mode> = {
  ...BREADTH_FIRST,
  'cached DPOR': reduced(true),
  'stateless DPOR': reduced(false),
  simulation,
  conform: conformance,
  replay: replaying,
};

export const ordersOf = (items: unknown[]): unknown[][] =>
  items.length <= 1
    ? [items]
    : items.flatMap((first, at) => ordersOf(items.toSpliced(at, 1)).map((rest) => [first, ...rest]));

/** The graph of orbits, found by putting the members in every order. */
export function orbitsOf(graph: Exploration, keyOf): Exploration {
  return quotient(graph, ({ world, constants }) => {
    const { own } = world.state;
    const orders = ordersOf([...own]);
    const keys = orders.map((order) => Object.assign(own, order) && keyOf(world, constants));
    Object.assign(own, orders[0]);
    return keys.sort()[0];
  });
}

const checkOf = (blueprint) => (options) => check(build(blueprint), options);

export async function* symmetry({ blueprint, graph }: Program, seed: number, run = checkOf(blueprint)) {
  const result = await run({ symmetry: true, all: true, tuning: TUNINGS[seed % TUNINGS.length] });
  yield* wrongVerdict(graph, result);
  yield* wrongViolations(graph, result);
  yield* wrongObservations(graph, result, ['testPoints', 'labels']);
  yield* longTraces(graph, result);
  yield* unrealTraces(graph, result);
  const least = summarise(orbitsOf(graph, stateKey));
  const isFixed = boundsOf(graph).least === boundsOf(graph).most;
  yield* wrongCounts({ least, most: isFixed ? least : summarise(orbitsOf(graph, key)) }, result);
}

export async function* liveness({ blueprint, graph }: Program, seed: number, run = checkOf(blueprint)) {
  const spec = build(blueprint).build({});
  const result = await run({ all: true, tuning: TUNINGS[seed % TUNINGS.length] });
  if (result.error) yield `error: ${result.error.message}`;
  const violated = result.violations.map(({ invariant }) => invariant);
  yield* differingSets('violated', violated, violatedLiveness(spec, graph));
  yield* wrongObservations(graph, result);
  yield* wrongCounts(boundsOf(graph), result);
  for (const violation of result.violations) {
    if (!isCounterexample(spec, graph, violation)) yield `lasso: ${JSON.stringify(violation.trace)} is none`;
  }
}

export async function firstDisagreement(mode: Mode, program: Program, seed: number): Promise<string | undefined> {
  try {
    return (await mode(program, seed).next()).value;
  } catch (error) {
    return `crash: ${error.stack}`;
  }
}

/** If the mode disagrees with the plain search: how, and the source of the least part of the program that shows it. */
export async function failureOf(mode: Mode, program: Program, seed: number): Promise<string | undefined> {
  const found = await firstDisagreement(mode, program, seed);
  if (!found) return undefined;
  const attempt = async (blueprint) => {
    try {
      const graph = graphOf(blueprint, 300);
      return graph.complete ? await firstDisagreement(mode, { blueprint, graph }, seed) : undefined;
    } catch {
      return undefined; // A piece that the rest needs was taken out.
    }
  };
  const symptom = (text) => text?.split(':')[0];
  const smallest = await shrink(
    program.blueprint,
    async (smaller) => symptom(await attempt(smaller)) === symptom(found),
  );
  return `${(await attempt(smallest)) ?? found}\n${render(smallest)}`;
}
