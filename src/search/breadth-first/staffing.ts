import type { Budget } from '../limits.js';
import { seesBatches } from '../pipeline.js';
import type { SearchPlan } from '../plan.js';
import { BYTES_PER_THREAD, SECONDS_BEFORE_THREADS } from './member.js';
import type { BfsWorker } from './worker.js';

/** The first thread queues what all the assistants find, and could not keep more of them busy. */
export const MOST_ASSISTANTS = 7;
const QUEUED_BEFORE_THREADS = 2000;
const SECONDS_BEFORE_ASSISTANTS = 0.2;
/** A worker must also learn its trees, and compile the engine on a core that others then lack. */
const SECONDS_BEFORE_WORKERS = 2 * SECONDS_BEFORE_THREADS;
/** Assistants help only during rounds. With less of the time spent in those, workers would help more. */
const LEAST_SHARE_OF_ROUNDS = 1 / 3;
const SECONDS_TO_LEARN = 5;
const SOME_RUNS_PER_STATE = 0.5;
const MANY_RUNS_PER_STATE = 2;
const WINDOW_SECONDS = 0.05;

export type Role = 'none' | 'assistants' | 'workers';

/**
 * Decides what the other threads of a search are. Assistants cost next to nothing, but run no user code and no stage.
 * Workers do both, and each loads the model for that. A search only ever moves on from one role to the next.
 */
export class Staffing {
  #role: Role = 'none';
  #window = { seconds: 0, roundMs: 0 };
  /** When rounds last had their share of the time. */
  #usefulAt = 0;

  constructor(
    readonly worker: BfsWorker,
    readonly budget: Budget,
    readonly plan: Pick<SearchPlan, 'threads' | 'tuning'>,
  ) {}

  /** The role that they are to take now, if that is a new one. */
  change(queued: number): Role | undefined {
    if (this.#role === 'workers') return undefined;
    const role = this.#wanted(queued);
    if (role === this.#role || role === 'none') return undefined;
    const { count, atOnce } = this.plan.threads;
    if (!atOnce && !this.budget.canAllocate((count - 1) * BYTES_PER_THREAD)) return undefined;
    this.#role = role;
    this.#usefulAt = this.budget.seconds;
    return role;
  }

  #wanted(queued: number): Role {
    const { threads, tuning } = this.plan;
    const { seconds } = this.budget;
    const isDue = (after: number): boolean => threads.atOnce || (seconds >= after && queued >= QUEUED_BEFORE_THREADS);
    if (tuning?.assist) return this.#role === 'assistants' && tuning.smallestShare ? 'workers' : 'assistants';
    if (seesBatches(this.worker.stages) || tuning?.smallestShare)
      return isDue(SECONDS_BEFORE_WORKERS) ? 'workers' : 'none';
    if (this.#role === 'none') return isDue(SECONDS_BEFORE_ASSISTANTS) ? 'assistants' : 'none';
    if (threads.count - 1 > MOST_ASSISTANTS && seconds >= SECONDS_BEFORE_WORKERS && isDue(0)) return 'workers';
    return this.#secondsOfLittleUse() > this.#patience() && isDue(SECONDS_BEFORE_THREADS) ? 'workers' : 'assistants';
  }

  /** Workers share out the code that runs in every state, but each would repeat what the trees are still learning. */
  #patience(): number {
    const { space, totals, interpreter } = this.worker;
    const runsPerState = interpreter.profile.runs.reduce((sum, each) => sum + each) / totals.counts.states;
    if (runsPerState < SOME_RUNS_PER_STATE) return SECONDS_TO_LEARN;
    return runsPerState > MANY_RUNS_PER_STATE && space.transitionCache.plainState ? 0 : SECONDS_BEFORE_WORKERS;
  }

  #secondsOfLittleUse(): number {
    const now = { seconds: this.budget.seconds, roundMs: this.worker.dispatcher?.ms ?? 0 };
    const seconds = now.seconds - this.#window.seconds;
    if (seconds < WINDOW_SECONDS) return 0;
    if (now.roundMs - this.#window.roundMs >= seconds * 1000 * LEAST_SHARE_OF_ROUNDS) this.#usefulAt = now.seconds;
    this.#window = now;
    return now.seconds - this.#usefulAt;
  }
}
