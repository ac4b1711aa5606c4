import type { Interpreter } from '../../../execute/interpreter.js';
import { Driver } from '../../../search/driver.js';
import type { Budget } from '../../../search/limits.js';
import type { SearchOutcome } from '../../../search/outcome.js';
import type { SearchPlan } from '../../../search/plan.js';
import { asSample, type WalkReport, WalkTotals } from '../../../search/random/report.js';
import type { Incomplete } from '../../../search/result.js';
import type { WalksTask } from '../protocol.js';
import type { Run } from './run.js';

const MOST_STEPS_PER_JOB = 200_000;
const FEWEST_JOBS = 16;
const JOBS_AT_ONCE = 256;

/** Hands out ranges of walks, and merges their reports into what one machine would have found. */
export async function walkOnCluster(
  run: Run,
  interpreter: Interpreter,
  budget: Budget,
  plan: SearchPlan,
): Promise<SearchOutcome> {
  const [walks, maxDepth] = [plan.sample?.walks ?? 0, plan.limits.maxDepth ?? 0];
  const totals = new WalkTotals(interpreter.runner.routines.count, plan.all);
  const size = Math.ceil(Math.min(walks / FEWEST_JOBS, MOST_STEPS_PER_JOB / (maxDepth + 1)));
  let cut: Incomplete | undefined;
  const mustStop = (): boolean => {
    if (totals.hasEnded) return true;
    const reason = new Driver(budget).poll({ counts: totals.counts });
    cut ??= reason && budget.describe(reason);
    return cut !== undefined;
  };
  for (let from = 0; from < walks && !mustStop(); ) {
    const tasks = new Map<string, WalksTask>();
    for (; from < walks && tasks.size < JOBS_AT_ONCE; from += size) {
      tasks.set(`walks-${from}`, { kind: 'walks', from, to: Math.min(from + size, walks) });
    }
    for await (const [id, report] of run.perform<WalkReport>(tasks, mustStop)) {
      const task = tasks.get(id) as WalksTask;
      totals.add(task.from, report);
      cut ??= report.cut;
      // A report lists the fingerprints that its walks met, and they would pile up.
      await run.ask(run.store.forget(id, task));
    }
  }
  return asSample(interpreter.program, { ...totals.outcome(), cut }, plan);
}
