import { always, Invariant, noDeadlock, sometimes, Violation } from 'everypath';
import { expect, it } from 'vitest';
import { countTo, onEveryPath, traceLengths, watcher } from '../support/engine.js';
import { logged } from '../support/logged.js';

const ticking = (limit, ...invariants) => ({
  state: { n: 0 },
  actions: [countTo(limit, (s, step) => step.emit('tick', s.n))],
  invariants,
});

class NoThirdTick extends Invariant {
  tick_cb(n) {
    if (n === 3) this.reportViolation(new Violation(this, `tick ${n}`));
  }
}

onEveryPath('an invariant class', (search) => {
  it('hooks a test point, and the violating step completes', async () => {
    const result = await search(ticking(5, new NoThirdTick()));
    expect(result).toMatchObject({ states: 6, violations: [{ invariant: 'NoThirdTick', message: 'tick 3' }] });
    expect(traceLengths(result)).toEqual({ NoThirdTick: 3 });
  });

  it('may inherit its callbacks, or hold them as arrow functions', async () => {
    class Heir extends NoThirdTick {}
    class Arrow extends Invariant {
      tick_cb = () => this.reportViolation(new Violation(this, 'tick'));
    }
    expect(traceLengths(await search(ticking(5, new Heir(), [new Arrow()])))).toEqual({ Heir: 3, Arrow: 1 });
  });

  it.each([
    ['an instance', () => [new NoThirdTick()]],
    ['a class', () => [NoThirdTick]],
    ['a nested list', () => [[NoThirdTick]]],
  ])('may be plugged in as %s', async (_form, plugins) => {
    expect(traceLengths(await search(ticking(5), { invariants: plugins() }))).toEqual({ NoThirdTick: 3 });
  });

  it('runs at once, and sees the model at that moment', async () => {
    const run = (s, step) => {
      s.n = 7;
      step.emit('look', 'a', 'b');
      s.n = 0;
    };
    const invariant = watcher({
      look_cb(...args) {
        this.fail(`${this.model.n} ${args}`);
      },
    });
    const result = await search({ state: { n: 0 }, actions: [{ name: 'blink', run }], invariants: [invariant] });
    expect(result).toMatchObject({ states: 1, violations: [{ message: '7 a,b' }] });
  });

  it('runs in list order', async () => {
    const logger = (name) => watcher({ tick_cb: () => console.debug(name) }, name);
    const [lines] = await logged(() => search(ticking(1, logger('z'), logger('a')), { invariants: [logger('m')] }));
    expect(lines.join('')).toMatch(/^(zam)+$/);
  });

  it('has its state hashed: paths that differ only in it are both explored', async () => {
    const actions = [{ name: 'knock', run: (_s, step) => step.emit('knock') }];
    const invariant = watcher({
      state: { knocks: 0 },
      knock_cb() {
        if (this.state.knocks < 4) this.state.knocks++;
        else this.fail();
      },
    });
    const result = await search({ state: {}, actions, invariants: [invariant] });
    expect([result.states, traceLengths(result)]).toEqual([5, { Watcher: 5 }]);
  });

  it('has its state restored on backtracking', async () => {
    const invariant = watcher({
      state: new Set(),
      side_cb(side) {
        if (this.state.add(side).size > 1) this.fail();
      },
    });
    const actions = [countTo(1, (_s, step) => step.emit('side', step.choose(['left', 'right'])))];
    expect(await search({ state: { n: 0 }, actions, invariants: [invariant] })).toMatchObject({
      verdict: 'pass',
      states: 3,
    });
  });

  it('may replace its state, or first give itself one in a callback', async () => {
    const members = {
      tick_cb() {
        this.state = (this.state ?? 0) + 1;
        if (this.state === 2) this.fail();
      },
    };
    const result = await search(ticking(3, watcher({ state: 0, ...members }, 'declared'), watcher(members, 'late')));
    expect(traceLengths(result)).toEqual({ declared: 2, late: 2 });
  });

  it.each([
    ['a copy of the model', (model) => structuredClone(model), [{ message: '0 to 1' }]],
    ['the model itself', (model) => model, []],
  ])('may remember %s', async (_, remember, violations) => {
    const invariant = watcher({
      state: { before: null },
      transition_start_cb(model) {
        this.state.before = remember(model);
      },
      transition_end_cb(model) {
        if (this.state.before.n !== model.n) this.fail(`${this.state.before.n} to ${model.n}`);
        this.state.before = null;
      },
    });
    expect(await search(ticking(2, invariant))).toMatchObject({ violations, states: 3 });
  });

  it('starts once for each initial state, and its writes join that state', async () => {
    const invariant = watcher({
      state: { starts: [] },
      path_start_cb(model) {
        this.state.starts.push(model.n);
        if (model.n === 1) this.fail('at the start');
      },
    });
    const result = await search({ states: [{ n: 0 }, { n: 1 }], actions: [countTo(2)], invariants: [invariant] });
    expect(result).toMatchObject({ states: 5, violations: [{ initial: 1, trace: [], message: 'at the start' }] });
  });

  it('is called around each step, with the name of the action', async () => {
    const invariant = watcher({
      state: [],
      transition_start_cb(model, action) {
        this.state.push(`start ${action} ${model.n}`);
      },
      tick_cb() {
        this.state.push('tick');
      },
      transition_end_cb(model, action) {
        this.fail([...this.state, `end ${action} ${model.n}`].join(', '));
      },
    });
    expect((await search(ticking(1, invariant))).violations[0].message).toBe('start count 0, tick, end count 1');
  });

  it('is not called around an action that is disabled', async () => {
    const invariant = watcher({
      transition_start_cb() {
        this.fail();
      },
    });
    const actions = [countTo(0), { name: 'stuck', run: (_s, step) => void step.choose([]) }];
    expect((await search({ state: { n: 0 }, actions, invariants: [invariant] })).verdict).toBe('pass');
  });

  it('is called at each terminal state, where its writes are discarded', async () => {
    const ending = (n) =>
      watcher(
        {
          state: { ends: 0 },
          path_end_cb(model, cached) {
            if (!cached && ++this.state.ends === 1 && model.n === n) this.fail();
          },
        },
        `ends at ${n}`,
      );
    const fork = {
      name: 'fork',
      when: (s) => !s.n,
      run: (s, step) => void Object.assign(s, { n: step.choose([1, 2]) }),
    };
    const result = await search({ state: { n: 0 }, actions: [fork], invariants: [0, 1, 2].map(ending) });
    expect([result.states, traceLengths(result)]).toEqual([3, { 'ends at 1': 1, 'ends at 2': 1 }]);
  });

  it('may not report where the cache cuts a path', async () => {
    const invariant = watcher({
      path_end_cb() {
        this.fail();
      },
    });
    const result = await search({ state: {}, actions: [{ name: 'idle', run: () => {} }], invariants: [invariant] });
    expect(result).toMatchObject({
      verdict: 'error',
      error: { message: expect.stringMatching(/Watcher.*cached_state/) },
    });
  });
});

onEveryPath('the shorthands', (search) => {
  it('always fails on anything falsy', async () => {
    const invariants = [always('missing', (s) => s.missing), always('a number', (s) => 2 - s.n)];
    expect(traceLengths(await search(ticking(3, ...invariants)))).toEqual({ missing: 0, 'a number': 2 });
  });

  it('sometimes fails with an empty trace, and may hold in the first or the last state', async () => {
    const invariants = [0, 3, 4].map((n) => sometimes(`is ${n}`, (s) => s.n === n));
    for (const all of [false, true]) {
      expect(await search(ticking(3, ...invariants), { all })).toMatchObject({
        verdict: 'violation',
        violations: [{ invariant: 'is 4', trace: [] }],
      });
    }
  });

  it('noDeadlock fails at a terminal state, unless that is done', async () => {
    expect(traceLengths(await search(ticking(2, noDeadlock())))).toEqual({ noDeadlock: 2 });
    expect(
      traceLengths(
        await search(
          ticking(
            2,
            noDeadlock((s) => s.n === 1),
          ),
        ),
      ),
    ).toEqual({ noDeadlock: 2 });
    expect(
      (
        await search(
          ticking(
            2,
            noDeadlock((s) => s.n === 2),
          ),
        )
      ).verdict,
    ).toBe('pass');
  });
});
