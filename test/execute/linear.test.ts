import { always, check, defineModel, ValueSet } from 'everypath';
import { describe, expect, it } from 'vitest';
import { Runner } from '../../dist/src/execute/runner.js';

const range = (size) => Array.from({ length: size }, (_, index) => index);

const choosing = (values, size) => ({
  state: { x: -1 },
  actions: [
    {
      name: 'pick',
      when: (s) => s.x < 0,
      run: (s, step) => {
        s.x = step.choose(values);
      },
    },
  ],
  invariants: [always('not the last', (s) => s.x < size - 1)],
});

/** Each has a violation, so that its trace is confirmed too. */
const SPECS = {
  'the values of a choice': (size) => choosing(range(size), size),
  'the members of a ValueSet': (size) => choosing(new ValueSet(range(size)), size),
  'the actions': (size) => ({
    state: { x: 0 },
    actions: range(size).map((index) => ({
      name: `set(${index})`,
      run: (s) => {
        s.x = index === size - 1 ? 2 : 1;
      },
    })),
    invariants: [always('not the last', (s) => s.x < 2)],
  }),
};

describe('the runs of user code', { timeout: 120_000 }, () => {
  it.each(Object.entries(SPECS))('grow no faster than %s', async (_name, specOf) => {
    // Every run passes through here, and a model may count nothing itself.
    const { prototype } = Runner;
    const { checkOutside } = prototype;
    let runs = 0;
    prototype.checkOutside = function (routine) {
      runs++;
      checkOutside.call(this, routine);
    };
    const runsAt = async (size) => {
      runs = 0;
      expect((await check(defineModel(specOf(size)), { all: true, workers: 1 })).verdict).toBe('violation');
      return runs;
    };
    try {
      // The search, its audits and the confirmation each take every branch, a fixed number of times in all.
      for (const size of [200, 1600]) {
        const each = (await runsAt(size)) / size;
        expect(each).toBeGreaterThan(1);
        expect(each).toBeLessThan(16);
      }
    } finally {
      prototype.checkOutside = checkOutside;
    }
  });
});
