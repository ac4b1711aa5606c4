import type { Interpreter } from '../../execute/interpreter.js';
import { isWatchingInputs } from '../../execute/outside/inputs.js';
import type { Origin } from '../../load/origin.js';
import type { Params } from '../../model/spec.js';
import { type Identity, identityOf } from '../identity.js';
import type { Channel } from './channel.js';
import { newThread } from './early-threads.js';

/** What a thread needs to load the model, and to tell that it is the same one. */
export interface Assignment {
  origin: Origin;
  params?: Params;
  orders: string[];
  identity: Identity;
}

export type Job = 'search' | 'walks' | 'mutants';

/** Threads that each load the model again and take on one job. */
export class ThreadPool {
  #assignment: Assignment | undefined;
  readonly #channels: Channel[] = [];

  constructor(
    readonly interpreter: Interpreter,
    readonly origin: Origin,
    readonly params?: Params,
  ) {}

  /** Gives the channel to a new thread once it is ready, and what the job answered. */
  async start<Answer>(job: Job, ...args: unknown[]): Promise<{ channel: Channel; answer: Answer }> {
    const { interpreter, origin, params } = this;
    const orders = [...interpreter.program.orders];
    this.#assignment ??= { origin, params, orders, identity: identityOf(interpreter, origin.texts) };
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
