import { once } from 'node:events';
import { hostname } from 'node:os';
import type { Job } from 'bullmq';
import { messageOf, UserError } from '../../../support/errors.js';
import { OrderChanged } from '../../../values/terms/orders.js';
import { type JobData, QUEUE } from '../protocol.js';
import { addressOf } from '../redis/address.js';
import { Connection, isFull, loadLibraries } from '../redis/connection.js';
import { heartbeatOf } from '../redis/heartbeat.js';
import { Store } from '../redis/store.js';
import { Crash, ModelThread } from './model-thread.js';

/**
 * Short, so that a dead worker's job is soon run again. Taking a live worker for dead only repeats some work.
 * A job that has stalled once is isolated, so it is seldom to blame for the next.
 */
const LOCKS = { lockDuration: 3000, lockRenewTime: 750, stalledInterval: 1000, maxStalledCount: 3 };
const BEAT_MS = 1000;
const CLOSING_SECONDS = 3;

export interface WorkerSettings {
  /** How many jobs to run at once. */
  threads: number;
  /** A module that serves `jobServices`. */
  entry: URL;
  signal: AbortSignal;
  log(line: string): void;
}

/** The threads of every run that this worker has served and that is still going. */
class Threads {
  finished = 0;
  readonly #all = new Set<ModelThread>();

  constructor(
    readonly connection: Connection,
    readonly settings: WorkerSettings,
  ) {}

  /** A job that may have killed a worker or a thread is isolated, so that it can do that only once. */
  async run(data: JobData, isIsolated: boolean): Promise<void> {
    const { id, task } = data;
    const wanted = async (): Promise<Store | undefined> => {
      const store = await Store.find(this.connection.redis, data);
      return (await store?.report(id, task)) === null ? store : undefined;
    };
    const store = await wanted();
    if (!store) return;
    const thread = this.#take(store, isIsolated);
    try {
      await thread.perform(id, task);
      this.finished++;
    } catch (error) {
      await this.#drop(thread);
      if (error instanceof Crash && !isIsolated) return this.run(data, true);
      // If another worker finished the job meanwhile, this one may have read anything.
      if (!(await wanted())) return;
      if (!(error instanceof OrderChanged)) throw error;
      await store.commit(id, task, '', { report: { rule: error.rule } });
      return;
    }
    if (isIsolated || !thread.isSound) await this.#drop(thread);
    else thread.isBusy = false;
  }

  async dropEnded(): Promise<void> {
    for (const thread of this.#all) if (!(await thread.store.exists())) await this.#drop(thread);
  }

  async dropAll(): Promise<void> {
    await Promise.all([...this.#all].map((thread) => this.#drop(thread)));
  }

  #take(store: Store, isIsolated: boolean): ModelThread {
    const idle = [...this.#all].filter(({ isBusy }) => !isBusy);
    let thread = isIsolated ? undefined : idle.find((each) => each.store.token === store.token);
    // A run whose checker died stays in Redis, and must not keep its threads for ever.
    if (!thread && idle.length > this.settings.threads) void this.#drop(idle[0]);
    thread ??= new ModelThread(this.settings.entry, store, isIsolated);
    thread.isBusy = true;
    this.#all.add(thread);
    return thread;
  }

  #drop(thread: ModelThread): Promise<void> {
    this.#all.delete(thread);
    return thread.close();
  }
}

/** Takes jobs until the signal is aborted, and gives the number that it finished. */
export async function serveCluster(url: string, settings: WorkerSettings): Promise<number> {
  const { threads: concurrency, signal, log } = settings;
  const address = addressOf(url);
  const [{ Worker, UnrecoverableError }] = await loadLibraries();
  const connection = await Connection.to(address);
  const { redis } = connection;
  const threads = new Threads(connection, settings);
  let lastTrouble = '';
  const complain = (error: unknown): void => {
    if (messageOf(error) !== lastTrouble && !signal.aborted) log(messageOf(error));
    lastTrouble = messageOf(error);
  };
  const run = ({ data, stalledCounter }: Job<JobData>): Promise<void> =>
    threads.run(data, stalledCounter > 0).catch((error) => {
      complain(error);
      if (isFull(error)) throw new Error(connection.worded(error).message);
      const Failure = error instanceof UserError ? UnrecoverableError : Error;
      throw new Failure(`the worker on ${hostname()} failed: ${messageOf(error)}`);
    });
  const worker = new Worker<JobData>(QUEUE.name, run, {
    ...LOCKS,
    prefix: QUEUE.prefix,
    connection: redis,
    concurrency,
    runRetryDelay: BEAT_MS,
  });
  worker.on('error', complain);
  const heartbeat = heartbeatOf(redis, concurrency);
  const beat = async (): Promise<void> => {
    if (redis.status !== 'ready') return;
    await Promise.all([heartbeat(), threads.dropEnded()]);
  };
  const timer = setInterval(() => beat().catch(complain), BEAT_MS);
  try {
    await connection.ask(Promise.all([worker.waitUntilReady(), beat()]));
    log(`waiting for jobs from ${address.shown}`);
    if (!signal.aborted) await once(signal, 'abort');
    return threads.finished;
  } finally {
    clearInterval(timer);
    // Jobs that are under way are left to stall, and so go to another worker.
    await connection.ask(worker.close(true), CLOSING_SECONDS).catch(() => {});
    redis.disconnect();
    await threads.dropAll();
  }
}
