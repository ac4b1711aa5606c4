import type { Interpreter } from '../../../execute/interpreter.js';
import { adoptInputs, describeInput } from '../../../execute/outside/inputs.js';
import { mergeSection } from '../../../search/breadth-first/sections.js';
import { BfsWorker } from '../../../search/breadth-first/worker.js';
import { Driver } from '../../../search/driver.js';
import { Budget } from '../../../search/limits.js';
import { findingOf, type PendingViolation } from '../../../search/observe/findings.js';
import { Totals } from '../../../search/observe/totals.js';
import type { Finding, SearchOutcome } from '../../../search/outcome.js';
import type { Stage } from '../../../search/pipeline.js';
import type { SearchPlan } from '../../../search/plan.js';
import { revived } from '../../../search/portable-error.js';
import type { StopReason } from '../../../search/result.js';
import type { Route } from '../../../search/store/parent-links.js';
import { SpillStore } from '../../../search/store/spill-store.js';
import { VisitedSet } from '../../../search/store/visited.js';
import { type ModelError, UserError } from '../../../support/errors.js';
import { locate, readLink } from '../coding/links.js';
import { Outbox } from '../coding/outbox.js';
import { Scratch } from '../coding/scratch.js';
import type { CountReport, LevelReport, LevelTask } from '../protocol.js';
import { Levels } from './levels.js';
import type { Run } from './run.js';

const SEED = 'seed';

/** Breadth-first search on a cluster, as the checker sees it: it hands out each level, and adds up the reports. */
export class ClusterSearch {
  readonly #seeder: BfsWorker;
  readonly #scratch = new Scratch();
  readonly #outbox: Outbox;
  readonly #totals: Totals;
  readonly #levels: Levels;
  readonly #blind = new Set<number>();
  readonly #warnings: string[] = [];
  #cut: StopReason | undefined = undefined;
  /** The limit that leaves states out. It ends the search once the level is done. */
  #limit: 'max-states' | 'max-depth' | undefined = undefined;
  #failure: LevelReport['failure'] = undefined;

  constructor(
    readonly run: Run,
    interpreter: Interpreter,
    readonly budget: Budget,
    readonly plan: SearchPlan,
    stages: readonly Stage[],
  ) {
    const partitions = run.store.tags.length;
    this.#outbox = new Outbox(plan, 0, partitions, this.#scratch);
    // The limits apply when the initial states are accepted, as to any others.
    this.#seeder = new BfsWorker(interpreter, new Budget({}), plan, {
      visited: new VisitedSet(),
      spill: new SpillStore(),
      finder: 0,
      stages: [...stages, this.#outbox],
    });
    this.#totals = new Totals(interpreter, this.#seeder.space.effectsTable, plan.all);
    this.#levels = new Levels(partitions);
  }

  async search(): Promise<SearchOutcome> {
    const { run } = this;
    const totals = this.#totals;
    await this.#seed();
    for (; this.#levels.queued > 0 && !totals.hasAnswer; totals.level++) {
      await this.#searchLevel();
      if (this.#cut || this.#failure) break;
    }
    await run.ask(run.store.verify());
    let outcome = await this.#conclude();
    for (const stage of this.#seeder.stages) outcome = (await stage.finish?.(outcome, async () => {})) ?? outcome;
    return outcome;
  }

  async #seed(): Promise<void> {
    const { run } = this;
    this.#seeder.seed();
    for (const violation of this.#seeder.totals.violations) this.#totals.report(violation);
    const { messages, sent } = this.#outbox.collect(this.#seeder.queue);
    await run.ask(run.store.send(0, SEED, messages));
    this.#levels.noteSent(SEED, sent);
  }

  async #searchLevel(): Promise<void> {
    const { level, counts } = this.#totals;
    const { maxDepth = Infinity, maxStates = Infinity } = this.plan.limits;
    const room = level > maxDepth ? 0 : maxStates - counts.states;
    const all = this.#levels.tasksOf(level);
    const tasks = this.#levels.queued > room ? await this.#fitInto(room, all) : all;
    const done = await this.#perform<LevelReport>(tasks);
    for (const [, report] of done) this.#absorb(report);
    this.#cut ??= this.#limit;
    if (!this.#cut) this.#levels.advance(done);
  }

  /** Has the new states counted, and shares out the room among the tasks if there are too many. */
  async #fitInto(room: number, tasks: LevelTask[]): Promise<LevelTask[]> {
    const counted = await this.#perform<CountReport>(tasks.map((task) => ({ ...task, kind: 'count' })));
    const total = counted.reduce((sum, [, { fresh }]) => sum + fresh, 0);
    if (total <= room) return total > 0 ? tasks : [];
    this.#limit = this.#totals.level > (this.plan.limits.maxDepth ?? Infinity) ? 'max-depth' : 'max-states';
    let left = room;
    const shares = counted.map(([task, { fresh }]): LevelTask => {
      const share = Math.min(fresh, left);
      left -= share;
      return { ...task, kind: 'level', room: share };
    });
    return shares.filter((task) => task.room);
  }

  /** In the order of the tasks, whichever ends first. Some are missing if the search was cut meanwhile. */
  async #perform<Report extends object>(tasks: LevelTask[]): Promise<[LevelTask, Report][]> {
    const { queued } = this.#levels;
    const mustStop = (): boolean => {
      this.#cut ??= new Driver(this.budget).poll({ counts: this.#totals.counts, queued });
      return this.#cut !== undefined;
    };
    const byId = new Map(tasks.map((task) => [`${task.kind}-${task.level}-${task.partition}`, task]));
    const reports = new Map<string, Report>();
    for await (const [id, report] of this.run.perform<Report>(byId, mustStop)) reports.set(id, report);
    return [...byId].filter(([id]) => reports.has(id)).map(([id, task]) => [task, reports.get(id) as Report]);
  }

  #absorb({ findings, stages, blind, halted, runaway, failure, inputs = [] }: LevelReport): void {
    const other = adoptInputs(inputs);
    if (other)
      throw new UserError(`a step on a worker read ${describeInput(other)}, which is not known to be the same here`);
    const { maxDepth = Infinity } = this.plan.limits;
    const violations = findings.violations.filter(({ length }) => length <= maxDepth);
    if (violations.length < findings.violations.length) this.#limit = 'max-depth';
    this.#totals.absorb({ ...findings, violations });
    for (const section of stages) mergeSection(this.#seeder, section);
    for (const property of blind) this.#blind.add(property);
    if (halted && !runaway && !this.#cut)
      this.#warnings.push('a worker ran short of memory; more --partitions make smaller jobs');
    if (!this.#cut) this.budget.runaway = runaway;
    this.#cut ??= halted;
    this.#failure ??= failure;
  }

  /** A negative place is the complement of an initial index. */
  async #routeTo(depth: number, place: number): Promise<Route> {
    if (place < 0) return { initial: ~place, ordinals: [] };
    const { run } = this;
    const ordinals: number[] = [];
    for (let level = depth, at = place; ; level--) {
      const { partition, page, row } = locate(at);
      const { index, parent, ordinal } = readLink(
        await run.ask(run.store.links(level, partition, page)),
        row,
        this.#scratch,
      );
      if (level === 0) return { initial: index, ordinals: ordinals.reverse() };
      ordinals.push(ordinal);
      at = parent;
    }
  }

  async #findings(pending: Iterable<PendingViolation>): Promise<Finding[]> {
    const findings: Finding[] = [];
    for (const each of pending) {
      const depth = each.length - (each.ordinal === undefined ? 0 : 1);
      findings.push(findingOf(each, await this.#routeTo(depth, each.state)));
    }
    return findings;
  }

  async #conclude(): Promise<SearchOutcome> {
    const totals = this.#totals;
    const cut = this.#cut;
    const hasStoppedEarly = !totals.all && totals.shortest < Infinity;
    // The level was being finished only in the hope of a shorter trace.
    const failure = hasStoppedEarly ? undefined : this.#failure;
    return {
      counts: totals.counts,
      findings: await this.#findings(totals.reportable),
      tally: totals.tally,
      witnessed: totals.judge.witnessed,
      witnesses: this.plan.witnesses ? await this.#findings(totals.witnesses.values()) : undefined,
      blind: [...this.#blind].sort((left, right) => left - right),
      complete: !cut && !failure && !hasStoppedEarly,
      cut: cut && this.budget.describe(cut, totals.growing),
      warnings: this.#warnings,
      failure: failure && {
        error: revived(failure.error) as ModelError,
        route: failure.state === undefined ? undefined : await this.#routeTo(totals.level, failure.state),
      },
    };
  }
}
