import { expect, test } from 'vitest';
import { createMockTarget } from '../../dist/src/router-suite/mock/target.js';
import { ROOT } from '../cli/support.js';
import { DESCRIBED, execution, project, statusesOf } from './support.js';

const FOLDERS = 'base-policy dns issue206 issue209 lifecycle performance real-apps rules security tcp udp'.split(' ');

test('the default suite has all eleven groups, and no two scenarios do the same', async () => {
  const { run, read } = project();
  const { results, coverage } = await run({ root: ROOT, mode: 'mock' });
  expect(new Set(statusesOf({ results }))).toEqual(new Set(['MOCK_PASS']));
  expect(coverage.groups.map(({ group }) => group)).toEqual(FOLDERS);
  expect(coverage.total.cells.not_tested).toBe(results.length);

  const byDeeds = new Map();
  for (const { scenario_id, rules, moves } of JSON.parse(read('out/resolved-suite.json')).scenarios) {
    const deeds = JSON.stringify([rules, moves], (name, value) => (name === 'key' ? undefined : value));
    expect(byDeeds.get(deeds), `${scenario_id} repeats another`).toBeUndefined();
    byDeeds.set(deeds, scenario_id);
  }
  expect(byDeeds.size).toBeGreaterThanOrEqual(135);
});

test('every scenario fails on a router that routes wrongly', async () => {
  const target = createMockTarget(DESCRIBED);
  target.endpoint.mishap = 'misroute';
  const { real, path } = project(execution({ max_consecutive_product_failures: 1000 }));
  const result = await real(target, { root: ROOT, suiteFile: `${path}/config/suites.json` });
  expect(new Set(statusesOf(result))).toEqual(new Set(['FAIL_PRODUCT']));
  expect(result.not_run).toEqual([]);
});

test.for(['smoke', 'stateful'])('the %s suite selects a part of the catalog', async (name) => {
  const result = await project().run({ root: undefined, suiteFile: `${ROOT}/config/suites/${name}.json` });
  expect(new Set(statusesOf(result))).toEqual(new Set(['SKIPPED_SELECTION', 'DRY_RUN_READY']));
});
