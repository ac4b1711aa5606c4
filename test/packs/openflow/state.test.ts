import { always, check, defineModel, sometimes } from 'everypath';
import { CONTINUE, discoverer, FLOOD, line, network, pinger, replier } from 'everypath/openflow';
import { initialStateOf } from 'everypath/packs';
import { expect, test } from 'vitest';
import learningSwitch from '../../../dist/models/openflow/learning-switch.js';
import { folder } from '../../cli/support.js';
import { app, checkNetwork, fired, Hub, sender } from './support.js';

const IDLE = { name: 'idle' };
const BUSY = { name: 'busy' };

class Tally {
  count = 0;
  add() {
    return ++this.count;
  }
}

/** A hub that forgets each packet for which `ignores` is true. */
const ignoring = (fields, ignores) =>
  app({
    ...fields,
    packet_in(sw, _port, packet, buffer) {
      if (!ignores.call(this, packet)) this.releasePacket(sw, buffer, [FLOOD]);
      return CONTINUE;
    },
  });

function sharing() {
  const tally = new Tally();
  return { one: tally, other: tally };
}

test.each([
  ['a shared instance', sharing, (self) => self.one.add() === self.other.count && self.one instanceof Tally],
  [
    'a constant',
    () => ({ mode: IDLE }),
    (self, { kind }) => {
      const wasRight = self.mode === (kind === 'ping' ? IDLE : BUSY);
      self.mode = BUSY;
      return wasRight;
    },
  ],
  [
    'the order of a Map',
    () => ({ seen: new Map([['z', 0]]) }),
    (self, { src }) => [...self.seen.set(src, 0).keys()].join() === (src === 'A' ? 'z,A' : 'z,A,B'),
  ],
  ['a packet, which is a value', () => ({ seen: new Set() }), (self, packet) => self.seen.add(packet).has(packet)],
])('the fields of an application keep %s', async (_, fields, holds) => {
  const run = (wanted) =>
    checkNetwork({
      application: ignoring(fields(), function (packet) {
        return holds(this, packet) !== wanted;
      }),
    });
  expect([fired(await run(true)), fired(await run(false))]).toEqual([[], ['NoDrop', 'NoForgottenPackets']]);
});

test('an arrow function changes the explored fields', async () => {
  class Counting extends Hub {
    count = 0;
    note = () => this.count++;
    override packet_in(sw, port, packet, buffer) {
      this.note();
      return super.packet_in(sw, port, packet, buffer);
    }
  }
  const invariants = [
    sometimes('two', (s) => s.controller.count === 2),
    always('no more', (s) => s.controller.count <= 2),
  ];
  expect(fired(await checkNetwork({ application: new Counting(), invariants }))).toEqual([]);
});

test('a field that is read outside a handler is an error, and not its initial value', async () => {
  const application = ignoring({ count: 0 }, function () {
    return this.count++ < 0;
  });
  const invariants = [always('none', () => application.count === 0)];
  expect(fired(await checkNetwork({ application, invariants }))).toContain('Hub.count was used outside a handler');
});

const SECRETIVE = `
import { defineModel } from 'everypath';
import { Application, CONTINUE, FLOOD, line, network, pinger, replier } from 'everypath/openflow';
class Secretive extends Application {
  #count = 0;
  packet_in(sw, port, packet, buffer) {
    if (++this.#count <= this.limit) this.releasePacket(sw, buffer, [FLOOD]);
    return CONTINUE;
  }
}
export default defineModel({ limit: 4 }, ({ limit }) => network({
  application: Object.assign(new Secretive(), { limit }),
  topology: line(['A', 'B']),
  hosts: [pinger('A', { to: 'B', pings: 2 }), replier('B')],
}));`;

test('#private fields are explored in a file that is loaded', async () => {
  const { run } = folder({ 'secretive.ts': SECRETIVE });
  expect(await run('check', 'secretive.ts')).toMatchObject({ exitCode: 0 });
  expect(await run('check', 'secretive.ts', '--param', 'limit=3')).toMatchObject({ exitCode: 1 });
});

test('the memory of a host keeps its shared objects', async () => {
  const host = { name: 'B', memory: sharing(), receive: (_, { memory }) => void memory.one.add() };
  const invariants = [always('shared', ({ hosts: { B } }) => B.memory.other.count === B.received)];
  expect(await checkNetwork({ hosts: [sender('A', {}, {}), host], invariants })).toMatchObject({ verdict: 'pass' });
});

const hosts = (packets) => [discoverer('A', { packets, headers: { src: ['A'], dst: ['B'] } }), { name: 'B' }];

test.each([
  ['a shared instance', sharing, (self) => self.one.add() === self.other.count],
  ['a constant', () => ({ mode: IDLE }), (self) => self.mode === IDLE],
  ['the order of a Set', () => ({ names: new Set('za') }), (self) => [...self.names][0] === 'z'],
])('discovery tries a handler on fields that keep %s', async (_, fields, holds) => {
  // Only ARP meets the condition, and no ARP packet is sent unless the trial has told it apart.
  const application = ignoring(fields(), function ({ type }) {
    return type === 'arp' && holds(this);
  });
  expect(fired(await checkNetwork({ application, hosts: hosts(1) }))).toContain('NoForgottenPackets');
});

test('discovery changes no field', async () => {
  const application = ignoring({ tally: new Tally() }, function () {
    return this.tally.add() === 0;
  });
  const invariants = [always('once a packet', (s) => s.controller.tally.count <= s.hosts.A.sent)];
  expect(await checkNetwork({ application, hosts: hosts(2), invariants })).toMatchObject({ verdict: 'pass' });
});

test('discovery adds no states for an order that no handler observes', async () => {
  const states = async (seen, note) => {
    const application = ignoring({ seen }, function ({ type }) {
      return void note(this.seen, type);
    });
    const pings = [pinger('C', { to: 'B' })];
    const options = { application, hosts: [...hosts(2), ...pings], topology: line(['A', 'B', 'C']) };
    const result = await checkNetwork(options);
    expect(result.verdict).toBe('pass');
    return result.states;
  };
  expect(await states(new Set(), (seen, type) => seen.add(type))).toBe(
    await states({ ip: false, arp: false }, (seen, type) => Object.assign(seen, { [type]: true })),
  );
});

test('each path on a real network can start from new fields, with the same constants', async () => {
  const application = ignoring({ ...sharing(), mode: IDLE }, function () {
    return this.mode !== IDLE;
  });
  const options = { application, topology: line(['A', 'B']), hosts: [pinger('A', { to: 'B' }), replier('B')] };
  const model = defineModel(network(options));
  const fresh = initialStateOf(model);
  fresh().controller.one.add();
  const { one, other, mode } = fresh().controller;
  expect([one.count, one === other, mode === IDLE]).toEqual([0, true, true]);
  expect((await check(model)).verdict).toBe('pass');
});

test('the trees learn three pings from few runs, as the records that invariants make at the start are split', async () => {
  const { states, profile } = await check(learningSwitch, { params: { pings: 3 }, profile: true, workers: 1 });
  expect(states).toBe(2420);
  expect(profile.reduce((sum, { runs }) => sum + runs, 0)).toBeLessThan(350);
});
