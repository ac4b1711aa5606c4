// A second real router, through the target file that ships for it.
import { join } from 'node:path';
import { createTarget, defineLinuxRouter } from 'everypath/lab';
import { expect, test } from 'vitest';
import { ROOT } from '../cli/support.js';
import { json, project } from '../router-suite/support.js';
import { requires } from '../support/requires.js';
import { requiresLabTarget } from './support.js';

const IDS = [
  'rules-first-wins-block-to-proxy',
  'rules-two-proxies-tcp-ipv4',
  'security-bystander-after-kill-service-tcp',
  'issue206-tcp-ipv4-proxy-to-proxy2-abortive',
];

test('redsocks is routed, killed and started again', { timeout: 120_000 }, async (context) => {
  await requiresLabTarget(context);
  requires(context, { redsocks: 'redsocks' });
  const target = await createTarget(join(ROOT, 'dist/models/router/redsocks.target.js'));
  const { real, path } = project({ 'some.json': json({ suite_id: 's', selection: { include_scenario_ids: IDS } }) });
  const { results } = await real(target, { root: ROOT, suiteFile: join(path, 'some.json') });
  expect(results.filter(({ attempt }) => attempt > 0)).toMatchObject(IDS.map(() => ({ status: 'PASS' })));
});

test('a router that is described wrongly, or is not there, is named', async () => {
  const router = { name: 'mine', program: 'no-such-router', ready: 'up', configure: () => ({ args: [] }) };
  expect(() => defineLinuxRouter({ ...router, ready: '' })).toThrow('needs "ready"');
  expect(() => defineLinuxRouter({ ...router, configure: undefined })).toThrow('needs "configure"');
  await expect((await defineLinuxRouter(router)({})).start()).rejects.toThrow(/not found/);
});
