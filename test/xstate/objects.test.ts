// Contexts and events mean what they mean to real actors.
import assert from 'node:assert';
import { always, check, defineModel, Invariant } from 'everypath';
import { component } from 'everypath/xstate';
import { produce } from 'immer';
import { describe, expect, test } from 'vitest';
import { and, assign, createActor, createMachine, emit, enqueueActions, sendTo, stopChild } from 'xstate';
import { checkMachine, errorOf, seen } from './support.js';

/** What real actors show within four events, each path on a new machine. */
function seenByXState(make, look) {
  const found = new Set();
  const paths = [[]];
  for (const path of paths) {
    const { machine, events, input } = make();
    const actor = createActor(machine, { input }).start();
    for (const at of path) actor.send(typeof events[at] === 'string' ? { type: events[at] } : events[at]);
    found.add(look(actor.getSnapshot()));
    if (path.length < 4) paths.push(...events.map((_, at) => [...path, at]));
  }
  return [...found].sort();
}

const doing = (context, actions, more = {}) => ({
  machine: createMachine({
    context,
    on: Object.fromEntries(Object.entries(actions).map(([type, actions]) => [type, { actions }])),
    ...more,
  }),
  events: Object.keys(actions),
});
const flip = assign({ n: ({ context }) => 1 - context.n });
const idle = createMachine({});

class Account {
  balance = 0;
  deposit() {
    this.balance = Math.min(2, this.balance + 1);
  }
}

const CASES = {
  'two fields that hold one object': [
    () =>
      doing(
        { a: { n: 0 }, b: { n: 0 } },
        { JOIN: assign({ b: ({ context }) => context.a }), SET: ({ context }) => Object.assign(context.a, { n: 1 }) },
      ),
    ({ context: { a, b } }) => `${a === b} ${a.n} ${b.n}`,
  ],
  'a payload that the first context holds too, beside an equal one': [
    () => {
      const items = [{ n: 0 }, { n: 0 }];
      const pick = assign(({ context, event }) => ({ same: context.item === event.item }));
      const events = items.map((item) => ({ type: 'PICK', item }));
      return { ...doing({ item: items[1], same: null }, { PICK: pick }), events };
    },
    ({ context }) => String(context.same),
  ],
  'an input that an event brings again': [
    () => {
      const user = {};
      const leave = assign({ users: ({ context, event }) => context.users.filter((each) => each !== event.user) });
      const { machine } = doing(({ input }) => ({ users: [input, {}] }), { LEAVE: leave });
      return { machine, input: user, events: [{ type: 'LEAVE', user }] };
    },
    ({ context }) => context.users.length,
  ],
  'an input that is changed in place': [
    () => ({
      ...doing(({ input }) => ({ account: input }), { PAY: ({ context }) => context.account.deposit() }),
      input: new Account(),
    }),
    ({ context }) => `${context.account instanceof Account} ${context.account.balance}`,
  ],
  'a reset to the first context': [
    () => {
      const first = { n: 0, list: [] };
      const grow = assign({ list: () => [1], isFirst: ({ context }) => context.list === first.list });
      return doing(first, { FLIP: flip, GROW: grow, RESET: assign(first) });
    },
    ({ context }) => `${context.n} ${context.list} ${context.isFirst}`,
  ],
  'an earlier context that is kept for undo': [
    () => doing({ n: 0, past: null }, { KEEP: assign({ past: ({ context }) => context.past ?? context }), FLIP: flip }),
    ({ context }) => `${context.n} ${context.past?.n}`,
  ],
  'a context that holds itself': [
    () => doing({ n: 0 }, { TIE: ({ context }) => Object.assign(context, { self: context }), FLIP: flip }),
    ({ context }) => `${context.self === context} ${context.n}`,
  ],
  'a field that is deleted in place, and comes back last': [
    () => doing({ n: 0, m: 0 }, { DROP: ({ context }) => void delete context.n, PUT: assign({ n: 0 }) }),
    ({ context }) => Object.keys(context).join(),
  ],
  'a frozen context that Immer updates': [
    () => {
      const update = (recipe) => assign(({ context }) => produce(context, recipe));
      const context = Object.freeze({ box: { n: 0 }, other: {} });
      return doing(context, {
        FLIP: update(({ box }) => void Object.assign(box, { n: 1 - box.n })),
        KEEP: update(() => {}),
      });
    },
    ({ context }) => [context.box.n, ...[context, context.box, context.other].map(Object.isFrozen)].join(),
  ],
  'a guard that counts its calls in the context': [
    () => {
      const guard = ({ context }) => Object.assign(context, { n: (context.n + 1) % 4 }).n === 2;
      const machine = createMachine({ context: { n: 0 }, on: { TRY: { guard, actions: assign({ passed: true }) } } });
      return { machine, events: ['TRY'] };
    },
    ({ context }) => `${context.n} ${context.n >= 2 && context.passed}`,
  ],
  "a child that changes its parent's object": [
    () => {
      const { machine: src } = doing(({ input }) => input, { PAY: ({ context }) => context.account.deposit() });
      const invoke = { id: 'kid', src, input: ({ context }) => context };
      return doing({ account: new Account() }, { PAY: sendTo('kid', { type: 'PAY' }) }, { invoke });
    },
    ({ context }) => context.account.balance,
  ],
  'refs as the keys of a Map in a frozen object, of which one stops': [
    () =>
      doing(({ spawn }) => ({ by: Object.freeze({ kid: new Map([[spawn(idle, { id: 'kid' }), 'first']]) }) }), {
        SWAP: [stopChild('kid'), assign({ next: ({ spawn }) => spawn(idle, { id: 'kid' }) })],
      }),
    ({ context, children }) =>
      `${[...context.by.kid.keys()][0] === context.next} ${'kid' in children} ${!context.next}`,
  ],
};

test.each(Object.entries(CASES))('%s', async (_what, [make, look]) => {
  const { machine, ...options } = make();
  const expected = seenByXState(make, look);
  expect(expected.length).toBeGreaterThan(1);
  expect(await seen(machine, options, look)).toEqual(expected);
});

test('an emitted context is the one of that moment', async () => {
  const { machine } = doing({ n: 0 }, { GO: [emit(({ context }) => ({ type: 'was', context })), flip] });
  class Before extends Invariant {
    was_cb({ context }) {
      this.cover(`${context.n} ${this.model.context.n}`);
    }
  }
  const { coverage } = await checkMachine(machine, { invariants: [Before] });
  expect(Object.keys(coverage.labels).sort()).toEqual(['0 1', '1 0']);
});

test("a component's context stays as it was when the machine goes on", async () => {
  const part = component('part', doing({ n: 0 }, { FLIP: flip }).machine, { events: [] });
  const run = (s, step) => {
    const before = part.snapshot(s).context;
    part.send(s, 'FLIP', step);
    s.differs = before.n !== part.snapshot(s).context.n;
  };
  const model = defineModel({
    state: { part: part.state, differs: true },
    actions: [{ name: 'flip', run }],
    invariants: [always('differs', (s) => s.differs)],
  });
  expect(await check(model)).toMatchObject({ verdict: 'pass', states: 2 });
});

class Overdrawn extends Error {}

test.each([
  ['a TypeError', 'TypeError', ({ context }) => context.no.such],
  ['an AssertionError', 'AssertionError', () => assert.equal(1, 2)],
  ["XState's own error", 'Error', sendTo('nobody', { type: 'X' })],
  [
    'an error of its own class, with a cause',
    'Overdrawn',
    () => {
      throw new Overdrawn('by 1', { cause: new RangeError('1') });
    },
  ],
])('a parent keeps %s that its child threw', async (_what, name, actions) => {
  const src = createMachine({ after: { 1: { actions } } });
  const onError = { actions: assign({ error: ({ event }) => event.error }) };
  const look = ({ context }) => String(context.error?.constructor.name);
  expect(await seen(createMachine({ invoke: { src, onError } }), { events: [] }, look)).toEqual([name, 'undefined']);
});

describe('what lies outside the state', () => {
  let calls = 0;
  const counting = () => ++calls > 0;
  const push = ({ context }) => void (context.list?.length === 0 && context.list.push(1));
  const guarded = (guard, guards) => ({ machine: createMachine({ on: { GO: { guard, actions: [] } } }, { guards }) });
  const parentOf = (src) => ({ machine: createMachine({ invoke: [{ src }, { src }] }), events: [] });

  test.each([
    ['a guard', guarded(counting), /changed calls, which is outside/],
    ['a named guard inside and', guarded(and(['counting']), { counting }), /changed calls/],
    ['an inline guard inside and', guarded(and([counting])), /changed calls/],
    ['enqueueActions', doing({}, { GO: enqueueActions(counting) }), /changed calls/],
    ["a child's action", parentOf(createMachine({ after: { 1: { actions: counting } } })), /changed calls/],
    ['the clock', doing({}, { GO: assign({ at: () => Date.now() }) }), /Date\.now/],
    ['the literal of an assign', doing({}, { GO: [assign({ list: [] }), push] }), /changed .*assignment\.list/],
    [
      'the literal context that two children share',
      parentOf(createMachine({ context: { list: [] }, after: { 1: { actions: push } } })),
      /changed .*config\.context\.list/,
    ],
    [
      'a payload',
      { ...doing({}, { GO: ({ event }) => void event.item.n++ }), events: [{ type: 'GO', item: { n: 0 } }] },
      /changed events\[0\]\.item\.n/,
    ],
  ])('is refused through %s', async (_what, { machine, ...options }, message) => {
    expect(await errorOf(machine, options)).toMatch(message);
  });
});
