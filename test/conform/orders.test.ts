import { always, check, conform, coveringPaths, defineModel, eventually } from 'everypath';
import { expect, test } from 'vitest';

class Entry {
  constructor(readonly key: string) {}
}

const adds = ['c', 'b', 'a'].map((key) => ({
  name: key,
  when: (s) => !s.keys.has(key),
  run: (s, step) => {
    s.keys.add(key);
    s.last = new Entry(key);
    s.also = s.last;
    step.emit('added', s.keys, s.last, s.also);
  },
}));
const evict = {
  name: 'evict',
  when: (s) => s.keys.size === 3,
  run: (s) => void s.keys.delete(s.keys.values().next().value),
};
const cache = (actions, fields = {}) =>
  defineModel({ state: { keys: new Set<string>(), last: null, also: null }, actions, ...fields });

function realCache(evicts = (keys: string[]) => keys.shift()) {
  const keys: string[] = [];
  return {
    reset: () => void keys.splice(0),
    apply: ({ action }) => void (action === 'evict' ? evicts(keys) : keys.push(action)),
    observe: () => [...keys],
    expect: (s) => [...s.keys],
  };
}

test.each([{}, { seed: 1 }])('an adapter sees orders that the model never observes, with %j', async (options) => {
  const refuse = ({ steps }) => {
    if (steps.length === 0) return undefined;
    const [keys, last, also] = steps.at(-1).events[0].args;
    const isTrue = `${[...keys]}` === `${steps.map(({ action }) => action)}` && last instanceof Entry && last === also;
    return isTrue ? undefined : 'not what JavaScript has';
  };
  const real = realCache();
  const expected = (s) => (s.last === s.also && s.last instanceof Entry ? real.expect(s) : 'lost');
  const result = await conform(cache(adds), { ...options, adapter: { ...real, refuse, expect: expected } });
  expect(result).toMatchObject({ violations: [], refusals: [], verdict: options.seed ? 'incomplete' : 'pass' });
});

test('the paths cover every order that the model observes', async () => {
  const model = cache([adds, evict]);
  const { states, transitions } = await check(model);
  expect(await conform(model, { adapter: realCache() })).toMatchObject({
    verdict: 'pass',
    states,
    covered: transitions,
  });
  expect(await coveringPaths(model)).toMatchObject({ states, covered: transitions });
  const { violations } = await conform(model, { adapter: realCache((keys) => keys.sort().shift()) });
  expect(violations).toMatchObject([{ trace: { length: 4 }, shortest: true }]);
});

test('shrinking and properties may observe an order that the plan did not', async () => {
  const invariants = [always('not c, b', (s) => `${[...s.keys]}` !== 'c,b')];
  const options = { adapter: realCache(), maxDepth: 2 };
  expect((await conform(cache(adds, { invariants }), options)).violations).toMatchObject([{ invariant: 'not c, b' }]);

  const late = { name: 'peek', when: (s) => s.keys.size === 3 && [...s.keys][0] === 'z', run: () => {} };
  const real = realCache();
  const adapter = { ...real, observe: () => real.observe().slice(0, 1) };
  const { violations } = await conform(cache([adds, late]), { adapter, maxDepth: 2 });
  expect(violations).toMatchObject([{ trace: { length: 2 } }]);
});

test('an order that only a property observes is judged, and adds no paths', async () => {
  const invariants = [always('not b, a', (s) => `${[...s.keys]}` !== 'b,a')];
  const { states, paths } = await conform(cache(adds), { adapter: realCache() });
  const result = await conform(cache(adds, { invariants }), { adapter: realCache() });
  expect(result).toMatchObject({ states, paths, violations: [{ invariant: 'not b, a', shortest: true }] });
});

test('a liveness property may be the only code that observes an order', async () => {
  const invariants = [eventually('b is not first', (s) => s.keys.size === 3 && [...s.keys][0] !== 'b')];
  const { violations } = await check(cache(adds, { invariants }));
  expect(violations).toMatchObject([{ trace: [{ action: 'b' }, {}, {}] }]);
});
