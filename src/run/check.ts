import { Interpreter } from '../execute/interpreter.js';
import { compile, type Program } from '../model/program.js';
import type { AnyModel, Model } from '../model/spec.js';
import { BreadthFirstSearch } from '../search/breadth-first/search.js';
import { Budget } from '../search/limits.js';
import type { SearchOutcome } from '../search/outcome.js';
import type { CheckResult } from '../search/result.js';
import { UserError } from '../support/errors.js';
import { learningOrders } from '../values/terms/orders.js';
import { refuseUnsoundMixes } from './mixes.js';
import { type CheckOptions, checkOptions } from './options.js';
import { searchWithReduction } from './reduction.js';

import { errorResult, resultOf, runawayResult } from './results/results.js';
import { restoreOrders, scaleFor, watchInputsFor } from './scale.js';

import { hooksFor } from './search-hooks.js';
import { verifyReduction } from './verify-reduction.js';

/** Searches a model. A broken model or a bad option gives the verdict `error`, and does not throw. */
export async function check<State, Parameters extends object>(
  model: Model<State, Parameters>,
  options: CheckOptions<NoInfer<State>, NoInfer<Parameters>> = {},
): Promise<CheckResult> {
  let program: Program | undefined;
  try {
    checkOptions(options);
    watchInputsFor(options);
    if (options.verifyReduction) return await verifyReduction((each) => check(model, each), options);
    const budget = new Budget(options);
    const compiled = compile(model, options.params, options.invariants);
    program = compiled;
    refuseUnsoundMixes(program, options);
    await restoreOrders(program, options);
    return await learningOrders(program.orders, async () => {
      const interpreter = await budget.runToEnd(() => new Interpreter(compiled));
      if (!interpreter) return runawayResult(compiled, budget);
      return resultOf(interpreter, await search(model, interpreter, budget, options as CheckOptions), budget);
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return errorResult(error, program);
  }
}

async function search(
  model: AnyModel,
  interpreter: Interpreter,
  budget: Budget,
  options: CheckOptions,
): Promise<SearchOutcome> {
  if (options.cluster !== undefined) {
    const { searchOnCluster } = await import('../scale/cluster/start.js');
    return searchOnCluster(options.cluster, model, interpreter, budget, options);
  }
  const hooks = await hooksFor(interpreter, budget, options);
  const { warnings, ...scale } = await scaleFor(model, interpreter, options);
  const outcome = await searchWithReduction(interpreter, budget, options, (allowed) =>
    new BreadthFirstSearch(interpreter, allowed, options, { hooks, ...scale }).run(),
  );
  return { ...outcome, warnings: [...warnings, ...(outcome.warnings ?? [])] };
}
