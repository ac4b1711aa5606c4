import { expect, it } from 'vitest';
import { folder } from '../../cli/support.js';
import { lateOrderFile, lateOrderStates } from '../../support/late-order.js';
import { cluster, PATIENCE } from './support.js';

it('starts a new run when a worker observes an order, and leaves nothing behind', PATIENCE, async (context) => {
  const { url, startWorker, runKeys, redis } = await cluster(context);
  const project = folder({ 'm.ts': lateOrderFile(1) });
  await startWorker();
  const flags = ['m.ts', '--param', 'worst=cba', '--cluster', url];
  const steps = ['add c', 'add b', 'add a', 'wait', 'draw', 'use'].map((action) => ({ action }));
  expect(await project.json('check', ...flags, '--all', '--partitions', '2')).toMatchObject({
    states: lateOrderStates(1),
    violations: [{ trace: steps }],
  });
  expect(await project.json('simulate', ...flags, '--seed', '1')).toMatchObject({ violations: [{ trace: steps }] });
  expect(await runKeys()).toEqual([]);
  expect(await redis.exists('everypath:2:{queue}:jobs:failed')).toBe(0);
});
