import type { Model } from '../model/spec.js';
import type { CheckResult } from '../search/result.js';
import { UserError } from '../support/errors.js';
import { type CheckOptions, checkOptions } from './options.js';
import { errorResult } from './results/results.js';
import { search } from './search.js';
import { verifyReduction } from './verify-reduction.js';

/** Searches a model. A broken model or a bad option gives the verdict `error`, and does not throw. */
export async function check<State, Parameters extends object>(
  model: Model<State, Parameters>,
  options: CheckOptions<NoInfer<State>, NoInfer<Parameters>> = {},
): Promise<CheckResult> {
  try {
    checkOptions(options);
    const run = (each: typeof options) => search(model, each as CheckOptions<unknown>);
    return await (options.verifyReduction ? verifyReduction(run, options) : run(options));
  } catch (error) {
    if (error instanceof UserError) return errorResult(error);
    throw error;
  }
}
