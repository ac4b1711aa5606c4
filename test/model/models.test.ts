import { always, assertModel, check, defineModel, noDeadlock, sometimes } from 'everypath';
import { describe, expect, it } from 'vitest';
import { actionsOf, countTo, onEveryPath, traceLengths, watcher } from '../support/engine.js';

describe('parameters', () => {
  const defaults = { limit: 2, label: 'x', strict: false, big: 1n };
  const model = defineModel(defaults, ({ limit }) => ({ state: { n: 0 }, actions: [countTo(limit)] }));

  it('have their defaults unless given', async () => {
    expect((await check(model)).states).toBe(3);
    expect((await check(model, { params: { limit: 5 } })).states).toBe(6);
  });

  it("parse as their default's type", async () => {
    let seen = {};
    const spy = defineModel(defaults, (params) => {
      seen = params;
      return model.build(params);
    });
    await check(spy, { params: { limit: '4', label: '7', strict: 'false', big: '12' } });
    expect(seen).toEqual({ limit: 4, label: '7', strict: false, big: 12n });
  });

  it.each([
    [{ limt: 3 }, /"limt".*"limit"/],
    [{ limit: 'many' }, /"limit".*number/],
    [{ limit: '' }, /"limit".*number/],
    [{ strict: 'maybe' }, /"strict".*boolean/],
  ])('refuse %j', async (params, message) => {
    const error = { message: expect.stringMatching(message) };
    expect(await check(model, { params })).toMatchObject({ verdict: 'error', error });
  });
});

describe('the library', () => {
  const bounded = (bound) =>
    defineModel({ state: { n: 0 }, actions: [countTo(3)], invariants: [always('small', (s) => s.n < bound)] });

  it('returns plain JSON', async () => {
    const choosy = { name: 'set', run: (s, step) => void Object.assign(s, { n: step.choose([1n, undefined]) }) };
    const result = await check(
      defineModel({ state: { n: 0 }, actions: [choosy], invariants: [noDeadlock(), always('zero', (s) => s.n === 0)] }),
    );
    expect(result.verdict).toBe('violation');
    expect(JSON.parse(JSON.stringify(result))).toEqual(result);
  });

  it('gives the chance of a collision with a pass', async () => {
    const { collisionChance } = await check(bounded(9));
    expect(collisionChance).toBeGreaterThan(0);
    expect(collisionChance).toBeLessThan(1e-12);
  });

  it('assertModel throws with the printed trace, and on anything else short of a pass', async () => {
    await assertModel(bounded(9));
    await expect(assertModel(bounded(2))).rejects.toThrow(/small[\s\S]*count[\s\S]*count/);
    await expect(assertModel(bounded(9), { maxStates: 2 })).rejects.toThrow(/incomplete/i);
    await expect(assertModel(bounded(9), { params: { nonsense: 1 } })).rejects.toThrow(/nonsense/);
  });

  it('leaves a model as it was, even when it is checked twice at once', async () => {
    const memory = watcher({
      state: { steps: [] },
      transition_end_cb() {
        this.state.steps.push(1);
      },
    });
    const spec = { state: { n: 0, log: [] }, actions: [countTo(3, (s) => s.log.push(s.n))], invariants: [memory] };
    const model = defineModel(spec);
    const results = [await check(model), ...(await Promise.all([check(model), check(model)]))];
    expect(results).toMatchObject(Array(3).fill({ verdict: 'pass', states: 4 }));
    expect([spec.state, memory.state]).toEqual([{ n: 0, log: [] }, { steps: [] }]);
  });
});

onEveryPath('a model', (search) => {
  it('may start from several states, which count once each, and a trace says from which', async () => {
    const states = [{ n: 0 }, { n: 0 }, { n: 3 }, { n: 1 }];
    const result = await search({ states, actions: [countTo(5)], invariants: [always('small', (s) => s.n < 5)] });
    expect(result).toMatchObject({ states: 6, transitions: 5, depth: 2, terminalStates: 1 });
    expect(result.violations).toMatchObject([{ initial: 2, trace: [{ action: 'count' }, { action: 'count' }] }]);
  });

  it('is checked in its initial states, even with no actions', async () => {
    const result = await search({
      states: [{ n: 0 }, { n: 1 }],
      actions: [],
      invariants: [always('zero', (s) => !s.n)],
    });
    expect(result).toMatchObject({ states: 2, depth: 0, terminalStates: 2, violations: [{ initial: 1, trace: [] }] });
  });

  it('may nest its lists of actions', async () => {
    expect(await search({ state: { n: 0 }, actions: [[], [[[countTo(2)]]]] })).toMatchObject({ states: 3 });
  });

  it('branches once per value, and a trace has the values', async () => {
    const run = (s, step) => {
      s.first = step.choose([1, 2, 3]);
      s.second = step.choose(['a', 'b', 'c'].slice(0, s.first));
    };
    const actions = [{ name: 'pick', when: (s) => !s.first, run }];
    const invariants = [always('no c', (s) => s.second !== 'c')];
    const result = await search({ state: { first: 0, second: '' }, actions, invariants });
    expect(result).toMatchObject({ states: 7, transitions: 6 });
    expect(result.violations[0].trace).toEqual([{ action: 'pick', choices: [3, 'c'] }]);
  });

  it.each([
    ['an array', [1, 2, 3], (s) => s.pool],
    ['a Set', new Set([1, 2, 3]), (s) => s.pool],
    ["a Map's keys", new Map([1, 2, 3].map((n) => [n, 0])), (s) => s.pool.keys()],
  ])('chooses from %s in the state', async (_name, pool, values) => {
    const actions = [{ name: 'pick', run: (s, step) => void Object.assign(s, { picked: step.choose(values(s)) }) }];
    const result = await search({ state: { pool, picked: 0 }, actions });
    expect(result).toMatchObject({ verdict: 'pass', states: 4, transitions: 12 });
  });

  it('counts a transition for each choice, even to the same state', async () => {
    const actions = [{ name: 'dither', run: (_s, step) => void step.choose([1, 1, 2]) }];
    expect(await search({ state: {}, actions })).toMatchObject({ states: 1, transitions: 3 });
  });

  it('discards a branch at an empty choice, with its writes, emits and reports', async () => {
    const run = (s, step) => {
      s.n = 1;
      step.emit('tried');
      step.choose([]);
    };
    const invariant = watcher({
      state: { tries: 0 },
      tried_cb() {
        this.state.tries++;
        this.cover('tried');
        this.fail();
      },
    });
    const result = await search({ state: { n: 0 }, actions: [{ name: 'try', run }], invariants: [invariant] });
    expect(result).toMatchObject({ verdict: 'pass', states: 1, transitions: 0, terminalStates: 1 });
    expect([result.coverage.testPoints.tried ?? 0, result.coverage.labels.tried ?? 0]).toEqual([0, 0]);
  });

  it('discards that branch even if the action catches everything', async () => {
    const run = (s, step) => {
      try {
        step.choose([]);
      } catch {
        s.n = 1;
      }
    };
    expect(await search({ state: { n: 0 }, actions: [{ name: 'try', run }] })).toMatchObject({ transitions: 0 });
  });

  it('has an action enabled when some branch completes', async () => {
    const run = (_s, step) => void step.choose(step.choose([[], [1], []]));
    const result = await search({ state: {}, actions: [{ name: 'try', run }], invariants: [noDeadlock()] });
    expect(result).toMatchObject({ verdict: 'pass', transitions: 1, terminalStates: 0 });
  });

  it('may end in a terminal state, and a self-loop is a step', async () => {
    expect(await search({ state: { n: 0 }, actions: [countTo(1)] })).toMatchObject({
      verdict: 'pass',
      terminalStates: 1,
    });
    const actions = [countTo(1), { name: 'idle', run: () => {} }];
    const result = await search({ state: { n: 0 }, actions, invariants: [noDeadlock()] });
    expect(result).toMatchObject({ verdict: 'pass', transitions: 3, terminalStates: 0 });
  });

  it('takes each step atomically', async () => {
    const actions = [countTo(2, (s) => s.twin++)];
    const invariants = [always('in step', (s) => s.n === s.twin)];
    expect((await search({ state: { n: 0, twin: 0 }, actions, invariants })).verdict).toBe('pass');
  });

  it('labels a trace with processes, which change nothing else', async () => {
    const invariants = [always('small', (s) => s.n < 2)];
    const named = await search({ state: { n: 0 }, actions: [{ ...countTo(3), process: 'clock' }], invariants });
    const unnamed = await search({ state: { n: 0 }, actions: [countTo(3)], invariants });
    expect([named, unnamed].map(({ violations }) => violations[0].story[0].process)).toEqual(['clock', 'count']);
    expect(named).toMatchObject({ states: unnamed.states, violations: [{ trace: unnamed.violations[0].trace }] });
  });

  it('tells only the fields that changed, and the test points fired', async () => {
    const actions = [countTo(1, (s, step) => step.emit('counted', s.n))];
    const result = await search({ state: { n: 0, other: 0 }, actions, invariants: [always('zero', (s) => !s.n)] });
    expect(result.violations[0].story).toMatchObject([
      { changes: [{ field: 'n', before: 0, after: 1 }], events: [{ name: 'counted', args: [1] }] },
    ]);
  });

  it('gives the shortest trace, not the first', async () => {
    const leap = { name: 'leap', when: (s) => s.n === 1, run: (s) => void Object.assign(s, { n: 8 }) };
    const spec = { state: { n: 0 }, actions: [countTo(9), leap], invariants: [always('small', (s) => s.n < 9)] };
    expect(actionsOf((await search(spec, { all: false })).violations[0])).toEqual(['count', 'leap', 'count']);
  });

  it('gives the shortest trace when a step and a terminal state at the same depth both violate', async () => {
    const fork = {
      name: 'fork',
      when: (s) => s.n === 0,
      run: (s, step) => void Object.assign(s, { n: step.choose([1, 2]) }),
    };
    const trip = { name: 'trip', when: (s) => s.n === 1, run: (_s, step) => step.emit('tripped') };
    const invariant = watcher({
      tripped_cb() {
        this.fail();
      },
      path_end_cb(_model, cached) {
        if (!cached) this.fail();
      },
    });
    for (const all of [false, true]) {
      const result = await search({ state: { n: 0 }, actions: [fork, trip], invariants: [invariant] }, { all });
      expect(traceLengths(result)).toEqual({ Watcher: 1 });
    }
  });

  it('goes on past violations under `all`, with one trace for each invariant', async () => {
    const invariants = [always('a', (s) => s.n < 2), always('b', (s) => s.n < 4), sometimes('c', (s) => s.n > 5)];
    const spec = { state: { n: 0 }, actions: [countTo(5)], invariants };
    const result = await search(spec);
    expect([result.states, result.violations.length, traceLengths(result)]).toEqual([6, 3, { a: 2, b: 4, c: 0 }]);
    expect(traceLengths(await search(spec, { all: false }))).toEqual({ a: 2 });
  });
});
