// Machines that are easy to misread.
import { always, ValueMap, ValueSet, value } from 'everypath';
import { describe, expect, test } from 'vitest';
import { assign, createMachine, forwardTo, fromPromise, sendParent, sendTo } from 'xstate';
import { actionsOf, checkMachine, seen } from './support.js';

const forLetters = (letters, update) =>
  Object.fromEntries(
    [...letters].map((letter) => [letter, { actions: assign(({ context }) => update(context, letter)) }]),
  );
const never = (value) => always(`never ${value}`, (s) => !s.matches(value));

describe('contexts', () => {
  test.each([
    ['a ValueSet', 8, new ValueSet(), (set, letter) => new ValueSet(set).add(letter)],
    ['a Set that is changed in place', 8, new Set(), (set, letter) => set.add(letter)],
    ['a Set that is copied, which shows its order,', 16, new Set(), (set, letter) => new Set(set).add(letter)],
    ['a value', 8, value({}), (keys, letter) => value({ ...keys, [letter]: true })],
    ['an object that is spread, which shows its order,', 16, {}, (keys, letter) => ({ ...keys, [letter]: true })],
  ])('%s has %i states for three letters', async (_what, states, held, add) => {
    const on = forLetters('abc', ({ held }, letter) => ({ held: add(held, letter) }));
    const result = await checkMachine(createMachine({ context: { held }, on }));
    expect(result).toMatchObject({ verdict: 'pass', states, transitions: states * 3 });
  });

  test('fields that come in any order add no states', async () => {
    const on = forLetters('abc', (_, letter) => ({ [letter]: true }));
    expect(await checkMachine(createMachine({ context: {}, on }))).toMatchObject({ verdict: 'pass', states: 8 });
  });

  test('a guard sees the size of a map', async () => {
    const on = forLetters('ab', ({ map }, letter) => ({ map: new ValueMap(map).set(letter, 1) }));
    const close = { guard: ({ context }) => context.map.size === 2, target: 'full' };
    const states = { filling: { on: { ...on, close } }, full: {} };
    const machine = createMachine({ context: { map: new ValueMap() }, initial: 'filling', states });
    const result = await checkMachine(machine, { invariants: [never('full')] });
    expect(result.states).toBe(5);
    expect(actionsOf(result.violations[0])).toEqual(['a', 'b', 'close']);
  });

  test('a BigInt counts', async () => {
    const on = forLetters('a', ({ n }) => ({ n: (n + 1n) % 3n }));
    expect((await checkMachine(createMachine({ context: { n: 0n }, on }))).states).toBe(3);
  });

  test('an unbounded counter is named', async () => {
    const machine = createMachine({ context: { n: 0 }, on: forLetters('a', ({ n }) => ({ n: n + 1 })) });
    const result = await checkMachine(machine, {}, { maxStates: 500 });
    expect(result).toMatchObject({ verdict: 'incomplete', incomplete: { growing: { field: 'context.n' } } });
  });

  test.each([
    ['a field', (context, letter) => Object.assign(context, { [letter]: true })],
    ['a nested field', ({ flags }, letter) => ({ flags: Object.assign(flags, { [letter]: true }) })],
    ['a Set, returning nothing', ({ set }, letter) => void set.add(letter)],
  ])('an assign may change %s in place', async (_what, update) => {
    const context = { a: false, b: false, flags: { a: false, b: false }, set: new Set() };
    expect(await checkMachine(createMachine({ context, on: forLetters('ab', update) }))).toMatchObject({ states: 4 });
    expect(context).toEqual({ a: false, b: false, flags: { a: false, b: false }, set: new Set() });
  });
});

describe('states', () => {
  test('listing events keeps the timers', async () => {
    const states = { idle: { on: { GO: 'waiting' } }, waiting: { after: { 1000: 'late' } }, late: {} };
    const result = await checkMachine(createMachine({ initial: 'idle', states }), { events: [{ type: 'GO' }] });
    expect(result).toMatchObject({ verdict: 'pass', states: 3, transitions: 2 });
  });

  test('a state behind a history state is reached', async () => {
    const finish = { guard: ({ context }) => context.paused, target: 'resumed' };
    const machine = createMachine({
      context: { paused: false },
      initial: 'on',
      states: {
        on: {
          initial: 'first',
          states: {
            first: { on: { NEXT: { guard: ({ context }) => !context.paused, target: 'second' } } },
            second: { on: { FINISH: finish } },
            resumed: {},
            back: { type: 'history' },
          },
          on: { PAUSE: { target: 'off', actions: assign({ paused: true }) } },
        },
        off: { on: { RESUME: 'on.back' } },
      },
    });
    const { violations } = await checkMachine(machine, { invariants: [never('on.resumed')] });
    expect(actionsOf(violations[0])).toEqual(['NEXT', 'PAUSE', 'RESUME', 'FINISH']);
  });

  test.each([
    ['idle', ['GO']],
    ['ping', []],
  ])('a livelock from %s is reported with its trace', async (initial, actions) => {
    const states = { idle: { on: { GO: 'ping' } }, ping: { always: 'pong' }, pong: { always: 'ping' } };
    const { verdict, violations } = await checkMachine(createMachine({ initial, states }));
    expect([verdict, violations[0].invariant, actionsOf(violations[0])]).toEqual(['violation', 'no livelock', actions]);
  });

  test('a plain action that throws is an error with its trace', async () => {
    const explode = () => {
      throw new Error('boom');
    };
    const states = { a: { on: { NEXT: 'b' } }, b: { on: { FIRE: { actions: explode } } } };
    const { verdict, error } = await checkMachine(createMachine({ initial: 'a', states }));
    expect([verdict, error.action]).toEqual(['error', 'FIRE']);
    expect(error.message).toContain('boom');
    expect(JSON.stringify(error.trace)).toContain('NEXT');
  });

  test('parallel regions are done only when all are', async () => {
    const region = (event) => ({
      initial: 'busy',
      states: { busy: { on: { [event]: 'over' } }, over: { type: 'final' } },
    });
    const both = { type: 'parallel', states: { left: region('L'), right: region('R') }, onDone: 'done' };
    const machine = createMachine({ initial: 'both', states: { both, done: {} } });
    const result = await checkMachine(machine, { invariants: [never('done')] });
    expect(result).toMatchObject({ states: 4, transitions: 4 });
    expect(actionsOf(result.violations[0])).toEqual(['L', 'R']);
  });

  test('a recipe with a parallel stage has 10 states and 11 transitions', async () => {
    const mixing = (event) => ({
      initial: 'mixing',
      states: { mixing: { on: { [event]: 'mixed' } }, mixed: { type: 'final' } },
    });
    const then = (target) => ({ on: { NEXT: target } });
    const mix = { type: 'parallel', states: { dry: mixing('DRY'), wet: mixing('WET') }, onDone: 'ready' };
    const states = {
      shop: then('prepare'),
      prepare: { initial: 'weigh', states: { weigh: then('mix'), mix, ready: { type: 'final' } }, onDone: 'fry' },
      fry: then('turn'),
      turn: then('drain'),
      drain: then('glaze'),
      glaze: then('serve'),
      serve: { on: { AGAIN: 'shop' } },
    };
    expect(await checkMachine(createMachine({ initial: 'shop', states }))).toMatchObject({
      states: 10,
      transitions: 11,
    });
  });

  test('a tank that a timer fills from 0 to 10 has 11 states and 10 transitions', async () => {
    const machine = createMachine({
      context: ({ input }) => input,
      initial: 'checking',
      states: {
        checking: { always: [{ guard: ({ context }) => context.level < context.top, target: 'pouring' }, 'full'] },
        pouring: {
          after: { 500: { target: 'checking', actions: assign({ level: ({ context }) => context.level + 1 }) } },
        },
        full: { type: 'final' },
      },
    });
    expect(await checkMachine(machine, { input: { level: 0, top: 10 } })).toMatchObject({
      states: 11,
      transitions: 10,
    });
  });
});

describe('actors', () => {
  test('a promise ends in each declared way, and is never run', async () => {
    const invoke = {
      id: 'load',
      src: fromPromise(() => expect.unreachable()),
      onDone: { target: 'loaded', actions: assign({ n: ({ event }) => event.output.n }) },
      onError: 'failed',
    };
    const states = { loading: { invoke }, loaded: {}, failed: {} };
    const machine = createMachine({ context: { n: 0 }, initial: 'loading', states });
    const outcomes = { load: [{ output: { n: 7 } }, { error: 'down' }] };
    expect((await checkMachine(machine, { outcomes })).states).toBe(3);
    expect(await seen(machine, { outcomes }, (s) => `${s.value} ${s.context.n}`)).toEqual([
      'failed 0',
      'loaded 7',
      'loading 0',
    ]);
  });

  const pingPong = (answers) => {
    const to =
      (id) =>
      ({ system }) =>
        system.get(id);
    const a = createMachine({
      on: { START: { actions: sendTo(to('b'), { type: 'PING' }) }, PONG: { actions: sendParent({ type: 'OVER' }) } },
    });
    const b = createMachine({ on: { PING: { actions: answers ? sendTo(to('a'), { type: 'PONG' }) : [] } } });
    return createMachine({
      id: 'parent',
      invoke: Object.entries({ a, b }).map(([id, src]) => ({ id, src, systemId: id })),
      initial: 'idle',
      states: {
        idle: { on: { GO: { target: 'waiting', actions: sendTo('a', { type: 'START' }) } } },
        waiting: { on: { OVER: 'finished' } },
        finished: {},
      },
    });
  };

  test('a reply comes by real messages, or not at all', async () => {
    const options = { events: ['GO'], invariants: [never('finished')] };
    const { violations } = await checkMachine(pingPong(true), options);
    expect(actionsOf(violations[0])).toEqual([
      'GO',
      ...['/a', '/b', '/a', ''].map((child) => `deliver(parent${child})`),
    ]);
    expect((await checkMachine(pingPong(false), options)).verdict).toBe('pass');
  });

  test('a child moves while its parent stays the same', async () => {
    const states = { x: { on: { NEXT: 'y' } }, y: { on: { NEXT: 'z' } }, z: { on: { NEXT: 'x' } } };
    const invoke = { id: 'child', src: createMachine({ initial: 'x', states }) };
    const machine = createMachine({ invoke, on: { NEXT: { actions: forwardTo('child') } } });
    expect(await seen(machine, { events: ['NEXT'] }, (s) => s.children.child.value)).toEqual(['x', 'y', 'z']);
  });
});
