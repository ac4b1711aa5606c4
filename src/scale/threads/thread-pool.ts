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

/** Threads that each load the model again and take on one job. Before that they may assist, which needs no model. */
export class ThreadPool {
  #assignment: Assignment | undefined;
  readonly #channels: Channel[] = [];
  #started = 0;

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
    const channel = this.#thread(this.#started++);
    return { channel, answer: await channel.call<Answer>('start', this.#assignment, job, args, isWatchingInputs()) };
  }

  /** Seats count from one. */
  async assist(seat: number, ...args: unknown[]): Promise<void> {
    await this.#thread(seat - 1).call('assistSearch', seat, ...args);
  }

  /** Asks each thread to end its piece of work early. It still answers, with what it has. */
  interrupt(): void {
    for (const channel of this.#channels) channel.call('interrupt').catch(() => {});
  }

  /** Calls that are still under way never settle. */
  async dismiss(): Promise<void> {
    await Promise.all(this.#channels.map((channel) => channel.close()));
  }

  #thread(index: number): Channel {
    while (this.#channels.length <= index) this.#channels.push(newThread());
    return this.#channels[index];
  }
}
