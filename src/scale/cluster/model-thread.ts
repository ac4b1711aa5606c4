import { rmSync } from 'node:fs';
import type { WalkReport } from '../../search/random/report.js';
import { messageOf, UserError } from '../../support/errors.js';
import { Channel } from '../threads/channel.js';
import { newFolder, unbundle, withOwnPaths } from './bundle.js';
import { type Commit, type LevelReport, type LevelTask, type Plan, type Task, VERSION } from './protocol.js';
import type { Store } from './store.js';

/**
 * A thread that holds one run's model. The worker's own thread stays free to renew its locks, one model's modules and
 * globals never meet another's, and code that never returns can be stopped.
 */
export class ModelThread {
  isBusy = false;
  readonly #channel: Channel;
  readonly #folder = newFolder();
  #plan: Plan | undefined = undefined;
  #abandon: (error: Error) => void = () => {};
  #isClosed = false;

  constructor(
    entry: URL,
    readonly store: Store,
  ) {
    this.#channel = new Channel(entry);
  }

  async perform(task: Task): Promise<Commit> {
    try {
      if (!this.#plan) await this.#load();
      const commit = await (task.kind === 'level' ? this.#expand(task) : this.#call<Commit<WalkReport>>('walk', task));
      const error = commit.report.failure?.error;
      if (error) Object.assign(error, { message: this.#reword(error.message), stack: this.#reword(error.stack ?? '') });
      return commit;
    } catch (error) {
      throw error instanceof UserError ? new UserError(this.#reword(messageOf(error))) : error;
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#abandon(new Error('the job was given up'));
    this.#removeFiles();
    await this.#channel.close();
  }

  async #load(): Promise<void> {
    const plan = await this.store.plan();
    if (!plan) throw new UserError('the run is over');
    if (plan.version !== VERSION) throw new UserError(`it has everypath ${VERSION}, and the checker ${plan.version}`);
    this.#plan = plan;
    await this.#call('load', unbundle(plan.bundle, this.#folder), plan);
    this.#removeFiles();
  }

  async #expand(task: LevelTask): Promise<Commit<LevelReport>> {
    await this.#call('offer', task, await this.store.messages(task));
    for await (const pages of this.store.fingerprints(task.partition)) await this.#call('strikeOut', pages);
    return this.#call('expand');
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
