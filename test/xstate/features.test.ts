import { always, check, defineModel, eventually, Invariant, noDeadlock, replay, Violation } from 'everypath';
import { component, fromXState } from 'everypath/xstate';
import { describe, expect, test } from 'vitest';
import {
  assign,
  cancel,
  createMachine,
  emit,
  fromCallback,
  fromPromise,
  raise,
  sendParent,
  sendTo,
  stateIn,
  stopChild,
} from 'xstate';
import { COUNTER, folder } from '../cli/support.js';
import { actionsOf, checkMachine, errorOf, seen, unwatched } from './support.js';

const toggle = createMachine({
  id: 'toggle',
  initial: 'off',
  states: { off: { on: { FLIP: 'on' } }, on: { tags: 'lit', on: { FLIP: 'off' } } },
});
const record = assign({ log: ({ context, event }) => context.log + event.type });
const logOf = (s) => s.context.log;

describe('events and timers', () => {
  test('by default, internal events are not sent', async () => {
    const machine = createMachine({
      context: { log: '' },
      initial: 'a',
      states: { a: { on: { 'xstate.*': 'b', 'xstate.done.state.x': 'b', 'mouse.*': 'c' } }, b: {}, c: {} },
    });
    expect(await seen(machine, {}, (s) => s.value)).toEqual(['a', 'c']);
    expect(await seen(machine, { events: ['mouse.down'] }, (s) => s.value)).toEqual(['a', 'c']);
  });

  test('with delays off, timers fire in any order, unless cancelled', async () => {
    const entry = [raise({ type: 'a' }, { delay: 1, id: 'first' }), raise({ type: 'b' }, { delay: 1000 })];
    const on = { a: { actions: record }, b: { actions: record } };
    const machine = (more) => createMachine({ context: { log: '' }, entry: [...entry, ...more], on });
    expect(await seen(machine([]), { events: [], delays: false }, logOf)).toEqual(['', 'a', 'ab', 'b', 'ba']);
    expect(await seen(machine([cancel('first')]), { events: [] }, logOf)).toEqual(['', 'b']);
  });

  test('of two timers with one id, only the later is cancelled', async () => {
    const entry = [...['a', 'b'].map((type) => raise({ type }, { delay: 1, id: 'same' })), cancel('same')];
    const machine = createMachine({ context: { log: '' }, entry, on: { '*': { actions: record } } });
    expect(await seen(machine, { events: [] }, logOf)).toEqual(['', 'a']);
  });

  test('the guard of an always sees an event that no state accepts', async () => {
    const states = { a: { always: { guard: ({ event }) => event.type === 'ODD', target: 'b' } }, b: {} };
    const result = await checkMachine(createMachine({ initial: 'a', states }), { events: ['ODD', 'OTHER'] });
    expect(result).toMatchObject({ states: 2, transitions: 1 });
  });

  test('regions try their always in the order in which they were entered', async () => {
    const region = (name) => {
      const always = {
        guard: ({ context }) => context.go,
        target: 'over',
        actions: assign({ log: ({ context }) => context.log + name }),
      };
      return { initial: 'idle', states: { idle: { on: { [name]: 'armed' } }, armed: { always }, over: {} } };
    };
    const GO = { guard: stateIn({ x: 'armed', y: 'armed' }), actions: assign({ go: true }) };
    const machine = createMachine({
      context: { log: '', go: false },
      type: 'parallel',
      states: { x: region('x'), y: region('y') },
      on: { GO },
    });
    expect(await seen(machine, {}, logOf)).toEqual(['', 'xy', 'yx']);
  });
});

describe('children', () => {
  const speaker = (type) => createMachine({ entry: sendParent({ type }) });

  test('messages from different senders interleave, and those from one do not', async () => {
    const twice = createMachine({ entry: [sendParent({ type: 'a' }), sendParent({ type: 'b' })] });
    const machine = createMachine({
      context: { log: '' },
      invoke: [{ src: twice }, { src: speaker('c') }],
      on: { '*': { actions: record } },
    });
    expect(await seen(machine, { events: [] }, (s) => (s.settled ? logOf(s) : ''))).toEqual(['', 'abc', 'acb', 'cab']);
  });

  test('a child hears a parting message before it stops', async () => {
    const src = createMachine({ on: { BYE: { actions: sendParent({ type: 'bye' }) } } });
    const states = {
      with: { invoke: { id: 'kid', src }, exit: sendTo('kid', { type: 'BYE' }), on: { LEAVE: 'without' } },
      without: {},
    };
    const machine = createMachine({ context: { log: '' }, initial: 'with', states, on: { bye: { actions: record } } });
    const invariants = [noDeadlock((s) => s.context.log === 'bye')];
    expect(await checkMachine(machine, { events: ['LEAVE'], invariants })).toMatchObject({
      verdict: 'pass',
      states: 3,
    });
  });

  test('spawned children live in the context, and their ids are used again', async () => {
    const machine = createMachine({
      context: { kids: [] },
      on: {
        ADD: {
          guard: ({ context }) => context.kids.length < 2,
          actions: assign({ kids: ({ context, spawn }) => [...context.kids, spawn(toggle)] }),
        },
        FLIP: {
          guard: ({ context }) => context.kids.length > 0,
          actions: ({ context }) => context.kids.at(-1).send({ type: 'FLIP' }),
        },
        DROP: {
          guard: ({ context }) => context.kids.length > 0,
          actions: [
            stopChild(({ context }) => context.kids[0]),
            assign({ kids: ({ context }) => context.kids.slice(1) }),
          ],
        },
      },
    });
    const values = (s) => s.context.kids.map((kid) => kid.getSnapshot().value).join();
    expect(await seen(machine, { events: ['ADD', 'FLIP', 'DROP'] }, values)).toEqual([
      '',
      'off',
      'off,off',
      'off,on',
      'on',
      'on,off',
      'on,on',
    ]);
  });

  test('a ref to a stopped child does not reach the next one with its id', async () => {
    const start = assign({ kid: ({ spawn }) => spawn('toggle', { id: 'kid' }) });
    const states = {
      first: {
        entry: start,
        on: { SWAP: { target: 'second', actions: [assign({ old: ({ context }) => context.kid }), stopChild('kid')] } },
      },
      second: { entry: start, on: { POKE: { actions: sendTo(({ context }) => context.old, { type: 'FLIP' }) } } },
    };
    const machine = createMachine({ context: {}, initial: 'first', states }, { actors: { toggle } });
    expect(await seen(machine, { events: ['SWAP', 'POKE'] }, (s) => `${s.value} ${s.children.kid.value}`)).toEqual([
      'first off',
      'second off',
    ]);
  });

  test('refs travel in inputs and events', async () => {
    const b = createMachine({ on: { PING: { actions: sendTo(({ event }) => event.from, { type: 'PONG' }) } } });
    const a = createMachine({
      context: ({ input }) => input,
      entry: sendTo(
        ({ context }) => context.b,
        ({ self }) => ({ type: 'PING', from: self }),
      ),
      on: {
        PONG: {
          actions: sendTo(
            ({ context }) => context.boss,
            ({ self }) => ({ type: 'OVER', from: self }),
          ),
        },
      },
    });
    const machine = createMachine(
      {
        context: ({ spawn, self }) => ({ a: spawn(a, { input: { b: spawn('b'), boss: self } }) }),
        initial: 'waiting',
        states: {
          waiting: { on: { OVER: { guard: ({ context, event }) => event.from === context.a, target: 'over' } } },
          over: {},
        },
      },
      { actors: { b } },
    );
    expect(await seen(machine, { events: [] }, (s) => s.value)).toEqual(['over', 'waiting']);
  });

  test("a child's output and a child's throw reach its parent", async () => {
    const fail = () => {
      throw new RangeError('too far');
    };
    const src = createMachine({
      initial: 'a',
      states: { a: { after: { 1: 'end', 2: { actions: fail } } }, end: { type: 'final' } },
      output: 'fine',
    });
    const keep = { target: 'over', actions: assign({ result: ({ event }) => event.output ?? event.error }) };
    const machine = createMachine({
      context: {},
      initial: 'run',
      states: { run: { invoke: { src, onDone: keep, onError: keep } }, over: {} },
    });
    expect(await seen(machine, { events: [], delays: false }, (s) => String(s.context.result))).toEqual([
      'RangeError: too far',
      'fine',
      'undefined',
    ]);
  });

  test('outcomes go by source name, may depend on the input, and need no implementation', async () => {
    const invoke = {
      src: 'double',
      input: ({ context }) => context.n,
      onDone: { target: 'over', actions: assign({ n: ({ event }) => event.output }) },
    };
    const machine = createMachine({ context: { n: 4 }, initial: 'run', states: { run: { invoke }, over: {} } });
    expect(await seen(machine, { outcomes: { double: (n) => [{ output: n * 2 }] } }, (s) => s.context.n)).toEqual([
      4, 8,
    ]);
    expect(await checkMachine(machine, { outcomes: { double: [] } })).toMatchObject({ states: 1, transitions: 0 });
  });
});

describe('contexts', () => {
  const bumping = (context, bump) =>
    createMachine({ context, on: { BUMP: { actions: assign(({ context }) => bump(context)) } } });

  test.each([
    ['clones it', (context) => ({ box: { n: (structuredClone(context.box).n + 1) % 3 } })],
    ['freezes it', (context) => ({ box: { n: (Object.freeze(context.box).n + 1) % 3 } })],
    ['spreads it', (context) => ({ ...context, box: { n: (context.box.n + 1) % 3 } })],
    ['deletes from it', (context) => delete context.gone && { box: { n: (context.box.n + 1) % 3 } }],
    ['calls a function in it', ({ box, next }) => ({ box: { n: next(box.n) } })],
    ['reads a date in it', ({ box, since }) => ({ box: { n: (box.n + since.getTime()) % 3 } })],
  ])('an assign that %s works', async (_what, bump) => {
    const context = { box: { n: 0 }, next: (n) => (n + 1) % 3, since: new Date(1) };
    expect(await seen(bumping(context, bump), {}, (s) => s.context.box.n)).toEqual([0, 1, 2]);
  });

  test('two fields can swap', async () => {
    const machine = bumping({ a: [1], b: [2] }, ({ a, b }) => ({ a: b, b: a }));
    expect(await seen(machine, {}, ({ context }) => `${context.a[0]}${context.b[0]}`)).toEqual(['12', '21']);
  });

  test('a step runs once for the fields that it reads', async () => {
    let runs = 0;
    const names = [...'abcdefghij'];
    const flip = (name) => ({ actions: assign({ [name]: unwatched(({ context }) => ++runs && !context[name]) }) });
    const [context, on] = [() => false, flip].map((make) =>
      Object.fromEntries(names.map((name) => [name, make(name)])),
    );
    const { transitions } = await checkMachine(createMachine({ context, on }));
    expect(transitions).toBe(10_240);
    expect(runs).toBeLessThan(transitions / 4);
  });
});

describe('refusals', () => {
  const invoking = (invoke) => createMachine({ invoke });
  const doing = (actions) => createMachine({ context: {}, on: { GO: { actions } } });
  const promise = fromPromise(async () => 1);

  test.each([
    ['something else', {}, {}, /takes an XState 5 machine/],
    ['a misspelt option', toggle, { event: [] }, /unknown field "event".*"events"/],
    ['a forged event', toggle, { events: ['xstate.done.actor.x'] }, /"xstate.done.actor.x" is XState's own/],
    ['an event with no type', toggle, { events: [{ kind: 'FLIP' }] }, /kind: 'FLIP'/],
    ['a child machine without events', invoking({ id: 'kid', src: toggle }), {}, /child machine, "kid".*events/],
    [
      'a promise without outcomes',
      invoking({ id: 'load', src: promise }),
      { outcomes: { lod: [] } },
      /"load".*outcomes.*"lod"/,
    ],
    ['a callback actor', invoking({ id: 'socket', src: fromCallback(() => {}) }), {}, /"socket" is not a machine/],
    [
      'a spawned promise',
      doing(assign({ job: ({ spawn }) => spawn(promise, { id: 'job' }) })),
      {},
      /"job" is not a machine/,
    ],
    ['a malformed outcome', invoking({ id: 'load', src: promise }), { outcomes: { load: [7] } }, /outcomes of "load"/],
    ['onSnapshot', invoking({ id: 'kid', src: toggle, onSnapshot: {} }), { events: [] }, /onSnapshot of "kid"/],
    [
      'an unhandled rejection',
      invoking({ id: 'load', src: promise }),
      { outcomes: { load: [{ error: 'down' }] } },
      /nothing handles: 'down'/,
    ],
    ['an async action', doing(async function save() {}), {}, /async action "save"/],
    ['a subscription', doing(({ self }) => self.subscribe(() => {})), {}, /subscribe/],
    ['a class instance', doing(assign({ url: () => new URL('http://x') })), {}, /context\.url.*URL/],
    ['a random number', doing(assign({ n: () => Math.random() })), {}, /not deterministic/],
    [
      'one id for two children',
      doing(assign({ kid: ({ spawn }) => spawn(toggle, { id: 'kid' }) })),
      { events: ['GO'] },
      /second machine\/kid/,
    ],
  ])('%s is refused by name', async (_what, machine, options, message) => {
    expect(await errorOf(machine, options)).toMatch(message);
  });

  test('plain actions can be skipped', async () => {
    const machine = doing([async () => expect.unreachable(), assign({ n: 1 })]);
    expect(await checkMachine(machine, { runActions: false })).toMatchObject({ verdict: 'pass', states: 2 });
  });
});

describe('invariants', () => {
  test('a class gets snapshots and what the machine emits', async () => {
    class Quiet extends Invariant {
      alarm_cb({ level }) {
        this.reportViolation(new Violation(this, `${level} ${this.model.matches('a')}`));
      }
      path_end_cb({ value }, cached) {
        if (!cached) this.cover(value);
      }
    }
    const states = { a: { on: { GO: { target: 'b', actions: emit({ type: 'alarm', level: 3 }) } } }, b: {} };
    const { violations, coverage } = await checkMachine(
      createMachine({ initial: 'a', states }),
      {},
      { invariants: [Quiet] },
    );
    expect([violations[0].message, coverage.labels]).toEqual(['3 false', { b: 1 }]);
  });

  test('liveness and replay work on snapshots', async () => {
    const lit = [eventually('lit', (s) => s.hasTag('lit') && s.can({ type: 'FLIP' }))];
    expect((await checkMachine(toggle, { invariants: lit })).verdict).toBe('pass');
    const model = fromXState(toggle, { invariants: [always('dark', ({ matches }) => matches('off'))] });
    expect((await replay(model, (await check(model)).violations[0])).reproduced).toBe(true);
  });
});

test('a machine is one component of a model', async () => {
  const states = { closed: { on: { OPEN: 'open' } }, open: { after: { 5000: 'closed' } } };
  const door = component('door', createMachine({ initial: 'closed', states }), { events: [] });
  const lamp = component('lamp', toggle);
  const enter = {
    name: 'enter',
    when: (s) => s.people < 2,
    run: (s, step) => {
      if (door.send(s, 'OPEN', step)) s.people++;
    },
  };
  const model = defineModel({
    state: { door: door.state, lamp: lamp.state, people: 0 },
    actions: [door.actions, lamp.actions, enter],
    invariants: [always('dark for two', (s) => s.people < 2 || lamp.snapshot(s).matches('off'))],
  });
  const { states: count, violations } = await check(model, { all: true });
  expect(count).toBe(10);
  expect(actionsOf(violations[0]).sort()).toEqual(['enter', 'enter', 'lamp.FLIP', 'timer(door)']);
});

test('the command line takes a file that exports a machine, and loads XState for no other', async () => {
  const { json, start } = folder({
    'light.ts': `import { createMachine } from 'xstate';
      export default createMachine({ initial: 'red', states: { red: { after: { 9: 'green' } }, green: { on: { STOP: 'red' } } } });`,
    'red.ts': `import { always } from 'everypath'; export default always('red', (s) => s.matches('red'));`,
    'counter.ts': COUNTER,
  });
  expect(await json('check', 'light.ts')).toMatchObject({ exitCode: 0, states: 2, transitions: 2, warnings: [] });
  expect(await json('check', 'light.ts', '--invariant', 'red.ts', '--trace-out', 't.json')).toMatchObject({
    exitCode: 1,
  });
  expect(await json('replay', 't.json')).toMatchObject({ exitCode: 1, reproduced: true });
  const loaded = async (file) => (await start(['check', file], { env: { NODE_DEBUG: 'esm' } })).stderr;
  const heavy = /node_modules\/xstate\/|src\/xstate\/index/;
  expect([heavy.test(await loaded('light.ts')), heavy.test(await loaded('counter.ts'))]).toEqual([true, false]);
});
