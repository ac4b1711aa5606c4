import { expect, it } from 'vitest';
import { countTo, onEveryPath, traceLengths, watcher } from '../support/engine.js';

// Five states and nine transitions: four of `count`, each of which ticks twice, and five of `idle`.
const spec = (extra = {}) => ({
  state: { n: 0 },
  actions: [
    countTo(4, (s, step) => {
      step.emit('tick', s.n);
      step.emit('tick', s.n);
    }),
    { name: 'idle', run: () => {} },
  ],
  invariants: [
    watcher({
      tick_cb(n) {
        if (n % 2 === 0) this.cover('even');
      },
    }),
  ],
  ...extra,
});

onEveryPath('coverage', (search) => {
  it('counts actions, each firing of a test point, and a label once for each transition', async () => {
    expect(await search(spec())).toMatchObject({
      states: 5,
      coverage: { actions: { count: 4, idle: 5 }, testPoints: { tick: 8 }, labels: { even: 2 } },
      warnings: [],
    });
  });

  it('takes names that objects inherit', async () => {
    const names = ['constructor', '__proto__'];
    const actions = names.map((name) => ({ name, run: (_s, step) => step.emit(name) }));
    const { coverage } = await search({ state: {}, actions });
    for (const counts of [coverage.actions, coverage.testPoints]) {
      expect(new Map(Object.entries(counts))).toEqual(new Map(names.map((name) => [name, 1])));
    }
  });

  it.each([
    [{ action: 'count', ratio: 0.44 }, { ratio: 0.45 }],
    [{ action: 'idle', ratio: 1, per: 'states' }, { ratio: 1.01 }],
    [{ testPoint: 'tick', ratio: 2, per: { action: 'count' } }, { min: 1 }],
    [{ label: 'even', ratio: 0.25, per: { testPoint: 'tick' } }, { ratio: 0.26 }],
    [{ label: 'even', min: 2 }, { min: 3 }],
    [{ label: 'even', min: 1 }, { label: 'odd' }],
  ])('meets the floor %j, but not with %j', async (floor, raised) => {
    expect((await search(spec({ floors: [floor] }))).verdict).toBe('pass');
    const missed = await search(spec({ floors: [{ ...floor, ...raised, name: 'enough' }] }), { all: false });
    expect([missed.verdict, traceLengths(missed)]).toEqual(['violation', { enough: 0 }]);
  });

  it('does not judge a floor on part of the space', async () => {
    const result = await search(spec({ floors: [{ label: 'even', min: 2 }] }), { maxDepth: 1 });
    expect(result).toMatchObject({ verdict: 'incomplete', violations: [] });
  });

  it.each([[{ action: 'cuont', min: 1 }], [{ action: 'count', ratio: 1, per: { action: 'cuont' } }]])(
    'does not pass the floor %j, which names no action',
    async (floor) => {
      const result = await search(spec({ floors: [floor] }));
      expect(['error', 'violation']).toContain(result.verdict);
      expect(JSON.stringify([result.error, result.violations])).toContain('cuont');
    },
  );
});

onEveryPath('warnings', (search) => {
  it('name each action that was never enabled', async () => {
    const stuck = { name: 'stuck', run: (_s, step) => void step.choose([]) };
    const result = await search({ state: { n: 0 }, actions: [countTo(1), { ...countTo(0), name: 'shut' }, stuck] });
    expect(result.verdict).toBe('pass');
    expect(result.warnings.join('\n')).toMatch(/shut[\s\S]*stuck/);
    expect(result.warnings.join('\n')).not.toContain('count');
  });

  it.each([
    ['tikc_cb', /tikc_cb.*tick/],
    ['transiton_end_cb', /transiton_end_cb.*transition_end/],
  ])('name %s, which never fired, and the nearest test point', async (method, warning) => {
    const { warnings } = await search(spec({ invariants: [watcher({ [method]() {} })] }));
    expect(warnings).toEqual([expect.stringMatching(warning)]);
  });

  it('name a path_end_cb only in a model with no terminal state', async () => {
    const invariants = [watcher({ path_end_cb() {} })];
    expect((await search(spec({ invariants }))).warnings).toEqual([expect.stringMatching(/path_end_cb.*terminal/)]);
    expect((await search({ state: { n: 0 }, actions: [countTo(1)], invariants })).warnings).toEqual([]);
  });
});
