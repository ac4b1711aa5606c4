import { expect, it } from 'vitest';
import { lateOrder, lateOrderStates } from '../support/late-order.js';
import { EAGER, essenceOf, everypath, loaded } from './support.js';

const { check, mutate, simulate } = everypath;
const SLOW = { timeout: 120_000 };
const ON_THREAD = `const onThread = () => !process.getBuiltinModule('node:worker_threads').isMainThread;`;

it('threads agree on orders, constants, classes and sharing', SLOW, async () => {
  const model = await loaded(lateOrder());
  const options = { params: { worst: 'cba' }, all: true };
  const shared = await check(model, { ...options, workers: 2, tuning: EAGER });
  expect(shared).toMatchObject({ verdict: 'violation', threads: 2, states: lateOrderStates() });
  expect(essenceOf(shared)).toEqual(essenceOf(await check(model, { ...options, workers: 1 })));
});

/** Only the other thread looks at the order, so only it can ask for the rule. */
const seenOnThread = `${ON_THREAD}
return defineModel({ state: { keys: new Set(), x: 0, y: 0 }, actions: [
  ['a', 'b'].map((key) => ({ name: key, when: (s) => !s.keys.has(key), run: (s) => { s.keys.add(key); } })),
  ['x', 'y'].map((axis) => ({ name: axis, when: (s) => s.keys.size === 2 && s[axis] < 19, run: (s) => {
    if (s[axis]++ > 3 && onThread()) [...s.keys].join();
  } })),
] });`;

it('a search starts again when another thread asks for it', SLOW, async () => {
  const result = await check(await loaded(seenOnThread), { workers: 2, tuning: EAGER });
  expect(result).toMatchObject({ verdict: 'pass', threads: 2, states: 3 + 2 * 400 });
});

it('walks start again when another thread asks for it', SLOW, async () => {
  const result = await simulate(await loaded(seenOnThread), { workers: 2, tuning: EAGER, seed: 1, walks: 200 });
  expect(result).toMatchObject({ verdict: 'incomplete', threads: 2, walks: 200 });
  expect(result.states).toBeGreaterThan(3 + 400);
});

it('each mutant learns its orders, on whichever thread', SLOW, async () => {
  const { verdict, mutants } = await mutate(await loaded(lateOrder()), { workers: 2, tuning: EAGER });
  expect(verdict).toBe('pass');
  expect(mutants.map(({ result }) => result.states)).toEqual([lateOrderStates(), lateOrderStates()]);
});

it('a Record that first appears late travels between threads', SLOW, async () => {
  const model = await loaded(`const Late = I.Record({ side: 0 }, 'Late');
    return defineModel({ state: { n: 0, last: null }, actions: [
      { name: 'count', when: (s) => s.n < 20100, run: (s) => { s.n++; } },
      { name: 'end', when: (s) => s.n === 20100 && !s.last, run: (s, step) => { s.last = Late({ side: step.choose([1, 2, 3, 4]) }); } },
      { name: 'turn', when: (s) => s.last instanceof Late && s.last.side < 40, run: (s) => { s.last = s.last.set('side', s.last.side + 4); } },
    ] });`);
  expect(await check(model, { workers: 2, tuning: EAGER })).toMatchObject({
    verdict: 'pass',
    states: 20_144,
    threads: 2,
  });
});
