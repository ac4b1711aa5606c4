import { Interpreter } from '../execute/interpreter.js';
import type { Program } from '../model/program.js';
import { BreadthFirstSearch } from '../search/breadth-first/search.js';
import type { Budget } from '../search/limits.js';
import { type GraphListener, GraphObserver } from '../search/observe/graph-observer.js';
import type { CheckResult } from '../search/result.js';
import type { ModelError } from '../support/errors.js';
import { learningOrders } from '../values/terms/orders.js';
import { resultOf } from './results/results.js';
import { hooksFor } from './search-hooks.js';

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
  return learningOrders(program.orders, async () => {
    const interpreter = new Interpreter(program);
    const listener = listen(interpreter);
    const hooks = [...(await hooksFor(interpreter, budget, { all: true })), new GraphObserver(interpreter, listener)];
    const outcome = await new BreadthFirstSearch(interpreter, budget, { all: true }, { hooks }).run();
    return { listener, result: await resultOf(interpreter, outcome, budget), thrown: outcome.failure?.error };
  });
}
