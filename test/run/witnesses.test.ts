import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { check, defineModel, loadModel, replay, sometimes } from 'everypath';
import { expect, it, onTestFinished } from 'vitest';
import { countTo } from '../support/engine.js';

const grid = await loadModel(join(import.meta.dirname, '../fixtures/explain/grid.ts'));
const lengths = ({ witnesses, error }) =>
  error ?? Object.fromEntries(witnesses.map(({ property, trace }) => [property, trace.length]));
const SHORTEST = { start: 0, near: 3, far: 13 };

it('a witness is a shortest trace that replays, and is given only when asked for', async () => {
  const result = await check(grid, { witnesses: true, workers: 1 });
  expect([result.verdict, lengths(result)]).toEqual(['pass', SHORTEST]);
  expect(result.witnesses[1]).toMatchObject({
    shortest: true,
    why: ['s.x >= 1 is true, where s.x = 1', 's.z >= 2 is true, where s.z = 2'],
  });
  expect((await replay(grid, result.witnesses[2])).verdict).toBe('pass');
  expect(await check(grid, { workers: 1 })).not.toHaveProperty('witnesses');
});

it('a witness is as short on threads, and across a resume', { timeout: 120_000 }, async () => {
  const threaded = await check(grid, { witnesses: true, workers: 2, tuning: { smallestShare: 1 } });
  expect([threaded.threads, lengths(threaded)]).toEqual([2, SHORTEST]);

  const folder = mkdtempSync(join(tmpdir(), 'everypath-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  expect((await check(grid, { checkpoint: folder, maxDepth: 6, workers: 1 })).verdict).toBe('incomplete');
  expect(lengths(await check(grid, { witnesses: true, resume: folder, workers: 1 }))).toEqual(SHORTEST);
});

it.each([{ reduction: 'dpor' }, { cache: false }, { reduction: 'dpor', cache: false }])(
  'a witness is shrunk under %j, and a sometimes that fails has none',
  async (options) => {
    const model = defineModel({
      state: { n: 0, on: false },
      actions: [countTo(2), { name: 'switch', when: (s) => !s.on, run: (s) => void Object.assign(s, { on: true }) }],
      invariants: [sometimes('early', (s) => s.on && s.n === 0), sometimes('never', (s) => s.n > 2)],
    });
    const result = await check(model, { ...options, witnesses: true });
    expect([lengths(result), result.violations[0].invariant]).toEqual([{ early: 1 }, 'never']);
  },
);
