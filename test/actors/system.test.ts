import {
  always,
  check,
  defineModel,
  eventually,
  Invariant,
  mutate,
  noDeadlock,
  replay,
  ValueSet,
  Violation,
} from 'everypath';
import { actorSystem, inFlight, linearizable, register } from 'everypath/actors';
import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';
import abd from '../../dist/models/protocols/register.js';

const SYSTEMS = 8 * Number(process.env.EVERYPATH_SCALE ?? 1);
const IDS = ['a', 'b'];
const checkSystem = (options, more = {}) => check(defineModel({ ...actorSystem(options), ...more }));

/** By actor, mode and input, what it does. Only a move to a higher mode sends, so a life sends few messages. */
function generate(seed) {
  const random = seedrandom(`${seed}`);
  const below = (count) => Math.floor(random() * count);
  const sends = (most) => Array.from({ length: below(most + 1) }, () => [IDS[below(2)], below(2)]);
  const ruleFor = (mode) =>
    mode < 2 && below(3) > 0
      ? { mode: mode + 1, sends: sends(1), timer: [true, false, undefined][below(3)], saves: below(3) === 0 }
      : { mode, sends: [], defers: below(3) === 0 };
  const tableFor = () => ({
    start: { sends: [[IDS[below(2)], below(2)], ...sends(1)], timer: below(2) === 0 || undefined },
    rules: [0, 1, 2].map((mode) => ({ 0: ruleFor(mode), 1: ruleFor(mode), timer: ruleFor(mode) })),
  });
  const network = { ordered: seed % 2 > 0, lossy: seed % 4 > 1, duplicating: seed % 8 > 3 };
  const crashes = [undefined, { total: 1, actors: ['a'] }, { restart: false }, { restart: false, atOnce: 2 }][
    (seed + (seed >> 2)) % 4
  ];
  return { tables: { a: tableFor(), b: tableFor() }, network, crashes };
}

function actorOf({ start, rules }) {
  const obey = (s, { mode, sends, timer, saves, defers }, self) => {
    if (defers) self.defer();
    s.mode = mode ?? s.mode;
    for (const [to, message] of sends) self.send(to, message);
    if (timer !== undefined) self[timer ? 'setTimer' : 'cancelTimer']('t');
    if (saves) self.save(mode);
    return s;
  };
  return {
    onStart: (self) => obey({ mode: self.load() ?? 0 }, start, self),
    onMessage: (s, message, _, self) => obey(s, rules[s.mode][message], self),
    onTimer: (s, _, self) => obey(s, rules[s.mode].timer, self),
  };
}

/** The same system by its definition, with one list for a network. Gives its number of states and of terminal ones. */
function explore({ tables, network: { ordered, lossy, duplicating }, crashes }) {
  const obey = (world, id, { mode, sends, timer, saves, defers }) => {
    const own = world[id];
    Object.assign(own, { mode: mode ?? own.mode, timer: timer ?? own.timer, saved: saves ? mode : own.saved });
    world.wire.push(...sends.map(([to, message]) => id + to + message));
    return !defers;
  };
  const keyOf = (world) => {
    const wire = ordered
      ? world.wire.toSorted((x, y) => x.slice(0, 2).localeCompare(y.slice(0, 2)))
      : world.wire.toSorted();
    return JSON.stringify({ ...world, wire: duplicating && !ordered ? [...new Set(wire)] : wire });
  };
  const fresh = () => ({ mode: 0, timer: false, saved: null, down: false });
  const first = { a: fresh(), b: fresh(), wire: [], crashes: 0 };
  for (const id of IDS) obey(first, id, tables[id].start);
  const seen = new Set([keyOf(first)]);
  let terminalStates = 0;
  for (const key of seen) {
    const now = JSON.parse(key);
    const nexts = [];
    const attempt = (change) => {
      const world = JSON.parse(key);
      if (change(world) !== false) nexts.push(keyOf(world));
    };
    for (const [at, [from, to, message]] of now.wire.entries()) {
      if (ordered && now.wire.slice(0, at).some((earlier) => earlier.startsWith(from + to))) continue;
      const take = (world) => world.wire.splice(at, 1);
      const receive = (world) => !world[to].down && obey(world, to, tables[to].rules[world[to].mode][message]);
      if (lossy) attempt(take);
      if (duplicating) attempt(receive);
      if (ordered || !duplicating) attempt((world) => take(world) && receive(world));
    }
    for (const id of IDS) {
      const change = (fields, then) => attempt((world) => Object.assign(world[id], fields) && then(world));
      const { timer, mode, down, saved } = now[id];
      if (timer) change({ timer: false }, (world) => obey(world, id, tables[id].rules[mode].timer));
      if (!crashes?.actors?.includes(id) && (!crashes || crashes.actors)) continue;
      const mayCrash =
        IDS.filter((each) => now[each].down).length < (crashes.atOnce ?? 1) && now.crashes !== crashes.total;
      if (!down && mayCrash) change({ down: true, timer: false }, (world) => crashes.total && ++world.crashes);
      if (down && crashes.restart !== false)
        change({ down: false, mode: saved ?? 0 }, (world) => obey(world, id, tables[id].start));
    }
    if (nexts.length === 0) terminalStates++;
    for (const next of nexts) seen.add(next);
  }
  return { verdict: 'pass', states: seen.size, terminalStates };
}

test('generated systems have the states of their definition, on every network and with crashes', async () => {
  let total = 0;
  for (let seed = 0; seed < SYSTEMS; seed++) {
    const system = generate(seed);
    const { tables, network, crashes } = system;
    const result = await checkSystem({ actors: { a: actorOf(tables.a), b: actorOf(tables.b) }, network, crashes });
    expect(result, `seed ${seed}`).toMatchObject(explore(system));
    total += result.states;
  }
  expect(total).toBeGreaterThan(SYSTEMS * 50);
});

test('the register has the 544 states that Stateright counts, and its mutants are caught', async () => {
  const { verdict, plain, mutants } = await mutate(abd);
  expect(plain).toMatchObject({ verdict: 'pass', states: 544, warnings: [] });
  expect(mutants.map(({ fired }) => fired)).toEqual(Array(3).fill(['linearizable']));
  expect(verdict).toBe('pass');
  const { params, violations } = mutants[0].result;
  expect(await replay(abd, violations[0], { params })).toMatchObject({ reproduced: true });
});

const idle = { onStart: () => ({}) };
const sender = (to, ...messages) => ({
  onStart(self) {
    for (const message of messages) self.send(to, message);
    return {};
  },
});
const listener = { onStart: () => ({ got: [] }), onMessage: (s, message) => void s.got.push(message) };

test('a constraint and a symmetry over ids apply as to any spec', async () => {
  const player = (serves) => ({
    onStart(self) {
      if (serves) self.send('b', 1);
      return { last: 0 };
    },
    onMessage(s, count, from, self) {
      s.last = count;
      self.send(from, count + 1);
    },
  });
  const constraint = (s) => s.actors.a.last + s.actors.b.last < 10;
  expect(await checkSystem({ actors: { a: player(true), b: player(false) } }, { constraint })).toMatchObject({
    verdict: 'pass',
    states: 6,
  });

  const ids = ['w1', 'w2', 'w3'];
  const worker = { onStart: () => ({}), onMessage: (_, job, from, self) => self.send(from, job) };
  const boss = {
    onStart(self) {
      self.broadcast(ids, 'job');
      return { done: new ValueSet() };
    },
    onMessage: (s, _, from) => void s.done.add(from),
  };
  const actors = { boss, ...Object.fromEntries(ids.map((id) => [id, worker])) };
  for (const ordered of [false, true]) {
    const model = defineModel({ ...actorSystem({ actors, network: { ordered } }), symmetry: [{ ids }] });
    // Each worker is in one of three phases.
    expect([(await check(model)).states, (await check(model, { symmetry: true })).states]).toEqual([27, 10]);
  }
});

test('a message that its handler ignores is used up, so waiting for it is a deadlock', async () => {
  const waitsInOrder = (defers) => ({
    onStart: () => ({ next: 0 }),
    onMessage(s, message, _, self) {
      if (message === s.next) s.next++;
      else if (defers) self.defer();
    },
  });
  const verdictOf = async (defers) => {
    const actors = { a: sender('b', 0, 1), b: waitsInOrder(defers) };
    return (await checkSystem({ actors }, { invariants: [noDeadlock((s) => s.actors.b.next === 2)] })).verdict;
  };
  expect([await verdictOf(false), await verdictOf(true)]).toEqual(['violation', 'pass']);
});

test('a sender that retries gets through a lossy link only under strong fairness', async () => {
  const retries = {
    onStart: (self) => self.setTimer('retry') ?? {},
    onTimer(_, timer, self) {
      self.send('b', 'hello');
      self.setTimer(timer);
    },
  };
  const b = { onStart: () => ({ heard: false }), onMessage: (s) => (s.heard = true) };
  const network = { lossy: true, duplicating: true };
  const invariants = [eventually('heard', (s) => s.actors.b.heard)];
  const verdictOf = async (fair) =>
    (await checkSystem({ actors: { retries, b }, network, fair }, { invariants })).verdict;
  expect([await verdictOf('weak'), await verdictOf('strong')]).toEqual(['violation', 'pass']);
});

test('choices in onStart give initial states, and invariant classes hear each message', async () => {
  const a = { onStart: (self) => self.broadcast(['a', 'b'], self.choose([1, 2, 3]) * self.choose([1, 10])) ?? {} };
  const spec = actorSystem({ actors: { a, b: listener }, network: { ordered: true } });
  expect(spec.states.flatMap(inFlight).map(({ message }) => message)).toEqual([1, 10, 2, 20, 3, 30]);
  class Small extends Invariant {
    delivered_cb({ message }) {
      if (message > 20) this.reportViolation(new Violation(this, 'too large'));
    }
  }
  expect((await check(defineModel({ ...spec, invariants: [Small] }))).violations).toMatchObject([{ initial: 5 }]);
});

test('the write of a client that crashed may take effect after its next read', async () => {
  const server = {
    onStart: () => ({ value: 0 }),
    onMessage(s, { type, value }, from, self) {
      if (type === 'write') s.value = value;
      else self.send(from, s.value);
    },
  };
  const ask = (self, operation) => self.invoke(operation) ?? self.send('server', operation);
  const client = {
    onStart(self) {
      ask(self, self.load() ? { type: 'read' } : { type: 'write', value: 1 });
      self.save(true);
      return { reads: [] };
    },
    onMessage(s, result, _, self) {
      self.complete(result);
      if (s.reads.push(result) < 2) ask(self, { type: 'read' });
    },
  };
  const system = { actors: { server, client }, crashes: { actors: ['client'], total: 1 } };
  const invariants = [linearizable(register(0)), always('never late', (s) => `${s.actors.client.reads}` !== '0,1')];
  const { violations } = await check(defineModel({ ...actorSystem(system), invariants }), { all: true });
  expect(violations.map(({ invariant }) => invariant)).toEqual(['never late']);
});

let outside = 0;
const receiving = (onMessage) => ({
  actors: { a: sender('b', { n: 1 }), b: { onStart: () => ({ n: 0 }), onMessage } },
});

test.each([
  [{ actors: {} }, 'must hold an actor under each id'],
  [{ actors: [idle] }, '"actors" must be an object'],
  [{ actors: { a: { ...idle, onMsg() {} } } }, 'actor "a" has "onMsg", which is never called'],
  [{ actors: { a: { onStart() {} } } }, "onStart of a must return the actor's state"],
  [{ actors: { a: idle }, network: { losy: true } }, 'did you mean "lossy"?'],
  [{ actors: { a: idle }, crashes: { actors: ['b'] } }, 'names the unknown actor "b"'],
  [
    receiving((_, m, __, self) => self.send('aa', m)),
    'b sent a message to \'aa\', which is not an actor; did you mean "a"?',
  ],
  [receiving((_, m, __, self) => self.broadcast(m)), 'Write broadcast(ids, message)'],
  [receiving((_, __, from, self) => self.send(from, new Set())), 'message is an instance of Set; use a ValueSet'],
  [receiving((_, __, ___, self) => self.setTimer('t')), "b set the timer 't', but has no onTimer"],
  [receiving((s) => ({ ...s, n: 1 })), 'onMessage of b returned a new state'],
  [receiving(async () => {}), 'onMessage of b must be synchronous'],
  [receiving((_, message) => message.n++), 'read only'],
  [receiving(() => outside++), 'changed outside, which is outside the state'],
])('a slip is an error: %#', async (options, message) => {
  expect((await check(defineModel({}, () => actorSystem(options)))).error?.message).toContain(message);
});

test('handlers are watched even when the actions are wrapped', async () => {
  const spec = actorSystem(receiving(() => outside++));
  const actions = spec.actions.map(({ run, ...action }) => ({ ...action, run: (s, step) => run(s, step) }));
  expect((await check(defineModel({ ...spec, actions }))).error?.message).toContain('outside the state');
});
