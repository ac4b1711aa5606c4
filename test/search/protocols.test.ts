// What a constraint, a view, a symmetry over ids and the properties of steps mean, on models small enough to count by hand.
import assert from 'node:assert';
import { join } from 'node:path';
import {
  always,
  alwaysStep,
  check,
  defineModel,
  eventually,
  noDeadlock,
  refines,
  replay,
  simulate,
  sometimes,
  ValueSet,
} from 'everypath';
import { describe, expect, it } from 'vitest';
import { folder } from '../cli/support.js';
import { EAGER, essenceOf, everypath } from '../scale/support.js';

const TUNINGS = [{ fallback: 'never' }, { fallback: 'always' }];
const up = { name: 'up', run: (s) => void s.n++ };
const counter = (more) => defineModel({ state: { n: 0 }, actions: [up], constraint: (s) => s.n <= 3, ...more });
const stepsOf = ({ violations }) => violations.map(({ invariant, trace }) => [invariant, trace.length]);

describe('a constraint', () => {
  it.each([{}, { reduction: 'dpor' }, { cache: false }, { reduction: 'dpor', cache: false }])(
    'makes no state terminal, and counts the step out of it, with %j',
    async (options) => {
      const counts = { states: 4, transitions: 4, depth: 3, terminalStates: 0, cutStates: 1 };
      expect(await check(counter({ invariants: [noDeadlock()] }), options)).toMatchObject({
        verdict: 'pass',
        ...counts,
      });
    },
  );

  it('has the first state outside it checked, and runs no action there', async () => {
    const actions = [{ name: 'up', run: (s) => assert(s.n++ < 4) }];
    const invariants = [always('under 4', (s) => s.n < 4), always('under 5', (s) => s.n < 5)];
    const model = counter({ actions, invariants });
    for (const result of [await check(model, { all: true }), await simulate(model, { all: true, walks: 2 })])
      expect(stepsOf(result)).toEqual([['under 4', 4]]);
  });

  it('leaves liveness open if it cut a state, and finds a loop within it', async () => {
    const far = eventually('far', (s) => s.n > 5);
    expect(await check(counter({ invariants: [far] }))).toMatchObject({
      verdict: 'incomplete',
      incomplete: { reason: 'constraint' },
    });
    const stay = { name: 'stay', when: (s) => s.n === 2, run: () => {} };
    expect(stepsOf(await check(counter({ actions: [up, stay], invariants: [far] })))).toEqual([['far', 3]]);
    const bounded = { actions: [{ ...up, when: (s) => s.n < 3 }], invariants: [eventually('three', (s) => s.n === 3)] };
    expect(await check(counter(bounded))).toMatchObject({ verdict: 'pass', cutStates: 0 });
  });

  it('does not disable an action for the sake of fairness', async () => {
    const actions = [
      { ...up, fair: 'weak' },
      { name: 'idle', run: () => {} },
    ];
    expect((await check(counter({ actions, invariants: [eventually('far', (s) => s.n > 5)] }))).violations).toEqual([]);
  });

  it('is named where it may be to blame', async () => {
    const [{ message }] = (await check(counter({ invariants: [sometimes('far', (s) => s.n > 5)] }))).violations;
    expect(message).toContain('within the constraint');
    expect((await check(counter({ constraint: () => false }))).warnings).toContain(
      'every initial state is outside the constraint',
    );
    expect((await check(counter({ constraint: (s) => s.none.at }))).error.message).toMatch(/^the constraint threw/);
  });
});

describe('a view', () => {
  const logging = (
    more,
    run = (s) => {
      s.at = (s.at + 1) % 3;
    },
  ) =>
    defineModel({
      state: { at: 0, log: [] },
      actions: [
        {
          name: 'turn',
          run: (s) => {
            run(s);
            s.log.push(s.at);
          },
        },
      ],
      view: ({ at }) => at,
      ...more,
    });
  const tuning = { viewSteps: 50 };

  it('ends a search whose history grows for ever, and says that it was sampled', async () => {
    expect(await check(logging(), { tuning })).toMatchObject({
      verdict: 'pass',
      states: 3,
      view: { promise: 'sampled' },
    });
    const bounded = logging({}, (s) => {
      s.log.splice(2);
      s.at = (s.at + 1) % 3;
    });
    expect(await check(bounded)).toMatchObject({ verdict: 'pass', states: 3, view: { promise: 'checked' } });
  });

  it.each([
    [
      'a property',
      logging({ invariants: [always('short', (s) => s.log.length < 20)] }),
      'property "short" tells them apart',
    ],
    [
      'an action',
      logging({}, (s) => {
        s.at = s.log.length === 20 ? 7 : (s.at + 1) % 3;
      }),
      'action "turn" tells them apart',
    ],
    ['an error', logging({}, (s) => assert(s.log.length < 20)), 'only one of them gives an error'],
  ])('is an error if it hides what leads to %s, many steps later', async (_, model, words) => {
    expect((await check(model, { tuning })).error).toMatchObject({
      message: expect.stringContaining(words),
      field: expect.stringContaining('log'),
    });
  });

  it('must give something, and is refused with liveness', async () => {
    expect((await check(logging({ view: () => {} }))).error.message).toContain('the view returned nothing');
    const { error } = await check(logging({ invariants: [eventually('two', (s) => s.at === 2)] }));
    expect(error.message).toContain("the model's view cannot be used with the liveness property");
  });
});

describe('a symmetry over ids', () => {
  const ids = ['a', 'b', 'c'];
  const over = (state, run, more) =>
    defineModel({
      state,
      symmetry: [{ ids }],
      actions: ids.map((id) => ({ name: id, run: (s) => void run(s, id) })),
      ...more,
    });
  const each = (make) => ids.map((id) => [id, make(id)]);

  it.each([
    [
      'keys and values',
      { next: Object.fromEntries(each(() => null)), last: null },
      (s, id) => ([s.next[id], s.last] = [s.last === id ? null : s.last, s.last === id ? null : id]),
      undefined,
    ],
    [
      'keys that come and go',
      { held: {} },
      (s, id) => (s.held[id] ? delete s.held[id] : Object.assign(s.held, { [id]: true })),
      4,
    ],
    [
      'a Map whose order is read',
      { at: new Map(each(() => 0)) },
      (s, id) => s.at.set(id, [...s.at.values()].includes(2) ? 0 : (s.at.get(id) + 1) % 3),
      undefined,
    ],
    ['a queue', { queue: [] }, (s, id) => s.queue.length < 2 && s.queue.push(id), 4],
    [
      'a set of pairs',
      { edges: new ValueSet(), from: null },
      (s, id) => {
        if (s.from && s.from !== id) s.edges.add([s.from, id]);
        s.from = s.from ? null : id;
      },
      undefined,
    ],
    [
      'shared objects',
      { nodes: Object.fromEntries(each(() => ({ n: 0 }))), owner: null },
      (s, id) => {
        s.owner = s.nodes[id];
        s.owner.n ^= 1;
      },
      7,
    ],
  ])('counts the orbits of %s', async (_, state, run, orbits) => {
    const plain = await check(over(state, run));
    const reduced = await check(over(state, run), { symmetry: true });
    expect(reduced).toMatchObject({
      verdict: 'pass',
      depth: plain.depth,
      symmetry: { promise: 'checked' },
      ...(orbits && { states: orbits }),
    });
    expect(reduced.states).toBeLessThan(plain.states / 1.5);
    expect(reduced.states).toBeGreaterThanOrEqual(plain.states / 6);
  });

  it('goes with a symmetry of arrays', async () => {
    const actions = [0, 1].map((at) => ({
      name: `fill${at}`,
      run: (s, step) => {
        s.slots[at] = step.choose(ids);
      },
    }));
    const model = defineModel({ state: { slots: [null, null] }, symmetry: [['slots'], { ids }], actions });
    expect((await check(model, { symmetry: true })).states).toBe(4);
  });

  it.each([
    ['singles one out', (s, id) => (s.n[id] = id === 'c' && s.n.a === 3 && s.n.c === 2 ? 0 : Math.min(s.n[id] + 1, 3))],
    ['hides one in a longer string', (s, id) => ([s.n[id], s.last] = [1, `by ${id}`])],
  ])('is an error for code that %s', async (_, run) => {
    const { error } = await check(over({ n: Object.fromEntries(each(() => 0)), last: '' }, run), { symmetry: true });
    expect(error.message).toMatch(/does not have the symmetry that it declares: with [abc, ]+ renamed a, b, c/);
  });

  it.each([
    [[{ ids: ['a', 'b'] }, { ids: ['b'] }], 'lists the id "b" twice'],
    [[{ ids: [...'abcdefgh'] }], 'may have 5040 permutations, not 40320'],
    [[{ ids: [1, 2] }], '"symmetry" must be lists of names or of ids'],
  ])('refuses %j', async (symmetry, words) => {
    expect(
      (
        await check(
          over({ n: 0 }, () => {}, { symmetry }),
          { symmetry: true },
        )
      ).error.message,
    ).toContain(words);
  });
});

describe.each(TUNINGS)('a property of steps, with %j,', (tuning) => {
  const ring = (property, more) =>
    defineModel({
      state: { n: 0, list: [] },
      actions: [
        {
          name: 'turn',
          run: (s) => {
            s.n = (s.n + 1) % 3;
          },
        },
        { name: 'idle', when: (s) => s.n === 1, run: () => {} },
      ],
      invariants: [property],
      ...more,
    });

  it.each([
    ['a step to a known state', (before, after) => after.n >= before.n, {}, 3],
    ['a self-loop', (before, after, action) => before.n !== after.n || action !== 'idle', {}, 2],
    ['a step out of the constraint', (_, after) => after.n < 2, { constraint: (s) => s.n < 2 }, 2],
    ['a failed assertion', (before) => assert.notEqual(before.n, 2) ?? true, {}, 3],
  ])('sees %s', async (_, holds, more, length) => {
    const model = ring(alwaysStep('step', holds), more);
    const result = await check(model, { tuning });
    expect(stepsOf(result)).toEqual([['step', length]]);
    expect((await replay(model, result.violations[0])).reproduced).toBe(true);
    expect(stepsOf(await check(model, { reduction: 'dpor' }))).toEqual([['step', length]]);
  });

  it.each([0, 1])('may not change state number %i', async (side) => {
    for (const change of [(s) => (s.n = 9), (s) => s.list.push(1)]) {
      const { error } = await check(ring(alwaysStep('step', (...states) => change(states[side]))), { tuning });
      expect(error.message).toMatch(/^property "step", after action "turn", wrote to (n|list)/);
    }
  });

  it('refines a model whose steps its own map to', async () => {
    const flips = (state, when) =>
      defineModel({
        name: 'lamp',
        state,
        actions: [
          {
            name: 'flip',
            when,
            run: (s) => {
              s.on = !s.on;
            },
          },
        ],
      });
    const run = (abstract) => check(ring(refines('a lamp', abstract, (s) => ({ on: s.n === 2 }))), { tuning });
    expect((await run(flips({ on: false }))).verdict).toBe('pass');
    expect((await run(flips({ on: true }))).violations).toMatchObject([
      { trace: [], message: expect.stringContaining('lamp does not start') },
    ]);
    expect((await run(flips({ on: false }, (s) => !s.on))).violations).toMatchObject([
      { trace: { length: 3 }, message: 'no step of lamp changes on from true to false' },
    ]);
    expect((await run(flips({ on: false }, (s) => s.none.at))).error.message).toContain(
      'the guard of action "flip" threw',
    );
  });
});

it('all of them work together on two threads and across a resume', async () => {
  const place = folder();
  place.write(
    'model.mjs',
    `import { alwaysStep, defineModel, refines } from 'everypath';
    const ids = ['a', 'b', 'c'];
    const sum = (s) => ids.reduce((total, id) => total + s.n[id], 0);
    const total = defineModel({ state: { sum: 0 }, actions: [{ name: 'add', when: (s) => s.sum < 8, run: (s) => void s.sum++ }] });
    export default defineModel({
      state: { n: { a: 0, b: 0, c: 0 }, last: null },
      actions: ids.map((id) => ({ name: id, run: (s) => void (s.n[id]++, (s.last = id)) })),
      constraint: (s) => ids.every((id) => s.n[id] < 4),
      view: ({ n }) => n,
      symmetry: [{ ids }],
      invariants: [alwaysStep('small', (_, after) => sum(after) < 7), refines('total', total, (s) => ({ sum: sum(s) }))],
    });`,
  );
  const model = await everypath.loadModel(join(place.path, 'model.mjs'));
  const options = { all: true, symmetry: true, tuning: EAGER };
  const alone = await everypath.check(model, { ...options, workers: 1 });
  expect([alone.states, alone.cutStates, stepsOf(alone)]).toEqual([
    20,
    10,
    [
      ['small', 7],
      ['total', 9],
    ],
  ]);
  await everypath.check(model, { ...options, workers: 2, maxDepth: 4, checkpoint: place.path });
  const resumed = await everypath.check(model, { ...options, workers: 2, resume: place.path });
  expect(resumed).toMatchObject({
    ...essenceOf({ ...alone, violations: [] }),
    coverage: {},
    violations: { length: 2 },
    cutStates: 10,
    threads: 2,
  });
});

it('a predicate that hands a local to code with a harmless name has its effect on every member', async () => {
  const index = { has: (list, member) => list.push(member) < 0 };
  const model = defineModel({
    state: { sent: new ValueSet(), met: 0 },
    actions: [
      { name: 'send', run: (s, step) => void s.sent.add(step.choose([1, 2, 3])) },
      {
        name: 'look',
        run: (s) => {
          const met = [];
          s.sent.some((member) => index.has(met, member));
          s.met = met.length;
        },
      },
    ],
  });
  // Each subset, with every count up to its size.
  expect(await check(model, { tuning: { fallback: 'never', audit: false } })).toMatchObject({ states: 20 });
});

it('names the code that keeps running, and the read that it misses on', async () => {
  const state = { counters: Array(9).fill(0) };
  const bump = (s, step) => {
    s.counters[step.choose([...s.counters.keys()])] = (s.counters.reduce((sum, each) => sum + each) + 1) % 4;
  };
  const actions = [
    { name: 'bump', run: bump },
    {
      name: 'first',
      run: (s) => {
        s.counters[0] = 1;
      },
    },
  ];
  const { slow, profile } = await check(defineModel({ state, actions }), { profile: true, maxStates: 100_000 });
  expect(profile[0]).toEqual({
    code: 'action "bump"',
    runs: expect.any(Number),
    read: expect.stringContaining('counters['),
  });
  expect(profile[1].runs).toBeLessThan(10);
  expect(slow).toEqual(profile[0]);
});
