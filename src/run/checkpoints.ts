import type { Interpreter } from '../execute/interpreter.js';
import { recordInputsOf, unwatchedInputOf, watchInputs } from '../execute/outside/inputs.js';
import type { Origin } from '../load/origin.js';
import type { Program } from '../model/program.js';
import type { CheckpointFolder, CheckpointOptions } from '../scale/checkpoint/checkpoints.js';
import { identityOf } from '../scale/identity.js';
import type { SearchPlan } from '../search/plan.js';
import { UserError } from '../support/errors.js';
import type { CheckOptions } from './options.js';

/** A search that goes on later, or elsewhere, must know what its steps read. */
export function watchInputsFor({
  checkpoint,
  resume,
  cluster,
}: Pick<CheckOptions, 'checkpoint' | 'resume' | 'cluster'>): void {
  if ((checkpoint ?? resume ?? cluster) !== undefined) watchInputs();
}

/** A search that starts again under a new rule on orders keeps its folder. */
const checkpointsOf = new WeakMap<Program, CheckpointFolder>();

export async function restoreOrders({ orders }: Program, { resume }: Pick<CheckOptions, 'resume'>): Promise<void> {
  if (resume !== undefined) orders.push(...(await import('../scale/checkpoint/checkpoints.js')).ordersIn(resume));
}

export async function checkpointsFor(
  interpreter: Interpreter,
  plan: SearchPlan,
  origin: Origin | undefined,
  options: CheckpointOptions,
): Promise<CheckpointFolder | undefined> {
  if (options.checkpoint === undefined && options.resume === undefined) return undefined;
  const { program } = interpreter;
  const identity = identityOf(interpreter, origin?.texts);
  const known = checkpointsOf.get(program);
  known?.startAgain(identity);
  if (known) return known;
  const unwatched = unwatchedInputOf(program);
  if (unwatched) {
    throw new UserError(
      `a checkpoint must know what the steps read, and cannot see through ${unwatched}, which was captured too early. ` +
        "Use it as a member or a named import of Node's module",
    );
  }
  recordInputsOf(program);
  const saving = await import('../scale/checkpoint/checkpoints.js');
  checkpointsOf.set(program, new saving.CheckpointFolder(options, plan, identity, origin?.model));
  return checkpointsOf.get(program);
}
