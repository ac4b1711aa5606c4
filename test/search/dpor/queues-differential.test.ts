// EVERYPATH_MODELS sets how many models are generated, and EVERYPATH_SEED the first seed.
import { check } from 'everypath';
import { expect, it } from 'vitest';
import { build } from '../../differential/blueprint.js';
import { disagreement } from '../../differential/compare.js';
import { census, compare, seeds } from './compare.js';
import { generate } from './generate.js';
import { flagsOf } from './generate-flags.js';
import { queuesOf } from './generate-queues.js';

const MODELS = Number(process.env.EVERYPATH_MODELS ?? 60);

it(`finds the oracle's verdicts and outcomes in ${MODELS} models of queues`, {
  timeout: 300_000 + MODELS * 500,
}, async () => {
  const { shares, note } = census(MODELS);
  for (const seed of seeds(MODELS)) {
    const model = generate(seed, { design: queuesOf, loops: seed % 4 === 0 ? 50 : 0, maxStates: 120, maxSteps: 4000 });
    const { graph, paths } = model;
    const tuning = { audit: seed % 8 === 1, ...(seed % 8 === 2 && { treeWords: 2000 }) };
    // The plain search records these guards apart from their bodies.
    const whole = await check(build(model.blueprint), { all: true, tuning: { fallback: 'never', audit: false } });
    expect(disagreement(graph, whole, true), `seed ${seed}`).toBeUndefined();
    const cached = await compare(seed, model, { tuning });
    const optimal = await compare(seed, model, { cache: false, tuning });
    expect(optimal.reduction, `seed ${seed}`).toMatchObject(
      paths.isCyclic ? { method: 'sleep sets' } : { method: 'wakeup trees', blocked: 0 },
    );
    // Sleep sets alone complete each class once, and know nothing of which push supplies which shift.
    const variant = seed % 3 === 0 ? { tuning: { wakeupNodes: 0 } } : { maxDepth: 1000 };
    const other = await compare(seed, model, { cache: false, ...variant });
    expect(other.executions, `seed ${seed}`).toBe(optimal.executions);
    note({
      passes: cached.verdict === 'pass',
      fails: cached.verdict === 'violation',
      storesFewer: cached.states < graph.nodes.length,
      runsFewer: optimal.executions < paths.executions,
      races: optimal.executions > 1,
    });
  }
  expect(Object.entries(shares).filter(([, share]) => share < 0.2)).toEqual([]);
});

it("finds the oracle's terminal states in models of queues that have few conflicts", {
  timeout: 300_000 + MODELS * 500,
}, async () => {
  for (const seed of seeds(MODELS / 6)) {
    const model = generate(seed, { design: flagsOf, loops: 0, maxStates: 150, maxSteps: 20_000 });
    for (const cache of [true, false]) await compare(seed, model, { cache });
  }
});
