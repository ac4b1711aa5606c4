// The router model against the lab: real sockets, nftables, a SOCKS5 server and an endpoint behind sshd.
import { join } from 'node:path';
import { check, conform, replay } from 'everypath';
import { createLabTarget } from 'everypath/lab';
import { expect, test, vi } from 'vitest';
import { routerAdapter } from '../../models/router/router.compare.js';
import model from '../../models/router/router.js';
import { folder, ROOT } from '../cli/support.js';
import { requiresLabTarget } from '../lab/support.js';

vi.setConfig({ testTimeout: 300_000 });

const ROUTER = join(ROOT, 'models/router/router.ts');
const { mutants } = model.build(model.defaults);
const onLab = (faults = []) => routerAdapter(() => createLabTarget({ faults }));

/** One lab for many replays, each of which would set up and tear down its own. */
async function withLab(faults, body) {
  const adapter = onLab(faults);
  try {
    await adapter.setup({ params: {} });
    await body({ ...adapter, setup: undefined, teardown: undefined });
  } finally {
    await adapter.teardown();
  }
}

async function tracesOf(fault) {
  const listed = Object.entries(mutants).filter(([, { params }]) => params.fault === fault);
  const results = await Promise.all(listed.map(([, { params }]) => check(model, { params, all: true })));
  return results.flatMap(({ violations }, index) =>
    violations.map((trace) => ({
      name: `${listed[index][0]}: ${trace.invariant}`,
      trace,
      params: listed[index][1].params,
    })),
  );
}

const PLANTED = [
  'portCache',
  'protocolCollision',
  'socketVerdict',
  'deadAssociation',
  'rulesLostOnRestart',
  'wrongProxy',
  'killBlocksAll',
];

test.for(PLANTED)('every trace of %s reproduces on a lab that has the fault', async (fault, context) => {
  await requiresLabTarget(context);
  await withLab([fault], async (adapter) => {
    for (const { name, trace, params } of await tracesOf(fault)) {
      const { reproduced, departure, error } = await replay(model, trace, { params, adapter });
      expect({ reproduced, departure, error }, name).toEqual({ reproduced: true });
    }
  });
});

test('a sound lab departs from each of those traces', async (context) => {
  await requiresLabTarget(context);
  await withLab([], async (adapter) => {
    for (const { name, trace, params } of (await Promise.all(PLANTED.map(tracesOf))).flat()) {
      const { departure, error } = await replay(model, trace, { params, adapter });
      expect([error, departure !== undefined], name).toEqual([undefined, true]);
    }
  });
});

test.for([
  [{ focus: 'ports,sharing,replies', pair: 'PROXY->BLOCK,PROXY->PROXY2' }, {}],
  [{ focus: 'replies,applications' }, { seed: 1, maxPaths: 20, pathLength: 6 }],
  [{ focus: 'rules,profile' }, { seed: 1, maxPaths: 15 }],
  [{ focus: 'lifecycle' }, { seed: 1, maxPaths: 8, pathLength: 7 }],
])('the lab conforms on %o', async ([params, sample], context) => {
  await requiresLabTarget(context);
  const { violations, error, covered, total = covered } = await conform(model, { adapter: onLab(), params, ...sample });
  expect({ violations, error, covered }).toEqual({ violations: [], covered: total });
  expect(covered).toBeGreaterThan(20);
});

test('from the command line, a trace reproduces, and its scenario fails, only where its fault is', async (context) => {
  await requiresLabTarget(context);
  const { json, start, read } = folder();
  const params = ['fault=portCache', 'focus=ports', 'pair=DIRECT->BLOCK'].flatMap((each) => ['--param', each]);
  await json('check', ROUTER, ...params, '--trace-out', 'leak.json');
  await json('scenarios', ROUTER, '--trace', 'leak.json', '--out', 'paths');
  for (const [faults, exitCode, status] of [
    ['portCache', 1, 'FAIL_PRODUCT'],
    ['', 0, 'PASS'],
  ]) {
    const run = (...args) => start(args, { env: { EVERYPATH_LAB_FAULTS: faults } });
    expect(await run('replay', 'leak.json', '--adapter', ROUTER.replace(/ts$/, 'adapter.ts'))).toMatchObject({
      exitCode,
    });
    await run('suite', 'run', '--root', 'paths', '--mode', 'real', '--allow-real', '--out', status);
    expect(JSON.parse(read(`${status}/results.jsonl`))).toMatchObject({ status });
  }
});
