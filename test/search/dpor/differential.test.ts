// EVERYPATH_MODELS sets how many models are generated, and EVERYPATH_SEED the first seed.
import { expect, it } from 'vitest';
import { generate as generateNested } from '../../differential/generate.js';
import { census, compare, seeds } from './compare.js';
import { generate } from './generate.js';

const MODELS = Number(process.env.EVERYPATH_MODELS ?? 120);
const PATIENCE = { timeout: 300_000 + MODELS * 500 };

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
