// EVERYPATH_SCALE multiplies the number of models, and EVERYPATH_SEED sets the first seed.
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { folder } from '../cli/support.js';
import { build, render } from '../differential/blueprint.js';
import { boundsOf, disagreement } from '../differential/compare.js';
import { generate } from '../differential/generate.js';
import { generateObjects } from '../differential/objects/generate.js';
import { Rng } from '../differential/rng.js';
import { checkInTurns, EAGER, everypath, loadedBlueprint } from './support.js';

const { check } = everypath;
const SCALE = Number(process.env.EVERYPATH_SCALE ?? 1);
const FIRST_SEED = Number(process.env.EVERYPATH_SEED ?? 0);
const PATIENCE = { timeout: 300_000 * Math.max(SCALE, 1) };

/** Models with enough states to share out, and to cut in the middle. Two in three are about objects. */
function* models(count: number, firstSeed: number) {
  for (let seed = FIRST_SEED + firstSeed, left = count * SCALE; left > 0; seed++) {
    const { blueprint, graph } = (left % 3 === 0 ? generate : generateObjects)(seed, { maxStates: 60 });
    if (boundsOf(graph).least.states < 12) continue;
    left--;
    const verify = (result, all) =>
      expect(disagreement(graph, result, all), `seed ${seed}\n${render(blueprint)}`).toBeUndefined();
    const { states: size, depth } = boundsOf(graph).least;
    yield { seed, blueprint, size, depth, rng: new Rng(seed), verify };
  }
}

function anyCut(rng: Rng, { size, depth }) {
  const controller = new AbortController();
  let reports = rng.below(6);
  return rng.pick([
    { maxStates: 1 + rng.below(size), workers: 1 },
    { maxDepth: rng.below(depth + 1) },
    { maxTime: rng.below(4) / 1000 },
    { signal: controller.signal, onProgress: () => reports-- === 0 && controller.abort() },
    { all: false },
  ]);
}

describe('generated models give the results of the plain search', PATIENCE, () => {
  it('on one, two and three threads', async () => {
    for (const { blueprint, verify, seed } of models(3, 0)) {
      const model = await loadedBlueprint(blueprint);
      for (const workers of [1, 2, 3]) {
        const all = workers !== 2 || seed % 2 === 0;
        const result = await check(model, { workers, all, tuning: EAGER });
        verify(result, all);
        if (all) expect(result.threads ?? 1, result.warnings.join()).toBe(workers);
      }
    }
  });

  it('after a resume on another number of threads', async () => {
    for (const { blueprint, verify, depth } of models(2, 100_000)) {
      const [model, { path }] = [await loadedBlueprint(blueprint), folder()];
      const options = { all: true, tuning: { ...EAGER, spillBytes: 0 } };
      const cut = await check(model, { ...options, workers: 3, maxDepth: depth >> 1, checkpoint: path });
      expect(cut).toMatchObject({ incomplete: { reason: 'max-depth' }, threads: 3 });
      verify(await check(model, { ...options, workers: 2, resume: path }), true);
    }
  });

  it('with two and five workers that take turns in any order', async () => {
    for (const { blueprint, verify, rng } of models(30, 200_000)) {
      for (const workers of [2, 5]) {
        const all = rng.percent(70);
        verify(await checkInTurns(build(blueprint), { workers, all }, rng), all);
      }
    }
  });

  it('after several cuts of every kind, with and without spilling', async () => {
    const { path } = folder();
    const met = new Set();
    for (const { seed, blueprint, verify, rng, ...extent } of models(40, 300_000)) {
      const saved = join(path, `${seed}`);
      const run = (options) => {
        const tuning = rng.percent(40) ? { spillBytes: 0 } : {};
        return checkInTurns(build(blueprint), { all: true, workers: rng.pick([1, 2, 5]), tuning, ...options }, rng);
      };
      let cut = await run({ checkpoint: saved, ...anyCut(rng, extent) });
      for (let more = rng.below(3); more > 0; more--) cut = await run({ resume: saved, ...anyCut(rng, extent) });
      const all = rng.percent(80);
      const result = await run({ resume: saved, all });
      verify(result, all);
      met.add(cut.incomplete?.reason);
      if (cut.incomplete && cut.violations.length > 0) met.add('a violation before');
      if (cut.incomplete && result.violations.length > cut.violations.length) met.add('a violation after');
    }
    const kinds = ['max-states', 'max-depth', 'max-time', 'interrupted', 'a violation before', 'a violation after'];
    expect([...met]).toEqual(expect.arrayContaining(kinds));
  });
});
