import { check } from 'everypath';
import { expect } from 'vitest';
import { build, render } from '../../differential/blueprint.js';
import { boundsOf } from '../../differential/compare.js';
import { replay, summarise } from '../../oracle/graph.js';

const FIRST_SEED = Number(process.env.EVERYPATH_SEED ?? 0);

export const seeds = (count) => Array.from({ length: Math.ceil(count) }, (_, index) => FIRST_SEED + index);
const reached = (counts) => Object.keys(counts).filter((name) => counts[name] > 0);
const everReached = (coverage) => Object.values(coverage).map((counts) => reached(counts).sort());

/** Runs a reduced search, and fails unless it finds just what the whole graph holds, by real paths. */
export async function compare(seed, { blueprint, graph }, { tuning = {}, ...options }) {
  const settings = { reduction: 'dpor', all: true, tuning: { audit: false, ...tuning }, ...options };
  const result = await check(build(blueprint), settings);
  const expected = summarise(graph);
  const context = `seed ${seed} with ${JSON.stringify(settings)}\n${render(blueprint)}\n`;
  expect(result.error?.message ?? result.verdict, context).toBe(expected.verdict);
  for (const violation of result.violations.filter(({ pathless }) => !pathless)) {
    expect(
      replay(graph, violation)?.map(({ invariant }) => invariant),
      context,
    ).toContain(violation.invariant);
  }
  if (!settings.all) return result;
  expect([result.violations.map(({ invariant }) => invariant).sort(), everReached(result.coverage)], context).toEqual([
    [...Object.keys(expected.shortest), ...expected.unmet].sort(),
    everReached(expected.coverage),
  ]);
  if (settings.cache !== false) {
    expect(result.terminalStates, context).toBeGreaterThanOrEqual(boundsOf(graph).least.terminalStates);
    expect(result.terminalStates, context).toBeLessThanOrEqual(boundsOf(graph).most.terminalStates);
  }
  return result;
}

/** Counts the models for which each thing is so, and gives their shares. */
export function census(total: number) {
  const shares: Record<string, number> = {};
  const note = (facts) => {
    for (const [name, isSo] of Object.entries(facts)) shares[name] = (shares[name] ?? 0) + Number(isSo) / total;
  };
  return { shares, note };
}
