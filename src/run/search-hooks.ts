import type { Interpreter } from '../execute/interpreter.js';
import { livenessOf } from '../model/liveness.js';
import type { SearchHook } from '../search/hooks.js';
import type { Budget } from '../search/limits.js';
import type { CheckOptions } from './options.js';

/** What a model and its options add to the breadth-first search: nothing, for a plain safety search. */
export async function hooksFor(
  interpreter: Interpreter,
  budget: Budget,
  { all = false, symmetry, strategy }: Pick<CheckOptions, 'all' | 'symmetry' | 'strategy'>,
): Promise<SearchHook[]> {
  const { program, runner } = interpreter;
  const hooks: SearchHook[] = [];
  // Symmetry may expand a batch again, so it comes before a strategy drops anything.
  if (symmetry) {
    const { SymmetryHook } = await import('../search/symmetry/hook.js');
    hooks.push(new SymmetryHook(interpreter));
  }
  if (strategy !== undefined) {
    const { ActionFilter, StrategyHook } = await import('../search/strategy.js');
    hooks.push(new StrategyHook(new ActionFilter(program, strategy), runner.routines.pathStart));
  }
  if (livenessOf(program).length > 0) {
    const { LivenessHook } = await import('../search/liveness/hook.js');
    hooks.push(new LivenessHook(program, budget, all));
  }
  return hooks;
}
