import { conform } from 'everypath';
import { expect, test } from 'vitest';
import acl from '../../../models/dataplane/acl.js';
import fib from '../../../models/dataplane/fib.js';
import icmp from '../../../models/dataplane/icmp.js';
import masquerade from '../../../models/dataplane/masquerade.js';
import { createNftablesAdapter } from '../../../models/dataplane/nftables.adapter.js';
import portForward from '../../../models/dataplane/port-forward.js';
import reconfigure from '../../../models/dataplane/reconfigure.js';
import staticNat from '../../../models/dataplane/static-nat.js';
import { requiresLab } from '../../lab/support.js';

const UNSEEN = /: (marking|summary round trip|isolation)$|^expiry: expiry$/;

test.for([
  { name: 'static-nat', model: staticNat, maxPaths: 50, configurations: 35 },
  { name: 'acl', model: acl, maxPaths: 40, configurations: 30 },
  { name: 'masquerade', model: masquerade, maxPaths: 25, configurations: 15 },
  { name: 'port-forward', model: portForward, maxPaths: 15, configurations: 10 },
  { name: 'icmp', model: icmp, maxPaths: 15, configurations: 8 },
  { name: 'fib', model: fib, maxPaths: 10, configurations: 5 },
  { name: 'reconfigure', model: reconfigure, maxPaths: 12, configurations: 10 },
])('$name holds on the kernel', async ({ model, maxPaths, configurations }, context) => {
  await requiresLab(context);
  const adapter = createNftablesAdapter();
  const result = await conform(model as never, { adapter, seed: 1, maxPaths });
  expect(result).toMatchObject({ violations: [], incomplete: { reason: 'sample' }, paths: maxPaths });
  expect(adapter.configurations.size).toBeGreaterThanOrEqual(configurations);
  const { floors = [] } = model.build(model.defaults as never);
  const unreached = floors
    .map((floor) => (floor as { label: string }).label)
    .filter((label) => !adapter.reached.get(label));
  expect(unreached.filter((label) => !UNSEEN.test(label))).toEqual([]);
});

test.for([
  {
    fault: 'a shifted map',
    model: staticNat,
    plant: (rules) => rules.replace(/(saddr set 198\.18\.\d+\.)(\d+)/g, (_, net, host) => net + (host ^ 1)),
    fires: 'round trip',
  },
  {
    fault: 'a range too wide',
    model: masquerade,
    plant: (rules) => rules.replace(/:2000-\d+/g, ':2000-65535'),
    fires: 'containment',
  },
  {
    fault: 'a missing drop',
    model: acl,
    plant: (rules) => rules.replace(/(meta l4proto tcp) drop/g, '$1 return'),
    fires: 'stage verdict',
  },
])('$fault in the real rules is caught and shrunk', async ({ model, plant, fires }, context) => {
  await requiresLab(context);
  const adapter = createNftablesAdapter({ rewriteRules: plant });
  const [found] = (await conform(model as never, { adapter, seed: 1, maxPaths: 300, maxShrinks: 60 })).violations;
  expect(found).toMatchObject({ flaky: false, departure: { observed: expect.stringContaining(`: ${fires}: `) } });
  // One piece, its configuration, and one probe.
  expect(found.trace).toHaveLength(3);
});
