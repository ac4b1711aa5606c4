// The entry of a worker thread. It loads the model from its files, as nothing else can carry code to a thread.

import { workerData } from 'node:worker_threads';
import { Interpreter } from '../execute/interpreter.js';
import { adoptKernelCode } from '../execute/kernel.js';
import { recordInputsOf, watchInputs } from '../execute/outside/inputs.js';
import { loadModel, loadPlugins } from '../load/load.js';
import { originOf } from '../load/origin.js';
import { compile } from '../model/program.js';
import type { AnyModel } from '../model/spec.js';
import { differenceFrom, identityOf } from '../scale/identity.js';
import { serve } from '../scale/threads/channel.js';
import { assist, type Inbox, joinSearch } from '../scale/threads/thread-member.js';
import type { Assignment, Job } from '../scale/threads/thread-pool.js';
import type { Invitation } from '../search/breadth-first/member.js';
import { Budget, type SharedLimits } from '../search/limits.js';
import type { SearchPlan } from '../search/plan.js';
import type { Progress } from '../search/result.js';
import { UserError } from '../support/errors.js';
import type { CheckOptions, Plugin } from './options.js';

interface Subject {
  model: AnyModel;
  invariants: Plugin<unknown>[];
  interpreter: Interpreter;
}

const interruption = new AbortController();
const { signal } = interruption;
let callerAttention: Int32Array | undefined;

/** Each adds the functions that the thread then serves. */
const JOBS = {
  async search({ interpreter }: Subject, invitation: Invitation, inbox: Inbox) {
    callerAttention = invitation.attention;
    const joined = await joinSearch(interpreter, invitation, inbox);
    Object.assign(services, joined.services);
    return joined.status;
  },

  async walks({ interpreter }: Subject, plan: SearchPlan, limits: SharedLimits) {
    const { Walker } = await import('../search/random/walks.js');
    const walker = new Walker(interpreter.program, new Budget({ ...plan.limits, signal }, limits), plan);
    let queue: Promise<unknown> = Promise.resolve();
    Object.assign(services, {
      walk: (from: number, to: number) => (queue = queue.then(() => walker.run(from, to))),
      audit: () => walker.audit(),
    });
  },

  async mutants({ model, invariants }: Subject) {
    const { check } = await import('./check.js');
    let latest: Progress | undefined;
    const onProgress = (progress: Progress): void => {
      latest = progress;
    };
    Object.assign(services, {
      check: (options: CheckOptions<unknown>) => check(model, { ...options, invariants, signal, onProgress }),
      progress: () => latest,
    });
  },
};

const services = {
  async start(
    { origin, params, orders, identity }: Assignment,
    job: Job,
    args: unknown[],
    watches: boolean,
  ): Promise<unknown> {
    if (watches) watchInputs();
    const [model, invariants] = [await loadModel(origin.model), await loadPlugins(origin.plugins)];
    const interpreter = new Interpreter({ ...compile(model, params, invariants), orders });
    const difference = differenceFrom(identity, identityOf(interpreter, originOf(model, invariants)?.texts));
    if (difference) throw new UserError(`loading ${origin.model} again gave ${difference}`);
    recordInputsOf(interpreter.program);
    return (JOBS[job] as (...args: unknown[]) => unknown)({ model, invariants, interpreter }, ...args);
  },
  assistSearch: assist,
  interrupt: () => interruption.abort(),
};

adoptKernelCode(workerData);
serve(services, () => callerAttention && Atomics.store(callerAttention, 0, 1));
