import type { Interpreter } from '../../execute/interpreter.js';
import { BYTES_PER_THREAD, didNotStart, SECONDS_BEFORE_THREADS } from '../../search/breadth-first/member.js';
import { Driver, SLICE_MS } from '../../search/driver.js';
import type { Budget } from '../../search/limits.js';
import type { SearchOutcome } from '../../search/outcome.js';
import type { SearchPlan } from '../../search/plan.js';
import { type PortableError, revived } from '../../search/portable-error.js';
import { asSample, endsTheRun, type WalkOutcome, type WalkReport, WalkTotals } from '../../search/random/report.js';
import { Walker } from '../../search/random/walks.js';
import type { Counts } from '../../search/result.js';
import type { ModelError } from '../../support/errors.js';
import type { Channel } from './channel.js';
import type { ThreadPool } from './thread-pool.js';

/** A range is sized to take about this long. */
const RANGE_MS = 4 * SLICE_MS;

/** Hands out the walks in order, a range at a time, to this thread and to those that join it. */
export class SharedWalks {
  readonly walks: number;
  readonly #totals: WalkTotals;
  readonly #warnings = new Set<string>();
  readonly #channels: Channel[] = [];
  /** Each settles once a thread has nothing more to do. */
  readonly #labours: Promise<void>[] = [];
  #hasStartedThreads = false;
  #next = 0;
  /** Whether a finding, a failure or a limit has made further ranges pointless. */
  #isClosed = false;
  #crash: unknown = undefined;

  constructor(
    readonly interpreter: Interpreter,
    readonly budget: Budget,
    readonly plan: SearchPlan,
    readonly pool?: ThreadPool,
  ) {
    this.walks = plan.sample?.walks ?? 0;
    this.#totals = new WalkTotals(interpreter.runner.routines.count, plan.all);
  }

  async run(): Promise<SearchOutcome> {
    const { program } = this.interpreter;
    const walker = new Walker(program, this.budget, this.plan);
    try {
      await this.#startThreads();
      await this.#takeRanges(async (from, to) => {
        const report = await walker.run(from, to, (counts) => this.#overall(counts));
        if (to < this.walks) new Driver(this.budget).report({ counts: this.#overall() });
        return report;
      });
      await this.#awaitThreads();
      return asSample(program, await this.#conclude(walker), this.plan);
    } finally {
      await this.pool?.dismiss();
    }
  }

  async #takeRanges(walk: (from: number, to: number) => Promise<WalkReport>): Promise<void> {
    for (let size = this.pool ? 1 : this.walks; !this.#isClosed && this.#next < this.walks; ) {
      const [from, started] = [this.#next, performance.now()];
      // Ranges shrink towards the end, so that the threads finish together.
      this.#next += Math.min(size, Math.ceil((this.walks - from) / (1 + 3 * this.#channels.length)));
      const report = await walk(from, this.#next);
      this.#totals.add(from, report);
      this.#isClosed ||= report.cut !== undefined || endsTheRun(report, this.plan.all);
      size = performance.now() - started > RANGE_MS ? Math.ceil(size / 2) : Math.min(size * 2, this.walks);
    }
  }

  /** `underWay` is this thread's range. Distinct states cannot be added up, so those shown are a lower bound. */
  #overall(underWay?: Counts): Counts {
    const counts = this.#totals.counts;
    for (const name of ['states', 'terminalStates', 'depth'] as const) {
      counts[name] = Math.max(counts[name], underWay?.[name] ?? 0);
    }
    counts.transitions += underWay?.transitions ?? 0;
    void this.#startThreads();
    return counts;
  }

  async #startThreads(): Promise<void> {
    const { pool, budget } = this;
    const { threads } = this.plan;
    if (!pool || this.#hasStartedThreads || this.#isClosed) return;
    const secondsLeft = (budget.seconds * (this.walks - this.#next)) / this.#next;
    const pays = budget.seconds >= SECONDS_BEFORE_THREADS && secondsLeft >= 2 * SECONDS_BEFORE_THREADS;
    if (!threads.atOnce && !(pays && budget.canAllocate((threads.count - 1) * BYTES_PER_THREAD))) return;
    this.#hasStartedThreads = true;
    const arriving = Array.from({ length: threads.count - 1 }, () =>
      pool.start('walks', this.plan, budget.share()).then(
        ({ channel }) => channel,
        (error) => void this.#warnings.add(didNotStart(error)),
      ),
    );
    if (this.plan.tuning?.smallestShare) await Promise.all(arriving);
    for (const arrival of arriving) void arrival.then((channel) => channel && this.#employ(channel));
    await Promise.resolve();
  }

  #employ(channel: Channel): void {
    if (this.#isClosed || this.#next >= this.walks) return;
    this.#channels.push(channel);
    // With a second range waiting, a thread does not stand idle while this one is in a slice.
    const loops = [0, 1].map(() => this.#takeRanges((from, to) => channel.call('walk', from, to)));
    const labour = Promise.all(loops).catch((error) => {
      this.#crash ??= error;
      this.#isClosed = true;
    });
    this.#labours.push(labour.then());
  }

  async #awaitThreads(): Promise<void> {
    let isDone = this.#labours.length === 0;
    const done = Promise.all(this.#labours).then(() => (isDone = true));
    while (!isDone && !this.#totals.hasEnded && this.#crash === undefined) {
      if (new Driver(this.budget).poll({ counts: this.#totals.counts })) this.pool?.interrupt();
      await Promise.race([done, new Promise((resolve) => setTimeout(resolve, SLICE_MS).unref())]);
    }
    if (this.#crash !== undefined) throw this.#crash;
  }

  async #conclude(walker: Walker): Promise<WalkOutcome> {
    const outcome = { ...this.#totals.outcome(), threads: 1 + this.#channels.length, warnings: [...this.#warnings] };
    // A thread knows only that it was told to stop.
    if (outcome.cut?.reason === 'interrupted' && !outcome.cut.running)
      outcome.cut = this.budget.describe(this.budget.exceeded(0) ?? 'interrupted');
    if (outcome.failure) return outcome;
    let broken = walker.audit();
    for (const channel of this.#channels) broken ??= await channel.call<PortableError | undefined>('audit');
    return broken ? { ...outcome, failure: { error: revived(broken) as ModelError } } : outcome;
  }
}
