import type { Interpreter } from '../execute/interpreter.js';
import { livenessOf } from '../model/liveness.js';
import type { Budget } from '../search/limits.js';
import type { Stage } from '../search/pipeline.js';
import type { CheckOptions } from './options.js';

/** What a model and its options add to the breadth-first search: nothing, for a plain safety search. */
export async function hooksFor(
  interpreter: Interpreter,
  budget: Budget,
  { all = false, symmetry, strategy }: Pick<CheckOptions, 'all' | 'symmetry' | 'strategy'>,
): Promise<Stage[]> {
  const { program, runner } = interpreter;
  const hooks: Stage[] = [];
  // Symmetry may expand a batch again, so it comes before a strategy drops anything.
  if (symmetry) {
    const { SymmetryStage } = await import('../search/reduce/symmetry/stage.js');
    hooks.push(new SymmetryStage(interpreter));
  }
  if (strategy !== undefined) {
    const { ActionFilter, StrategyStage } = await import('../search/reduce/strategy.js');
    hooks.push(new StrategyStage(new ActionFilter(program, strategy), runner.routines.pathStart));
  }
  if (livenessOf(program).length > 0) {
    const { LivenessObserver } = await import('../search/liveness/observer.js');
    hooks.push(new LivenessObserver(program, budget, all));
  }
  return hooks;
}
