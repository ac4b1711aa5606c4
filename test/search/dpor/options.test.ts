import { always, eventually, noDeadlock, sometimes } from 'everypath';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { CachedRound } from '../../../dist/src/search/reduce/dpor/cached/round.js';
import { COUNTER, folder } from '../../cli/support.js';
import { actionsOf, watcher } from '../../support/engine.js';
import { logged } from '../../support/logged.js';
import { assert, assertion, assign, CACHED, counters, MODES, STATELESS, search, thread } from './support.js';

afterEach(() => vi.restoreAllMocks());

describe.each(MODES)('a %s search', (_, mode) => {
  const endless = counters(2, Infinity);

  it('stops at each limit, and is then incomplete', async () => {
    const limits = { maxStates: 50, maxDepth: 5, maxTime: 0.05, maxMemory: 1 };
    const reasons = [];
    for (const [name, limit] of Object.entries(limits)) {
      const { verdict, incomplete } = await search(endless, { ...mode, [name]: limit });
      reasons.push(`${verdict} ${incomplete.reason}`);
    }
    expect(reasons).toEqual(['states', 'depth', 'time', 'memory'].map((what) => `incomplete max-${what}`));
    expect(await search(endless, { ...mode, maxStates: 50 })).toMatchObject({
      states: 50,
      incomplete: { growing: { field: 'n[0]' } },
    });
  });

  it('reports progress, and stops when it is told to', async () => {
    const controller = new AbortController();
    const onProgress = ({ states }) => states > 0 && controller.abort();
    const { incomplete } = await search(endless, { ...mode, signal: controller.signal, onProgress });
    expect(incomplete.reason).toBe('interrupted');
  });

  it('finds what lies within the depth limit, and nothing beyond it', async () => {
    const spec = counters(3, 4, { invariants: [always('last is small', (s) => s.n[2] < 2)] });
    expect((await search(spec, { ...mode, maxDepth: 2 })).verdict).toBe('violation');
    expect((await search(spec, { ...mode, maxDepth: 1 })).verdict).toBe('incomplete');
  });

  it('shrinks its trace, and does not call it a shortest one', async () => {
    const spec = counters(3, 2, { invariants: [always('last is small', (s) => s.n[2] < 2)] });
    const [violation] = (await search(spec, mode)).violations;
    expect([actionsOf(violation), violation.shortest]).toEqual([['count(2)', 'count(2)'], false]);
  });

  it('meets an error that only one order has, and gives the path to it', async () => {
    const boom = (s) => {
      if (s.x === 0 && s.y === 1) throw new Error('boom');
      return false;
    };
    const actions = [thread('P', assign('x', 1)), thread('Q', assign('y', 1)), { name: 'R', when: boom, run() {} }];
    const { error } = await search({ state: { x: 0, y: 0, pc: { P: 0, Q: 0 } }, actions }, mode);
    expect([error.message, actionsOf(error)]).toEqual(['the guard of action "R" threw: boom', ['Q0']]);
  });

  it('refuses a model that is not deterministic', async () => {
    let outside = 0;
    const actions = [{ name: 'leak', when: (s) => s.n === 0, run: (s) => assign('n', ++outside)(s) }];
    expect((await search({ state: { n: 0 }, actions }, mode)).error.message).toContain('changed outside');
  });

  it('warns only of the action that no order enables', async () => {
    const { state, actions } = counters(2, 2);
    const probe = (name, when) => ({ name, when: (s) => !s.probed && when(s), run: assign('probed', true) });
    const probes = [probe('rare', (s) => s.n[0] === 0 && s.n[1] === 2), probe('never', (s) => s.n[0] === 3)];
    const invariants = [sometimes('rarely', (s) => s.n[0] === 1 && s.n[1] === 2), noDeadlock((s) => s.n[0] === 2)];
    const result = await search({ state: { ...state, probed: false }, actions: [actions, probes], invariants }, mode);
    expect([result.verdict, result.warnings]).toEqual(['pass', ['action "never" was never enabled']]);
  });
});

describe.each([
  ['cached', CACHED],
  ['stateless', STATELESS],
])('a %s reduction', (_, mode) => {
  it('fires path_end(model, true) where it prunes', async () => {
    const spy = watcher({ path_end_cb: (s, cached) => void (cached && console.debug(s.n.join())) });
    const [cuts, result] = await logged(() => search(counters(2, 1, { invariants: [spy] }), mode));
    expect([result.reduction.pruned, [...new Set(cuts)]]).toEqual([1, ['0,0']]);
  });

  it('is refused with liveness, symmetry and a strategy', async () => {
    const mixes = [
      [{ invariants: [eventually('done', (s) => s.n[0] === 1)] }, {}],
      [{ symmetry: [['n']] }, { symmetry: true }],
      [{ strategies: { first: (_, enabled) => enabled.slice(0, 1) } }, { strategy: 'first' }],
    ];
    for (const [more, options] of mixes) {
      const { error } = await search(counters(2, 1, more), { ...mode, ...options });
      expect(error.message).toMatch(/cannot be used with .*: /);
    }
  });
});

describe('the cached reduction', () => {
  it("is the model's to ask for, and the caller's to turn off", async () => {
    const spec = counters(3, 2, { reduction: 'dpor' });
    expect([(await search(spec)).states, (await search(spec, { reduction: 'none' })).states]).toEqual([7, 27]);
  });

  it('leaves a model with floors to the plain search, where a stateless search refuses it', async () => {
    const spec = counters(3, 2, { floors: [{ action: 'count(0)', min: 18 }] });
    const { verdict, reduction } = await search(spec, CACHED);
    expect([verdict, reduction.note]).toEqual(['pass', expect.stringContaining('coverage floors')]);
    expect((await search(spec, STATELESS)).error.message).toContain("cannot be used with the model's coverage floors");
  });

  it('does not put a thread off for ever in an endless space', async () => {
    const { state, actions } = counters(1, Infinity);
    const late = thread(
      'Q',
      () => {},
      () => {},
      assert(() => false),
    );
    const spec = { state: { ...state, pc: { Q: 0 } }, actions: [actions, late], invariants: [assertion()] };
    expect((await search(spec, { ...CACHED, maxStates: 10_000 })).verdict).toBe('violation');
  });
});

describe('verifyReduction', () => {
  const racy = () => ({
    state: { y: 0, pc: { P: 0, Q: 0 } },
    actions: [
      thread(
        'P',
        assert((s) => s.y === 0),
      ),
      thread('Q', () => {}, assign('y', 1)),
    ],
    invariants: [assertion()],
  });

  it.each([true, false])('gives the verdict that both searches agree on, with cache %s', async (cache) => {
    const options = { verifyReduction: true, cache };
    expect(await search(counters(3, 2), options)).toMatchObject({
      verdict: 'pass',
      states: 7,
      verification: { agrees: true, plain: { states: 27 } },
    });
    expect(await search(racy(), options)).toMatchObject({ verdict: 'violation', verification: { agrees: true } });
  });

  it('is an error when the reduction loses a violation', async () => {
    vi.spyOn(CachedRound.prototype, 'isStale').mockReturnValue(false);
    const { verdict, error, verification } = await search(racy(), { verifyReduction: true });
    expect([verdict, verification.agrees]).toEqual(['error', false]);
    expect(error.message).toContain('only the plain search violated Assertion');
  });

  it('is incomplete when the plain search is', async () => {
    const { verdict, verification } = await search(counters(3, 2), { verifyReduction: true, maxStates: 10 });
    expect([verdict, verification.agrees]).toEqual(['incomplete', undefined]);
  });

  it('needs a reduction to verify', async () => {
    const { error } = await search(counters(1, 1), { verifyReduction: true, reduction: 'none' });
    expect(error.message).toContain('nothing to compare');
  });
});

it('takes its flags on the command line, for mutate too', async () => {
  const { json } = folder({ 'm.ts': COUNTER });
  expect(await json('check', 'm.ts', '--no-cache')).toMatchObject({ exitCode: 0, executions: 5 });
  expect(await json('mutate', 'm.ts', '--verify-reduction')).toMatchObject({
    exitCode: 0,
    mutants: [{ ok: true, result: { verification: { agrees: true } } }],
  });
});
