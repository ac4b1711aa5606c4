// EVERYPATH_MODELS sets how many models are generated, and EVERYPATH_SEED the first seed.
import { check } from 'everypath';
import { expect, it } from 'vitest';
import { build, render } from '../../differential/blueprint.js';
import { boundsOf } from '../../differential/compare.js';
import { generate as generateNested } from '../../differential/generate.js';
import { replay, summarise } from '../../oracle/graph.js';
import { generate } from './generate.js';

const MODELS = Number(process.env.EVERYPATH_MODELS ?? 120);
const FIRST_SEED = Number(process.env.EVERYPATH_SEED ?? 0);
const PATIENCE = { timeout: 300_000 + MODELS * 500 };

const seeds = (count) => Array.from({ length: Math.ceil(count) }, (_, index) => FIRST_SEED + index);
const reached = (counts) => Object.keys(counts).filter((name) => counts[name] > 0);
const everReached = (coverage) => Object.values(coverage).map((counts) => reached(counts).sort());

/** Runs a reduced search, and fails unless it finds just what the whole graph holds, by real paths. */
async function compare(seed, { blueprint, graph }, { tuning = {}, ...options }) {
  const settings = { reduction: 'dpor', all: true, tuning: { audit: false, ...tuning }, ...options };
  const result = await check(build(blueprint), settings);
  const expected = summarise(graph);
  const context = `seed ${seed} with ${JSON.stringify(settings)}\n${render(blueprint)}\n`;
  expect(result.error?.message ?? result.verdict, context).toBe(expected.verdict);
  for (const violation of result.violations.filter(({ pathless }) => !pathless)) {
    expect(
      replay(graph, violation)?.map(({ invariant }) => invariant),
      context,
    ).toContain(violation.invariant);
  }
  if (!settings.all) return result;
  expect([result.violations.map(({ invariant }) => invariant).sort(), everReached(result.coverage)], context).toEqual([
    [...Object.keys(expected.shortest), ...expected.unmet].sort(),
    everReached(expected.coverage),
  ]);
  if (settings.cache !== false) {
    expect(result.terminalStates, context).toBeGreaterThanOrEqual(boundsOf(graph).least.terminalStates);
    expect(result.terminalStates, context).toBeLessThanOrEqual(boundsOf(graph).most.terminalStates);
  }
  return result;
}

/** Counts the models for which each thing is so, and gives their shares. */
function census(total: number) {
  const shares: Record<string, number> = {};
  const note = (facts) => {
    for (const [name, isSo] of Object.entries(facts)) shares[name] = (shares[name] ?? 0) + Number(isSo) / total;
  };
  return { shares, note };
}

it(`finds what the plain search does, cached and stateless, in ${MODELS} models of threads`, PATIENCE, async () => {
  const { shares, note } = census(MODELS);
  for (const seed of seeds(MODELS)) {
    const model = generate(seed, { loops: seed % 2 === 0 ? 0 : 50, maxStates: 90, maxSteps: 8000 });
    const { graph, paths } = model;
    const cached = await compare(seed, model, {});
    const optimal = await compare(seed, model, { cache: false });
    const variant = [
      { cache: false, tuning: { wakeupNodes: seed % 5 === 0 ? 8 : 0 } },
      { cache: false, maxDepth: 1000 },
      { cache: false, reduction: 'none' },
      { cache: false, tuning: { treeWords: 2000 } },
      { tuning: { treeWords: 2000 } },
      { all: false, cache: seed % 3 === 0, tuning: { audit: true } },
    ][(seed >> 1) % 6];
    const other = await compare(seed, model, variant);

    // Sleep sets alone complete each class once, so every method must agree with them on the number.
    if (variant.cache === false && variant.all !== false) {
      expect(other.executions, `seed ${seed}`).toBe(variant.reduction ? paths.executions : optimal.executions);
    }
    expect(optimal.reduction, `seed ${seed}`).toMatchObject(
      paths.isCyclic ? { method: 'sleep sets' } : { method: 'wakeup trees', blocked: 0 },
    );
    note({
      passes: cached.verdict === 'pass',
      fails: cached.verdict === 'violation',
      cyclic: paths.isCyclic,
      storesFewer: cached.states < graph.nodes.length,
      runsFewer: optimal.executions < paths.executions,
      races: optimal.executions > 1,
    });
  }
  // Agreement would prove nothing on models with nothing to prune, or nothing to miss.
  expect(Object.entries(shares).filter(([, share]) => share < 0.2)).toEqual([]);
});

it('finds it with a cache in models with too many cycles for a stateless search', PATIENCE, async () => {
  const { shares, note } = census(MODELS / 4);
  for (const seed of seeds(MODELS / 4)) {
    const model = generate(seed, { loops: 70, maxStates: 200 });
    note({ storesFewer: (await compare(seed, model, {})).states < model.graph.nodes.length });
  }
  expect(shares.storesFewer).toBeGreaterThan(0.2);
});

it('finds it with a cache in models of nested state', PATIENCE, async () => {
  for (const seed of seeds(MODELS / 4)) await compare(seed, generateNested(seed, { maxStates: 60 }), {});
});
