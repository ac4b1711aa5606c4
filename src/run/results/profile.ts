import type { Interpreter } from '../../execute/interpreter.js';
import type { CheckResult, Counts, ProfileRow } from '../../search/result.js';
import { counted, grouped, printable } from '../../trace/text.js';

/** Code is slow if it ran this often, and in this share of the states. */
const SLOW = { runs: 250_000, share: 1 / 4 };

/** The code that ran most often comes first. */
export function profileOf({ profile, runner }: Interpreter): ProfileRow[] {
  return Array.from(profile.runs, (runs, routine) => {
    const read = profile.mostMissed(routine);
    return { code: runner.routines.describe(routine), runs, ...(read !== undefined && { read }) };
  })
    .filter(({ runs }) => runs > 0)
    .sort((left, right) => right.runs - left.runs);
}

export const slowestIn = ([first]: readonly ProfileRow[], { states }: Counts): ProfileRow | undefined =>
  first?.read !== undefined && first.runs >= Math.max(SLOW.runs, states * SLOW.share) ? first : undefined;

export function printSlow({ slow }: CheckResult): string[] {
  if (!slow) return [];
  const line = `${slow.code} ran ${counted(slow.runs, 'time')}, as its read of ${slow.read} keeps missing the cache`;
  return [`  slow: ${printable(line)}; see --profile`];
}

export function printProfile({ profile, states }: CheckResult): string[] {
  const rows = (profile ?? []).map(({ code, runs, read }) => {
    const figures = `${grouped(runs).padStart(13)}  ${(runs / Math.max(states, 1)).toFixed(3).padStart(9)}`;
    return `${figures}  ${printable(read === undefined ? code : `${code}, which misses most on ${read}`)}`;
  });
  return rows.length > 0 ? [`${'runs'.padStart(13)}  per state  of`, ...rows] : [];
}
