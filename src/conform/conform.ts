import { compile } from '../model/program.js';
import type { Model } from '../model/spec.js';
import { warnOf } from '../run/assert.js';
import { errorReport } from '../run/results/error-report.js';
import { emptyResult } from '../run/results/results.js';
import type { CheckResult } from '../search/result.js';
import { ModelError, messageOf, UserError } from '../support/errors.js';
import { Interrupted } from '../support/interruption.js';
import { ANYTHING, BOOLEAN, COUNT, checkFields, type Rule } from '../support/validate.js';
import { addExplanations } from '../trace/explain/on-demand.js';
import { PLAIN } from '../trace/text.js';
import type { Counterexample } from '../trace/types.js';
import { Campaign } from './campaign.js';
import { COVER_RULES, type CoverOptions, type CoverSummary, Plan, POSITIVE } from './cover/plan.js';
import type { Adapter } from './drive/adapter.js';
import type { Divergence } from './drive/divergence.js';
import { checkAdapter, Driver } from './drive/drive.js';
import { violationsMet } from './own-violations.js';
import { printConformance } from './print.js';

export interface ConformOptions<State = never, Parameters = object> extends CoverOptions<State, Parameters> {
  /** An adapter, or a function that makes one for each worker, counted from 0. */
  adapter: Adapter<State> | ((worker: number) => Adapter<State> | Promise<Adapter<State>>);
  /** How many adapters run paths at once. */
  workers?: number;
  /** In seconds, for each call of the adapter. */
  stepTimeout?: number;
  /** How many simpler paths may be tried on the real system. */
  maxShrinks?: number;
  /** Goes on past a divergence, and reports one path for each symptom. */
  all?: boolean;
}

export interface ConformResult
  extends CoverSummary,
    Pick<CheckResult, 'verdict' | 'model' | 'params' | 'coverage' | 'warnings' | 'seconds' | 'error'> {
  /** The divergences, if there are any. Otherwise, what the model itself violates. */
  violations: (Counterexample & Partial<Divergence>)[];
  /** What was run on the real system, apart from shrinking. */
  paths: number;
  steps: number;
}

const RULES: Record<keyof ConformOptions, Rule> = {
  ...COVER_RULES,
  adapter: ANYTHING,
  workers: POSITIVE,
  stepTimeout: ['a number above zero', (value) => typeof value === 'number' && value > 0],
  maxShrinks: COUNT,
  all: BOOLEAN,
};

const DEFAULT_STEP_SECONDS = 30;
const DEFAULT_SHRINKS = 500;

async function adaptersOf({ adapter, workers = 1 }: ConformOptions<unknown>): Promise<Adapter[]> {
  const adapters: Adapter[] = [];
  while (adapters.length < workers) {
    let made: unknown = adapter;
    try {
      if (typeof adapter === 'function') made = await adapter(adapters.length);
    } catch (cause) {
      if (cause instanceof UserError || cause instanceof Interrupted) throw cause;
      throw new ModelError(`making the adapter threw: ${messageOf(cause)}`, { cause });
    }
    checkAdapter('the adapter', made);
    if (adapters.includes(made)) {
      throw new UserError('each worker needs an adapter of its own, so give a function that makes a new one');
    }
    adapters.push(made);
  }
  return adapters;
}

function resultOf(campaign: Campaign, error: UserError | undefined): ConformResult {
  const { plan, paths, steps, coverage, shrinkers, all, brokenRoute } = campaign;
  const result: ConformResult = {
    ...emptyResult('pass', plan.graph.interpreter.program),
    ...plan.summary(),
    paths,
    steps,
    coverage,
    violations: shrinkers.map((shrinker) => shrinker.divergence()),
    seconds: plan.budget.seconds,
  };
  if (error) {
    return { ...result, verdict: 'error', error: brokenRoute ? plan.reportOn(error, brokenRoute) : plan.report(error) };
  }
  if (shrinkers.length > 0) {
    if (!all && result.incomplete?.reason !== 'interrupted') delete result.incomplete;
    return { ...result, verdict: 'violation' };
  }
  if (steps === 0) result.incomplete ??= { reason: 'no-steps', message: 'there was no step to compare' };
  return result.incomplete ? { ...result, verdict: 'incomplete' } : result;
}

async function withOwnViolations(result: ConformResult, plan: Plan): Promise<ConformResult> {
  if (result.violations.length > 0 || result.incomplete?.reason === 'interrupted') return result;
  const checked = plan.isWhole || plan.checked?.incomplete?.running ? plan.checked : undefined;
  const { violations = violationsMet(plan), warnings = [], error, incomplete } = checked ?? {};
  if (error) return { ...result, verdict: 'error', error };
  if (!checked) await addExplanations(plan.exact.interpreter.program, { violations });
  if (violations.length > 0) return { ...result, verdict: 'violation', violations, warnings };
  return { ...result, warnings, ...(incomplete && { verdict: 'incomplete', incomplete }) };
}

/**
 * Runs paths that cover a model on the real system, and shrinks the first from which it diverges.
 * A broken model, a bad option or an adapter that fails gives the verdict `error`, and does not throw.
 */
export async function conform<State, Parameters extends object>(
  model: Model<State, Parameters>,
  options: ConformOptions<NoInfer<State>, NoInfer<Parameters>>,
): Promise<ConformResult> {
  let campaign: Campaign | undefined;
  try {
    checkFields('the options', options, RULES);
    const { signal, stepTimeout = DEFAULT_STEP_SECONDS, maxShrinks = DEFAULT_SHRINKS } = options;
    const program = compile(model, options.params, options.invariants);
    const running = new Campaign(new Plan(program, options), maxShrinks, options.all);
    campaign = running;
    const adapters = await adaptersOf(options as ConformOptions<unknown>);
    await running.plan.explore(true);
    if (signal?.aborted) throw new Interrupted();
    await Driver.useAll(adapters, { params: program.params, signal, stepTimeout }, (drivers) => running.run(drivers));
    return await withOwnViolations(resultOf(running, undefined), running.plan);
  } catch (error) {
    if (campaign && error instanceof Interrupted) {
      campaign.plan.stop('interrupted');
      return resultOf(campaign, undefined);
    }
    if (!(error instanceof UserError)) throw error;
    if (campaign) return resultOf(campaign, error);
    const nothing = { cover: 'transitions' as const, covered: 0, refusals: [], paths: 0, steps: 0, violations: [] };
    return { ...emptyResult('error'), ...nothing, error: errorReport(error) };
  }
}

/**
 * Returns the result of a pass, or of a sample that was asked for and did not diverge, and prints its warnings.
 * Anything else throws an error that carries it as `result`.
 */
export async function assertConforms<State, Parameters extends object>(
  model: Model<State, Parameters>,
  options: ConformOptions<NoInfer<State>, NoInfer<Parameters>>,
): Promise<ConformResult> {
  const result = await conform(model, options);
  const isCleanSample = result.verdict === 'incomplete' && result.incomplete?.reason === 'sample' && result.steps > 0;
  if (result.verdict === 'pass' || isCleanSample) {
    warnOf(result);
    return result;
  }
  // Not enumerable, or test runners would print the trace a second time, as an object.
  throw Object.defineProperty(new Error(printConformance(result, PLAIN)), 'result', { value: result });
}
