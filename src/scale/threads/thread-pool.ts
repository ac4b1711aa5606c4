import type { Interpreter } from '../../execute/interpreter.js';
import { isWatchingInputs } from '../../execute/outside/inputs.js';
import type { Origin } from '../../load/origin.js';
import type { Params } from '../../model/spec.js';
import type { Assignment, Job } from '../../run/thread.js';
import { identityOf } from '../identity.js';
import type { Channel } from './channel.js';
import { newThread } from './early-threads.js';

/** Threads that each load the model again and take on one job. */
export class ThreadPool {
  readonly #assignment: Assignment;
  readonly #channels: Channel[] = [];

  constructor(interpreter: Interpreter, origin: Origin, params?: Params) {
    this.#assignment = {
      origin,
      params,
      orders: [...interpreter.program.orders],
      identity: identityOf(interpreter, origin.texts),
    };
  }

  /** Gives the channel to a new thread once it is ready, and what the job answered. */
  async start<Answer>(job: Job, ...args: unknown[]): Promise<{ channel: Channel; answer: Answer }> {
    const channel = newThread();
    this.#channels.push(channel);
    return { channel, answer: await channel.call<Answer>('start', this.#assignment, job, args, isWatchingInputs()) };
  }

  /** Asks each thread to end its piece of work early. It still answers, with what it has. */
  interrupt(): void {
    for (const channel of this.#channels) channel.call('interrupt').catch(() => {});
  }

  /** Calls that are still under way never settle. */
  async dismiss(): Promise<void> {
    await Promise.all(this.#channels.map((channel) => channel.close()));
  }
}
