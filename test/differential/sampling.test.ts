// Strategies, random walks and shrinking, on the generated models of the plain comparison.
import { check, defineModel, simulate } from 'everypath';
import { expect, it } from 'vitest';
import { replay, summarise, withoutOrder } from '../oracle/graph.js';
import { build } from './blueprint.js';
import { outside } from './compare.js';
import { generate } from './generate.js';

const MODELS = Number(process.env.EVERYPATH_MODELS ?? 50);
const PATIENCE = { timeout: 300_000 + MODELS * 400 };
const seeds = Array.from({ length: MODELS }, (_, index) => index + Number(process.env.EVERYPATH_SEED ?? 0));

/** The models are small enough for shrinking to reach a shortest trace. */
function expectRealAndShortest(graph, result, seed) {
  expect(result.error?.message, `seed ${seed}`).toBeUndefined();
  for (const violation of result.violations.filter(({ pathless }) => !pathless)) {
    const { invariant, trace } = violation;
    expect(trace.length, `seed ${seed}`).toBe(summarise(graph).shortest[invariant]);
    expect(
      replay(graph, violation)?.map((report) => report.invariant),
      `seed ${seed}`,
    ).toContain(invariant);
  }
}

it('walks stay in the graph, and are the same on every path of the engine', PATIENCE, async () => {
  let shrunk = 0;
  for (const seed of seeds) {
    const { blueprint, graph } = generate(seed, { maxStates: 40 });
    const walk = (tuning) => simulate(build(blueprint), { seed, walks: 8, maxDepth: 15, all: true, tuning });
    const [result, other] = [await walk(undefined), await walk({ fallback: 'eager', treeWords: 512 })];
    expectRealAndShortest(graph, result, seed);
    expect(result.verdict, `seed ${seed}`).not.toBe('pass');
    expect(result.states, `seed ${seed}`).toBeLessThanOrEqual(graph.nodes.length);
    expect(result.terminalStates, `seed ${seed}`).toBeLessThanOrEqual(summarise(graph).terminalStates);
    expect({ ...other, seconds: 0, warnings: [] }, `seed ${seed}`).toEqual({ ...result, seconds: 0, warnings: [] });
    shrunk += result.violations.filter(({ shrunkFrom, trace }) => shrunkFrom > trace.length).length;
  }
  expect(shrunk).toBeGreaterThan(MODELS / 20);
});

it('a strategy searches exactly the part of the graph that it keeps', PATIENCE, async () => {
  const keep = (enabled) => enabled.filter((_, index) => (index + enabled.length) % 3 !== 2);
  let partial = 0;
  for (const seed of seeds) {
    const { blueprint, graph } = generate(seed, { maxStates: 40 });
    const reached = new Set(graph.starts.map(({ to }) => graph.nodes[to]));
    const edges = [];
    for (const node of reached) {
      const kept = keep([...new Set(node.edges.map(({ action }) => action))]);
      edges.push(...node.edges.filter(({ action }) => kept.includes(action)));
      for (const { to } of edges) reached.add(graph.nodes[to]);
    }
    const dropped = [...reached].flatMap((node) => node.edges).length > edges.length;
    const violated = [...graph.starts, ...reached, ...edges].flatMap(({ reports }) =>
      reports.map(({ invariant }) => invariant),
    );

    const spec = { ...build(blueprint).build({}), strategies: { some: (_, enabled) => keep(enabled) } };
    const result = await check(defineModel(spec), { all: true, strategy: 'some' });
    expectRealAndShortest(graph, result, seed);
    const nodes = [...reached].map((node) => ({ ...node, edges: node.edges.filter((edge) => edges.includes(edge)) }));
    const part = { ...graph, nodes };
    const [least, most] = [summarise(withoutOrder(part)), summarise(part)];
    for (const count of ['states', 'transitions', 'terminalStates']) {
      expect([...outside(count, result[count], least[count], most[count])], `seed ${seed}`).toEqual([]);
    }
    expect(new Set(result.violations.map(({ invariant }) => invariant)), `seed ${seed}`).toEqual(
      new Set([...violated, ...(dropped ? [] : graph.unmet)]),
    );
    expect(result.incomplete?.reason, `seed ${seed}`).toBe(dropped ? 'strategy' : undefined);
    if (dropped) partial++;
  }
  expect(partial).toBeGreaterThan(MODELS / 2);
});
