import { always, check, defineModel, ValueSet, value } from 'everypath';
import { expect, test } from 'vitest';

const once = (name, run) => ({
  name,
  when: (s) => !s.done[name],
  run(s) {
    run(s, name);
    s.done[name] = true;
  },
});
const search = (v, run, invariants = []) =>
  check(defineModel({ state: { done: {}, v }, actions: ['a', 'b', 'c'].map((name) => once(name, run)), invariants }));
const line = String.raw`at .*state-warnings\.test\.ts:\d+:\d+`;

test('an order that no code reads adds no state and no warning', async () => {
  expect(await search(new Set(), (s, name) => s.v.add(name))).toMatchObject({ states: 8, warnings: [] });
});

test('an order that multiplies the states is named with its line, and a ValueSet mends it', async () => {
  const invariants = [always('short', (s) => [...s.v].length < 4)];
  const { states, warnings } = await search(new Set(), (s, name) => s.v.add(name), invariants);
  expect(states).toBe(1 + 3 + 6 + 6);
  expect(warnings).toEqual([expect.stringMatching(`only in the order of v, which code reads ${line}.* a ValueSet`)]);
  expect(await search(new ValueSet(), (s, name) => s.v.add(name), invariants)).toMatchObject({
    states: 8,
    warnings: [],
  });
});

test('a sharing that multiplies the states is named with its line, and a value mends it', async () => {
  const pick = (store) => (s, name) => {
    s.v.last = store(s.v.all[name]);
  };
  const v = () => ({ all: { a: { n: 0 }, b: { n: 0 }, c: { n: 0 } }, last: null });
  const { states, warnings } = await search(
    v(),
    pick((item) => item),
  );
  expect(states).toBe(1 + 3 + 6 + 3);
  expect(warnings).toEqual([expect.stringMatching(`only in which object is v\\..*shared ${line}.*value`)]);
  expect(await search(v(), pick(value))).toMatchObject({ states: 8, warnings: [] });
});

test.each([
  ['Set', () => new Set(), (s) => s.v.add({ kind: 'vote' })],
  ['Set', () => new Set([{ kind: 'vote' }]), (s) => s.v.has({ kind: 'vote' })],
  ['Map', () => new Map([[[1, 2], 0]]), (s) => s.v.get([1, 2])],
])('an object that only equals a member of a %s earns a warning', async (name, make, run) => {
  const { verdict, warnings } = await search(make(), run);
  expect(verdict).toBe('pass');
  expect(warnings).toEqual([expect.stringMatching(`^v was given an object that equals .* ${line}.* a Value${name}`)]);
});

test('objects that differ earn none', async () => {
  expect((await search(new Set(), (s, name) => s.v.add({ name }))).warnings).toEqual([]);
});

test('only a property that never looks at the state is said not to read it', async () => {
  const { warnings } = await check(
    defineModel({
      state: { n: 0, jobs: [], pair: [0, 0], owner: { id: 1 } },
      actions: [{ name: 'add', when: (s) => s.n < 2, run: (s) => void s.n++ }],
      invariants: [
        always('empty', (s) => s.jobs.every(Boolean)),
        always('length', (s) => s.pair.length === 2),
        always('present', (s) => 'id' in s.owner),
        always('blind', () => true),
      ],
    }),
  );
  expect(warnings).toEqual(['property "blind" never reads the state']);
});
