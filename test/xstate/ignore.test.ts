import { randomBytes, randomUUID } from 'node:crypto';
import { always } from 'everypath';
import { expect, test } from 'vitest';
import { assign, createMachine, enqueueActions, sendTo, spawnChild, stopChild } from 'xstate';
import { folder } from '../cli/support.js';
import { checkMachine, errorOf, seen } from './support.js';

const IGNORE = { ignore: ['at', 'log'] };
const { now } = Date;
const stamp = () => new Date().toISOString();

/** Two states, if nothing else gets into them. */
const toggle = (actions, guard?) =>
  createMachine({
    context: () => ({ on: false, at: Date.now(), log: [], other: null }),
    on: { FLIP: { guard, actions: [assign({ on: ({ context }) => !context.on }), actions].flat() } },
  });

test.each([
  assign({ at: () => Date.now() }),
  assign({ at: () => now(), log: ({ context }) => [...context.log, context.at.toFixed()] }),
  assign({ at: ({ context }) => (context.at ? Math.random() : randomUUID()) }),
  assign(({ context }) => ({ ...context, at: stamp(), other: null })),
  assign(({ context }) => ({ other: null, ...context, log: context.log.concat(performance.now() - context.at) })),
  assign(({ context: { log, other } }) => ({ log: [...log, 1], other })),
  assign(({ context }) => {
    return { ...context, ...(context.on && { at: Date.now() }) };
  }),
  assign(function named({ context }) {
    const time = Date.now();
    const { log } = context;
    const entry = { time, text: `at ${time}` };
    return context.on ? { at: time } : { log: [...log, entry] };
  }),
  enqueueActions(({ enqueue }) => {
    enqueue.assign({ at: Date.now() });
    enqueue.assign({ log: ({ context }) => context.log.slice(-5) });
  }),
  ({ context }) => context.log.push(Date.now()),
  ({ context }) => {
    context.at = Date.now();
    console.assert(true, context.log);
  },
])('ignored fields add no states: case %#', async (action) => {
  for (const tuning of [undefined, { fallback: 'always' }]) {
    const { error, states, verdict } = await checkMachine(toggle(action), IGNORE, { tuning });
    expect(error ?? [verdict, states]).toEqual(['pass', 2]);
  }
});

test.each([
  [assign({ other: ({ context }) => context.at }), 'made context.other depend on context.at'],
  [assign(({ context }) => ({ at: 1, other: context.at > 0 })), 'made context.other depend on context.at'],
  [assign(({ context: { log } }) => ({ log, other: log.length })), 'made context.other depend on context.log'],
  [assign(({ context }) => ({ other: { ...context } })), 'made context.other depend on context.at'],
  [assign(({ context }) => (context.at ? { other: 1 } : {})), 'read context.at, which is ignored'],
  [assign({ other: ({ context }) => context }), 'kept the whole context'],
  [({ context, self }) => context.at === 7 && self.send({ type: 'FLIP' }), 'read context.at'],
  [enqueueActions(({ context, enqueue }) => 'at' in context && enqueue.raise({ type: 'X' })), 'read context.at'],
  [
    sendTo(
      ({ self }) => self,
      ({ context }) => ({ type: 'X', at: context.at }),
    ),
    'read context.at',
  ],
  [
    assign(({ context }) => {
      try {
        if (context.log.length > 9) return { other: 1 };
      } catch {}
      return { log: [] };
    }),
    'read context.log',
  ],
  [assign(() => ({ at: Date.now(), other: Math.random() < 1e-9 })), "ignore: ['at', 'log', 'other']"],
  [
    assign(() => {
      const time = Date.now();
      return { at: time, other: time < 0 };
    }),
    "ignore: ['at', 'log', 'other']",
  ],
  [assign(() => (Math.random() < 1e-9 ? { other: 1 } : { at: 1 })), 'it called Math.random'],
  [assign({ other: () => now() < 0 }), 'it called Date.now'],
  [assign({ other: () => randomUUID() }), "ignore: ['at', 'log', 'other']"],
  [assign({ other: () => new Date() }), 'it called new Date()'],
])('what depends on an ignored field, the clock or chance is an error: case %#', async (action, message) => {
  expect(await errorOf(toggle(action), IGNORE)).toContain(message);
});

test('so is a guard or a property that does, though a property may copy the context', async () => {
  expect(
    await errorOf(
      toggle([], ({ context }) => context.at !== 7),
      IGNORE,
    ),
  ).toContain('read context.at');
  expect(
    await errorOf(
      toggle([], () => Date.now() < 0),
      IGNORE,
    ),
  ).toContain('it called Date.now');
  const invariants = [always('old', (s) => s.context.at !== 7)];
  expect(await errorOf(toggle([]), { ...IGNORE, invariants })).toContain('property "old" read context.at');
  expect(await seen(toggle([]), IGNORE, (s) => Object.keys(s.context).sort().join())).toEqual(['on,other']);
});

test('the clock in the first context is an error that gives the line to write', async () => {
  expect(await errorOf(toggle([]))).toMatch(/^the start .*Date\.now.*fromXState\(machine, \{ ignore: \['at'\] \}\)$/);
});

const worker = createMachine({ context: ({ input }) => ({ id: input }) });

/** Up to two children, of which the older may be dropped. */
const pool = (makeId: () => string) =>
  createMachine(
    {
      id: 'pool',
      context: { jobs: [] },
      on: {
        ADD: {
          guard: ({ context }) => context.jobs.length < 2,
          actions: assign(({ context, spawn }) => {
            const id = makeId();
            return { jobs: [...context.jobs, { id, ref: spawn('worker', { id: `job-${id}`, input: id }) }] };
          }),
        },
        DROP: {
          guard: ({ context }) => context.jobs.length > 0,
          actions: [
            stopChild(({ context }) => `job-${context.jobs[0].id}`),
            assign({ jobs: ({ context }) => context.jobs.slice(1) }),
          ],
        },
      },
    },
    { actors: { worker } },
  );
const MATCHED = always('matched', (s) => s.context.jobs.every(({ id }) => s.children[`job-${id}`]?.context.id === id));

test.each([
  () => randomUUID(),
  () => crypto.randomUUID().slice(0, 8),
  () => `${Date.now()}`,
  () => Math.random().toString(36).substring(7),
  () => randomBytes(8).toString('hex'),
])('children named by %s have stable addresses', async (makeId) => {
  const { error, states } = await checkMachine(pool(makeId), { events: ['ADD', 'DROP'], invariants: [MATCHED] });
  // None, either alone, and both in either order.
  expect(error ?? states).toBe(5);
});

test('so do those that a library names from its pool, in a trace that replays', async () => {
  const { json } = folder({
    'node_modules/ids/index.mjs': `import { randomFillSync } from 'node:crypto'; let pool, used;
      export function id() {
        if (!pool || used + 12 > pool.length) [pool, used] = [randomFillSync(pool ?? Buffer.alloc(132)), 0];
        return pool.subarray(used, (used += 12)).toString('hex');
      }`,
    'm.ts': `import { always } from 'everypath'; import { fromXState } from 'everypath/xstate';
      import { createMachine, spawnChild } from 'xstate'; import { id } from 'ids/index.mjs';
      const machine = createMachine({ on: { ADD: { actions: spawnChild('kid', { id: () => id() }) } } }, { actors: { kid: createMachine({}) } });
      export default fromXState(machine, { events: ['ADD'], invariants: [always('few', (s) => Object.keys(s.children).length < 3)] });`,
  });
  const { error, violations } = await json('check', 'm.ts');
  expect(error ?? violations[0].trace.length).toBe(3);
  expect(await json('replay', violations[0].traceFile)).toMatchObject({ reproduced: true });
});

test('an id is not used again while the state remembers it', async () => {
  const machine = createMachine(
    {
      context: { last: null, reused: false },
      on: {
        NEXT: {
          actions: [
            stopChild(({ context }) => context.last ?? 'none'),
            assign(({ context, spawn }) => {
              const { id } = spawn('worker', { id: randomUUID() });
              return { last: id, reused: id === context.last };
            }),
          ],
        },
      },
    },
    { actors: { worker } },
  );
  expect(await seen(machine, { events: ['NEXT'] }, (s) => s.context.reused)).toEqual([false]);
});

test.each([
  spawnChild(worker, { id: () => (Math.random() < 0.5 ? 'a' : 'b') }),
  assign(({ spawn }) => {
    const time = Date.now();
    return { other: [time, spawn(worker, { id: `job-${time}` })] };
  }),
])('a draw that does more than name a child is still an error: case %#', async (action) => {
  expect(await errorOf(toggle(action), { ...IGNORE, events: ['FLIP'] })).toContain('is not deterministic');
});

test('an actor may get an ignored field as its input, unless its outcomes depend on that', async () => {
  const machine = createMachine({ context: { at: 0 }, invoke: { src: 'wait', input: ({ context }) => context.at } });
  expect(await errorOf(machine, { ...IGNORE, outcomes: { wait: [] } })).toBeUndefined();
  expect(await errorOf(machine, { ...IGNORE, outcomes: { wait: () => [] } })).toContain('read context.at');
});
