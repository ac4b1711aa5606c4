import { conform, coveringPaths, defineModel, replay } from 'everypath';
import fc from 'fast-check';
import { expect, test } from 'vitest';

/** `table[state][action]` lists where each choice leads. */
const modelOf = (table: number[][][]) =>
  defineModel({
    states: [{ at: 0 }, { at: 1 }],
    actions: [0, 1, 2].map((action) => ({
      name: `${action}`,
      run: (s, step) => {
        s.at = table[s.at][action][step.choose(table[s.at][action].keys())];
      },
    })),
  });

const SIZE = 9;
const exactly = (item, length) => fc.array(item, { minLength: length, maxLength: length });
const TABLES = fc.sample(exactly(exactly(fc.array(fc.nat(SIZE - 1), { maxLength: 2 }), 3), SIZE), {
  seed: 1,
  numRuns: 40,
}) as number[][][][];

type Move = { from: number; action: string; choice: number; to: number };
const GOALS = {
  states: (_, move: Move) => move.to,
  transitions: (_, move: Move) => JSON.stringify(move),
  pairs: (before: Move, move: Move) => before && `${before.action} ${move.action}`,
  'transition-pairs': (before: Move, move: Move) => before && JSON.stringify([before, move]),
};

test.for(Object.keys(GOALS))('paths cover all %s, as a plain search counts them', async (cover) => {
  for (const table of TABLES) {
    const movesFrom = (from): Move[] =>
      table[from].flatMap((tos, action) => tos.map((to, choice) => ({ from, action: `${action}`, choice, to })));
    const reachable = new Set([0, 1]);
    const wanted = new Set<unknown>(cover === 'states' ? [0, 1] : []);
    for (const state of reachable) {
      for (const move of movesFrom(state)) {
        reachable.add(move.to);
        wanted.add(GOALS[cover](undefined, move));
        for (const next of movesFrom(move.to)) wanted.add(GOALS[cover](move, next));
      }
    }
    const result = await coveringPaths(modelOf(table), { cover, pathLength: 5 } as object);
    const met = new Set<unknown>();
    for (const { initial, trace } of result.paths) {
      if (cover === 'states') met.add(initial);
      let before: Move | undefined;
      for (const { action, choices } of trace) {
        const move = movesFrom(before?.to ?? initial).find((m) => m.action === action && m.choice === choices[0]);
        met.add(GOALS[cover](before, move));
        before = move;
      }
      expect(trace.length).toBeLessThanOrEqual(Math.max(5, result.depth + 2));
    }
    for (const goals of [wanted, met]) goals.delete(undefined);
    expect(met).toEqual(wanted);
    expect(result).toMatchObject({ covered: wanted.size, total: wanted.size, states: reachable.size });
    expect(result.incomplete).toBeUndefined();
  }
});

const endless = defineModel({
  state: { n: 0 },
  actions: [
    {
      name: 'add',
      run: (s, step) => {
        s.n += step.choose([1, 2, 3]);
      },
    },
  ],
});

test('a sample of an endless model follows its seed and its budget, and replays', async () => {
  const sample = (seed) => coveringPaths(endless, { seed, maxPaths: 5, pathLength: 7 });
  const { paths, incomplete } = await sample(1);
  expect(paths.map(({ trace }) => trace.length)).toEqual([7, 7, 7, 7, 7]);
  expect(incomplete?.reason).toBe('sample');
  expect((await sample(1)).paths).toEqual(paths);
  expect((await sample(2)).paths).not.toEqual(paths);
  expect((await replay(endless, paths[0])).verdict).toBe('pass');
});

test.for([
  [{ maxStates: 10 }, 'max-states'],
  [{ maxDepth: 3 }, 'max-depth'],
  [{ maxTime: 0 }, 'max-time'],
])('%j cuts the paths', async ([limit, reason]) => {
  expect((await coveringPaths(endless, limit as object)).incomplete?.reason).toBe(reason);
});

test('options that do not go together are refused', async () => {
  await expect(coveringPaths(endless, { cover: 'states', seed: 1 })).rejects.toThrow('a seed is for a sample');
  await expect(coveringPaths(endless, { maxPath: 1 } as object)).rejects.toThrow('maxPaths');
});

test('a limit on states keeps every transition among those that it allows', async () => {
  const wide = defineModel({
    state: { n: 0 },
    actions: [
      {
        name: 'up',
        run(s, step) {
          s.n = s.n * 50 + 1 + step.choose(Array(50).keys());
        },
      },
      {
        name: 'home',
        run(s) {
          s.n = 0;
        },
      },
    ],
  });
  expect(await coveringPaths(wide, { maxStates: 300 })).toMatchObject({ states: 300, total: 599, covered: 599 });
});

test('a step that throws is thrown', async () => {
  const broken = defineModel({ state: { n: 0 }, actions: [{ name: 'go', run: (s) => void 'ab'[s.n++].length }] });
  await expect(coveringPaths(broken)).rejects.toThrow('"go"');
  const { error } = await conform(broken, { adapter: { reset() {}, apply() {}, observe: () => 1, expect: () => 1 } });
  expect(error).toMatchObject({ action: 'go', trace: { length: 2 } });
});
