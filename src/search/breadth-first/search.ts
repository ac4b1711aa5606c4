import type { Interpreter } from '../../execute/interpreter.js';
import type { Checkpoints } from '../../scale/checkpoint/checkpoints.js';
import type { Budget } from '../limits.js';
import { findingOf, noCounts } from '../observe/findings.js';
import type { Finding, SearchOutcome } from '../outcome.js';
import type { Stage } from '../pipeline.js';
import type { Incomplete, StopReason } from '../result.js';
import { newTable } from '../store/fingerprint-table.js';
import { SpillStore } from '../store/spill-store.js';
import { VisitedSet } from '../store/visited.js';
import { Coordinator } from './coordinator.js';
import { BYTES_PER_THREAD, didNotStart, type Member, SECONDS_BEFORE_THREADS, type WorkerPool } from './member.js';
import { BfsWorker, type SearchOptions } from './worker.js';

const QUEUED_BEFORE_THREADS = 2000;
/** A thread of this search must also learn its trees, and compile the engine on a core that others then lack. */
const SECONDS_BEFORE_WORKERS = 2 * SECONDS_BEFORE_THREADS;
/** The share of the memory limit that queued states and parent links may take before they go to disk. */
const SPILL_SHARE = 1 / 16;

export interface Extras {
  hooks?: readonly Stage[];
  workerPool?: WorkerPool;
  checkpoints?: Checkpoints;
}

/** Breadth-first search with state caching, from its first state or a checkpoint to its outcome. */
export class BreadthFirstSearch {
  readonly #visited: VisitedSet;
  readonly #spill: SpillStore;
  readonly #coordinator: Coordinator;
  readonly #warnings: string[] = [];
  /** Threads that are ready, and join once every worker is at rest. */
  readonly #arrivals: Member[] = [];
  #hasStartedThreads = false;
  #stopped: StopReason | undefined = undefined;
  /** Whether a limit has let the search go on in a way that loses states. */
  #isPastLimit = false;

  constructor(
    readonly interpreter: Interpreter,
    readonly budget: Budget,
    readonly options: SearchOptions,
    readonly extras: Extras = {},
  ) {
    const { hooks, workerPool, checkpoints } = extras;
    const quota = options.tuning?.spillBytes ?? (budget.maxBytes * SPILL_SHARE) / (1 + (workerPool?.count ?? 0));
    this.#visited = new VisitedSet(newTable(1 + (workerPool?.count ?? 0), options.tuning?.segmentBits));
    this.#spill = new SpillStore(quota, checkpoints?.folder);
    const parts = { visited: this.#visited, spill: this.#spill, finder: checkpoints?.firstFinder ?? 0, hooks };
    const worker = new BfsWorker(interpreter, budget, options, parts);
    try {
      if (!checkpoints?.restore(worker, this.#visited)) worker.seed();
    } catch (error) {
      this.#spill.close();
      throw error;
    }
    this.#coordinator = new Coordinator(worker);
  }

  async run(): Promise<SearchOutcome> {
    let outcome: SearchOutcome;
    try {
      await this.#explore();
      outcome = await this.#conclude();
    } finally {
      await this.extras.workerPool?.dismiss();
      this.#spill.close();
    }
    for (const hook of this.extras.hooks ?? []) outcome = (await hook.finish?.(outcome)) ?? outcome;
    return outcome;
  }

  async #explore(): Promise<void> {
    const coordinator = this.#coordinator;
    const { checkpoints } = this.extras;
    while (!this.#isOver()) {
      await this.#startThreads();
      coordinator.members.push(...this.#arrivals.splice(0));
      if (checkpoints?.isDue) await this.#save();
      await coordinator.work(checkpoints !== undefined && !this.#isPastLimit, () => {
        this.budget.report(coordinator.counts, coordinator.queued, () => this.#soFar());
        return (
          this.#mustStop() || this.#arrivals.length > 0 || checkpoints?.isDue || coordinator.reported('paused') === true
        );
      });
      if (coordinator.reported('paused')) {
        await this.#save();
        this.#isPastLimit = true;
        for (const { status } of coordinator.members) status.paused = false;
      }
      if (!this.#isOver()) await this.budget.breathe(coordinator.counts, coordinator.queued, () => this.#soFar());
    }
    await this.#save();
  }

  #hasAnswer(): boolean {
    return !this.options.all && this.#coordinator.shortest <= this.#coordinator.level;
  }

  #mustStop(): boolean {
    this.budget.runaway ??= this.#coordinator.reported('runaway');
    this.#stopped ??= this.#coordinator.reported('halted');
    return this.#stopped !== undefined || this.#hasAnswer() || this.#coordinator.reported('failure') !== undefined;
  }

  #isOver(): boolean {
    if (this.#mustStop() || this.#coordinator.queued === 0) return true;
    this.#stopped = this.budget.exceeded(0);
    return this.#stopped !== undefined;
  }

  async #save(): Promise<void> {
    const { checkpoints } = this.extras;
    if (!checkpoints) return;
    const isUnsound = (['lost', 'failure', 'runaway'] as const).some((field) => this.#coordinator.reported(field));
    if (this.#isPastLimit || isUnsound) checkpoints.skip();
    else await checkpoints.save(this.#coordinator, this.#visited);
  }

  async #startThreads(): Promise<void> {
    const { workerPool } = this.extras;
    if (!workerPool || this.#hasStartedThreads) return;
    const { budget } = this;
    const { worker, queued } = this.#coordinator;
    const isLarge = budget.seconds >= SECONDS_BEFORE_WORKERS && queued >= QUEUED_BEFORE_THREADS;
    if (!workerPool.atOnce && !(isLarge && budget.canAllocate(workerPool.count * BYTES_PER_THREAD))) return;
    this.#hasStartedThreads = true;
    worker.attention = new Int32Array(new SharedArrayBuffer(4));
    const invitation = {
      table: this.#visited.table.share(),
      attention: worker.attention,
      spill: { quota: this.#spill.quota, folder: this.#spill.folder },
      maxDepth: budget.limits.maxDepth,
      limits: budget.share(),
    };
    const arriving = Array.from({ length: workerPool.count }, (_, index) =>
      workerPool.start({ ...invitation, seat: 1 + index, finder: worker.links.finder + 1 + index }).then(
        (member) => this.#arrivals.push(member),
        (error) => this.#warnings.push(didNotStart(error)),
      ),
    );
    if (this.options.tuning?.smallestShare) await Promise.all(arriving);
  }

  async #findings(): Promise<Finding[]> {
    const coordinator = this.#coordinator;
    const findings: Finding[] = [];
    for (const each of coordinator.worker.totals.reportable)
      findings.push(findingOf(each, await coordinator.routeTo(each.state)));
    return findings;
  }

  async #soFar() {
    const { interpreter } = this;
    const coverage = this.#coordinator.worker.totals.tally.coverage(interpreter);
    return { interpreter, coverage, findings: await this.#findings() };
  }

  #describe(reason: StopReason): Incomplete {
    const cut = this.budget.describe(reason, this.#coordinator.worker.totals.growing);
    const { checkpoints } = this.extras;
    if (checkpoints?.hasSaved) cut.message += `; --resume ${checkpoints.folder} goes on from its checkpoint`;
    return cut;
  }

  async #conclude(): Promise<SearchOutcome> {
    const coordinator = this.#coordinator;
    const { worker, members, queued } = coordinator;
    const { totals } = worker;
    const cut = this.#stopped ?? coordinator.reported('lost');
    let failure = coordinator.reported('failure');
    // The level was being finished only in the hope of a shorter trace.
    if (coordinator.shortest < Infinity && !this.options.all) failure = undefined;
    for (const member of members) failure ??= (await member.call('audit')).failure;
    totals.absorb({ ...worker.findings(), counts: noCounts(), effectsTable: [] });
    for (const member of members.slice(1)) totals.absorb(await member.call('findings'));
    const findings = await this.#findings();
    return {
      counts: totals.counts,
      findings,
      tally: totals.tally,
      witnessed: totals.judge.witnessed,
      blind: [...totals.blind].sort((left, right) => left - right),
      complete: queued === 0 && !cut && !coordinator.reported('failure') && !failure,
      cut: cut && this.#describe(cut),
      warnings: [...new Set([...this.#warnings, ...(this.extras.checkpoints?.warnings ?? [])])],
      threads: members.length,
      failure: failure && {
        error: failure.error,
        route: failure.state === undefined ? undefined : await coordinator.routeTo(failure.state),
      },
    };
  }
}
