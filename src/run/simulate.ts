import type { Model, Params } from '../model/spec.js';
import type { CheckResult } from '../search/result.js';
import { UserError } from '../support/errors.js';
import { checkFields, type Rule, TEXT } from '../support/validate.js';
import { type CheckOptions, OPTION_RULES, POSITIVE_COUNT } from './options.js';
import { errorResult } from './results/results.js';
import { search } from './search.js';

export const DEFAULT_WALKS = 1000;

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

/** Takes random walks through a model. Finding nothing gives `incomplete`, as it proves nothing. */
export async function simulate<State, Parameters extends object>(
  model: Model<State, Parameters>,
  options: SimulateOptions<NoInfer<State>, NoInfer<Parameters>> = {},
): Promise<SimulateResult> {
  const seed = String(options?.seed ?? Math.floor(Math.random() * 2 ** 32));
  try {
    checkFields('the options', options, RULES);
  } catch (error) {
    if (error instanceof UserError) return { ...errorResult(error), seed, walks: 0 };
    throw error;
  }
  const sample = { seed, walks: options.walks ?? DEFAULT_WALKS };
  return { walks: 0, ...(await search(model, { ...(options as SimulateOptions<unknown>), sample })), seed };
}
