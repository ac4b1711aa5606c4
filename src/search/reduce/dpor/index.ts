import type { Interpreter } from '../../../execute/interpreter.js';
import { DepthFirstRound, everyTransition, type Policy } from '../../depth-first/search.js';
import { Budget } from '../../limits.js';
import type { SearchOutcome } from '../../outcome.js';
import type { Reduction } from '../../result.js';
import { CachedRound } from './cached/round.js';
import { ReductionContext, type Round } from './context.js';
import { Rounds } from './rounds.js';
import { OptimalDpor } from './stateless/optimal.js';
import { sleepSets } from './stateless/sleep-sets.js';

type Options = ReductionContext['options'];
export type PlainSearch = (budget: Budget) => Promise<SearchOutcome>;

/** Work is counted in states, so that the same model always gives the same counts. */
const FIRST_REVIEW = 4096;
const REVIEW_GROWTH = 8;
const WORK_PER_MISS = 8;
/** A round that has only just begun says nothing about how much it will prune. */
const FEWEST_TRANSITIONS_REVIEWED = 256;
/** Below this share of transitions pruned, the reduction is not worth its cost. A long search asks for more. */
const worthwhileShare = (work: number): number => (work < 100_000 ? 1 / 50 : 1 / 4);
const TRIAL_STATES_PER_WORK = 32;

export async function searchStateless(
  interpreter: Interpreter,
  budget: Budget,
  options: Options,
  reduces: boolean,
): Promise<SearchOutcome> {
  const context = new ReductionContext(interpreter, budget, options, reduces ? 'stateless' : 'unreduced');
  const isBounded = budget.limits.maxDepth !== undefined;
  if (reduces && isBounded) context.fallbackReason = 'the depth is limited, so only sleep sets were used';
  const optimal: Policy = (path) => new OptimalDpor(context, path, 'wakeup trees');
  const policy = !reduces ? everyTransition : isBounded ? sleepSets : optimal;
  const firstRound = (): Round => new DepthFirstRound(context, policy);
  const { reduction, ...outcome } = (await new Rounds(context, firstRound).run()) as SearchOutcome;
  return { ...outcome, executions: outcome.counts.terminalStates, ...(reduces && { reduction }) };
}

/** Marks an outcome of the plain search that stands in for a reduced one. */
export function unreduced(
  outcome: SearchOutcome,
  reason: string,
  conflicts: Reduction['conflicts'] = [],
): SearchOutcome {
  const note = `${reason}, so the plain search was used`;
  return { ...outcome, reduction: { method: 'none', pruned: 0, blocked: 0, conflicts, note } };
}

/** The plain search's outcome, unless it needs more than this many states. */
async function tryPlain(
  plain: PlainSearch,
  context: ReductionContext,
  states: number,
): Promise<SearchOutcome | undefined> {
  const { budget, options } = context;
  const { maxStates = Infinity, maxTime, onProgress } = budget.limits;
  const trial = new Budget({
    ...budget.limits,
    maxStates: Math.min(maxStates, states),
    maxTime: maxTime === undefined ? undefined : maxTime - budget.seconds,
    onProgress: (progress) => onProgress?.({ ...progress, seconds: budget.seconds }),
  });
  const outcome = await plain(trial);
  budget.runaway = trial.runaway;
  for (const finding of outcome.findings) context.findings.set(finding.check, finding);
  const hasAnswer = outcome.failure || (!options.all && outcome.findings.length > 0);
  if (outcome.cut?.reason === 'max-states' && !hasAnswer) return undefined;
  const cut = outcome.cut && !hasAnswer ? budget.describe(outcome.cut.reason, outcome.cut.growing) : undefined;
  const findings = [...context.findings.values()];
  return unreduced({ ...outcome, findings, cut }, 'pruning did not pay', context.conflicts.worst());
}

/**
 * Now and then the plain search, which is faster by the state, gets a try. Where little is being pruned it is a long
 * one, but still only a try, because a few early prunings may have cut off most of the space. Elsewhere it is a short
 * one, for the sake of endless spaces: they close no cycle, so the reduction can put an action off for ever.
 */
export async function searchCached(
  interpreter: Interpreter,
  budget: Budget,
  options: Options,
  plain: PlainSearch,
): Promise<SearchOutcome> {
  const context = new ReductionContext(interpreter, budget, options, 'cached');
  const work = (): number => context.visits + context.runs.misses * WORK_PER_MISS;
  let reviewAt = FIRST_REVIEW;
  const driver = new Rounds(
    context,
    () => new CachedRound(context),
    () => work() >= reviewAt && context.counts.transitions >= FEWEST_TRANSITIONS_REVIEWED,
  );
  for (;;) {
    let outcome = await driver.run();
    if (!outcome && !context.limitReached) {
      const { pruned, counts } = context;
      const pays = pruned > (pruned + counts.transitions) * worthwhileShare(work());
      outcome = await tryPlain(plain, context, pays ? counts.states : work() * TRIAL_STATES_PER_WORK);
      // The reduced search will meet the same limit, and has more to show.
      if (pays && outcome?.cut) outcome = undefined;
    }
    if (outcome) return outcome;
    reviewAt = work() * REVIEW_GROWTH;
  }
}
