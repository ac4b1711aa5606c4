import { Interpreter } from '../execute/interpreter.js';
import type { Program } from '../model/program.js';
import { BreadthFirstSearch } from '../search/breadth-first/search.js';
import type { Budget } from '../search/limits.js';
import { type GraphListener, GraphObserver } from '../search/observe/graph-observer.js';
import { planFor } from '../search/plan.js';
import type { CheckResult } from '../search/result.js';
import { stagesFor } from '../search/stages.js';
import type { ModelError } from '../support/errors.js';
import { learningOrders } from '../values/terms/orders.js';
import { resultOf } from './results/results.js';

export interface CheckedGraph<Listener> {
  listener: Listener;
  result: CheckResult;
  /** The error that the result reports. */
  thrown?: ModelError;
}

/** Checks a model past every violation, and shows its graph to a listener: a new one whenever the search starts again. */
export function checkGraph<Listener extends GraphListener>(
  program: Program,
  budget: Budget,
  listen: (interpreter: Interpreter) => Listener,
): Promise<CheckedGraph<Listener>> {
  const plan = planFor(program, { all: true, reduction: 'none', view: false, workers: 1 });
  return learningOrders(program.orders, async () => {
    const interpreter = new Interpreter(program);
    const listener = listen(interpreter);
    const stages = [...(await stagesFor(interpreter, budget, plan)), new GraphObserver(interpreter, listener)];
    const outcome = await new BreadthFirstSearch(interpreter, budget, plan, { stages }).run();
    return { listener, result: await resultOf(interpreter, outcome, budget), thrown: outcome.failure?.error };
  });
}
