import { randomInt, randomUUID } from 'node:crypto';
import { always, check, defineModel, Invariant, noDeadlock, sometimes } from 'everypath';
import { describe, expect, it } from 'vitest';
import { actionsOf, countTo, onEveryPath, traceLengths, watcher } from '../support/engine.js';

/** A model in which the action `faulty` is enabled only after two steps. */
const after2 = (faulty, ...invariants) => ({
  state: { n: 0, box: { value: 0, list: [2, 1], set: new Set(), map: new Map() } },
  actions: [countTo(2), { name: 'faulty', when: (s) => s.n === 2, run: (_s, step) => step.emit('poke'), ...faulty }],
  invariants,
});

function expectError(result, ...mentions) {
  expect(result.verdict).toBe('error');
  for (const mention of mentions) expect(result.error.message).toMatch(mention);
}

/** The error names the action, and has the path to the state in which it ran. */
function expectBlame(result, ...mentions) {
  expectError(result, 'faulty', ...mentions);
  expect(result.error.action).toBe('faulty');
  expect(actionsOf(result.error).slice(0, 2)).toEqual(['count', 'count']);
}

const UNSUPPORTED = Object.entries({
  'a promise': [() => Promise.resolve(), /Promise/],
  'a WeakMap': [() => new WeakMap(), /WeakMap/],
  'an iterator': [() => [1].values(), /iterator/],
});

const PROXY = ['a Proxy', [() => new Proxy({}, {}), /Proxy/]];

const MADE_IN_A_STEP = Object.entries({
  'a function': () => () => 1,
  'a symbol': () => Symbol('s'),
  'a class': () => new (class Account {})(),
  'an accessor': () => Object.defineProperty({}, 'n', { get: () => 1 }),
});

const WRITES = Object.entries({
  assignment: [(s) => s.box.value++, 'box.value'],
  deletion: [(s) => delete s.box.value, 'box'],
  pop: [(s) => s.box.list.pop(), 'box.list'],
  sort: [(s) => s.box.list.sort(), 'box.list'],
  'Set.add': [(s) => s.box.set.add(1), 'box.set'],
  'Map.set': [(s) => s.box.map.set(1, 1), 'box.map'],
});

const store = (value) => ({ run: (s) => void Object.assign(s.box, { value: value() }) });

onEveryPath('a broken model is an error', (search) => {
  const boom = () => {
    throw new Error('boom');
  };

  it('when an action, a guard or a callback throws', async () => {
    expectBlame(await search(after2({ run: boom })), 'boom');
    expectBlame(await search(after2({ run: (s) => s.missing.field })), 'TypeError');
    expectBlame(await search(after2({ when: (s) => s.n === 2 && boom() })), 'boom', 'guard');
    expectBlame(await search(after2({}, watcher({ poke_cb: boom }))), 'boom', 'Watcher', 'poke_cb');
  });

  it('when a property throws', async () => {
    const risky = (s) => s.n === 2 && boom();
    for (const property of [always('risky', (s) => !risky(s)), sometimes('risky', risky), noDeadlock(risky)]) {
      const result = await search(after2({ when: () => false }, property));
      expectError(result, property.name, 'boom');
      expect(actionsOf(result.error)).toEqual(['count', 'count']);
    }
  });

  it('when the action catches what a callback threw', async () => {
    const run = (_s, step) => {
      try {
        step.emit('poke');
      } catch {}
    };
    expectBlame(await search(after2({ run }, watcher({ poke_cb: boom }))), 'boom');
  });

  it.each(
    Object.entries({
      'Math.random': () => Math.random(),
      'a coin': () => Math.random() < 0.5,
      'a rare event': () => Math.random() < 1e-9,
      'Date.now': () => Date.now(),
      'the year': () => new Date().getFullYear(),
      'performance.now': () => performance.now(),
      randomUUID: () => randomUUID(),
      randomInt: () => randomInt(2 ** 40),
    }),
  )('when an action depends on %s', async (_name, value) => {
    expectBlame(await search(after2(store(value)), { maxStates: 10_000 }));
  });

  it('when a guard or a property is random', async () => {
    expectBlame(await search(after2({ when: (s) => s.n === 2 && Math.random() < 0.01 })));
    expectError(
      await search(
        after2(
          {},
          always('lucky', () => Math.random() < 0.99),
        ),
      ),
      'lucky',
    );
  });

  it('when an action counts outside the state', async () => {
    let next = 0;
    expectBlame(await search(after2(store(() => next++)), { maxStates: 10_000 }));
  });

  it('when an action changes the constant that it chose', async () => {
    const packets = [{ hops: 0 }];
    const run = (s, step) => void Object.assign(s.box, { value: ++step.choose(packets).hops });
    expectBlame(await search(after2({ run }), { maxStates: 10_000 }));
  });

  it.each(UNSUPPORTED)('when the state starts with %s', async (_name, [make, what]) => {
    expectError(await search({ state: { box: [{ value: make() }] }, actions: [] }), 'box[0].value', what);
    expectError(await search(after2({}, watcher({ state: { kept: make() } }))), /Watcher.*kept/, what);
  });

  it.each([...UNSUPPORTED, PROXY])('when a step stores %s', async (_name, [make, what]) => {
    const stored = await search(after2(store(make)));
    expectBlame(stored, 'box.value', what);
    expect(stored.error.field).toContain('box.value');
    expectBlame(await search(after2({ run: (s) => s.box.list.push({ deep: make() }) })), /box\.list.*deep/, what);
    expectBlame(await search(after2({ run: (s) => s.box.set.add(make()) })), 'box.set', what);
  });

  it('when a step changes what is behind a Proxy of the initial state, which is a constant', async () => {
    const using = (proxy, run, ...invariants) => search({ ...after2({ run }, ...invariants), state: { n: 0, proxy } });
    const doubling = () =>
      new Proxy({ n: 3, list: [] }, { get: (target, key) => (key === 'twice' ? 2 * target.n : target[key]) });
    const reading = await using(
      doubling(),
      (s) => void Object.assign(s, { n: s.proxy.twice }),
      always('small', (s) => s.n !== 6),
    );
    expect(traceLengths(reading)).toEqual({ small: 3 });
    expectBlame(await using(doubling(), (s) => s.proxy.n++), 'state.proxy.n');
    expectBlame(await using(doubling(), (s) => s.proxy.list.push(1)), 'state.proxy.list');
    let reads = 0;
    expectBlame(
      await using(
        new Proxy({}, { get: (_target, key) => (key === 'next' ? reads++ : undefined) }),
        (s) => void s.proxy.next,
      ),
      'reads',
    );
    expectError(await search({ state: new Proxy({ n: 0 }, {}), actions: [countTo(2)] }), /Proxy|state\.n/);
  });

  it.each(MADE_IN_A_STEP)('when a step stores %s that it made', async (_name, make) => {
    const result = await search(after2(store(make)));
    expectBlame(result, 'box.value', 'made in a step');
    expect(result.error.location).toMatch(/broken\.test\.ts:\d+/);
  });

  it.each(WRITES)('when a guard, a property or a callback writes by %s', async (_name, [write, field]) => {
    expectBlame(await search(after2({ when: (s) => s.n === 2 && write(s) })), 'guard', field);
    expectError(
      await search(
        after2(
          {},
          always('meddler', (s) => [write(s)]),
        ),
      ),
      'meddler',
      field,
    );
    const meddlers = [
      {
        poke_cb() {
          write(this.model);
        },
      },
      { transition_end_cb: (model, action) => void (action === 'faulty' && write(model)) },
    ];
    for (const members of meddlers) expectBlame(await search(after2({}, watcher(members))), 'Watcher', field);
    const passesState = { run: (s, step) => step.emit('poke', s) };
    expectBlame(await search(after2(passesState, watcher({ poke_cb: write }))), 'Watcher', field);
    expectError(await search(after2({}, watcher({ path_start_cb: write }))), 'Watcher', field);
  });

  it.each(
    Object.entries({
      count: (self) => self.count++,
      fresh: (self) => Object.assign(self, { fresh: true }),
      seen: (self) => self.seen.add(1),
      config: (self) => self.config.log.push(1),
    }),
  )('when an invariant remembers in this.%s', async (field, write) => {
    class Forgetful extends Invariant {
      count = 0;
      seen = new Set();
      config = { log: [] };
      poke_cb() {
        write(this);
      }
    }
    expectBlame(await search(after2({}, new Forgetful())), 'Forgetful', field, 'this.state');
  });

  it('when an action, a guard, a property or a callback is async', async () => {
    const late = async (s) => {
      await null;
      s.n = 9;
    };
    expectBlame(await search(after2({ run: late })), 'async');
    expectError(await search(after2({ when: async () => false })), 'faulty', 'async');
    expectError(
      await search(
        after2(
          {},
          always('patient', async () => false),
        ),
      ),
      'patient',
      'async',
    );
    expectBlame(await search(after2({}, watcher({ async poke_cb() {} }))), 'Watcher', 'async');
  });

  it('when an action returns a new state, or chooses from what is no list', async () => {
    expectBlame(await search(after2({ run: (s) => ({ ...s, n: 3 }) })), 'in place');
    expectBlame(await search(after2({ run: (_s, step) => step.choose(3) })), 'choose');
  });
});

describe('a malformed model is an error', () => {
  const good = { state: { n: 0 }, actions: [countTo(1)] };
  const yes = () => true;

  it.each([
    ['two actions of one name', { ...good, actions: [countTo(1), [countTo(2)]] }, /duplicate.*"count"/],
    [
      'two invariants of one name',
      { ...good, invariants: [always('Watcher', yes), watcher({})] },
      /duplicate.*"Watcher"/,
    ],
    ['no state', { actions: [] }, /state/],
    ['an empty list of states', { states: [], actions: [] }, /states/],
    ['both state and states', { ...good, states: [{ n: 1 }] }, /states/],
    ['a state that cannot change in place', { state: 0, actions: [] }, /state/],
    ['a misspelt field', { ...good, invariant: [] }, /"invariant".*"invariants"/],
    ['a misspelt guard', { ...good, actions: [{ name: 'go', guard: yes, run: yes }] }, /"go".*"guard"/],
    ['an action with no run', { ...good, actions: [{ name: 'go' }] }, /"go".*"run"/],
    ['a bare predicate', { ...good, invariants: [yes] }, /always/],
  ])('with %s', async (_name, spec, message) => {
    expectError(await check(defineModel(spec)), message);
  });

  it('when building it throws, or it is no model at all', async () => {
    expectError(await check(defineModel({}, () => JSON.parse('{'))), 'building');
    expectError(await check(good), 'defineModel');
  });
});
