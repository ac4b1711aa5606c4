import { Interpreter } from '../execute/interpreter.js';
import { compile, type Program } from '../model/program.js';
import type { Model } from '../model/spec.js';
import { BreadthFirstSearch } from '../search/breadth-first.js';
import { Budget } from '../search/limits.js';
import { isLateRecord } from '../search/record-types.js';
import type { CheckResult } from '../search/result.js';
import { UserError } from '../support/errors.js';
import { refuseUnsoundMixes } from './mixes.js';
import { type CheckOptions, checkOptions } from './options.js';
import { searchWithReduction } from './reduction.js';
import { errorResult, resultOf } from './results.js';
import { scaleFor } from './scale.js';
import { hooksFor } from './search-hooks.js';
import { verifyReduction } from './verify-reduction.js';

/** Searches a model. A broken model or a bad option gives the verdict `error`, and does not throw. */
export async function check<State, Parameters extends object>(
  model: Model<State, Parameters>,
  options: CheckOptions<NoInfer<State>, NoInfer<Parameters>> = {},
): Promise<CheckResult> {
  let program: Program | undefined;
  let startAgainAlone: (() => Promise<CheckResult>) | undefined;
  try {
    checkOptions(options);
    if (options.verifyReduction) return await verifyReduction((each) => check(model, each), options);
    const budget = new Budget(options);
    program = compile(model, options.params, options.invariants);
    refuseUnsoundMixes(program, options);
    const interpreter = new Interpreter(program);
    if (options.cluster !== undefined) {
      const { searchOnCluster } = await import('./cluster.js');
      const outcome = await searchOnCluster(options.cluster, model, interpreter, budget, options as CheckOptions);
      return resultOf(interpreter, outcome, budget.seconds);
    }
    const hooks = await hooksFor(interpreter, budget, options);
    const { warnings, ...scale } = await scaleFor(model, interpreter, options as CheckOptions);
    if (scale.recruiter && !scale.checkpoints) {
      startAgainAlone = () => {
        const maxTime = options.maxTime && Math.max(options.maxTime - budget.seconds, 0);
        return check(model, { ...options, workers: 1, maxTime });
      };
    }
    const outcome = await searchWithReduction(interpreter, budget, options, (allowed) =>
      new BreadthFirstSearch(interpreter, allowed, options, { hooks, ...scale }).run(),
    );
    return resultOf(interpreter, { ...outcome, warnings: [...warnings, ...(outcome.warnings ?? [])] }, budget.seconds);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return startAgainAlone && isLateRecord(error) ? startAgainAlone() : errorResult(error, program);
  }
}
