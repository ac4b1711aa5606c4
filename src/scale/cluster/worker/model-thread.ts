import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { WalkReport } from '../../../search/random/report.js';
import { messageOf, UserError } from '../../../support/errors.js';
import { Channel } from '../../threads/channel.js';
import { newFolder, unbundle, withOwnPaths } from '../bundle.js';
import {
  type Commit,
  describeTask,
  type LevelReport,
  type LevelTask,
  LOST_DATA,
  type Plan,
  type Task,
  VERSION,
} from '../protocol.js';
import type { Store } from '../redis/store.js';
import { ProcessChannel } from './process-channel.js';
import { readTrail } from './trail.js';

/** A job ended its thread or its process. */
export class Crash extends UserError {}

const padded = (bytes: number): number => Math.ceil(bytes / 8) * 8;

/** Memory through which a thread is lent bytes. To post them would copy the whole of each buffer that they lie in. */
class SharedBytes {
  #bytes = new Uint8Array(new SharedArrayBuffer(0));

  /** The copies last until the next call. */
  copies(items: Uint8Array[]): Uint8Array[] {
    const total = items.reduce((sum, { length }) => sum + padded(length), 0);
    if (total > this.#bytes.length) this.#bytes = new Uint8Array(new SharedArrayBuffer(total * 2));
    let end = 0;
    return items.map((item) => {
      const copy = Buffer.from(this.#bytes.buffer, end, item.length);
      end += padded(item.length);
      // `set` would go byte by byte, from an odd address into shared memory.
      return item.length > 0 ? copy.fill(item) : copy;
    });
  }
}

type Report = Partial<LevelReport & WalkReport>;

/**
 * A thread that holds one run's model. The worker's own thread stays free to renew its locks, one model's modules and
 * globals never meet another's, and code that never returns can be stopped.
 */
export class ModelThread {
  isBusy = false;
  /** False once user code had to be terminated. */
  isSound = true;
  readonly #channel: Channel | ProcessChannel;
  readonly #folder = newFolder();
  readonly #trail = join(this.#folder, 'trail');
  readonly #shared = new SharedBytes();
  #plan: Plan | undefined = undefined;
  /** Its latest attempt at a level, if that is the one that counts. */
  #counted: string | undefined = undefined;
  #abandon: (error: Error) => void = () => {};
  #isClosed = false;

  constructor(
    entry: URL,
    readonly store: Store,
    /** Whether it is in a process of its own, and tells which user code was running if that dies. */
    readonly isIsolated: boolean,
  ) {
    this.#channel = isIsolated ? new ProcessChannel(entry, this.#trail) : new Channel(entry);
  }

  /** Makes one attempt at a job, and commits it. */
  async perform(id: string, task: Task): Promise<void> {
    const attempt = randomBytes(8).toString('base64url');
    const commit = await this.#compute(task, attempt);
    const { failure, runaway, cut } = commit.report;
    if (failure) failure.error.message = this.#reword(failure.error.message);
    for (const part of [failure?.error, runaway]) if (part?.stack) part.stack = this.#reword(part.stack);
    if (cut)
      commit.report.cut = JSON.parse(JSON.stringify(cut), (_, it) => (typeof it === 'string' ? this.#reword(it) : it));
    this.isSound = !runaway && !cut?.running;
    const counts = await this.store.commit(id, task, attempt, commit);
    if (task.kind === 'level') this.#counted = counts ? attempt : undefined;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#abandon(new Error('the job was given up'));
    this.#removeFiles();
    await this.#channel.close();
  }

  async #compute(task: Task, attempt: string): Promise<Commit<Report>> {
    let isLoaded = false;
    try {
      if (!this.#plan) await this.#load();
      isLoaded = true;
      return await (task.kind === 'walks' ? this.#call<Commit<Report>>('walk', task) : this.#expand(task, attempt));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const message = this.#reword(messageOf(error));
      // What user code throws comes in a report.
      if (!isLoaded || message === LOST_DATA) throw new UserError(message);
      const code = readTrail(this.#trail);
      throw new Crash(`${describeTask(task)} crashed${code && ` while ${code} was running`}: ${message}`);
    }
  }

  async #load(): Promise<void> {
    const plan = await this.store.plan();
    if (!plan) throw new UserError('the run is over');
    if (plan.version !== VERSION) throw new UserError(`it has everypath ${VERSION}, and the checker ${plan.version}`);
    this.#plan = plan;
    await this.#call('load', unbundle(plan.bundle, this.#folder), plan);
    if (!this.isIsolated) this.#removeFiles();
  }

  async #expand(task: LevelTask, attempt: string): Promise<Commit<Report>> {
    const messages = this.#shared.copies(await this.store.messages(task));
    const stream = this.store.fingerprints(task.partition);
    // Redis is read while the thread works.
    let [next] = await Promise.all([stream.next(), this.#call('offer', task, messages)]);
    while (!next.done)
      [next] = await Promise.all([stream.next(), this.#call('strikeOut', this.#shared.copies(next.value))]);
    return task.kind === 'count' ? this.#call('count') : this.#call('expand', attempt, this.#counted);
  }

  #call<Value>(name: string, ...args: unknown[]): Promise<Value> {
    return new Promise((resolve, reject) => {
      if (this.#isClosed) throw new Error('the job was given up');
      this.#abandon = reject;
      this.#channel.call<Value>(name, ...args).then(resolve, reject);
    });
  }

  #reword(text: string): string {
    return this.#plan ? withOwnPaths(text, this.#plan.bundle, this.#folder) : text;
  }

  #removeFiles(): void {
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
