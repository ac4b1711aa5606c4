import { always, sometimes } from 'everypath';
import {
  Application,
  CONTINUE,
  DirectPaths,
  exactMatch,
  FLOOD,
  IN_PORT,
  line,
  NoLoop,
  output,
  pinger,
  replier,
  rewrite,
  ring,
  STOP,
  StrictDirectPaths,
  TO_CONTROLLER,
  tcpClient,
  tcpServer,
} from 'everypath/openflow';
import { describe, expect, test } from 'vitest';
import { app, checkNetwork, fired, Hub, sender, storyOf, told } from './support.js';

const withRules = (...rules) =>
  app({
    join(sw) {
      for (const rule of rules) this.installFlow(sw, rule);
    },
  });
const SEND = ['start', 'A.send', 's1.process_packet'];
const outputs = (story) => story.filter((line) => /passes|drops|buffers/.test(line));

describe('a switch', () => {
  const three = {
    topology: line(['A', 'B', 'C']),
    hosts: [sender('A', { dstIp: '10.1.2.3' }), { name: 'B' }, { name: 'C' }],
  };

  test.each([
    [[FLOOD], ['s1 passes A.1 to B', 's1 passes A.1 to C']],
    [[IN_PORT], ['s1 passes A.1 to A']],
    [[output(1)], ['s1 drops A.1: it came in on that port']],
    [[], ['s1 drops A.1']],
    [
      [output(3), TO_CONTROLLER],
      ['s1 passes A.1 to C', 's1 buffers A.1 and tells the controller'],
    ],
  ])('runs the actions %j', async (actions, expected) => {
    expect(outputs(await storyOf({ ...three, application: withRules({ match: {}, actions }) }, ...SEND))).toEqual(
      expected,
    );
  });

  test('rewrites only the copies that are sent afterwards', async () => {
    const application = withRules({ match: {}, actions: [output(2), rewrite({ dst: 'C' }), output(3)] });
    const story = await storyOf({ ...three, application }, ...SEND, 'B.receive', 'C.receive');
    expect(story.slice(-2)).toEqual(['B takes ip A.1 (A → B)', 'C takes ip A.1 (A → C)']);
  });

  test('takes the matching rule of the highest priority', async () => {
    const application = withRules(
      { match: {}, actions: [], priority: 1 },
      { match: { type: 'ip', dstIp: '10.0.0.0/8' }, actions: [output(2)], priority: 2 },
      { match: { type: 'ip', dstIp: '10.2.0.0/16' }, actions: [output(3)], priority: 3 },
    );
    expect(outputs(await storyOf({ ...three, application }, ...SEND))).toEqual(['s1 passes A.1 to B']);
  });

  test('tries each of two rules that tie, in whichever order they came', async () => {
    const rules = [
      { match: { src: 'A' }, actions: [output(2)] },
      { match: { dst: 'B' }, actions: [] },
    ];
    for (const order of [rules, rules.toReversed()]) {
      const invariants = [sometimes('delivered', (s) => s.hosts.B.received > 0)];
      expect(fired(await checkNetwork({ ...three, application: withRules(...order), invariants }))).toEqual(['NoDrop']);
    }
  });

  test.each([
    [{ dst: 'B' }, undefined, [3]],
    [{ dst: 'B' }, 1, [3, 2]],
    [{ dst: 'B' }, 2, [3, 2, 1]],
    [{}, undefined, []],
  ])('deletes %j at priority %s', async (match, priority, left) => {
    const application = app({
      join(sw) {
        for (const [index, each] of [{ dst: 'B' }, { dst: 'B' }, { dst: 'B', src: 'A' }, { src: 'A' }].entries()) {
          this.installFlow(sw, { match: each, actions: [FLOOD], priority: Math.max(index, 1) });
        }
        this.barrier(sw);
        this.deleteFlows(sw, match, priority);
      },
    });
    const invariants = [
      always('left', (s) => !s.started || String(s.switches.s1.table.map((rule) => rule.priority)) === String(left)),
    ];
    expect(fired(await checkNetwork({ application, invariants }))).toEqual([]);
  });

  test('takes the head of every port in one step', async () => {
    const hosts = [sender('A', {}, {}), sender('B', { dst: 'A' })];
    const story = await storyOf({ hosts }, 'A.send', 'A.send', 'B.send', 's1.process_packet');
    expect(outputs(story).map((line) => line.match(/\w\.\d/)[0])).toEqual(['A.1', 'B.1']);
  });

  test('frees a buffer once', async () => {
    const application = app({
      packet_in(sw, _port, _packet, buffer) {
        for (const _ of [1, 2]) this.releasePacket(sw, buffer, [FLOOD]);
        return STOP;
      },
    });
    const steps = ['A.send', 's1.process_packet', 'controller.handle(s1)', 's1.process_command', 's1.process_command'];
    expect((await storyOf({ application }, ...steps)).at(-1)).toBe('s1 has no buffer A.1');
  });
});

describe('invariants', () => {
  const learner = app({
    packet_in(sw, port, packet, buffer) {
      this.installFlow(sw, { match: exactMatch(packet, port), actions: [FLOOD] }, buffer);
      return CONTINUE;
    },
  });
  const twoPings = [pinger('A', { to: 'B', pings: 2 }), replier('B')];
  const discards = app({
    packet_in(sw, _port, _packet, buffer) {
      this.releasePacket(sw, buffer, []);
      return STOP;
    },
  });

  test('three are on by default, and can be left out', async () => {
    const application = app({ packet_in() {} });
    expect(fired(await checkNetwork({ application }))).toEqual(['NoDrop', 'NoForgottenPackets', 'ReturnContinueStop']);
    expect(fired(await checkNetwork({ application: discards }))).toEqual(['NoDrop']);
    expect(fired(await checkNetwork({ application: discards, without: ['NoDrop'] }))).toEqual([]);
  });

  test('NoDrop owes nothing to an address that no host has, and knows hosts by their own addresses', async () => {
    const hosts = (to) => [pinger('A', { to }), replier('B', { mac: '02:00:00:00:00:0b' })];
    expect(fired(await checkNetwork({ application: discards, hosts: hosts('nobody') }))).toEqual([]);
    expect(fired(await checkNetwork({ application: discards, hosts: hosts('B') }))).toEqual(['NoDrop']);
  });

  test('a move forgives what is in flight, and not what was lost before it', async () => {
    const hosts = [pinger('A', { to: 'B' }), replier('B', { movesTo: 's2' })];
    const topology = line(['A', 'B'], []);
    expect(fired(await checkNetwork({ hosts, topology }))).toEqual([]);
    const dropsUntilMove = app({
      hasMoved: false,
      port_status() {
        this.hasMoved = true;
      },
      packet_in(sw, _port, _packet, buffer) {
        this.releasePacket(sw, buffer, this.hasMoved ? [FLOOD] : []);
        return CONTINUE;
      },
    });
    expect(fired(await checkNetwork({ hosts, topology, application: dropsUntilMove }))).toEqual(['NoDrop']);
  });

  test('a packet that circulates for ever does not hide from NoDrop', async () => {
    const circles = app({
      join(sw) {
        const next = { s1: 's2', s2: 's3', s3: 's1' }[sw];
        this.installFlow(sw, { match: {}, actions: [output(this.topology.portTo(sw, next))] });
      },
    });
    const result = await checkNetwork({
      application: circles,
      topology: ring(['A'], ['B'], []),
      invariants: [new NoLoop()],
    });
    expect(fired(result)).toEqual(['NoDrop', 'NoLoop']);
    expect(result.violations.flatMap(told)).toContain('s2 drops A.1: it has used up its hops');
  });

  test('nor does one that bounces between a switch and the controller', async () => {
    const application = app({
      packet_in(sw, _port, packet, buffer) {
        this.releasePacket(sw, buffer, []);
        this.sendPacket(sw, { ...packet, hops: 0 }, [TO_CONTROLLER]);
        return CONTINUE;
      },
    });
    expect(fired(await checkNetwork({ application }))).toEqual(['NoDrop']);
  });

  test('DirectPaths needs one direction to have delivered, and StrictDirectPaths both', async () => {
    const run = (options) => checkNetwork({ invariants: [new DirectPaths(), new StrictDirectPaths()], ...options });
    expect(fired(await run({ hosts: twoPings }))).toEqual(['DirectPaths', 'StrictDirectPaths']);
    expect(fired(await run({ hosts: [twoPings[0], { name: 'B' }] }))).toEqual(['DirectPaths']);
    expect(fired(await run({ hosts: twoPings, application: learner, faults: { expire: 1 } }))).toEqual([]);
  });
});

describe('faults', () => {
  const hosts = [sender('A', { seq: 1 }, { seq: 2 }), { name: 'B' }];
  const topology = line(['A'], ['B']);
  const isQuiet = (s) =>
    s.hosts.A.sent === 2 &&
    Object.values(s.switches).every((sw) => !Object.values(sw.ports).flat().length && !sw.buffers.size);
  const effects = {
    drop: (s) => isQuiet(s) && s.hosts.B.received + s.hosts.B.inbox.length === 1,
    duplicate: (s) => s.hosts.B.received === 3,
    reorder: (s) => s.hosts.B.inbox.map(({ seq }) => seq).join() === '2,1',
  };

  test.each(Object.keys(effects))(
    '%s happens only within its budget, and is not blamed on the application',
    async (kind) => {
      const invariants = [new NoLoop(), always('no effect', (s) => !effects[kind](s))];
      const options = { hosts, topology, invariants, reorderCommands: false };
      expect(fired(await checkNetwork(options))).toEqual([]);
      expect(fired(await checkNetwork({ ...options, faults: { [kind]: 1 } }))).toEqual(['no effect']);
    },
  );

  test('after a link fails, an application must route round it', async () => {
    const routing = (reroutes) =>
      app({
        via: 's2',
        port_status(sw, port) {
          if (reroutes && sw === 's1') this.via = this.topology.peer(sw, port).node === 's2' ? 's3' : 's2';
        },
        packet_in(sw, _port, _packet, buffer) {
          const next = { s1: this.via, s3: 's2', s2: 'B' }[sw];
          this.releasePacket(sw, buffer, [output(this.topology.portTo(sw, next))]);
          return CONTINUE;
        },
      });
    const run = (reroutes) =>
      checkNetwork({
        application: routing(reroutes),
        hosts,
        topology: ring(['A'], ['B'], []),
        faults: { failLink: 1 },
      });
    expect([fired(await run(true)), fired(await run(false))]).toEqual([[], ['NoDrop']]);
  });

  test('a rule expires unless it is permanent, and the application hears of it', async () => {
    const expiring = (permanent) => {
      const application = Object.assign(withRules({ match: {}, actions: [FLOOD], permanent }), {
        heard: false,
        flow_removed() {
          this.heard = true;
        },
      });
      return checkNetwork({
        application,
        faults: { expire: 1 },
        invariants: [always('kept', (s) => !s.controller.heard)],
      });
    };
    expect([fired(await expiring(false)), fired(await expiring(true))]).toEqual([['kept'], []]);
  });

  test('packets race with the rules of a join only under lateJoin', async () => {
    const application = () => Object.assign(withRules({ match: {}, actions: [FLOOD] }), { packet_in: () => CONTINUE });
    expect(fired(await checkNetwork({ application: application() }))).toEqual([]);
    expect(fired(await checkNetwork({ application: application(), lateJoin: true }))).toContain('NoForgottenPackets');
  });
});

describe('hosts', () => {
  test('a sequential pinger has one ping out at a time, and sends them all', async () => {
    const invariants = [
      always('one at a time', (s) => s.hosts.A.sent <= s.hosts.A.received + 1),
      sometimes('all', (s) => s.hosts.A.received === 3),
    ];
    const run = (sequential) =>
      checkNetwork({ hosts: [pinger('A', { to: 'B', pings: 3, sequential }), replier('B')], invariants });
    expect([fired(await run(true)), fired(await run(false))]).toEqual([[], ['one at a time']]);
  });

  test('a TCP client and a server do ARP, then the handshake', async () => {
    const hosts = [tcpClient('A', { ip: '10.0.0.1', to: '10.0.0.2', data: 1 }), tcpServer('B', { ip: '10.0.0.2' })];
    const { violations } = await checkNetwork({
      hosts,
      invariants: [always('unfinished', (s) => s.hosts.B.received < 4)],
    });
    const sent = told(violations[0]).flatMap((line) => line.match(/sends (.*) \w\.\d/)?.[1] ?? []);
    expect(sent).toEqual(['ARP request', 'ARP reply', 'syn', 'synack', 'ack', 'data']);
  });

  test('PKT-SEQ holds each host to its limits', async () => {
    const invariants = [
      always('within limits', ({ hosts: { A } }) => A.sent <= 2 && A.sent - A.received <= 1),
      always('never two', (s) => s.hosts.A.sent < 2),
    ];
    const options = {
      hosts: [pinger('A', { to: 'B', pings: 3 }), replier('B')],
      sendLimits: { packets: 2, burst: 1 },
      invariants,
    };
    expect(fired(await checkNetwork(options, { strategy: 'PKT-SEQ' }))).toEqual(['never two']);
  });
});

test('the fields of an application behave as in plain JavaScript, and are restored on backtracking', async () => {
  class Counting extends Hub {
    seen = {};
    override packet_in(sw, port, packet, buffer) {
      const ids = this.seen[sw] ?? [];
      this.seen[sw] = ids;
      ids.push(packet.id);
      return super.packet_in(sw, port, packet, buffer);
    }
  }
  const invariants = [
    sometimes('both', (s) => s.controller.seen.s1?.join() === 'A.1,B.1'),
    always('once each', (s) => (s.controller.seen.s1?.length ?? 0) <= 2),
  ];
  expect(fired(await checkNetwork({ application: new Counting(), invariants }))).toEqual([]);
});

describe('mistakes are errors that name their cause', () => {
  class Secretive extends Hub {
    #count = 0;
    override timer() {
      this.#count = this.#count + 1;
    }
  }
  let calls = 0;
  const doing = (body) => ({ application: app({ packet_in: body }) });

  test.each([
    [{ invariant: [] }, 'has an unknown field "invariant"; did you mean "invariants"?'],
    [{ application: Hub }, 'an instance of a class that extends Application'],
    [{ application: new (class extends Application {})() }, 'has a packet_in method'],
    [{ application: new Secretive() }, '#count, which is outside the state'],
    [doing(() => calls++), 'calls, which is outside the state'],
    [{ topology: { s1: ['A'] } }, 'host B must be in the topology once'],
    [{ topology: { s1: ['A', 'B', 'C'] } }, "names 'C', which is no switch and no host"],
    [{ topology: { s1: ['A', 's2'], s2: ['B'] } }, 'a link from s1 to s2 that s2 does not list'],
    [{ topology: { s1: ['A', 'B'], A: [] } }, 'two nodes are named A'],
    [{ hosts: [replier('A', { mac: 'B' }), replier('B')] }, 'has the address B, which is taken'],
    [{ hosts: [replier('A', { movesTo: 's9' }), replier('B')] }, "no switch 's9'"],
    [{ faults: { drops: 1 } }, 'has an unknown field "drops"; did you mean "drop"?'],
    [{ faults: { drop: -1 } }, '"faults": "drop" must be a whole number from 0 to 1000, not -1'],
    [{ lateJoin: 'no' }, `"lateJoin" must be true or false, not 'no'`],
    [{ hosts: [] }, '"hosts" must be a list of hosts'],
    [{ without: ['NoLoop'] }, '"without" may list'],
    [{ timers: 1 }, 'needs an application with a timer()'],
    [
      doing(function () {
        this.later = 1;
      }),
      'Hub.later needs an initial value',
    ],
    [doing(async () => CONTINUE), 'must not be async'],
    [
      doing(function (sw, _port, _packet, buffer) {
        this.releasePacket(sw, buffer, [output(9)]);
      }),
      's1 has no port 9',
    ],
    [
      doing(function (sw, _port, packet) {
        this.releasePacket(sw, packet, []);
      }),
      'a buffer is the id',
    ],
    [
      doing(function (sw) {
        this.installFlow(sw, { match: { dest: 'B' }, actions: [] });
      }),
      'a match has an unknown field "dest"; did you mean "dst"?',
    ],
    [
      doing(function (sw) {
        this.deleteFlows(sw, { type: 'ip', srcIp: '10/99' });
      }),
      '"10/99" is no IPv4 address or prefix',
    ],
    [
      doing(function () {
        this.deleteFlows('s7', {});
      }),
      "no switch 's7'",
    ],
  ])('%#: $1', async (options, message) => expect(fired(await checkNetwork(options))).toContain(message));
});
