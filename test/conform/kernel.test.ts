import { conform } from 'everypath';
import { expect, test } from 'vitest';
import { createKernelAdapter } from '../../models/router/service-nat.adapter.js';
import model from '../../models/router/service-nat.js';
import { requiresLab } from '../lab/support.js';

test('the kernel follows every transition of service-nat', { timeout: 300_000 }, async (context) => {
  await requiresLab(context);
  const result = await conform(model, { adapter: () => createKernelAdapter(), workers: 2 });
  expect(result).toMatchObject({ verdict: 'pass', covered: 2192, total: 2192, violations: [] });
});

test.for([
  {
    fault: 'a wrong backend',
    planted: ['dnat to 10.0.2.12', 'dnat to 10.0.2.11'],
    actions: ['install(dns)', 'request(dns)'],
    departure: { expected: 'request reached green', observed: 'request reached blue' },
  },
  {
    fault: 'a firewall that drops replies',
    planted: ['ct state established accept', ''],
    actions: ['request(dns)', 'reply(dns)'],
    departure: { expected: 'reply came from dns', observed: 'reply lost' },
  },
  // Such a reply makes an entry of its own, which would hide the fault from every later path.
  {
    fault: 'a firewall that lets stray replies in',
    planted: ['policy drop', 'policy accept'],
    actions: ['request(dns)', 'expire(dns)', 'reply(dns)'],
    departure: { expected: 'reply lost', observed: 'reply came from 10.0.2.11:53' },
  },
])('finds and shrinks $fault in the real rules', async ({ planted: [sound, faulty], actions, departure }, context) => {
  await requiresLab(context);
  const adapter = createKernelAdapter({ rewriteRules: (script) => script.replace(sound, faulty) });
  const [found] = (await conform(model, { adapter })).violations;
  expect(found).toMatchObject({ departure, shortest: true, flaky: false });
  expect(found.trace.map(({ action }) => action)).toEqual(actions);
  expect(found.shrunkFrom).toBeGreaterThan(actions.length);
});
