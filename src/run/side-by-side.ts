import type { AnyModel } from '../model/spec.js';
import type { Channel } from '../scale/threads/channel.js';
import type { ThreadPool } from '../scale/threads/thread-pool.js';
import { BYTES_PER_THREAD, didNotStart, SECONDS_BEFORE_THREADS } from '../search/breadth-first/member.js';
import { Budget } from '../search/limits.js';
import type { CheckResult, Progress } from '../search/result.js';
import { check } from './check.js';
import type { CheckOptions } from './options.js';

const PROGRESS_MS = 200;

type Options = CheckOptions<unknown>;

/** Searches of one model that differ in their options, one on each thread at a time. */
export class SideBySide {
  readonly warnings = new Set<string>();
  readonly #results: (CheckResult | undefined)[];
  readonly #budget: Budget;
  readonly #labours: Promise<void>[] = [];
  readonly #busy = new Set<Channel>();
  #next = 0;
  #hasStartedThreads = false;

  /** `shared` is what all the searches have in common, and `count` the threads to start besides this one. */
  constructor(
    readonly model: AnyModel,
    readonly shared: Options,
    readonly searches: readonly Options[],
    readonly pool: ThreadPool,
    readonly count: number,
  ) {
    this.#results = searches.map(() => undefined);
    this.#budget = new Budget(shared);
  }

  async run(): Promise<CheckResult[]> {
    const { model, pool, shared } = this;
    const interrupt = (): void => pool.interrupt();
    shared.signal?.addEventListener('abort', interrupt);
    try {
      const onProgress = (progress: Progress): void => {
        shared.onProgress?.(progress);
        void this.#startThreads();
      };
      await this.#startThreads();
      await this.#takeSearches(async (options) => {
        void this.#startThreads();
        // Without threads to run the others, a search may as well use the cores itself.
        const workers = this.#hasStartedThreads || this.#next < this.searches.length ? 1 : shared.workers;
        return check(model, { ...options, workers, onProgress });
      });
      await this.#awaitThreads();
    } finally {
      shared.signal?.removeEventListener('abort', interrupt);
      await pool.dismiss();
    }
    const results: CheckResult[] = [];
    for (const [index, result] of this.#results.entries()) {
      // The limit is on the whole process, so a search that had to share the memory gets another go alone.
      const wasCrowded = this.#hasStartedThreads && result?.incomplete?.reason === 'max-memory';
      results.push(result && !wasCrowded ? result : await check(model, this.searches[index]));
    }
    return results;
  }

  async #takeSearches(search: (options: Options) => Promise<CheckResult>): Promise<void> {
    while (this.#next < this.searches.length && !this.shared.signal?.aborted) {
      const index = this.#next++;
      this.#results[index] = await search(this.searches[index]);
      await new Promise(setImmediate);
    }
  }

  async #startThreads(): Promise<void> {
    const count = Math.min(this.count, this.searches.length - Math.max(this.#next, 1));
    if (this.#hasStartedThreads || count === 0) return;
    const pays = this.#budget.seconds >= SECONDS_BEFORE_THREADS && this.#budget.canAllocate(count * BYTES_PER_THREAD);
    if (this.shared.workers === undefined && !pays) return;
    this.#hasStartedThreads = true;
    const arriving = Array.from({ length: count }, () =>
      this.pool.start('mutants').then(
        ({ channel }) => void this.#labours.push(this.#employ(channel)),
        (error) => void this.warnings.add(didNotStart(error)),
      ),
    );
    if (this.shared.tuning?.smallestShare) await Promise.all(arriving);
  }

  async #employ(channel: Channel): Promise<void> {
    this.#busy.add(channel);
    const send = ({ invariants, signal, onProgress, ...options }: Options) =>
      channel.call<CheckResult>('check', { ...options, workers: 1 });
    // The search that a thread fails at is left without a result, and so is run here in the end.
    await this.#takeSearches(send).catch(() => {});
    this.#busy.delete(channel);
  }

  async #awaitThreads(): Promise<void> {
    const { onProgress } = this.shared;
    const timer = setInterval(async () => {
      const [channel] = this.#busy;
      const progress = onProgress && (await channel?.call<Progress | undefined>('progress').catch(() => undefined));
      if (progress) onProgress(progress);
    }, PROGRESS_MS);
    await Promise.all(this.#labours);
    clearInterval(timer);
  }
}
