// Children and system ids come in the order in which real actors have them.
import { always, check } from 'everypath';
import { fromXState } from 'everypath/xstate';
import { describe, expect, test } from 'vitest';
import { assign, createActor, createMachine, enqueueActions } from 'xstate';
import { unwatched } from './support.js';

const IDS = ['b', 'a', 'c'];
const events = ['LOOK', ...IDS.flatMap((id) => [id, `${id} again`])];
const idle = createMachine({});
const keysOf = (record) => Object.keys(record).join('');

/** Each event starts, stops or restarts one child, and LOOK notes what `look` sees. */
function machineWith(look) {
  const on = { LOOK: { actions: assign({ saw: look }) } };
  for (const id of IDS) {
    const change = (restarts) =>
      enqueueActions(({ enqueue, system }) => {
        if (system.get(id)) enqueue.stopChild(id);
        if (restarts || !system.get(id)) enqueue.spawnChild('idle', { id, systemId: id });
        enqueue.assign({ saw: '' });
      });
    on[id] = { actions: change(false) };
    on[`${id} again`] = { actions: change(true) };
  }
  return createMachine({ context: { saw: '' }, on }).provide({ actors: { idle } });
}

const CASES = {
  "a property's children": [() => '', (s) => keysOf(s.children)],
  "an action's children": [({ self }) => keysOf(self.getSnapshot().children), (s) => s.context.saw],
  'getAll()': [({ system }) => keysOf(system.getAll()), (s) => s.context.saw],
};

describe.each(Object.entries(CASES))('the order of %s', (_, [look, show]) => {
  const machine = machineWith(look);
  const afterReal = (types) => {
    const actor = createActor(machine).start();
    for (const type of [...types, 'LOOK']) actor.send({ type });
    return show(actor.getSnapshot());
  };

  test.each([{}, { tuning: { fallback: 'always' } }, { reduction: 'dpor' }])('is any, with %j', async (options) => {
    const invariants = [always('not that order', (s) => show(s) !== 'cab')];
    const { verdict, violations, error } = await check(fromXState(machine, { events, invariants }), options);
    expect(error?.message ?? verdict).toBe('violation');
    expect(afterReal(violations[0].trace.map(({ action }) => action))).toBe('cab');
  });

  test('puts a child that starts again last', async () => {
    const path = ['b', 'a', 'c', 'b again'];
    const inTurn = (type) => ({ guard: ({ context }) => path[context.at] === type, ...machine.config.on[type] });
    const on = Object.fromEntries(path.map((type) => [type, inTurn(type)]));
    for (const each of Object.values(on))
      each.actions = [each.actions, assign({ at: ({ context }) => context.at + 1 })];
    const config = { context: { saw: '', at: 0 }, on: { ...on, LOOK: machine.config.on.LOOK } };
    const found = new Set();
    const note = unwatched((s) => s.context.at < path.length || found.add(show(s)).size > 0);
    await check(
      fromXState(createMachine(config).provide({ actors: { idle } }), { events, invariants: [always('seen', note)] }),
    );
    expect([...found].filter(Boolean)).toEqual([afterReal(path)]);
  });
});

test('an order of children that no code observes adds no states', async () => {
  const invariants = [always('by name', (s) => s.children.a?.status !== 'error')];
  const machine = machineWith(({ self }) => (self.getSnapshot().children.z ? 'z' : ''));
  expect(await check(fromXState(machine, { events, invariants }))).toMatchObject({ verdict: 'pass', states: 8 });
});
