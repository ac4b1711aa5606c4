// Where the specification of OpenFlow is easy to get wrong. Open vSwitch must agree with the model on each.
import { conform } from 'everypath';
import {
  CONTINUE,
  exactMatch,
  FLOOD,
  line,
  openVSwitch,
  output,
  pinger,
  replier,
  rewrite,
  TO_CONTROLLER,
  TO_TABLE,
} from 'everypath/openflow';
import { describe, expect, test } from 'vitest';
import { requiresLab } from '../../lab/support.js';
import { requires } from '../../support/requires.js';
import { app, checkNetwork, fired, modelOf, sender, told } from './support.js';

const withRules = (...rules) =>
  app({
    join(sw) {
      for (const rule of rules) this.installFlow(sw, rule);
    },
  });
const TCP = {
  src: 'A',
  dst: 'B',
  type: 'ip',
  protocol: 'tcp',
  srcIp: '10.0.0.1',
  dstIp: '10.0.0.2',
  srcPort: 7,
  dstPort: 80,
};
const oneWay = (header = TCP, far = {}) => ({
  topology: line(['A', 'B']),
  hosts: [sender('A', header), { name: 'B', ...far }],
});
const DROP_ALL = { match: {}, actions: [], priority: 100 };
const low = (match) => ({ match, actions: [output(2)], priority: 1 });
const trunk = (...actions) => ({
  version: '1.3',
  application: withRules(
    { match: { inPort: 1, vlan: 'none' }, actions: [rewrite({ vlan: 10 })], goto: 2 },
    { table: 2, match: { vlan: 10, type: 'ip', dstIp: '10.0.0.0/8' }, actions: [...actions, output(2)] },
  ),
  ...oneWay(),
});
/** Installs the rule for a packet, and sends the packet through the table. */
const installing = (hasBarrier) => ({
  application: app({
    asked: 0,
    packet_in(sw, _port, _packet, buffer) {
      if (this.asked++ === 0) this.installFlow(sw, low({ dst: 'B' }));
      if (hasBarrier) this.barrier(sw);
      this.releasePacket(sw, buffer, this.asked === 1 ? [TO_TABLE] : []);
      return CONTINUE;
    },
  }),
  ...oneWay(),
});

/** Each network, and whether its packet arrives on every path. */
const CASES = {
  'in 1.0, an exact match outranks a higher priority': [
    () => ({ application: withRules(DROP_ALL, low(exactMatch(TCP, 1))), ...oneWay() }),
    true,
  ],
  'a match with one wildcard does not': [
    () => ({ application: withRules(DROP_ALL, low(exactMatch(TCP))), ...oneWay() }),
    false,
  ],
  'in 1.3, nor does an exact one': [
    () => ({ version: '1.3', application: withRules(DROP_ALL, low(exactMatch(TCP, 1))), ...oneWay() }),
    false,
  ],
  'in 1.3, a miss drops the packet': [() => ({ version: '1.3', application: app({}), ...oneWay() }), false],
  'in 1.3, a rule of priority 0 asks the controller': [
    () => ({
      version: '1.3',
      application: withRules({ match: {}, priority: 0, actions: [TO_CONTROLLER] }),
      ...oneWay(),
    }),
    true,
  ],
  'a packet is tagged in one table, and matched and stripped in another': [
    () => trunk(rewrite({ vlan: 'none' })),
    true,
  ],
  'a host ignores a tag that is not its own': [() => trunk(), false],
  'in 1.0, a tag is changed': [
    () => ({
      application: withRules({ match: { vlan: 5 }, actions: [rewrite({ vlan: 6 }), FLOOD] }),
      ...oneWay({ ...TCP, vlan: 5 }, { vlan: 6 }),
    }),
    true,
  ],
  'a packet-out may overtake its rule': [() => installing(false), false],
  'but not across a barrier': [() => installing(true), true],
};

describe.each(Object.entries(CASES))('%s', (_name, [options, arrives]) => {
  test('in the model', async () => {
    expect(fired(await checkNetwork(options()))).toEqual(arrives ? [] : ['NoDrop']);
  });

  test('on Open vSwitch', async (context) => {
    requires(context, { 'ovs-vswitchd': 'openvswitch-switch' });
    await requiresLab(context);
    const result = await conform(modelOf({ ...options(), without: ['NoDrop'] }), { adapter: openVSwitch(options) });
    expect(result).toMatchObject({ verdict: 'pass', covered: result.total });
  });
});

test.each([
  [{ match: { dstIp: '10.0.0.2' } }, "a match on dstIp needs type: 'ip' or 'arp'"],
  [{ match: { type: 'ip', dstPort: 80 } }, 'a match on dstPort needs'],
  [{ match: { type: 'arp', protocol: 'tcp' } }, 'a match on protocol needs'],
  [{ match: {}, table: 1 }, "need version: '1.3'"],
  [{ match: {}, table: 1, goto: 1 }, 'only to a later one', '1.3'],
  [{ match: {}, actions: [rewrite({ vlan: 'none' })] }, 'must match one', '1.3'],
  [{ match: { vlan: 4096 } }, 'vlan'],
])('the rule %j is refused', async (rule, message, version = '1.0') => {
  expect(fired(await checkNetwork({ version, application: withRules({ actions: [], ...rule }) }))).toContain(message);
});

test('switches that obey in order can be asked for', async () => {
  expect(fired(await checkNetwork({ ...installing(false), reorderCommands: false }))).toEqual([]);
});

test.each([false, true])(
  'on joining, a deletion may overtake the rules that follow it: barrier %s',
  async (hasBarrier) => {
    const application = app({
      join(sw) {
        this.deleteFlows(sw, {});
        if (hasBarrier) this.barrier(sw);
        this.installFlow(sw, { match: {}, actions: [FLOOD] });
      },
    });
    expect(fired(await checkNetwork({ version: '1.3', application }))).toEqual(hasBarrier ? [] : ['NoDrop']);
  },
);

test('the reply to a barrier comes once the rule before it is in place', async () => {
  const application = app({
    held: null,
    packet_in(_sw, _port, _packet, buffer) {
      if (this.held) throw new Error('the rule was not there');
      this.held = buffer;
      this.installFlow('s2', { match: {}, actions: [output(1)] });
      this.barrier('s2', 7);
      return CONTINUE;
    },
    barrier_reply(_sw, id) {
      if (id === 7) this.releasePacket('s1', this.held, [output(2)]);
    },
  });
  expect(fired(await checkNetwork({ application, ...oneWay(), topology: line(['A'], ['B']) }))).toEqual([]);
});

test.each([
  [{ idleTimeout: 10 }, ['NoDrop']],
  [{ hardTimeout: 10 }, ['NoDrop']],
  [{}, []],
])('a rule with %j that is installed only once', async (timeout, expected) => {
  const application = withRules({ match: {}, actions: [FLOOD], ...timeout });
  const result = await checkNetwork({ version: '1.3', application, hosts: [pinger('A', { to: 'B' }), replier('B')] });
  expect([fired(result), result.warnings.filter((each) => each.includes('time_out'))]).toEqual([expected, []]);
  for (const violation of result.violations) expect(told(violation).join()).toContain('expires on s1');
});

test('a packet that was sent up whole has no buffer to release', async () => {
  const application = withRules({ match: {}, actions: [{ output: 'controller', unbuffered: true }] });
  expect(fired(await checkNetwork({ application }))).toContain('has not kept that packet');
});
