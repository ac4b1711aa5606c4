import { always, check, defineModel, noDeadlock } from 'everypath';
import { List } from 'immutable';
import { describe, expect, it } from 'vitest';
import twoPhase from '../../../models/classic/two-phase.js';
import { folder, ROOT } from '../../cli/support.js';
import { Rng } from '../../differential/rng.js';
import { watcher } from '../../support/engine.js';

const SLOW = { timeout: 120_000 };
const BROKEN = 'does not have the symmetry that it declares';
const SAMPLED = { symmetry: true, tuning: { symmetryWalks: 0 } };
const range = (size) => Array.from({ length: size }, (_, index) => index);

/** Counters that each go up to `top`. The first state that a search finds of an orbit has them in falling order. */
const counters = (members, top, { when = (_s, _i) => true, also = (_s, _i, _step) => {}, ...fields } = {}) =>
  defineModel({
    state: { n: Array(members).fill(0), bad: false },
    symmetry: [['n']],
    actions: range(members).map((i) => ({
      name: `up(${i})`,
      when: (s) => s.n[i] < top && when(s, i),
      run: (s, step) => {
        s.n[i]++;
        also(s, i, step);
      },
    })),
    invariants: [always('good', (s) => !s.bad)],
    ...fields,
  });

const isRare = (s) => [3, 5, 1, 4, 2].every((n, i) => s.n[i] === n);

describe('an asymmetry in one late state that stands for no orbit', SLOW, () => {
  const failing = watcher({
    up_cb(rare) {
      if (rare) this.fail();
    },
  });
  it.each([
    ['a property', { invariants: [always('not rare', (s) => !isRare(s))] }],
    ['a write', { also: (s) => Object.assign(s, isRare(s) && { bad: true }) }],
    ['a violation', { invariants: [failing], also: (s, _, step) => step.emit('up', isRare(s)) }],
    ['a deadlock', { when: (s) => !isRare(s), invariants: [noDeadlock((s) => s.n.every((n) => n === 6))] }],
  ])('is found in %s, though a sample misses it', async (_, fields) => {
    const model = counters(5, 6, fields);
    expect((await check(model, { reduction: 'none' })).verdict).toBe('violation');
    expect(await check(model, SAMPLED)).toMatchObject({ verdict: 'pass', symmetry: { promise: 'sampled' } });
    expect((await check(model, { symmetry: true })).error.message).toContain(BROKEN);
  });

  it('is found where the members have no slots of their own', async () => {
    const model = defineModel({
      state: { n: List([0, 0, 0, 0, 0]) },
      symmetry: [['n']],
      actions: range(5).map((i) => ({
        name: `up(${i})`,
        when: (s) => s.n.get(i) < 3,
        run: (s) => Object.assign(s, { n: s.n.set(i, s.n.get(i) + 1) }),
      })),
      invariants: [always('not rare', (s) => s.n.join('') !== '23132')],
    });
    expect((await check(model, { symmetry: true })).error.message).toContain(BROKEN);
  });
});

it('never passes a model with a fault planted in a random state', SLOW, async () => {
  let refused = 0;
  for (let seed = 0; seed < 60; seed++) {
    const rng = new Rng(seed);
    // The fault looks at some members only, and in any order.
    const pattern = rng.several(2, 5, () => [rng.below(5), rng.pick(['n', 'mark']), rng.below(3)]);
    const matches = (s) => pattern.every(([i, field, value]) => s.procs[i][field] === value);
    const [kind, culprit] = [rng.pick(['property', 'write', 'blind write']), rng.below(5)];
    const model = defineModel({
      state: { procs: range(5).map(() => ({ n: 0, mark: 0 })), fuel: 5 },
      symmetry: [['procs']],
      actions: range(5).flatMap((i) =>
        ['n', 'mark'].map((field) => ({
          name: `${field}(${i})`,
          when: (s) => s.fuel > 0 && s.procs[i][field] < 2,
          run: (s) => {
            s.fuel--;
            s.procs[i][field]++;
            if (kind === 'write' && i === culprit && matches(s)) s.procs[i].n = 9;
            if (kind === 'blind write' && matches(s)) s.procs[culprit].n = 9;
          },
        })),
      ),
      invariants: [always('good', (s) => s.procs.every(({ n }) => n < 9) && !(kind === 'property' && matches(s)))],
    });
    const reduced = await check(model, { symmetry: true });
    if (reduced.error) {
      expect(reduced.error.message, `seed ${seed}`).toContain(BROKEN);
      refused++;
    } else expect(reduced.verdict, `seed ${seed}`).toBe((await check(model, { reduction: 'none' })).verdict);
  }
  expect(refused).toBeGreaterThan(15);
});

it('says how far the promise was checked', SLOW, async () => {
  const full = await check(twoPhase, { symmetry: true, params: { managers: 7 } });
  expect(full).toMatchObject({ verdict: 'pass', symmetry: { promise: 'checked', statesChecked: full.states } });
  const { symmetry } = await check(twoPhase, {
    symmetry: true,
    params: { managers: 5 },
    tuning: { symmetryWalks: 20_000 },
  });
  expect(symmetry.promise).toBe('sampled');
  expect(symmetry.statesChecked).toBeGreaterThan(0);
  expect(symmetry.statesChecked).toBeLessThan(314);
  const { stdout } = await folder().run('check', `${ROOT}/models/classic/two-phase.ts`, '--symmetry');
  expect(stdout).toContain('the symmetry was checked in full');
});
