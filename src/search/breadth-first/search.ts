import type { Interpreter } from '../../execute/interpreter.js';
import type { Ring } from '../assist/ring.js';
import { Driver, type Standing } from '../driver.js';
import type { Budget } from '../limits.js';
import { findingOf, noCounts, type PendingViolation } from '../observe/findings.js';
import type { Finding, SearchOutcome } from '../outcome.js';
import type { Stage } from '../pipeline.js';
import type { SearchPlan } from '../plan.js';
import type { Incomplete, StopReason } from '../result.js';
import { newTable } from '../store/fingerprint-table.js';
import { SpillStore } from '../store/spill-store.js';
import { VisitedSet } from '../store/visited.js';
import { Coordinator } from './coordinator.js';
import { didNotStart, exportOf, type Member, type WorkerPool } from './member.js';
import { mergeSection } from './sections.js';
import { MOST_ASSISTANTS, Staffing } from './staffing.js';
import { BfsWorker } from './worker.js';

/** The share of the memory limit that queued states and parent links may take before they go to disk. */
const SPILL_SHARE = 1 / 16;

/** Saves and restores one search. */
export interface Checkpoints {
  readonly folder: string;
  readonly warnings: readonly string[];
  readonly isDue: boolean;
  /** Whether this run has left a checkpoint in the folder. */
  readonly hasSaved: boolean;
  /** The first range of state numbers that no earlier run has used. */
  readonly firstFinder: number;
  /** False if there is nothing to resume. */
  restore(worker: BfsWorker): boolean;
  /** No worker may be at work. */
  save(coordinator: Coordinator): Promise<void>;
  /** The search can no longer be saved whole. */
  skip(): void;
}

export interface Extras {
  stages?: readonly Stage[];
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
  readonly #driver: Driver;
  readonly #staffing: Staffing;
  /** How many had joined when workers took over. */
  #assistants = 0;
  #stopped: StopReason | undefined = undefined;
  /** Whether a limit has let the search go on in a way that loses states. */
  #isPastLimit = false;

  constructor(
    readonly interpreter: Interpreter,
    readonly budget: Budget,
    readonly plan: SearchPlan,
    readonly extras: Extras = {},
  ) {
    const { stages, workerPool, checkpoints } = extras;
    const seats = workerPool ? plan.threads.count : 1;
    const quota = plan.tuning?.spillBytes ?? (budget.maxBytes * SPILL_SHARE) / seats;
    this.#visited = new VisitedSet(newTable(seats, plan.tuning?.segmentBits));
    this.#spill = new SpillStore(quota, checkpoints?.folder);
    const parts = { visited: this.#visited, spill: this.#spill, finder: checkpoints?.firstFinder ?? 0, stages };
    const worker = new BfsWorker(interpreter, budget, plan, parts);
    try {
      if (!checkpoints?.restore(worker)) worker.seed();
    } catch (error) {
      this.#spill.close();
      throw error;
    }
    this.#driver = new Driver(budget);
    this.#coordinator = new Coordinator(worker);
    this.#staffing = new Staffing(worker, budget, plan);
  }

  async run(): Promise<SearchOutcome> {
    const coordinator = this.#coordinator;
    try {
      const exceeded = await this.#driver.run({
        isOver: () => this.#mustStop() || coordinator.queued === 0,
        advance: () => this.#advance(),
        standing: () => this.#standing(),
      });
      this.#stopped ??= exceeded;
      await this.#save();
      let outcome = await this.#conclude();
      const others = coordinator.members.slice(1);
      for (const [index, stage] of coordinator.worker.stages.entries()) {
        const enlist = (task: unknown) => Promise.all(others.map((member) => member.call('assist', index, task)));
        outcome = (await stage.finish?.(outcome, enlist)) ?? outcome;
      }
      return outcome;
    } finally {
      coordinator.worker.workWith(undefined);
      await this.extras.workerPool?.dismiss();
      this.#spill.close();
    }
  }

  async #advance(): Promise<void> {
    const coordinator = this.#coordinator;
    const { checkpoints, workerPool } = this.extras;
    const limitsStates = this.budget.limits.maxStates !== undefined;
    await this.#startThreads();
    coordinator.members.push(...this.#arrivals.splice(0));
    if (checkpoints?.isDue) await this.#save();
    const pauseAtLimit =
      !this.#isPastLimit && (checkpoints !== undefined || (limitsStates && workerPool !== undefined));
    await coordinator.work(pauseAtLimit, () => {
      this.#driver.report(this.#standing());
      return (
        this.#mustStop() || this.#arrivals.length > 0 || checkpoints?.isDue || coordinator.reported('paused') === true
      );
    });
    if (!coordinator.reported('paused')) return;
    await this.#save();
    this.#isPastLimit = true;
    coordinator.staysAlone = limitsStates;
    for (const { status } of coordinator.members) status.paused = false;
  }

  #standing(): Standing {
    const { counts, queued } = this.#coordinator;
    return { counts, queued, soFar: () => this.#soFar() };
  }

  #hasAnswer(): boolean {
    return !this.plan.all && this.#coordinator.shortest <= this.#coordinator.level;
  }

  #mustStop(): boolean {
    this.budget.runaway ??= this.#coordinator.reported('runaway');
    this.#stopped ??= this.#coordinator.reported('halted');
    return this.#stopped !== undefined || this.#hasAnswer() || this.#coordinator.reported('failure') !== undefined;
  }

  async #save(): Promise<void> {
    const { checkpoints } = this.extras;
    if (!checkpoints) return;
    const isUnsound = (['lost', 'failure', 'runaway'] as const).some((field) => this.#coordinator.reported(field));
    if (this.#isPastLimit || isUnsound) checkpoints.skip();
    else await checkpoints.save(this.#coordinator);
  }

  async #startThreads(): Promise<void> {
    const { workerPool } = this.extras;
    const { queued } = this.#coordinator;
    if (!workerPool && !this.plan.tuning?.assist) return;
    const role = this.#staffing.change(queued);
    if (role === 'assistants') this.#startAssistants();
    else if (role === 'workers' && workerPool) await this.#startWorkers(workerPool);
  }

  #startAssistants(): void {
    const { workerPool } = this.extras;
    const count = workerPool ? Math.min(this.plan.threads.count - 1, MOST_ASSISTANTS) : 0;
    const serve = (ring: Ring): void => {
      for (let seat = 1; seat <= count; seat++)
        workerPool
          ?.assist(seat, this.#visited.table.share(), ring)
          .catch((error) => this.#warnings.push(didNotStart(error)));
    };
    this.#coordinator.worker.workWith({ count, serve });
  }

  async #startWorkers(workerPool: WorkerPool): Promise<void> {
    const { budget } = this;
    const { worker } = this.#coordinator;
    const count = this.plan.threads.count - 1;
    this.#assistants = worker.dispatcher?.joined ?? 0;
    worker.workWith(undefined);
    worker.attention = new Int32Array(new SharedArrayBuffer(4));
    const invitation = {
      table: this.#visited.table.share(),
      attention: worker.attention,
      spill: { quota: this.#spill.quota, folder: this.#spill.folder },
      plan: this.plan,
      limits: budget.share(),
      experience: worker.space.experience,
    };
    const arriving = Array.from({ length: count }, (_, index) =>
      workerPool.start({ ...invitation, seat: 1 + index, finder: worker.links.finder + 1 + index }).then(
        (member) => this.#arrivals.push(member),
        (error) => this.#warnings.push(didNotStart(error)),
      ),
    );
    if (this.plan.tuning?.smallestShare) await Promise.all(arriving);
  }

  async #findings(
    pending: Iterable<PendingViolation> = this.#coordinator.worker.totals.reportable,
  ): Promise<Finding[]> {
    const coordinator = this.#coordinator;
    const findings: Finding[] = [];
    for (const each of pending) findings.push(findingOf(each, await coordinator.routeTo(each.state)));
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
    if (coordinator.shortest < Infinity && !this.plan.all) failure = undefined;
    for (const member of members) failure ??= (await member.call('audit')).failure;
    totals.absorb({ ...worker.findings(), counts: noCounts(), effects: [] });
    for (const member of members.slice(1)) for await (const section of exportOf(member)) mergeSection(worker, section);
    const findings = await this.#findings();
    return {
      counts: totals.counts,
      findings,
      tally: totals.tally,
      witnessed: totals.judge.witnessed,
      witnesses: this.plan.witnesses ? await this.#findings(totals.witnesses.values()) : undefined,
      blind: [...totals.blind].sort((left, right) => left - right),
      complete: queued === 0 && !cut && !coordinator.reported('failure') && !failure,
      cut: cut && this.#describe(cut),
      warnings: [...new Set([...this.#warnings, ...(this.extras.checkpoints?.warnings ?? [])])],
      threads: Math.max(members.length, 1 + (worker.dispatcher?.joined ?? this.#assistants)),
      failure: failure && {
        error: failure.error,
        route: failure.state === undefined ? undefined : await coordinator.routeTo(failure.state),
      },
    };
  }
}
