import { check, defineModel, eventually } from 'everypath';
import { expect, it } from 'vitest';
import { countTo } from '../support/engine.js';

// Siegel (2019) showed that reduction can hide a liveness violation. Here a reduction for safety may run `finish`
// first everywhere, as nothing depends on `idle`, and so never sees the one loop in which the goal stays unmet.
const spec = {
  state: { done: false, bits: [false] },
  actions: [
    { name: 'finish', when: (s) => !s.done, run: (s) => void Object.assign(s, { done: true }) },
    { name: 'idle', run: (s) => void s.bits.fill(!s.bits[0]) },
  ],
  symmetry: [['bits']],
  strategies: { eager: (_, [first]) => [first] },
};
const live = defineModel({ ...spec, invariants: [eventually('done', (s) => s.done)] });

it('the plain search finds the loop that the others could miss', async () => {
  expect((await check(live)).violations).toMatchObject([{ trace: [{ action: 'idle' }, { action: 'idle' }], loop: 0 }]);
});

it.each([
  [{ reduction: 'dpor' }, '--reduction dpor'],
  [{ cache: false }, '--no-cache'],
  [{ symmetry: true }, '--symmetry'],
  [{ strategy: 'eager' }, '--strategy'],
])('liveness with %j is refused, with the reason', async (options, flag) => {
  const { error } = await check(live, options);
  expect(error.message).toMatch(new RegExp(`^${flag} cannot be used with the liveness property "done": \\w+`));
});

it('a reduction that the spec sets is refused too, unless it is turned off', async () => {
  const model = defineModel({ ...live.build({}), reduction: 'dpor' });
  expect((await check(model)).error.message).toContain('cannot be used with the liveness property');
  expect((await check(model, { reduction: 'none' })).verdict).toBe('violation');
});

it.each([
  { symmetry: true, reduction: 'dpor' },
  { symmetry: true, cache: false },
  { strategy: 'eager', reduction: 'dpor' },
  { strategy: 'eager', cache: false },
])('%j is refused', async (options) => {
  expect((await check(defineModel(spec), options)).error.message).toContain('cannot be used with');
});

it('symmetry is refused with coverage floors', async () => {
  const model = defineModel({ ...spec, actions: [countTo(1)], floors: [{ action: 'count', min: 1 }] });
  expect((await check(model, { symmetry: true })).error.message).toContain("with the model's coverage floors");
});
