import { always, assertModel, check, coveringPaths, replay } from 'everypath';
import { fromXState } from 'everypath/xstate';
import { expect, test } from 'vitest';
import { assign, createMachine } from 'xstate';
import { actionsOf, checkMachine, errorOf, seen } from './support.js';

const upload = createMachine({
  id: 'upload',
  context: { tries: 0 },
  initial: 'idle',
  states: {
    idle: { on: { SEND: 'busy', NOOP: {} } },
    busy: {
      tags: 'loading',
      entry: assign({ tries: ({ context }) => context.tries + 1 }),
      initial: 'passing',
      states: { passing: { always: 'sending' }, sending: {} },
      on: { OK: 'done', FAIL: 'failed' },
    },
    failed: {
      on: {
        RETRY: [
          { guard: ({ context }) => context.tries < 2, target: 'busy' },
          { guard: 'never', target: 'stuck' },
        ],
      },
    },
    stuck: { on: { RESET: 'idle' } },
    done: { type: 'final' },
  },
}).provide({ guards: { never: () => false } });

test.each([
  [(s) => !s.matches('faild'), 'the state "faild", which the machine does not have; did you mean "failed"?'],
  [(s) => !s.matches({ busy: 'sendng' }), 'did you mean "busy.sending"?'],
  [(s) => !s.matches('sending'), 'did you mean "busy.sending"?'],
  [(s) => !s.matches('idle.deeper'), 'the state "idle.deeper"'],
  [(s) => !s.hasTag('loding'), 'the tag "loding", which the machine does not have; did you mean "loading"?'],
])('%s is an error', async (holds, message) => {
  expect(await errorOf(upload, { invariants: [always('p', holds)] })).toContain(message);
});

test('an event that only a wildcard matches is sent by default', async () => {
  const machine = createMachine({
    initial: 'idle',
    states: {
      idle: { on: { 'key.enter': 'entered', 'key.*': 'typed', '*': 'lost' } },
      entered: {},
      typed: {},
      lost: {},
    },
  });
  expect(await seen(machine, {}, (s) => s.value)).toEqual(['entered', 'idle', 'lost', 'typed']);
  const { violations } = await checkMachine(machine, { invariants: [always('p', (s) => !s.matches('typed'))] });
  expect(actionsOf(violations[0])).toEqual(['key.(other)']);
});

const cart = (SET) =>
  createMachine({ context: { n: 0, last: null }, on: { CLEAR: { actions: assign({ n: 0 }) }, SET } });

test.each([
  { guard: ({ event }) => event.amount > 0, actions: assign({ n: 1 }) },
  { actions: assign({ n: ({ event }) => event.amount.value }) },
  { actions: ({ event: { amount } }) => amount },
])('a payload that a default event lacks is an error, with the entry to write: case %#', async (transition) => {
  expect(await errorOf(cart(transition))).toContain("{ events: ['CLEAR', { type: 'SET', amount: … }] }");
});

test('a default event may be kept, and a listed one may lack a payload', async () => {
  expect((await checkMachine(cart({ actions: assign({ last: ({ event }) => event }) }))).states).toBe(2);
  const optional = cart({ actions: assign({ n: ({ event }) => event.amount ?? 1 }) });
  expect(await seen(optional, { events: ['SET'] }, (s) => s.context.n)).toEqual([0, 1]);
});

test('events may be a function of the snapshot', async () => {
  const set = { actions: assign({ n: ({ event }) => event.amount }) };
  const events = (s) => (s.context.n < 3 ? [1, 2].map((by) => ({ type: 'SET', amount: s.context.n + by })) : ['CLEAR']);
  expect(await checkMachine(cart(set), { events })).toMatchObject({ states: 5, transitions: 8, warnings: [] });
  expect(await errorOf(cart(set), { events: () => ['CLEER'] })).toContain('no state handles; did you mean "CLEAR"?');
  const wild = createMachine({ context: { n: 0 }, on: { 'set.*': set } });
  expect(await seen(wild, { events: () => [{ type: 'set.n', amount: 4 }] }, (s) => s.context.n)).toEqual([0, 4]);
});

const UNREACHED = [
  {
    machine: 'upload',
    address: 'upload',
    states: ['upload.stuck'],
    transitions: [
      { source: 'upload.failed', event: 'RETRY', guard: 'never', targets: ['upload.stuck'] },
      { source: 'upload.stuck', event: 'RESET', targets: ['upload.idle'] },
    ],
  },
];

test('a bare machine is checked, and a whole search lists what it never reached', async () => {
  expect((await assertModel(upload)).unreached).toEqual(UNREACHED);
  expect((await check(upload, { tuning: { fallback: 'always' } })).unreached).toEqual(UNREACHED);
  expect((await check(upload, { maxStates: 2 })).unreached).toBeUndefined();
  await expect(assertModel(upload, { invariants: [always('p', (s) => !s.matches('done'))] })).rejects.toThrow(
    '2 steps',
  );
});

test("a child's parts are listed under its address", async () => {
  const parent = createMachine({ id: 'app', invoke: { id: 'job', src: upload } });
  const [{ address, states }] = (await checkMachine(parent, { events: [] })).unreached;
  expect([address, states.length]).toEqual(['app/job', 6]);
});

test('paths cover the state nodes, or the transitions too', async () => {
  const nodes = await coveringPaths(upload, { cover: 'state-nodes' });
  expect(nodes).toMatchObject({ covered: 6, total: 6, unreached: UNREACHED });
  const { paths, covered } = await coveringPaths(upload, { cover: 'statechart' });
  expect([covered, new Set(paths.flatMap(actionsOf))]).toEqual([11, new Set(['SEND', 'OK', 'FAIL', 'RETRY'])]);
  expect(paths.flatMap(actionsOf).length).toBeLessThan((await coveringPaths(upload)).paths.flatMap(actionsOf).length);
});

test('paths stop at a given state, and go on to it where they can', async () => {
  const { paths } = await coveringPaths(upload, { stopAt: (s) => s.matches('failed'), cover: 'states', pathLength: 1 });
  expect(paths.map((path) => actionsOf(path).join()).sort()).toEqual(['SEND,FAIL', 'SEND,OK']);
  const early = await coveringPaths(upload, { stopAt: (s) => s.matches('done'), cover: 'state-nodes', pathLength: 1 });
  const invariants = [always('going', (s) => !s.matches('done'))];
  for (const path of early.paths)
    expect((await replay(fromXState(upload, { invariants }), path)).verdict).toBe('violation');
});
