import { checkAsync } from 'everypath/async';
import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';
import { generate, run } from './generate.js';
import { bruteForce, onRealNode } from './oracle.js';

const SCALE = Number(process.env.EVERYPATH_ASYNC_SCALE ?? 1);

async function outcomesOf(program, options) {
  const outcomes = new Set();
  const result = await checkAsync(async (t) => void outcomes.add(await run(program, t)), options);
  expect(result.error ?? result.violations[0]).toBeUndefined();
  return { outcomes, result };
}

test('the outcomes of generated programs are those of a brute-force enumeration', async () => {
  let compared = 0;
  for (let seed = 0; seed < 60 * SCALE; seed++) {
    const program = generate(seed);
    const expected = await bruteForce(program, 600 * Math.min(SCALE, 5));
    if (!expected) continue;
    const { outcomes, result } = await outcomesOf(program, program.bounds);
    expect([seed, result.verdict, [...outcomes].sort()]).toEqual([seed, 'pass', [...expected].sort()]);
    compared++;
  }
  expect(compared).toBeGreaterThan(35 * SCALE);
});

test.each([false, true])('real Node gives no other outcome (immediates: %s)', async (immediates) => {
  let compared = 0;
  for (let seed = 0; seed < 16 * SCALE; seed++) {
    const program = generate(`real ${seed}`, { immediates });
    // No bound on the ticks of an interval holds in real time.
    if (program.actors.some(({ steps }) => steps.some(({ kind }) => kind === 'interval'))) continue;
    const options = { faults: program.bounds.faults, lateTimers: 10, lateImmediates: 20, maxExecutions: 2000 };
    const { outcomes, result } = await outcomesOf(program, options);
    if (result.verdict !== 'pass') continue;
    const random = seedrandom.alea(String(seed));
    const real = (await Promise.all(Array.from({ length: 40 }, () => onRealNode(program, random)))).filter(Boolean);
    expect([seed, real.filter((outcome) => !outcomes.has(outcome))]).toEqual([seed, []]);
    compared += real.length;
  }
  expect(compared).toBeGreaterThan(150 * SCALE);
});

test('sampling gives only outcomes that the full search gives, and nearly all of them', async () => {
  let [found, all] = [0, 0];
  for (let seed = 0; seed < 15 * SCALE; seed++) {
    const program = generate(seed);
    const full = await outcomesOf(program, { ...program.bounds, maxExecutions: 300 });
    if (full.result.verdict !== 'pass') continue;
    const { outcomes, result } = await outcomesOf(program, { ...program.bounds, seed, maxExecutions: 600 });
    expect(result.incomplete.reason).toBe('sampling');
    expect([...outcomes].filter((outcome) => !full.outcomes.has(outcome))).toEqual([]);
    found += outcomes.size;
    all += full.outcomes.size;
  }
  expect(found / all).toBeGreaterThan(0.9);
});
