import { once } from 'node:events';
import { hostname } from 'node:os';
import type { Redis } from 'ioredis';
import { messageOf, UserError } from '../../support/errors.js';
import { OrderChanged } from '../../values/terms/orders.js';
import { addressOf, answered, connect, loadLibraries } from './connection.js';
import { ModelThread } from './model-thread.js';
import { HEARTBEAT, type JobData, QUEUE } from './protocol.js';
import { Store } from './store.js';

/** Short, so that a dead worker's job is soon run again. Taking a live worker for dead only repeats some work. */
const LOCKS = { lockDuration: 3000, lockRenewTime: 750, stalledInterval: 1000, maxStalledCount: 50 };
const BEAT_MS = 1000;
const HEARTBEAT_LIFE_MS = 3000;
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
    readonly redis: Redis,
    readonly settings: WorkerSettings,
  ) {}

  async run({ token, id, task }: JobData): Promise<void> {
    const store = new Store(this.redis, token);
    const isWanted = async () => (await store.reports([id]))[0] === null && (await store.exists());
    if (!(await isWanted())) return;
    const thread = this.#take(store);
    try {
      await store.commit(id, await thread.perform(task));
      thread.isBusy = false;
      this.finished++;
    } catch (error) {
      await this.#drop(thread);
      // If another worker finished the job meanwhile, this one may have read anything.
      if (!(await isWanted())) return;
      if (!(error instanceof OrderChanged)) throw error;
      await store.commit(id, { report: { rule: error.rule } });
    }
  }

  async dropEnded(): Promise<void> {
    for (const thread of this.#all) if (!(await thread.store.exists())) await this.#drop(thread);
  }

  async dropAll(): Promise<void> {
    await Promise.all([...this.#all].map((thread) => this.#drop(thread)));
  }

  #take(store: Store): ModelThread {
    const idle = [...this.#all].filter(({ isBusy }) => !isBusy);
    let thread = idle.find((each) => each.store.token === store.token);
    // A run whose checker died stays in Redis, and must not keep its threads for ever.
    if (!thread && idle.length > this.settings.threads) void this.#drop(idle[0]);
    thread ??= new ModelThread(this.settings.entry, store);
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
  const redis = await connect(address);
  const threads = new Threads(redis, settings);
  let lastTrouble = '';
  const complain = (error: unknown): void => {
    if (messageOf(error) !== lastTrouble && !signal.aborted) log(messageOf(error));
    lastTrouble = messageOf(error);
  };
  const run = ({ data }: { data: JobData }): Promise<void> =>
    threads.run(data).catch((error) => {
      complain(error);
      const Failure = error instanceof UserError ? UnrecoverableError : Error;
      throw new Failure(`the worker on ${hostname()} failed: ${messageOf(error)}`);
    });
  const worker = new Worker<JobData>(QUEUE.name, run, {
    ...LOCKS,
    prefix: QUEUE.prefix,
    connection: redis,
    concurrency,
  });
  worker.on('error', complain);
  const beat = async (): Promise<void> => {
    if (redis.status !== 'ready') return;
    await redis.set(HEARTBEAT, hostname(), 'PX', HEARTBEAT_LIFE_MS);
    await threads.dropEnded();
  };
  const timer = setInterval(() => beat().catch(complain), BEAT_MS);
  try {
    await answered(address, Promise.all([worker.waitUntilReady(), beat()]));
    log(`waiting for jobs from ${address.shown}`);
    if (!signal.aborted) await once(signal, 'abort');
    return threads.finished;
  } finally {
    clearInterval(timer);
    // Jobs that are under way are left to stall, and so go to another worker.
    await answered(address, worker.close(true), CLOSING_SECONDS).catch(() => {});
    redis.disconnect();
    await threads.dropAll();
  }
}
