import type { Interpreter } from '../../execute/interpreter.js';
import { Budget } from '../limits.js';
import type { Outcome } from '../outcome.js';
import type { Reduction } from '../result.js';
import { CachedRound } from './cached.js';
import { DepthFirstRound } from './depth-first.js';
import { Driver } from './driver.js';
import { OptimalRound } from './optimal.js';
import { type Round, Survey } from './survey.js';

type Options = Survey['options'];
export type PlainSearch = (budget: Budget) => Promise<Outcome>;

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
): Promise<Outcome> {
  const survey = new Survey(interpreter, budget, options);
  const isBounded = budget.limits.maxDepth !== undefined;
  if (reduces && isBounded) survey.note = 'the depth is limited, so only sleep sets were used';
  const firstRound = (): Round =>
    reduces && !isBounded
      ? new OptimalRound(survey, 'wakeup trees')
      : new DepthFirstRound(survey, reduces ? 'sleep sets' : 'none');
  const { reduction, ...outcome } = (await new Driver(survey, firstRound).run()) as Outcome;
  return { ...outcome, executions: outcome.counts.terminalStates, ...(reduces && { reduction }) };
}

/** Marks an outcome of the plain search that stands in for a reduced one. */
export function unreduced(outcome: Outcome, reason: string, conflicts: Reduction['conflicts'] = []): Outcome {
  const note = `${reason}, so the plain search was used`;
  return { ...outcome, reduction: { method: 'none', pruned: 0, blocked: 0, conflicts, note } };
}

/** The plain search's outcome, unless it needs more than this many states. */
async function tryPlain(plain: PlainSearch, survey: Survey, states: number): Promise<Outcome | undefined> {
  const { budget, options } = survey;
  const { maxStates = Infinity, maxTime, onProgress } = budget.limits;
  const trial = new Budget({
    ...budget.limits,
    maxStates: Math.min(maxStates, states),
    maxTime: maxTime === undefined ? undefined : maxTime - budget.seconds,
    onProgress: (progress) => onProgress?.({ ...progress, seconds: budget.seconds }),
  });
  const outcome = await plain(trial);
  budget.runaway = trial.runaway;
  for (const finding of outcome.findings) survey.findings.set(finding.check, finding);
  const hasAnswer = outcome.failure || (!options.all && outcome.findings.length > 0);
  if (outcome.cut?.reason === 'max-states' && !hasAnswer) return undefined;
  const cut = outcome.cut && !hasAnswer ? budget.describe(outcome.cut.reason, outcome.cut.growing) : undefined;
  const findings = [...survey.findings.values()];
  return unreduced({ ...outcome, findings, cut }, 'pruning did not pay', survey.figures.conflicts.worst());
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
): Promise<Outcome> {
  const survey = new Survey(interpreter, budget, options);
  const work = (): number => survey.visits + survey.known.cache.misses * WORK_PER_MISS;
  let reviewAt = FIRST_REVIEW;
  const driver = new Driver(
    survey,
    () => new CachedRound(survey),
    () => work() >= reviewAt && survey.figures.counts.transitions >= FEWEST_TRANSITIONS_REVIEWED,
  );
  for (;;) {
    let outcome = await driver.run();
    if (!outcome && !survey.cut) {
      const { pruned, counts } = survey.figures;
      const pays = pruned > (pruned + counts.transitions) * worthwhileShare(work());
      outcome = await tryPlain(plain, survey, pays ? counts.states : work() * TRIAL_STATES_PER_WORK);
      // The reduced search will meet the same limit, and has more to show.
      if (pays && outcome?.cut) outcome = undefined;
    }
    if (outcome) return outcome;
    reviewAt = work() * REVIEW_GROWTH;
  }
}
