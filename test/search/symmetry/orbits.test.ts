import { always, check, defineModel, noDeadlock, replay } from 'everypath';
import { describe, expect, it } from 'vitest';
import peterson from '../../../models/classic/peterson.js';
import racyIncrement from '../../../models/classic/racy-increment.js';
import twoPhase from '../../../models/classic/two-phase.js';
import { folder, ROOT } from '../../cli/support.js';
import { watcher } from '../../support/engine.js';

const SLOW = { timeout: 120_000 };
const withFields = (model, fields) => defineModel({ ...model.build(model.defaults), ...fields });

/** Counters that each go up to `top`. */
const counters = (members, top, fields = {}, also = (_s, _i, _step) => {}) =>
  defineModel({
    state: { n: Array(members).fill(0), last: 0 },
    symmetry: [['n']],
    actions: Array.from({ length: members }, (_, i) => ({
      name: `up(${i})`,
      when: (s) => s.n[i] < top,
      run: (s, step) => {
        s.n[i]++;
        also(s, i, step);
      },
    })),
    ...fields,
  });

describe('orbits', SLOW, () => {
  it.each([
    ['two-phase', { managers: 3 }, twoPhase, 80],
    ['two-phase', { managers: 5 }, twoPhase, 314],
    ['racy-increment', { threads: 2 }, racyIncrement, 8],
  ])('of %s with %j', async (_name, params, model, states) => {
    expect(await check(model, { params, symmetry: true, all: true })).toMatchObject({ states, warnings: [] });
  });

  it('of counters are the multisets of their values', async () => {
    expect(await check(counters(10, 5), { symmetry: true })).toMatchObject({
      verdict: 'pass',
      states: 3003,
      depth: 50,
    });
  });

  it('are counted in an array that grows', async () => {
    const join = { name: 'join', when: (s) => s.n.length < 4, run: (s, step) => s.n.push(step.choose([0, 1, 2])) };
    const model = defineModel({ state: { n: [] }, symmetry: [['n']], actions: [join] });
    expect((await check(model, { symmetry: true })).states).toBe(1 + 3 + 6 + 10 + 15);
  });

  it('give a shortest trace that replays with no symmetry', async () => {
    const params = { managers: 4, waitForAll: false };
    const [found, plain] = [await check(twoPhase, { params, symmetry: true }), await check(twoPhase, { params })];
    expect(found.violations[0].trace.length).toBe(plain.violations[0].trace.length);
    expect((await replay(twoPhase, found.violations[0], { params })).reproduced).toBe(true);
  });

  it('can be searched under a strategy', async () => {
    const model = counters(3, 2, { strategies: { all: (_, enabled) => enabled, first: (_, [first]) => [first] } });
    expect(await check(model, { symmetry: true, strategy: 'all' })).toMatchObject({ verdict: 'pass', states: 10 });
    expect(await check(model, { symmetry: true, strategy: 'first' })).toMatchObject({
      verdict: 'incomplete',
      states: 7,
    });
  });

  it('are asked for with --symmetry', async () => {
    const result = await folder().json('check', `${ROOT}/models/classic/two-phase.ts`, '--symmetry');
    expect(result).toMatchObject({ exitCode: 0, states: 80 });
  });
});

describe('a broken promise is an error', SLOW, () => {
  const emitsLast = (s, i, step) => i === 2 && s.n[0] === 0 && s.n[i] === 2 && step.emit('late');
  const late = () =>
    watcher({
      late_cb() {
        this.fail();
      },
    });
  const atEnd = (path_end_cb) => ({ invariants: [watcher({ path_end_cb })] });
  const onlyOne = {
    actions: [0, 1].map((i) => ({ name: `up(${i})`, when: (s) => !s.n.includes(1), run: (s) => s.n[i]++ })),
  };

  it.each([
    ['a field holds an index', withFields(peterson, { symmetry: [['pc', 'flag']] }), 'action "'],
    ['an array is left out', withFields(twoPhase, { symmetry: [['rm', 'heard']] }), 'action "'],
    ['a step stores its index', counters(3, 1, {}, (s, i) => Object.assign(s, { last: i })), 'action "up'],
    [
      'a property singles out a member',
      counters(6, 1, { invariants: [always('x', (s) => s.n[5] <= s.n[0] || s.n[1] > 0)] }),
      'property "x"',
    ],
    ['a violation singles out a member', counters(3, 2, { invariants: [late()] }, emitsLast), 'action "up'],
    [
      'noDeadlock singles out a member',
      counters(2, 1, { ...onlyOne, invariants: [noDeadlock((s) => s.n[0] === 1)] }),
      'property "noDeadlock"',
    ],
    [
      'path_end singles out a member',
      counters(2, 1, {
        ...onlyOne,
        ...atEnd(function (s, cached) {
          if (!cached && s.n[1]) this.fail();
        }),
      }),
      'path_end',
    ],
    ['a member throws', counters(3, 2, {}, (s, i) => i === 2 && s.n[2] === 2 && s.n[0] === 0 && s.no.such), 'threw'],
  ])('when %s', async (_, model, culprit) => {
    const { error } = await check(model, { symmetry: true, all: true });
    expect(error.message).toContain('does not have the symmetry that it declares');
    expect(error.message).toContain(culprit);
  });

  it('when an action that runs only very late singles out a member', async () => {
    const { actions } = counters(6, 9).build({});
    const when = (s) => s.last === 0 && s.n.reduce((sum, n) => sum + n) === 53;
    const peek = { name: 'peek', when, run: (s) => Object.assign(s, { last: s.n[5] }) };
    const { error } = await check(counters(6, 9, { actions: [actions, peek] }), { symmetry: true });
    expect(error).toMatchObject({ action: 'peek', trace: { length: 53 } });
  });
});

it.each([
  [undefined, '--symmetry needs a model that declares one'],
  [['rm', 'heard'], '"symmetry" must be lists of names'],
  [[['rm', 'haerd']], 'unknown field "haerd"; did you mean "heard"?'],
  [[['rm', 'tm']], 'tm, which is not an array'],
  [[['rm'], ['rm']], 'lists rm twice'],
])('refuses the symmetry %j', async (symmetry, message) => {
  expect((await check(withFields(twoPhase, { symmetry }), { symmetry: true })).error.message).toContain(message);
});

it('refuses arrays of different lengths', async () => {
  const model = defineModel({ state: { a: [0], b: [0, 0] }, symmetry: [['a', 'b']], actions: [] });
  expect((await check(model, { symmetry: true })).error.message).toContain('a has 1 items and b has 2');
});
