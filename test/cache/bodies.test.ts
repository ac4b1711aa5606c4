import { check, defineModel } from 'everypath';
import { expect, it } from 'vitest';
import { disagreement } from '../differential/compare.js';
import { explore } from '../oracle/search.js';

const queued = (sumOf) =>
  defineModel({}, () => ({
    state: { queue: [], spare: [], sum: 0 },
    actions: [
      { name: 'put', when: (s) => s.queue.length < 5, run: (s, step) => void s.queue.push(step.choose([0, 1])) },
      { name: 'save', when: (s) => s.spare.length < 3, run: (s) => void s.spare.push(0) },
      {
        name: 'take',
        when: (s) => s.queue.length > 0 && s.spare.length !== 2,
        run: (s, step) => {
          s.sum = sumOf(s, step);
        },
      },
    ],
  }));

// The guard is true on 15 paths, and the first two bodies have 18 for each length.
it.each([
  ['ignores the lengths', (s) => (s.sum + s.queue.shift()) % 9, 120],
  ['reads a length again', (s) => (s.sum + s.queue.shift() + s.queue.length) % 9, 200],
  ['reads nothing', () => 1, 30],
  ['may have no branch', (s, step) => step.choose(s.spare) + 1, 40],
])("records a body that %s once for all of its guard's paths", async (_, sumOf, mostRuns) => {
  const model = queued(sumOf);
  const result = await check(model, { all: true, profile: true, tuning: { fallback: 'never', audit: false } });
  expect(disagreement(explore(model), result, true)).toBeUndefined();
  expect(result.profile.find(({ code }) => code.includes('take')).runs).toBeLessThan(mostRuns);
});
