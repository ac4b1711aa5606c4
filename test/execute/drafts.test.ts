import { inspect } from 'node:util';
import { always, check, defineModel } from 'everypath';
import { expect, it, test } from 'vitest';
import { onEveryPath } from '../support/engine.js';

const uses = [
  (list) => [0, 2, 3, -1, -3, -4, 1.5, -0.5, Number.NaN, '1', undefined, Infinity].map((at) => list.at(at)),
  (list) =>
    [5, 6, 7, '5', Number.NaN].flatMap((item) => [list.indexOf(item), list.indexOf(item, 1), list.includes(item)]),
  (list) => [[...list.keys()], [...list.values()], [...list.entries()]],
  (list) => Array.from(list.entries(), ([index, item]) => (index === 0 ? list.push(8) : item)),
  (list) => list.map((item, index, all) => (index === 0 ? all.push(item) : all === list)),
  (list) => [list.reduce((sum, item) => sum + item), list.findLast((item) => item < 6), list.concat(list)],
  (list) => [list.splice(1, 9), list.splice(5, 1), list.splice(0, 0), [...list]],
  (list) => [list.shift(), list.push(1), list.shift(), list.shift(), list.shift(), list.shift(), list.length],
  (list) => [list.sort() === list, list.reverse().pop(), list.unshift(2), list.map.call([1], String)],
];

onEveryPath('drafts', (search) => {
  it.each(uses)('of arrays act like real ones: %s', async (use) => {
    const plain = [5, 6, 5];
    const expected = JSON.stringify([use(plain), plain]);
    // The first is cut into slots, and the second is read in part.
    for (const list of [[5, 6, 5], []]) {
      const actions = [
        { name: 'fill', when: (s) => s.list.length === 0 && !s.seen, run: (s) => s.list.push(5, 6, 5) },
        {
          name: 'use',
          when: (s) => s.list.length > 0 && !s.seen,
          run: (s) => void Object.assign(s, { seen: JSON.stringify(use(s.list)) }),
        },
      ];
      const isRight = (s) => !s.seen || `[${s.seen},${JSON.stringify(s.list)}]` === expected;
      const result = await search({ state: { list, seen: '' }, actions, invariants: [always('right', isRight)] });
      expect(result).toMatchObject({ verdict: 'pass', coverage: { actions: { use: 1 } } });
    }
  });

  it('count what `inspect` has shown as read', async () => {
    const actions = [{ name: 'count', when: (s) => s.box.n < 50, run: (s) => s.box.n++ }];
    const invariants = [always('not 50', (s) => inspect(s) !== '{ box: { n: 50 } }')];
    expect((await search({ state: { box: { n: 0 } }, actions, invariants })).violations[0].trace).toHaveLength(50);
  });
});

test('a debugger sees the content of a state', async () => {
  const { open, close } = await import('node:inspector');
  const seen = (s) => inspect(s, { customInspect: false, depth: 9, breakLength: Infinity });
  const model = defineModel({
    state: { jobs: [{ tries: 2 }], ids: new Set([7]) },
    actions: [],
    invariants: [always('shown', (s) => /tries: 2.*Set\(1\) \{ 7/s.test(seen(s)) && !seen(s).includes('Term'))],
  });
  open(0, '127.0.0.1');
  try {
    expect((await check(model)).verdict).toBe('pass');
  } finally {
    close();
  }
});
