import type { Interpreter } from '../../execute/interpreter.js';
import { adoptInputs, describeInput } from '../../execute/outside/inputs.js';
import { mergeSection } from '../../search/breadth-first/sections.js';
import { BfsWorker } from '../../search/breadth-first/worker.js';
import { Driver } from '../../search/driver.js';
import type { Budget } from '../../search/limits.js';
import { findingOf, type PendingViolation } from '../../search/observe/findings.js';
import { Totals } from '../../search/observe/totals.js';
import type { Finding, SearchOutcome } from '../../search/outcome.js';
import type { Stage } from '../../search/pipeline.js';
import type { SearchPlan } from '../../search/plan.js';
import { revived } from '../../search/portable-error.js';
import type { StopReason } from '../../search/result.js';
import type { Route } from '../../search/store/parent-links.js';
import { SpillStore } from '../../search/store/spill-store.js';
import { VisitedSet } from '../../search/store/visited.js';
import { type ModelError, UserError } from '../../support/errors.js';
import { locate, messagesFrom, readLink } from './messages.js';
import type { LevelReport, LevelTask } from './protocol.js';
import type { Run } from './run.js';

/** Breadth-first search on a cluster, as the checker sees it: it hands out each level, and adds up the reports. */
export class ClusterSearch {
  readonly #seeder: BfsWorker;
  readonly #totals: Totals;
  /** By partition: the states sent to it for the coming level, and those that it has accepted so far. */
  #incoming: number[] = [];
  readonly #earlier: number[];
  readonly #blind = new Set<number>();
  readonly #warnings: string[] = [];
  #cut: StopReason | undefined = undefined;
  #failure: LevelReport['failure'] = undefined;

  constructor(
    readonly run: Run,
    interpreter: Interpreter,
    readonly budget: Budget,
    readonly plan: SearchPlan,
    stages: readonly Stage[],
    readonly partitions: number,
  ) {
    this.#seeder = new BfsWorker(interpreter, budget, plan, {
      visited: new VisitedSet(),
      spill: new SpillStore(),
      finder: 0,
      stages,
    });
    this.#totals = new Totals(interpreter, this.#seeder.space.effectsTable, plan.all);
    this.#earlier = Array(partitions).fill(0);
  }

  async search(): Promise<SearchOutcome> {
    const totals = this.#totals;
    await this.#seed();
    for (; this.#queued > 0 && !totals.hasAnswer; totals.level++) {
      await this.#searchLevel();
      if (this.#cut || this.#failure) break;
    }
    let outcome = await this.#conclude();
    for (const stage of this.#seeder.stages) outcome = (await stage.finish?.(outcome, async () => {})) ?? outcome;
    return outcome;
  }

  get #queued(): number {
    return this.#incoming.reduce((sum, count) => sum + count, 0);
  }

  async #seed(): Promise<void> {
    const { run } = this;
    this.#seeder.seed();
    for (const violation of this.#seeder.totals.violations) this.#totals.report(violation);
    const { messages, sent } = messagesFrom(this.#seeder, 0, this.partitions);
    await run.ask(run.store.commit('seed', { report: {}, outgoing: { level: 0, messages } }));
    this.#incoming = sent;
  }

  async #searchLevel(): Promise<void> {
    const { partitions, budget } = this;
    const totals = this.#totals;
    const { level } = totals;
    const tasks = new Map<string, LevelTask>();
    this.#incoming.forEach((incoming, partition) => {
      const task = {
        kind: 'level',
        level,
        partition,
        partitions,
        incoming,
        earlier: this.#earlier[partition],
      } as const;
      if (incoming > 0) tasks.set(`${level}-${partition}`, task);
    });
    const queued = this.#queued;
    const mustStop = (): boolean => {
      this.#cut ??= new Driver(budget).poll({ counts: totals.counts, queued });
      return this.#cut !== undefined;
    };
    const reports = new Map<string, LevelReport>();
    for await (const [id, report] of this.run.perform<LevelReport>(tasks, mustStop)) reports.set(id, report);
    this.#incoming = Array(partitions).fill(0);
    // In a fixed order, so that the same violation is reported each time.
    for (const [id, { partition }] of tasks) {
      const report = reports.get(id);
      if (report) this.#absorb(partition, report);
    }
  }

  #absorb(partition: number, { findings, stages, sent, blind, halted, failure, inputs = [] }: LevelReport): void {
    const other = adoptInputs(inputs);
    if (other)
      throw new UserError(`a step on a worker read ${describeInput(other)}, which is not known to be the same here`);
    this.#totals.absorb(findings);
    for (const section of stages) mergeSection(this.#seeder, section);
    this.#earlier[partition] += findings.counts.states;
    for (const [to, count] of sent.entries()) this.#incoming[to] += count;
    for (const property of blind) this.#blind.add(property);
    if (halted && !this.#cut) this.#warnings.push('a worker ran short of memory; more --partitions make smaller jobs');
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
      const { index, parent, ordinal } = readLink(await run.ask(run.store.links(level, partition, page)), row);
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
