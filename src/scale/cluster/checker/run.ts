import { setTimeout } from 'node:timers/promises';
import type { Job, Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { UserError } from '../../../support/errors.js';
import { OrderChanged } from '../../../values/terms/orders.js';
import { digestOf } from '../../identity.js';
import { MAX_PARTITIONS } from '../coding/links.js';
import { describeTask, type JobData, LOST_DATA, type Plan, QUEUE, type RestartReport, type Task } from '../protocol.js';
import { addressOf } from '../redis/address.js';
import { Connection, loadLibraries } from '../redis/connection.js';
import { checkRoomToBeat, liveThreads } from '../redis/heartbeat.js';
import { runKeyOf, Store } from '../redis/store.js';

const JOB_OPTIONS = {
  attempts: 4,
  backoff: { type: 'exponential', delay: 250 },
  removeOnComplete: true,
  removeOnFail: { age: 86_400 },
};
/** What BullMQ says of a job whose lock lapsed too often. */
const STALLED = 'job stalled more than allowable limit';
/** More would even out the threads' work, but make messages smaller. */
const PARTITIONS_PER_THREAD = 3;
const PARTITIONS_WITH_NO_WORKER = 16;
const WAIT_FOR_WORKERS_MS = 2000;
const EMPTY_CLUSTER_SECONDS = 10;
const INSPECTION_MS = 500;
const SHORTEST_POLL_MS = 4;
const LONGEST_POLL_MS = 100;
const CLOSING_SECONDS = 5;

export interface RunSettings {
  url: string;
  plan: Plan;
  /** How many partitions its keys are spread over. By default that suits the workers that are there. */
  partitions?: number;
  /** Whether what it has done so far stays in Redis after an error. */
  isResumable: boolean;
}

/** Equally many on each node. */
async function defaultPartitions({ redis, masters }: Connection): Promise<number> {
  const started = performance.now();
  let threads = await liveThreads(redis);
  for (; threads === 0 && performance.now() - started < WAIT_FOR_WORKERS_MS; threads = await liveThreads(redis))
    await setTimeout(LONGEST_POLL_MS / 2);
  const wanted = threads * PARTITIONS_PER_THREAD || PARTITIONS_WITH_NO_WORKER;
  return Math.min(Math.ceil(wanted / masters.length) * masters.length, MAX_PARTITIONS);
}

/** A checker's hold on one run. Its name is a digest of what it computes, so the same command finds it again. */
export class Run {
  /** Whether any job has been done, which would be a pity to lose. */
  hasProgress = false;
  readonly #unfinished = new Map<string, Task>();
  /** The jobs that were under way when the last worker went. They stay in the queue, which knows that of them. */
  readonly #orphans = new Set<string>();
  #workerSeenAt = performance.now();
  #inspectedAt = performance.now();

  private constructor(
    readonly connection: Connection,
    readonly queue: Queue<JobData>,
    readonly store: Store,
  ) {}

  /** Joins or starts the run, and deletes it afterwards, unless it failed in a way that running it again may mend. */
  static async during<Value>(settings: RunSettings, use: (run: Run) => Promise<Value>): Promise<Value> {
    const { url, plan, partitions, isResumable } = settings;
    const address = addressOf(url);
    const [{ Queue }] = await loadLibraries();
    const name = digestOf([plan.version, plan.bundle.identity, plan.search, plan.orders, partitions]).slice(0, 32);
    // Channels are shared by all the databases of a server.
    const channel = `${runKeyOf(name)}:${address.options.db}`;
    const connection = await Connection.to(address);
    const { redis } = connection;
    let listener: Redis | undefined;
    let queue: Queue<JobData> | undefined;
    try {
      listener = await connection.toNodeOf(channel);
      await connection.ask(listener.subscribe(channel));
      const tags = connection.tagsFor(partitions ?? (await connection.ask(defaultPartitions(connection))));
      const store = await connection.ask(Store.claim(redis, name, plan, tags));
      queue = new Queue<JobData>(QUEUE.name, { prefix: QUEUE.prefix, connection: redis }).on('error', () => {});
      const run = new Run(connection, queue, store);
      let isKept = false;
      try {
        return await use(run);
      } catch (error) {
        isKept = isResumable && error instanceof UserError && run.hasProgress && !error.message.includes(LOST_DATA);
        if (isKept)
          (error as Error).message += '. The search so far stays in Redis, and the same command goes on with it';
        throw error;
      } finally {
        // A result is worth more than the keys that are left behind.
        if (!connection.isDown)
          await connection.ask(run.#leave(listener, channel, isKept), CLOSING_SECONDS).catch(() => {});
      }
    } finally {
      void queue?.close().catch(() => {});
      listener?.disconnect();
      redis.disconnect();
    }
  }

  ask<Value>(answer: Promise<Value>): Promise<Value> {
    return this.connection.ask(answer);
  }

  /**
   * Has the tasks done, by id. Reports come in any order, until all have come or `mustStop` says so.
   * Throws `OrderChanged` if a job did.
   */
  async *perform<Report extends object>(
    tasks: Map<string, Task>,
    mustStop: () => boolean,
  ): AsyncGenerator<[string, Report]> {
    const unfinished = this.#unfinished;
    for (const [id, task] of tasks) unfinished.set(id, task);
    const started = performance.now();
    for (let isQueued = false; unfinished.size > 0 && !mustStop(); isQueued = true) {
      // Trouble is looked for first, since it does not matter if the job's report has come by then.
      const inspection = isQueued ? await this.ask(this.#inspect()) : undefined;
      const all = [...unfinished];
      // Jobs are taken in order, so until the last has reported it is seldom worth asking for the others.
      const asksForAll = !isQueued || inspection || (await this.ask(this.store.report(...all[all.length - 1])));
      const waiting = asksForAll ? all : [];
      const reports = waiting.map(([id, task]) => this.store.report<Report | RestartReport>(id, task));
      for (const [at, report] of (await this.ask(Promise.all(reports))).entries()) {
        if (report === null) continue;
        if ('rule' in report) throw new OrderChanged(report.rule);
        unfinished.delete(waiting[at][0]);
        this.hasProgress = true;
        yield [waiting[at][0], report];
      }
      for (const [id, trouble] of inspection?.troubles ?? []) if (unfinished.has(id)) throw new UserError(trouble);
      if (unfinished.size === 0) return;
      const missing = (isQueued ? (inspection?.missing ?? []) : [...tasks.keys()]).filter((id) => unfinished.has(id));
      if (missing.length > 0) await this.ask(this.#add(missing));
      await setTimeout(Math.min(SHORTEST_POLL_MS + (performance.now() - started) / 32, LONGEST_POLL_MS));
    }
  }

  #jobId(id: string): string {
    return `${this.store.token}-${id}`;
  }

  /** BullMQ ignores a job whose id it already has. */
  async #add(ids: string[]): Promise<void> {
    const { name, token } = this.store;
    const jobs = ids.map((id) => {
      const task = this.#unfinished.get(id) as Task;
      return { name: task.kind, data: { name, token, id, task }, opts: { ...JOB_OPTIONS, jobId: this.#jobId(id) } };
    });
    await this.queue.addBulk(jobs);
  }

  /** Now and then, finds the jobs that will never report, with the reason, and those that the queue lacks. */
  async #inspect(): Promise<{ troubles: Map<string, string>; missing: string[] } | undefined> {
    const troubles = new Map<string, string>();
    const now = performance.now();
    if (now - this.#inspectedAt < INSPECTION_MS) return undefined;
    this.#inspectedAt = now;
    const { redis } = this.connection;
    await this.store.verify();
    if ((await liveThreads(redis)) > 0) this.#workerSeenAt = now;
    else await checkRoomToBeat(redis);
    const ids = [...this.#unfinished.keys()];
    const jobs = await Promise.all(ids.map((id) => this.queue.getJob(this.#jobId(id))));
    const missing = ids.filter((_, at) => !jobs[at]);
    const present = jobs.filter((job) => job !== undefined);
    for (const job of present) if (job.finishedOn && job.failedReason) troubles.set(job.data.id, reasonOf(job));
    if (troubles.size > 0 || now - this.#workerSeenAt <= EMPTY_CLUSTER_SECONDS * 1000) return { troubles, missing };
    const reason = this.#whyEmpty(present.filter(({ processedOn }) => processedOn));
    return { troubles: new Map(ids.map((id) => [id, reason])), missing };
  }

  #whyEmpty(begun: Job<JobData>[]): string {
    for (const { data } of begun) this.#orphans.add(data.id);
    this.hasProgress ||= begun.length > 0;
    const wait = `the cluster has had no worker of this release for ${EMPTY_CLUSTER_SECONDS} s`;
    const last = begun.length > 0 ? `, since one stopped during ${describeTask(begun[0].data.task)}` : '';
    return `${wait}${last}; start one with: everypath worker --cluster ${this.connection.address.shown}`;
  }

  async #leave(listener: Redis, channel: string, isKept: boolean): Promise<void> {
    await listener.unsubscribe(channel);
    if (!isKept) await this.store.release(channel);
    const ids = [...this.#unfinished.keys()].filter((id) => !isKept || !this.#orphans.has(id));
    await Promise.all(ids.map((id) => this.queue.remove(this.#jobId(id))));
  }
}

function reasonOf({ failedReason, stalledCounter, data }: Job<JobData>): string {
  if (failedReason !== STALLED) return failedReason as string;
  const deaths = `${stalledCounter} workers in turn died or fell silent during ${describeTask(data.task)}`;
  return `${deaths}; if their machines ran out of memory, give --max-memory or more --partitions`;
}
