import { join } from 'node:path';
import { check, conform, replay } from 'everypath';
import { IN_PORT, line, openVSwitch, output, rewrite, TO_CONTROLLER } from 'everypath/openflow';
import { describe, expect, test } from 'vitest';
import learningModel, { learningSwitch } from '../../../models/openflow/learning-switch.js';
import balancerModel, { loadBalancer } from '../../../models/openflow/load-balancer.js';
import { folder, ROOT } from '../../cli/support.js';
import { requiresLab } from '../../lab/support.js';
import { requires } from '../../support/requires.js';
import { app, modelOf, sender } from './support.js';

const shipped = (name) => join(ROOT, 'models/openflow', name);
const BUG_I = { forgetOnMove: false, move: true };
const BUG_III = { spanningTree: false, triangle: true, pings: 1 };

async function replayBug(model, build, params) {
  const [violation] = (await check(model, { params })).violations;
  return replay(model, violation, { params, adapter: openVSwitch(build) });
}

describe('on Open vSwitch', { timeout: 300_000 }, () => {
  test.beforeEach(async (context) => {
    requires(context, { 'ovs-vswitchd': 'openvswitch-switch' });
    await requiresLab(context);
  });

  test.each([
    ['I', BUG_I],
    ['III', BUG_III],
  ])('bug %s reproduces from the command line', async (_bug, params) => {
    const { run } = folder();
    const flags = Object.entries(params).flatMap(([name, value]) => ['--param', `${name}=${value}`]);
    await run('check', shipped('learning-switch.ts'), ...flags, '--trace-out', 'bug.json');
    const replayed = await run('replay', 'bug.json', '--adapter', shipped('learning-switch.adapter.ts'));
    expect(replayed).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('the bug is real') });
  });

  test.each([BUG_I, BUG_III])('the fixed application departs from the trace of %j', async (params) => {
    const fixed = (given) => learningSwitch({ ...given, forgetOnMove: true, spanningTree: true });
    expect(await replayBug(learningModel, fixed, params)).toMatchObject({
      verdict: 'pass',
      departure: { matches: false },
    });
  });

  test('bug VII reproduces, with ARP, TCP, prefixes and rewriting', async () => {
    expect(await replayBug(balancerModel, loadBalancer, { rememberConnections: false })).toMatchObject({
      reproduced: true,
    });
  });

  test.each([{ pings: 1 }, { pings: 1, move: true }, { pings: 1, triangle: true }])(
    'the learning switch conforms with %j',
    async (params) => {
      const result = await conform(learningModel, { params, adapter: openVSwitch(learningSwitch) });
      expect(result).toMatchObject({ verdict: 'pass', covered: result.total });
    },
  );

  test('the load balancer conforms on a sample of its paths', async () => {
    const result = await conform(balancerModel, {
      seed: '1',
      maxPaths: 10,
      pathLength: 50,
      adapter: openVSwitch(loadBalancer),
    });
    expect(result).toMatchObject({ verdict: 'incomplete', violations: [], paths: 10 });
  });

  const oddRules = (port) => ({
    application: app({
      join(sw) {
        this.installFlow(sw, { match: { type: 'lldp' }, actions: [output(1), IN_PORT] });
        const actions = [rewrite({ src: 'other' }), output(port), TO_CONTROLLER];
        this.installFlow(sw, { match: { type: 'ip', protocol: 'udp', dstPort: 53 }, actions });
      },
    }),
    topology: line(['A', 'B', 'C']),
    hosts: [sender('A', { type: 'lldp' }, { protocol: 'udp', srcPort: 7, dstPort: 53 }), { name: 'B' }, { name: 'C' }],
  });

  test('every kind of action conforms, and a rule with another port does not', async () => {
    const against = (port) => conform(modelOf(oddRules(2)), { adapter: openVSwitch(() => oddRules(port)) });
    const [same, other] = [await against(2), await against(3)];
    // These rules break the network's own invariants, which is all that conform may find.
    const own = (await check(modelOf(oddRules(2)), { all: true })).violations;
    expect(own.length).toBeGreaterThan(0);
    expect(same).toMatchObject({ covered: same.total, violations: own.map(({ invariant }) => ({ invariant })) });
    expect(other.violations).toMatchObject([{ invariant: 'conformance' }]);
  });
});

test('a trace that needs switch buffers is refused with that reason', async () => {
  const { error } = await replayBug(balancerModel, loadBalancer, { releasePacket: false });
  expect(error?.message).toContain('it needs switch buffers, which Open vSwitch does not have');
});

test("a trace of another adapter's network is refused", async () => {
  const { error } = await replayBug(balancerModel, learningSwitch, { rememberConnections: false });
  expect(error?.message).toContain("not a path of this adapter's network");
});
