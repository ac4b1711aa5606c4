// EVERYPATH_CLUSTER_MODELS sets how many models are generated, and EVERYPATH_SEED the first seed.

import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { folder, ROOT } from '../../cli/support.js';
import { moduleOf, render } from '../../differential/blueprint.js';
import { disagreement } from '../../differential/compare.js';
import { generate } from '../../differential/generate.js';
import { generateObjects } from '../../differential/objects/generate.js';
import { cluster, PATIENCE } from './support.js';

const MODELS = Number(process.env.EVERYPATH_CLUSTER_MODELS ?? 4);
const POPULATIONS = [
  generateObjects,
  generate,
  generateObjects,
  (seed) => generate(seed, { flat: true, fields: 5 }),
  generateObjects,
  generateObjects,
  (seed) => generate(seed, { wide: true, maxStates: 400 }),
];
const PARTITIONS = [2, 3, 7, 16];
const FEWEST_STATES = 15;

/** The library in a process of its own, where Node loads the models and not the test runner. */
const CHECKER = `import { check, loadModel } from '${pathToFileURL(join(ROOT, 'dist/src/index.js'))}';
const results = [];
for (const { file, ...options } of JSON.parse(process.argv[2])) results.push(await check(await loadModel(file), options));
console.log(JSON.stringify(results));`;

it(`gives the plain search's results on ${MODELS} generated models`, {
  timeout: PATIENCE.timeout + MODELS * 5000,
}, async (context) => {
  const { url, startWorker, runKeys } = await cluster(context);
  const project = folder({ 'checker.mjs': CHECKER });
  const cases = [];
  for (let seed = Number(process.env.EVERYPATH_SEED ?? 0); cases.length < MODELS; seed++) {
    const { blueprint, graph } = POPULATIONS[cases.length % POPULATIONS.length](seed);
    if (graph.nodes.length < FEWEST_STATES) continue;
    const file = `seed-${seed}.js`;
    project.write(file, moduleOf(render(blueprint)));
    const partitions = PARTITIONS[cases.length % PARTITIONS.length];
    cases.push({ graph, options: { file, cluster: url, partitions, all: cases.length % 3 > 0 } });
  }
  await Promise.all([startWorker(), startWorker()]);
  const runs = JSON.stringify(cases.map(({ options }) => options));
  const results = JSON.parse((await execa(process.execPath, ['checker.mjs', runs], { cwd: project.path })).stdout);
  cases.forEach(({ graph, options }, at) => {
    expect(disagreement(graph, results[at], options.all), JSON.stringify(options)).toBeUndefined();
  });
  expect(results.some(({ violations }) => violations.some(({ trace }) => trace.length > 1))).toBe(true);
  expect(await runKeys()).toEqual([]);
});

it('counts the orbits within a constraint, and follows a strategy', PATIENCE, async (context) => {
  const { url, startWorker } = await cluster(context);
  const project = folder({
    'counters.js': `import { defineModel } from 'everypath';
      const ids = ['a', 'b', 'c'];
      export default defineModel({
        state: { by: { a: 0, b: 0, c: 0 } },
        actions: ids.map((id) => ({ name: \`add(\${id})\`, run: (s) => { s.by[id]++; } })),
        constraint: (s) => ids.every((id) => s.by[id] < 4),
        symmetry: [{ ids }],
        strategies: { first: (s, enabled) => enabled.slice(0, 1) },
      });`,
  });
  await startWorker();
  const run = (...flags) => project.json('check', 'counters.js', '--cluster', url, '--partitions', '3', ...flags);
  // Multisets of three counts below 4, and of two of them beside a 4.
  expect(await run('--symmetry')).toMatchObject({ verdict: 'pass', states: 20, cutStates: 10 });
  expect(await run('--strategy', 'first')).toMatchObject({ verdict: 'incomplete', states: 4, cutStates: 1 });
});
