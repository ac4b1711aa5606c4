import { check, defineModel, Invariant } from 'everypath';
import { expect, test } from 'vitest';
import { View } from '../../dist/src/execute/view.js';
import { intern } from '../../dist/src/values/intern.js';
import { TermStore } from '../../dist/src/values/store.js';

class Listener extends Invariant {
  bumped_cb() {}
}

test.each([
  ['in the mirror', []],
  ['on a view', [Listener]],
])('a member that an earlier run only read can be changed %s', async (_, invariants) => {
  const bump = (id) => ({
    name: `bump(${id})`,
    run(s, step) {
      const member = step.choose([...s.set].filter((each) => each.id === id && each.n < 3));
      member.n++;
      s.bumps++;
      step.emit('bumped');
    },
  });
  const add = { name: 'add', when: (s) => [...s.set].length > 0, run: (s) => s.set.add({ id: 9, n: 0 }) };
  const set = new Set([0, 1, 2].map((id) => ({ id, n: 0 })));
  const model = defineModel({ state: { set, bumps: 0 }, actions: [add, [0, 1, 2].map(bump)], invariants });
  expect(await check(model, { maxStates: 1000, tuning: { fallback: 'always', audit: false } })).toMatchObject({
    verdict: 'pass',
    states: 2 * 4 ** 3,
    transitions: 2 * (4 ** 3 + 3 * 3 * 4 ** 2),
  });
});

test.each([
  (list) => [0, 2, 3, -1, -3, -4, 1.5, -0.5, Number.NaN, '1', undefined, Infinity].map((at) => list.at(at)),
  (list) => [5, 6, 7, '5', Number.NaN].flatMap((item) => [list.indexOf(item), list.indexOf(item, 1)]),
  (list) => [[...list.keys()], [...list.values()], [...list.entries()]],
  (list) => Array.from(list.entries(), ([index, item]) => (index === 0 ? list.push(8) : item)),
  (list) => {
    const keys = list.keys();
    return [[...keys], list.push(8), keys.next()];
  },
  (list) => [list.splice(1, 9), list.splice(5, 1), list.splice(0, 0), [...list]],
])('an array in the state acts like a real one: %s', (use) => {
  const store = new TermStore();
  const view = new View(store, undefined, [intern(store, [5, 6, 5])], ['']);
  view.context.writer = 0;
  expect(use(view.read(0))).toEqual(use([5, 6, 5]));
});
