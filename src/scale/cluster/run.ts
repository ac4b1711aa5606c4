import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { UserError } from '../../support/errors.js';
import { OrderChanged } from '../../values/terms/orders.js';
import { digestOf } from '../identity.js';
import { type Address, addressOf, answered, connect, loadLibraries } from './connection.js';
import { HEARTBEAT, type JobData, LOST_DATA, type Plan, QUEUE, type RestartReport, type Task } from './protocol.js';
import { prefixOf, Store } from './store.js';

/** KEYS: the run's name. ARGV: a new token, the key of a run with `%s` for its token, the plan. */
const CLAIM = `
local token = redis.call('GET', KEYS[1])
if token and redis.call('EXISTS', string.format(ARGV[2], token)) == 1 then return token end
redis.call('HSET', string.format(ARGV[2], ARGV[1]), 'plan', ARGV[3])
redis.call('SET', KEYS[1], ARGV[1])
return ARGV[1]`;

/** KEYS: the run's name, then its keys. Each checker of a run listens on its name, and the last to leave deletes it. */
const RELEASE = `
if redis.call('PUBLISH', ARGV[1], '') > 0 then return 0 end
for at = 1, #KEYS do redis.call('UNLINK', KEYS[at]) end
return 1`;

const JOB_OPTIONS = { attempts: 4, backoff: { type: 'exponential', delay: 250 }, removeOnComplete: true };
const EMPTY_CLUSTER_SECONDS = 10;
const INSPECTION_MS = 500;
const LONGEST_POLL_MS = 100;
const CLOSING_SECONDS = 5;

export interface RunSettings {
  url: string;
  plan: Plan;
  /** How many partitions its keys are spread over. */
  partitions: number;
  /** Whether what it has done so far stays in Redis after an error. */
  isResumable: boolean;
}

/** A checker's hold on one run. Its name is a digest of what it computes, so the same command finds it again. */
export class Run {
  /** Whether any job has been done, which would be a pity to lose. */
  hasProgress = false;
  readonly #unfinished = new Map<string, Task>();
  #workerSeenAt = performance.now();
  #inspectedAt = performance.now();

  private constructor(
    readonly address: Address,
    readonly redis: Redis,
    readonly queue: Queue<JobData>,
    readonly store: Store,
  ) {}

  /** Joins or starts the run, and deletes it afterwards, unless it failed in a way that running it again may mend. */
  static async during<Value>(settings: RunSettings, use: (run: Run) => Promise<Value>): Promise<Value> {
    const { url, plan, partitions, isResumable } = settings;
    const address = addressOf(url);
    const [{ Queue }] = await loadLibraries();
    const digest = digestOf([plan.version, plan.bundle.identity, plan.search, plan.orders, partitions]);
    // Channels are shared by all the databases of a server.
    const name = `everypath:name:${address.options.db}:${digest}`;
    const redis = await connect(address);
    let listener: Redis | undefined;
    let queue: Queue<JobData> | undefined;
    try {
      listener = await connect(address);
      await answered(address, listener.subscribe(name));
      const claim = redis.eval(CLAIM, 1, name, randomUUID(), `${prefixOf('%s')}run`, JSON.stringify(plan));
      const store = new Store(redis, String(await answered(address, claim)));
      queue = new Queue<JobData>(QUEUE.name, { prefix: QUEUE.prefix, connection: redis }).on('error', () => {});
      const run = new Run(address, redis, queue, store);
      let isKept = false;
      try {
        return await use(run);
      } catch (error) {
        isKept = isResumable && error instanceof UserError && run.hasProgress && !error.message.includes(LOST_DATA);
        if (isKept)
          (error as Error).message += '. The search so far stays in Redis, and the same command goes on with it';
        throw error;
      } finally {
        const leaving = run.#leave(listener, name, isKept ? undefined : store.keys(partitions));
        // A result is worth more than the keys that are left behind.
        await answered(address, leaving, CLOSING_SECONDS).catch(() => {});
      }
    } finally {
      void queue?.close().catch(() => {});
      listener?.disconnect();
      redis.disconnect();
    }
  }

  ask<Value>(answer: Promise<Value>): Promise<Value> {
    return answered(this.address, answer);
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
      const troubles = isQueued ? await this.ask(this.#inspect()) : undefined;
      const ids = [...unfinished.keys()];
      for (const [at, report] of (await this.ask(this.store.reports<Report | RestartReport>(ids))).entries()) {
        if (report === null) continue;
        if ('rule' in report) throw new OrderChanged(report.rule);
        unfinished.delete(ids[at]);
        this.hasProgress = true;
        yield [ids[at], report];
      }
      for (const [id, trouble] of troubles ?? []) if (unfinished.has(id)) throw new UserError(trouble);
      if (unfinished.size === 0) return;
      if (!isQueued) await this.ask(this.#add([...unfinished.keys()]));
      await setTimeout(Math.min((performance.now() - started) / 10, LONGEST_POLL_MS));
    }
  }

  #jobId(id: string): string {
    return `${this.store.token}-${id}`;
  }

  /** BullMQ ignores a job whose id it already has. */
  async #add(ids: string[]): Promise<void> {
    const { token } = this.store;
    const jobs = ids.map((id) => {
      const task = this.#unfinished.get(id) as Task;
      return { name: task.kind, data: { token, id, task }, opts: { ...JOB_OPTIONS, jobId: this.#jobId(id) } };
    });
    await this.queue.addBulk(jobs);
  }

  /** Now and then, finds the jobs that will never report, with the reason. */
  async #inspect(): Promise<Map<string, string>> {
    const troubles = new Map<string, string>();
    const now = performance.now();
    if (now - this.#inspectedAt < INSPECTION_MS) return troubles;
    this.#inspectedAt = now;
    if (!(await this.store.exists())) throw new UserError(LOST_DATA);
    if (await this.redis.exists(HEARTBEAT)) this.#workerSeenAt = now;
    const isEmpty = now - this.#workerSeenAt > EMPTY_CLUSTER_SECONDS * 1000;
    const { shown } = this.address;
    const inspect = async (id: string): Promise<void> => {
      const job = await this.queue.getJob(this.#jobId(id));
      if (!job) await this.#add([id]);
      else if (job.finishedOn && job.failedReason) troubles.set(id, job.failedReason);
      else if (isEmpty) {
        const wait = `the cluster has had no worker for ${EMPTY_CLUSTER_SECONDS} s`;
        troubles.set(id, `${wait}; start one with: everypath worker --cluster ${shown}`);
      }
    };
    await Promise.all([...this.#unfinished.keys()].map(inspect));
    return troubles;
  }

  async #leave(listener: Redis, name: string, keys?: string[]): Promise<void> {
    await listener.unsubscribe(name);
    if (keys) await this.redis.call('EVAL', [RELEASE, keys.length + 1, name, ...keys, name]);
    await Promise.all([...this.#unfinished.keys()].map((id) => this.queue.remove(this.#jobId(id))));
  }
}
