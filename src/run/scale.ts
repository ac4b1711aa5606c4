import { availableParallelism } from 'node:os';
import type { Interpreter } from '../execute/interpreter.js';
import { recordInputsOf, unwatchedInputOf, watchInputs } from '../execute/outside/inputs.js';
import { originOf } from '../load/origin.js';
import type { Program } from '../model/program.js';
import type { AnyModel } from '../model/spec.js';
import type { Checkpoints } from '../scale/checkpoint/checkpoints.js';
import { identityOf } from '../scale/identity.js';
import { workerPoolFor } from '../scale/threads/worker-pool.js';
import type { Extras } from '../search/breadth-first/search.js';
import { UserError } from '../support/errors.js';
import { singleThreadedBecause } from './mixes.js';
import type { CheckOptions } from './options.js';

/** Each thread learns the trees anew and keeps its own, so by default a large machine does not use all its cores. */
const MOST_DEFAULT_THREADS = 16;

export const defaultThreads = (): number => Math.min(availableParallelism(), MOST_DEFAULT_THREADS);

export const NOT_FROM_FILES = 'a thread can only load a model and plugins that came from loadModel and loadPlugins';

/** A search that goes on later, or elsewhere, must know what its steps read. */
export function watchInputsFor({
  checkpoint,
  resume,
  cluster,
}: Pick<CheckOptions, 'checkpoint' | 'resume' | 'cluster'>): void {
  if ((checkpoint ?? resume ?? cluster) !== undefined) watchInputs();
}

/** A search that starts again under a new rule on orders keeps its folder. */
const checkpointsOf = new WeakMap<Program, Checkpoints>();

export async function restoreOrders({ orders }: Program, { resume }: Pick<CheckOptions, 'resume'>): Promise<void> {
  if (resume !== undefined) orders.push(...(await import('../scale/checkpoint/checkpoints.js')).ordersIn(resume));
}

/** The threads and checkpoints that a search gets, and a warning if it asked for threads in vain. */
export async function scaleFor(
  model: AnyModel,
  interpreter: Interpreter,
  options: CheckOptions<never>,
): Promise<Extras & { warnings: string[] }> {
  const origin = originOf(model, options.invariants);
  const scale: Extras & { warnings: string[] } = { warnings: [] };
  const { workers = defaultThreads() } = options;
  const reason = singleThreadedBecause(interpreter.program, options) ?? (origin ? undefined : NOT_FROM_FILES);
  if (workers > 1 && origin && !reason) scale.workerPool = workerPoolFor(interpreter, origin, options, workers - 1);
  else if ((options.workers ?? 1) > 1) scale.warnings.push(`the search ran on one thread: ${reason}`);

  if (options.checkpoint === undefined && options.resume === undefined) return scale;
  const { program } = interpreter;
  const identity = identityOf(interpreter, origin?.texts);
  scale.checkpoints = checkpointsOf.get(program);
  scale.checkpoints?.startAgain(identity);
  if (scale.checkpoints) return scale;
  const unwatched = unwatchedInputOf(program);
  if (unwatched) {
    throw new UserError(
      `a checkpoint must know what the steps read, and cannot see through ${unwatched}, which was captured too early. ` +
        "Use it as a member or a named import of Node's module",
    );
  }
  recordInputsOf(program);
  const saving = await import('../scale/checkpoint/checkpoints.js');
  scale.checkpoints = new saving.Checkpoints(options, identity, origin?.model);
  checkpointsOf.set(program, scale.checkpoints);
  return scale;
}
