import { always } from 'everypath';
import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';
import { assign, createMachine, raise, sendParent, sendTo } from 'xstate';
import { checkMachine, seen } from './support.js';

const race = createMachine({
  initial: 'waiting',
  states: { waiting: { after: { 1000: 'soon', 60000: 'late' } }, soon: {}, late: {} },
});

test('a timer does not overtake a shorter one that started with it, unless delays are off', async () => {
  expect(await seen(race, {}, (s) => s.value)).toEqual(['soon', 'waiting']);
  expect(await seen(race, { delays: false }, (s) => s.value)).toEqual(['late', 'soon', 'waiting']);
});

test("nor a child's, which a message started in the same instant", async () => {
  const child = createMachine({
    initial: 'idle',
    states: { idle: { on: { GO: 'busy' } }, busy: { after: { 10: { actions: sendParent({ type: 'DONE' }) } } } },
  });
  const parent = createMachine({
    invoke: { id: 'child', src: child },
    initial: 'idle',
    states: {
      idle: { on: { ASK: 'waiting' } },
      waiting: { entry: sendTo('child', { type: 'GO' }), on: { DONE: 'answered' }, after: { 500: 'timedOut' } },
      answered: {},
      timedOut: {},
    },
  });
  const invariants = [always('in time', (s) => !s.matches('timedOut'))];
  expect((await checkMachine(parent, { events: ['ASK'], invariants })).verdict).toBe('pass');
});

/** Each event starts its timers, once. `fired` is the order in which they went off. */
const machineOf = (groups: number[][]) =>
  createMachine({
    context: { begun: '', fired: '' },
    on: {
      FIRE: { actions: assign({ fired: ({ context, event }) => context.fired + event.name }) },
      ...Object.fromEntries(
        groups.map((delays, group) => [
          `START${group}`,
          {
            guard: ({ context }) => context.begun.length === group,
            actions: [
              assign({ begun: ({ context }) => `${context.begun}.` }),
              ...delays.map((delay, at) => raise({ type: 'FIRE', name: `${group}${at} ` }, { delay })),
            ],
          },
        ]),
      ),
    },
  });

/** Every order of deadlines, for every spacing of the starts on a grid. Ties go either way. */
function realOrders(groups: number[][]): Set<string> {
  const orders = new Set<string>();
  const sort = (timers, done: string): void => {
    const earliest = Math.min(...timers.map(({ deadline }) => deadline));
    if (timers.length === 0) orders.add(done);
    for (const next of timers.filter(({ deadline }) => deadline === earliest))
      sort(timers.toSpliced(timers.indexOf(next), 1), done + next.name);
  };
  const start = (group: number, time: number, timers) => {
    if (group === groups.length) return sort(timers, '');
    const started = groups[group].map((delay, at) => ({ name: `${group}${at} `, deadline: time + delay }));
    for (let gap = 0; gap <= 4; gap += 0.5) start(group + 1, time + gap, [...timers, ...started]);
  };
  start(0, 0, []);
  return orders;
}

test('every order that real time allows is found, and none in which a timer overtakes', async () => {
  const random = seedrandom('timers');
  const delay = () => 1 + Math.floor(random() * 4);
  for (let round = 0; round < 6; round++) {
    const groups = [[delay(), delay()], [delay()], [delay()]];
    const events = groups.map((_, group) => `START${group}`);
    const prefixes = await seen(machineOf(groups), { events }, (s) => s.context.fired);
    const found = prefixes.filter((order) => order.length === 12);
    expect(found, `${groups}`).toEqual(expect.arrayContaining([...realOrders(groups)]));
    const overtakes = (order: string) =>
      order
        .trim()
        .split(' ')
        .some(([group, at], place, all) =>
          all.slice(place + 1).some(([other, slot]) => other <= group && groups[other][slot] < groups[group][at]),
        );
    expect(found.filter(overtakes), `${groups}`).toEqual([]);
  }
});

test('the order of starts is state only where it decides something', async () => {
  const region = (event, delay) => ({
    initial: 'off',
    states: { off: { on: { [event]: 'on' } }, on: { after: { [delay]: 'off' } } },
  });
  const statesWith = async (delay) =>
    (await checkMachine(createMachine({ type: 'parallel', states: { a: region('A', 1), b: region('B', delay) } })))
      .states;
  expect([await statesWith(1), await statesWith(2)]).toEqual([4, 5]);
});
