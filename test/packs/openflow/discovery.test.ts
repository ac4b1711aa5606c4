import { always, Invariant, Violation } from 'everypath';
import {
  BROADCAST,
  CONTINUE,
  discoverer,
  FLOOD,
  line,
  output,
  replier,
  UseCorrectRoutingTable,
} from 'everypath/openflow';
import { expect, test } from 'vitest';
import { app, checkNetwork, fired, told } from './support.js';

const discovering = (options) => [discoverer('A', options), replier('B')];
const ignoring = (isIgnored, members = {}) =>
  app({
    packet_in(sw, _port, packet, buffer) {
      if (!isIgnored.call(this, packet, sw)) this.releasePacket(sw, buffer, [FLOOD]);
      return CONTINUE;
    },
    ...members,
  });
const chosen = ({ violations }) => violations[0].trace.flatMap(({ choices }) => choices);

test.each([
  [{ src: BROADCAST }, ({ src }) => src === BROADCAST],
  [{ dst: 'stranger' }, ({ dst }) => !['A', 'B', BROADCAST].includes(dst)],
  [{ type: 'arp', kind: 'reply' }, ({ type, kind }) => type === 'arp' && kind === 'reply'],
])('finds a bug that needs %j, which no script sends', async (header, isIgnored) => {
  expect((await checkNetwork({ application: ignoring(isIgnored) })).verdict).toBe('pass');
  const result = await checkNetwork({ application: ignoring(isIgnored), hosts: discovering() });
  expect(fired(result)).toContain('NoForgottenPackets');
  expect(chosen(result)).toMatchObject([header]);
});

test('sends one packet for each behaviour', async () => {
  const classes = async (isIgnored) =>
    (await checkNetwork({ application: ignoring(isIgnored), hosts: discovering() })).coverage.actions['A.discover'];
  // For B or for nobody, and then also ARP or not.
  expect([await classes(() => false), await classes(({ type }) => type === 'arp')]).toEqual([2, 4]);
});

test('looks again in each state of the controller', async () => {
  const isArpAfterTcp = function ({ type, protocol }) {
    this.sawTcp ||= protocol === 'tcp';
    return this.sawTcp && type === 'arp';
  };
  const run = (packets) =>
    checkNetwork({ application: ignoring(isArpAfterTcp, { sawTcp: false }), hosts: discovering({ packets }) });
  expect(fired(await run(1))).toEqual([]);
  expect(chosen(await run(2))).toMatchObject([{ protocol: 'tcp' }, { type: 'arp' }]);
});

test('tells apart what only a later switch, an installed rule or a new rule does', async () => {
  const later = ignoring(({ type }, sw) => sw === 's2' && type === 'arp');
  const dropArp = { match: { type: 'arp' }, actions: [] };
  const installed = app({
    join(sw) {
      this.installFlow(sw, dropArp);
    },
  });
  const fresh = ignoring(function () {
    this.installFlow('s2', dropArp);
  });
  for (const application of [later, installed, fresh]) {
    const result = await checkNetwork({ application, topology: line(['A'], ['B']), hosts: discovering() });
    expect(fired(result)).toContain('NoDrop');
  }
});

test('sends each value that is listed, even where the application ignores it', async () => {
  const invariants = [always('no telnet', (s) => s.hosts.B.inbox.every(({ dstPort }) => dstPort !== 23))];
  expect(fired(await checkNetwork({ hosts: discovering({ headers: { dstPort: [80, 23] } }), invariants }))).toEqual([
    'no telnet',
  ]);
});

test('a header that makes the handler throw is an error with its path', async () => {
  const application = ignoring(({ protocol }) => protocol.length === 0);
  expect(fired(await checkNetwork({ application, hosts: discovering() }))).toContain('threw TypeError');
});

const polling = (limit) =>
  app({
    isHigh: false,
    timer() {
      this.requestStats('s1', 2);
    },
    port_stats(_sw, _port, bytes) {
      this.isHigh = bytes > limit;
    },
    packet_in(sw, _port, packet, buffer) {
      this.installFlow(
        sw,
        { match: { dst: packet.dst }, actions: [output(this.topology.portTo(sw, packet.dst))] },
        buffer,
      );
      if (this.isHigh) this.installFlow('s2', { match: {}, actions: [] });
      return CONTINUE;
    },
  });
const topology = line(['A', 'B'], []);

test('tries the least and the greatest counter of each behaviour', async () => {
  class Readings extends Invariant {
    before_cnt_port_stats_cb(_sw, _port, bytes) {
      this.cover(String(bytes));
      if (bytes === 7) this.reportViolation(new Violation(this, 'seven'));
    }
  }
  const options = { application: polling(5000), topology, invariants: [new Readings()] };
  expect(Object.keys((await checkNetwork(options)).coverage.labels).map(Number)).toEqual([0, 1000, 10_000, 1e12]);
  expect(fired(await checkNetwork({ ...options, stats: { counters: [7] } }))).toEqual(['Readings']);
});

test('finds an application whose threshold is not that of the policy', async () => {
  const route = (_packet, isLoadHigh) => (isLoadHigh ? ['s1', 's2'] : ['s1']);
  const run = (limit) =>
    checkNetwork({
      application: polling(limit),
      topology,
      invariants: [new UseCorrectRoutingTable({ highLoad: 1000, route })],
    });
  expect(fired(await run(999))).toEqual([]);
  expect(told((await run(1e6)).violations[0])).toContain('the controller reads 1000000 bytes for port 2 of s1');
});
