import { StateSpace } from '../../cache/state-space.js';
import { Interpreter } from '../../execute/interpreter.js';
import { inputsOf, recordInputsOf, watchInputs } from '../../execute/outside/inputs.js';
import type { Program } from '../../model/program.js';
import { Budget } from '../../search/limits.js';
import type { SearchPlan } from '../../search/plan.js';
import type { WalkReport } from '../../search/random/report.js';
import { Walker } from '../../search/random/walks.js';
import { UserError } from '../../support/errors.js';
import { differenceFrom, identityOf } from '../identity.js';
import type { Subject } from './bundle.js';
import { LevelJob } from './level-job.js';
import type { Commit, LevelReport, LevelTask, Plan, WalksTask } from './protocol.js';

/** Past this many values, a thread forgets all that it has learnt, or it would come to hold those of every state. */
const MOST_VALUES = 500_000;

/** What a worker asks of a thread. The thread serves one run, and never talks to Redis. */
export function jobServices(load: (subject: Subject) => Promise<Program>) {
  let space: StateSpace;
  let search: SearchPlan;
  let job: LevelJob | undefined;
  let walker: Walker | undefined;
  return {
    async load(subject: Subject, plan: Plan): Promise<void> {
      watchInputs();
      const interpreter = new Interpreter({ ...(await load(subject)), orders: plan.orders });
      const difference = differenceFrom(plan.bundle.identity, identityOf(interpreter));
      if (difference) throw new UserError(`loading ${subject.model} there gave ${difference}`);
      recordInputsOf(interpreter.program);
      search = plan.search;
      space = StateSpace.of(interpreter, search.tuning);
    },
    offer(task: LevelTask, messages: Uint8Array[]): void {
      job = new LevelJob(space, search, task, messages);
    },
    strikeOut(pages: Uint8Array[]): void {
      for (const page of pages) (job as LevelJob).strikeOut(page);
    },
    async expand(): Promise<Commit<LevelReport>> {
      const current = job as LevelJob;
      job = undefined;
      const commit = await current.expand();
      const { store, program } = current.space.interpreter;
      space = store.size > MOST_VALUES ? StateSpace.of(new Interpreter(program), search.tuning) : current.space;
      return { ...commit, report: { ...commit.report, inputs: inputsOf(program) } };
    },
    async walk({ from, to }: WalksTask): Promise<Commit<WalkReport>> {
      walker ??= new Walker(space.interpreter.program, new Budget({}), search);
      const report = await walker.run(from, to);
      const error = report.failure ? undefined : walker.audit();
      return { report: error ? { ...report, failure: { error } } : report };
    },
  };
}
