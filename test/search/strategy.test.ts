import { check, defineModel, noDeadlock, simulate, sometimes } from 'everypath';
import { expect, it } from 'vitest';
import { countTo, onEveryPath, watcher } from '../support/engine.js';
import { logged } from '../support/logged.js';

const jump = {
  name: 'jump',
  when: (s) => s.n < 3,
  run: (s, step) => {
    s.n += step.choose([2, 3]);
    step.emit('jumped');
  },
};
const spec = (strategy, invariants = []) => ({
  state: { n: 0, seen: new Set() },
  actions: [countTo(3), jump],
  strategies: { mine: strategy },
  invariants,
});

onEveryPath('a strategy', (search) => {
  const follow = (...args) => search(spec(...args), { strategy: 'mine' });

  it('passes if it drops nothing, and is not used unless named', async () => {
    expect(await follow((_, enabled) => new Set(enabled))).toMatchObject({ verdict: 'pass', states: 6 });
    expect(await search(spec(() => []))).toMatchObject({ verdict: 'pass', states: 6 });
  });

  it('gets the state and the names of the enabled actions', async () => {
    const [calls] = await logged(() => follow((s, enabled) => console.debug(s.n, s.seen.size, enabled) ?? ['count']));
    expect([...new Set(calls)]).toEqual(['0 0 count,jump', '1 0 count,jump', '2 0 count,jump']);
  });

  it('leaves what it drops out of the counts, the coverage and the verdict', async () => {
    const invariants = [
      watcher({
        jumped_cb() {
          this.fail();
        },
      }),
      sometimes('far', (s) => s.n === 5),
    ];
    const result = await follow(() => ['count'], invariants);
    expect(result).toMatchObject({ verdict: 'incomplete', states: 4, transitions: 3, terminalStates: 1 });
    expect(result.incomplete).toEqual({ reason: 'strategy', message: 'the strategy "mine" dropped 6 transitions' });
    expect(result.coverage).toEqual({ actions: { count: 3, jump: 0 }, testPoints: {}, labels: {} });
    expect(result.warnings.join()).not.toContain('never enabled');
  });

  it('never makes a state terminal', async () => {
    const ending = watcher({
      path_end_cb(_, cached) {
        if (!cached) this.fail();
      },
    });
    expect(await follow(() => [], [noDeadlock(), ending])).toMatchObject({ verdict: 'incomplete', terminalStates: 0 });
  });

  it.each([
    [(s, enabled) => (s.n === 2 ? s.no.such : enabled), 'threw: Cannot read'],
    [(s, enabled) => (s.n === 2 ? s.seen.add(1) : enabled), 'wrote to seen'],
    [(s, enabled) => (s.n === 2 ? ['cuont'] : enabled), `returned the unknown action 'cuont'; did you mean "count"?`],
    [(s, enabled) => (s.n === 2 ? 'count' : enabled), "returned 'count', not a list"],
    [(s, enabled) => (s.n === 2 ? undefined : enabled), 'returned undefined, not a list'],
  ])('that is broken is named, with the path: %#', async (strategy, message) => {
    const { error } = await follow(strategy);
    expect(error.message).toContain(`strategy "mine" ${message}`);
    expect(error.trace).toEqual([{ action: 'jump', choices: [2] }]);
  });
});

it('refuses an unknown strategy', async () => {
  const { error } = await check(defineModel(spec(() => [])), { strategy: 'toString' });
  expect(error.message).toBe('unknown strategy "toString"; did you mean "mine"?');
});

it('guides random walks too', async () => {
  const model = defineModel(spec((s) => (s.n < 2 ? ['count'] : []), [noDeadlock()]));
  const result = await simulate(model, { seed: 1, walks: 10, strategy: 'mine' });
  expect(result).toMatchObject({ verdict: 'incomplete', coverage: { actions: { count: 20, jump: 0 } } });
});
