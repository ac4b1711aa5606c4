import type { Interpreter } from '../execute/interpreter.js';
import type { Budget } from './limits.js';
import { ProfileObserver } from './observe/profile-observer.js';
import type { Stage } from './pipeline.js';
import type { SearchPlan } from './plan.js';

/** What a plan adds to each worker of a breadth-first search. None of a plain safety search's sees a batch. */
export async function stagesFor(interpreter: Interpreter, budget: Budget, plan: SearchPlan): Promise<Stage[]> {
  const { program, runner } = interpreter;
  const stages: Stage[] = [new ProfileObserver(interpreter.profile)];
  // The checks of promises may expand a batch again, so they come before anything is rewritten.
  if (plan.symmetry || plan.view)
    stages.push(...(await import('./reduce/canonical/index.js')).canonicalStages(interpreter, budget, plan));
  if (plan.strategy !== undefined) {
    const { ActionFilter, StrategyStage } = await import('./reduce/strategy.js');
    stages.push(new StrategyStage(new ActionFilter(program, plan.strategy), runner.routines.pathStart));
  }
  if (plan.liveness) {
    const { LivenessObserver } = await import('./liveness/observer.js');
    stages.push(new LivenessObserver(program, budget, plan.all));
  }
  return stages;
}
