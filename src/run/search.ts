import { Interpreter } from '../execute/interpreter.js';
import { restoreImports } from '../execute/outside/patches.js';
import { type Origin, originOf } from '../load/origin.js';
import { compile, type Program } from '../model/program.js';
import type { AnyModel } from '../model/spec.js';
import { workerPoolOn } from '../scale/threads/thread-member.js';
import { ThreadPool } from '../scale/threads/thread-pool.js';
import { BreadthFirstSearch } from '../search/breadth-first/search.js';
import { Budget } from '../search/limits.js';
import type { SearchOutcome } from '../search/outcome.js';
import { planFor, type SearchPlan } from '../search/plan.js';
import type { CheckResult } from '../search/result.js';
import { stagesFor } from '../search/stages.js';
import { UserError } from '../support/errors.js';
import { learningOrders } from '../values/terms/orders.js';
import { checkpointsFor, restoreOrders, watchInputsFor } from './checkpoints.js';
import type { CheckOptions } from './options.js';
import { profileOf } from './results/profile.js';
import { errorResult, resultOf, runawayResult } from './results/results.js';

type Options = CheckOptions<unknown> & Pick<SearchPlan, 'sample'>;

/** Runs the search that valid options ask for. A broken model gives the verdict `error`, and does not throw. */
export async function search(model: AnyModel, options: Options): Promise<CheckResult> {
  let compiled: Program | undefined;
  try {
    watchInputsFor(options);
    const budget = new Budget(options);
    const program = compile(model, options.params, options.invariants);
    compiled = program;
    const plan = planFor(program, options);
    const origin = originOf(model, options.invariants);
    await restoreOrders(program, options);
    return await learningOrders(program.orders, async () => {
      const interpreter = await budget.runToEnd(() => new Interpreter(program));
      if (!interpreter) return runawayResult(program, budget);
      let outcome = await carryOut(plan, interpreter, budget, origin, options);
      if (plan.unreducedBecause)
        outcome = (await import('../search/reduce/dpor/index.js')).unreduced(outcome, plan.unreducedBecause);
      const warnings = [...whyOneThread(plan, origin), ...(outcome.warnings ?? [])];
      const result = await resultOf(interpreter, { ...outcome, warnings }, budget);
      return options.profile ? { ...result, profile: profileOf(interpreter) } : result;
    });
  } catch (error) {
    if (error instanceof UserError) return errorResult(error, compiled);
    throw error;
  } finally {
    restoreImports();
  }
}

function whyOneThread({ order, threads }: SearchPlan, origin: Origin | undefined): string[] {
  if (!threads.atOnce || threads.count === 1 || (origin && order !== 'depth-first')) return [];
  const reason = origin
    ? 'a reduced or stateless search takes each step in the light of all those before it'
    : 'a thread can only load a model and plugins that came from loadModel and loadPlugins';
  return [`the ${order === 'random' ? 'walks' : 'search'} ran on one thread: ${reason}`];
}

/** The parts that few searches need are loaded on demand, for the sake of start-up. */
async function carryOut(
  plan: SearchPlan,
  interpreter: Interpreter,
  budget: Budget,
  origin: Origin | undefined,
  options: Options,
): Promise<SearchOutcome> {
  const { cluster: url, partitions, params } = options;
  if (url !== undefined) {
    const { searchOnCluster } = await import('../scale/cluster/start.js');
    return searchOnCluster({ url, partitions, origin, params }, interpreter, budget, plan);
  }
  if (plan.order === 'depth-first') {
    const { searchCached, searchStateless } = await import('../search/reduce/dpor/index.js');
    if (!plan.cache) return searchStateless(interpreter, budget, plan, plan.reduces);
    return searchCached(interpreter, budget, plan, (trial) => new BreadthFirstSearch(interpreter, trial, plan).run());
  }
  const pool = origin && plan.threads.count > 1 ? new ThreadPool(interpreter, origin, params) : undefined;
  if (plan.order === 'random') {
    const { SharedWalks } = await import('../scale/threads/shared-walks.js');
    return new SharedWalks(interpreter, budget, plan, pool).run();
  }
  return new BreadthFirstSearch(interpreter, budget, plan, {
    stages: await stagesFor(interpreter, budget, plan),
    workerPool: pool && workerPoolOn(pool),
    checkpoints: await checkpointsFor(interpreter, plan, origin, options),
  }).run();
}
