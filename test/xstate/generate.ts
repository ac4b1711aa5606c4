// Seeded machines that mix every feature. All are finite: counters wrap, and messages only go down, then up.
import seedrandom from 'seedrandom';
import { assign, cancel, createMachine, enqueueActions, raise, sendParent, sendTo, stopChild } from 'xstate';

/** Equal in all but identity. */
export const ITEMS = [{ v: 0 }, { v: 0 }];
export const EVENTS = [{ type: 'A' }, { type: 'B' }, ...ITEMS.map((item, at) => ({ type: 'C', by: at + 1, item }))];
export const OUTCOMES = { work: [{ output: 1 }, { output: 2 }, { error: 'down' }] };

function touch(map, key) {
  map.delete(key);
  map.set(key, 0);
}

/** What a machine does with the objects `a` and `b` of its context. It has one of these, to stay small. */
const THEMES = [
  {
    start: () => ({ a: { v: 0 }, b: { v: 0 } }),
    updates: [
      assign({ b: ({ context }) => context.a }),
      assign({ a: ({ context, event }) => event.box ?? { ...context.a } }),
      ({ context }) => Object.assign(context.a, { v: 1 - context.a.v }),
    ],
    guard: ({ context }) => context.a === context.b,
  },
  {
    start: () => ({ a: ITEMS[0], b: null }),
    updates: [
      assign({ a: ({ context, event }) => event.item ?? event.box ?? context.a }),
      assign({ a: () => Object.freeze({ v: 0 }) }),
    ],
    guard: ({ context, event }) => context.a === event.item,
  },
  {
    start: () => ({ a: new Map(), b: null }),
    updates: [({ context }) => touch(context.a, 'y'), assign({ a: ({ context }) => new Map(context.a).set('x', 0) })],
    guard: ({ context }) => context.a.keys().next().value === 'y',
  },
  {
    start: () => ({ a: null, b: null }),
    updates: [assign({ a: ({ context }) => (context.a ? null : context) })],
    guard: ({ context }) => context.a?.n === context.n,
  },
];

/** `work` is the logic of the promise actors. */
export function generateMachine(seed, work) {
  const random = seedrandom(String(seed));
  const pick = (items) => items[Math.floor(random() * items.length)];
  const chance = (share) => random() < share;
  const theme = THEMES[(seed >> 1) % THEMES.length];
  let ids = 0;

  const update = () => {
    if (chance(0.4)) return pick(theme.updates);
    const constant = pick([0, 1, 2]);
    return pick([
      assign({ n: ({ context, event }) => (context.n + (event.by ?? event.output ?? 1)) % 3 }),
      assign(({ context }) => ({ n: (context.n * 2) % 3 })),
      assign({ n: constant }),
      assign({ marks: ({ context }) => new Set(context.marks).add(constant % 2) }),
      ({ context }) => context.marks.clear(),
      enqueueActions(({ enqueue, context }) => context.n === constant && enqueue.assign({ n: 0 })),
    ]);
  };
  const guard = () => {
    if (chance(0.3)) return theme.guard;
    const constant = pick([0, 1, 2]);
    return pick([({ context }) => context.n === constant, ({ context }) => !context.marks.has(constant % 2)]);
  };
  const toChild = (type) =>
    enqueueActions(
      ({ enqueue, system, context }) =>
        system.get('kid') && enqueue.sendTo(system.get('kid'), { type, box: context.a }),
    );
  const effect = (isChild) =>
    pick([
      update(),
      update(),
      raise({ type: 'RAISED' }),
      [cancel('later'), raise({ type: 'LATER' }, { id: 'later', delay: 50 })],
      cancel('later'),
      isChild ? sendParent({ type: pick(['UP', 'OVER']) }) : toChild(pick(['A', 'B'])),
      isChild ? sendParent({ type: 'UP' }) : toChild('A'),
    ]);

  function compound(depth, isChild, mayInvoke) {
    const names = ['p', 'q', 'r'].slice(0, pick([2, 3]));
    const targets = [...names];
    const states = {};
    const edge = (isQuiet = false) => ({
      target: chance(0.8) ? pick(targets) : undefined,
      guard: chance(0.25) ? guard() : undefined,
      reenter: chance(0.15),
      actions: chance(0.6) ? [isQuiet ? update() : effect(isChild)].flat() : [],
    });
    if ((depth > 0 || isChild) && chance(0.4)) {
      states.end = { type: 'final' };
      targets.push('end');
    }
    for (const name of names) {
      const kind = depth === 0 && !isChild ? pick(['atomic', 'compound', 'parallel']) : 'atomic';
      states[name] = {};
      if (kind === 'compound') {
        states[name] = compound(1, isChild, false);
        states[name].states.back = { type: 'history', history: pick(['shallow', 'deep']) };
        targets.push(`${name}.back`);
      }
      // Not in alphabetical order, which is the one that the engine keeps.
      if (kind === 'parallel') states[name] = { type: 'parallel', states: { z: compound(1), a: compound(1) } };
    }
    for (const [index, name] of names.entries()) {
      const state = states[name];
      state.on = {};
      for (const type of ['A', 'B', 'C', 'LATER']) if (chance(0.5)) state.on[type] = edge();
      for (const type of ['RAISED', 'UP', 'OVER']) if (chance(0.4)) state.on[type] = edge(true);
      if (chance(0.25)) state.after = { 10: edge() };
      if (chance(0.2)) state.entry = update();
      if (state.states && chance(0.7)) state.onDone = { target: pick(names), actions: update() };
      if (index + 1 < names.length && chance(0.3)) {
        state.always = { guard: guard(), target: names[index + 1], actions: update() };
      }
      if (mayInvoke && chance(0.45)) {
        const src = compoundMachine(true);
        state.invoke = { id: 'kid', systemId: 'kid', src, onDone: { actions: update() } };
        if (chance(0.4)) state.entry = sendTo('kid', { type: 'A' });
        if (chance(0.5)) state.exit = toChild('B');
        if (chance(0.3)) state.on.B = { actions: stopChild('kid') };
      } else if (chance(0.2))
        state.invoke = { id: `job${ids++}`, src: 'work', onDone: edge(), onError: { target: pick(names) } };
    }
    return { initial: 'p', states };
  }

  function compoundMachine(isChild) {
    const context = () => ({ n: 0, marks: new Set(), ...theme.start() });
    const config = { id: isChild ? 'child' : 'top', context, ...compound(0, isChild, !isChild && seed % 2 === 0) };
    return createMachine(config, { actors: { work } });
  }
  return compoundMachine(false);
}
