import { StateSpace } from '../../../cache/state-space.js';
import { Interpreter } from '../../../execute/interpreter.js';
import { inputsOf, recordInputsOf, watchInputs } from '../../../execute/outside/inputs.js';
import type { Program } from '../../../model/program.js';
import { Budget } from '../../../search/limits.js';
import type { WalkReport } from '../../../search/random/report.js';
import { Walker } from '../../../search/random/walks.js';
import { SpillStore } from '../../../search/store/spill-store.js';
import { UserError } from '../../../support/errors.js';
import { differenceFrom, identityOf } from '../../identity.js';
import type { Subject } from '../bundle.js';
import { Scratch } from '../coding/scratch.js';
import type { Commit, CountReport, LevelReport, LevelTask, Plan, WalksTask } from '../protocol.js';
import { type JobContext, LevelJob } from './level-job.js';
import { SentFilter } from './sent-filter.js';

/** Past this many values, a thread forgets all that it has learnt, or it would come to hold those of every state. */
const MOST_VALUES = 500_000;

/** What a worker asks of a thread. The thread serves one run, and never talks to Redis. */
export function jobServices(load: (subject: Subject) => Promise<Program>) {
  let context: JobContext;
  let job: LevelJob | undefined;
  let walker: Walker | undefined;
  let sent: SentFilter | undefined;
  const newBudget = (): Budget => new Budget({ maxMemory: context.plan.limits.maxMemory });
  const takeJob = (): LevelJob => {
    const current = job as LevelJob;
    job = undefined;
    return current;
  };
  return {
    async load(subject: Subject, plan: Plan): Promise<void> {
      watchInputs();
      const interpreter = new Interpreter({ ...(await load(subject)), orders: plan.orders });
      const difference = differenceFrom(plan.bundle.identity, identityOf(interpreter));
      if (difference) throw new UserError(`loading ${subject.model} there gave ${difference}`);
      recordInputsOf(interpreter.program);
      const space = StateSpace.of(interpreter, plan.search.tuning);
      context = { space, plan: plan.search, scratch: new Scratch(), spill: new SpillStore() };
    },
    offer(task: LevelTask, messages: Uint8Array[]): void {
      job = new LevelJob(context, task, messages);
    },
    strikeOut(pages: Uint8Array[]): void {
      for (const page of pages) (job as LevelJob).strikeOut(page);
    },
    count: (): Commit<CountReport> => ({ report: { fresh: takeJob().count() } }),
    /** `counted` is this thread's latest attempt, if that is the one that counts for its job. */
    async expand(attempt: string, counted?: string): Promise<Commit<LevelReport>> {
      const current = takeJob();
      const budget = newBudget();
      sent ??= new SentFilter();
      sent.prepare(counted, current.task, budget.maxBytes);
      const reliesOn = sent.attempt;
      const commit = await current.expand(budget, sent);
      sent.attempt = commit.messages && attempt;
      const { store, program } = context.space.interpreter;
      if (store.size > MOST_VALUES) context.space = StateSpace.of(new Interpreter(program), context.plan.tuning);
      const report = { ...commit.report, attempt, reliesOn, inputs: inputsOf(program) };
      return { ...commit, report };
    },
    async walk({ from, to }: WalksTask): Promise<Commit<WalkReport>> {
      walker ??= new Walker(context.space.interpreter.program, newBudget(), context.plan);
      const report = await walker.run(from, to);
      const error = report.failure ? undefined : walker.audit();
      return { report: error ? { ...report, failure: { error } } : report };
    },
  };
}
