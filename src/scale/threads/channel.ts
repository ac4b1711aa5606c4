import { parentPort, Worker } from 'node:worker_threads';
import { forgetThread } from '../../execute/watchdog/stoppable.js';
import { type PortableError, portable, revived } from '../../search/portable-error.js';
import { messageOf, UserError } from '../../support/errors.js';

type Answer = { id: number } & ({ value: unknown } | { error: PortableError });

/** Calls the functions that a worker thread serves. */
export class Channel {
  readonly #worker: Worker;
  readonly #waiting = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
  #calls = 0;
  #ended: Error | undefined = undefined;

  constructor(entry: URL, workerData?: unknown) {
    // The calling process's own flags, such as --eval, are not for a thread.
    this.#worker = new Worker(entry, { execArgv: [], workerData });
    this.#worker.on('message', (answer: Answer) => {
      const waiting = this.#waiting.get(answer.id);
      this.#waiting.delete(answer.id);
      if ('error' in answer) waiting?.reject(revived(answer.error));
      else waiting?.resolve(answer.value);
    });
    const { threadId } = this.#worker;
    this.#worker.on('exit', () => forgetThread(threadId));
    this.#worker.on('error', (error) => this.#end(`a worker thread failed: ${messageOf(error)}`));
    this.#worker.on('exit', () => this.#end('a worker thread ended before its work did'));
  }

  call<Value>(name: string, ...args: unknown[]): Promise<Value> {
    return new Promise((resolve, reject) => {
      if (this.#ended) throw this.#ended;
      const id = this.#calls++;
      this.#worker.postMessage({ id, name, args });
      this.#waiting.set(id, { resolve, reject });
    });
  }

  /** Whether the process waits for the thread. */
  holdProcess(holds: boolean): this {
    if (holds) this.#worker.ref();
    else this.#worker.unref();
    return this;
  }

  async close(): Promise<void> {
    // Whoever still waits has been given up on, and is not told.
    this.#waiting.clear();
    await this.#worker.terminate();
  }

  #end(reason: string): void {
    this.#ended ??= new UserError(reason);
    for (const { reject } of this.#waiting.values()) reject(this.#ended);
    this.#waiting.clear();
  }
}

/** The worker's side. `services` is looked at on each call, so it may gain functions. */
export function serve(services: Record<string, (...args: never[]) => unknown>, afterAnswer?: () => void): void {
  parentPort?.on('message', async ({ id, name, args }) => {
    try {
      parentPort?.postMessage({ id, value: await services[name](...(args as never[])) });
    } catch (error) {
      parentPort?.postMessage({ id, error: portable(error) });
    }
    afterAnswer?.();
  });
}
