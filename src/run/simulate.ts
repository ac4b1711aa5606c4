import { Interpreter } from '../execute/interpreter.js';
import { originOf } from '../load/origin.js';
import { livenessOf } from '../model/liveness.js';
import { compile, type Program } from '../model/program.js';
import type { AnyModel, Model, Params } from '../model/spec.js';
import { Budget } from '../search/limits.js';
import type { SearchOutcome } from '../search/outcome.js';
import type { WalkOutcome } from '../search/random/report.js';
import type { CheckResult } from '../search/result.js';
import { UserError } from '../support/errors.js';
import { checkFields, type Rule, TEXT } from '../support/validate.js';
import { counted } from '../trace/text.js';
import { learningOrders } from '../values/terms/orders.js';
import { type CheckOptions, OPTION_RULES, POSITIVE_COUNT } from './options.js';

import { errorResult, resultOf, runawayResult } from './results/results.js';
import { defaultThreads, NOT_FROM_FILES, watchInputsFor } from './scale.js';

export const DEFAULT_WALKS = 1000;
export const DEFAULT_WALK_DEPTH = 200;

const SHARED = [
  'params',
  'invariants',
  'all',
  'strategy',
  'maxDepth',
  'maxTime',
  'maxMemory',
  'workers',
  'cluster',
  'signal',
  'onProgress',
  'tuning',
] as const;

export interface SimulateOptions<State = never, Parameters = Params>
  extends Pick<CheckOptions<State, Parameters>, (typeof SHARED)[number] & keyof CheckOptions> {
  /** The same seed gives the same walks. By default it is drawn at random; the result has it. */
  seed?: string | number;
  /** By default 1,000. Each takes at most `maxDepth` steps, by default 200. */
  walks?: number;
}

export interface SimulateResult extends CheckResult {
  seed: string;
  /** How many walks were begun. */
  walks: number;
}

const RULES: Record<string, Rule> = {
  ...Object.fromEntries(SHARED.map((name) => [name, OPTION_RULES[name]])),
  seed: ['a number or a non-empty string', (value) => Number.isFinite(value) || TEXT[1](value)],
  walks: POSITIVE_COUNT,
};

function unprovable(program: Program, { witnessed }: SearchOutcome): string[] {
  return [
    ...program.properties.flatMap(({ kind, name }, index) =>
      kind === 'sometimes' && !witnessed.has(index) ? `no walk reached a state that satisfies "${name}"` : [],
    ),
    ...livenessOf(program).map(({ name }) => `"${name}" was judged only on walks that reached a terminal state`),
  ];
}

/** Words what the walks left out. Floors are judged once all the walks have run. */
function asSample(program: Program, outcome: WalkOutcome, maxDepth: number): SearchOutcome {
  const { counts, cut, walks, tooDeep, isExact } = outcome;
  const warnings = [
    ...(outcome.warnings ?? []),
    ...unprovable(program, outcome),
    ...(isExact ? [] : ['the number of states is an estimate']),
  ];
  if (cut) return { ...outcome, warnings };
  const deep = tooDeep > 0 ? `; ${counted(tooDeep, 'walk')} stopped at the depth limit of ${maxDepth}` : '';
  const message = `only a sample was searched${deep}`;
  return { ...outcome, warnings, cut: { reason: 'sampling', message }, visits: counts.transitions + walks };
}

/** Takes random walks through a model. Finding nothing gives `incomplete`, as it proves nothing. */
export async function simulate<State, Parameters extends object>(
  model: Model<State, Parameters>,
  options: SimulateOptions<NoInfer<State>, NoInfer<Parameters>> = {},
): Promise<SimulateResult> {
  const seed = String(options?.seed ?? Math.floor(Math.random() * 2 ** 32));
  let program: Program | undefined;
  try {
    checkFields('the options', options, RULES);
    watchInputsFor(options);
    const budget = new Budget(options);
    const compiled = compile(model, options.params, options.invariants);
    program = compiled;
    return await learningOrders(program.orders, () => walk(model, compiled, budget, seed, options as SimulateOptions));
  } catch (error) {
    if (error instanceof UserError) return { ...errorResult(error, program), seed, walks: 0 };
    throw error;
  }
}

async function walk(
  model: AnyModel,
  program: Program,
  budget: Budget,
  seed: string,
  options: SimulateOptions,
): Promise<SimulateResult> {
  const { all, walks = DEFAULT_WALKS, maxDepth = DEFAULT_WALK_DEPTH } = options;
  const interpreter = await budget.runToEnd(() => new Interpreter(program));
  if (!interpreter) return { ...runawayResult(program, budget), seed, walks: 0 };
  const { SharedWalks } = await import('../scale/threads/shared-walks.js');
  const { params, strategy, tuning, workers = defaultThreads() } = options;
  const origin = originOf(model, options.invariants);
  const atOnce = options.workers !== undefined;
  const count = Math.min(workers, walks) - 1;
  const threads = origin && count > 0 ? { origin, params, count, atOnce } : undefined;
  const walkOptions = { seed, maxDepth, all, strategy, tuning };
  let outcome: WalkOutcome;
  if (options.cluster === undefined)
    outcome = await new SharedWalks(interpreter, budget, walkOptions, walks, threads).run();
  else {
    const { simulateOnCluster } = await import('../scale/cluster/start.js');
    const sample = { options: walkOptions, walks };
    outcome = await simulateOnCluster(options.cluster, model, interpreter, budget, options, sample);
  }
  if (atOnce && count > 0 && !origin) outcome.warnings?.push(`the walks ran on one thread: ${NOT_FROM_FILES}`);
  const endedEarly = outcome.findings.length > 0 && !all;
  const result = await resultOf(interpreter, endedEarly ? outcome : asSample(program, outcome, maxDepth), budget);
  return { ...result, seed, walks: outcome.walks };
}
