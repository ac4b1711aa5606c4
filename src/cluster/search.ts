import type { Interpreter } from '../execute/interpreter.js';
import { adoptInputs, describeInput } from '../execute/outside/inputs.js';
import { findingOf } from '../search/findings.js';
import { Ledger } from '../search/ledger.js';
import type { Budget } from '../search/limits.js';
import type { Finding, Outcome } from '../search/outcome.js';
import type { Route } from '../search/parent-links.js';
import type { CutReason } from '../search/result.js';
import { type SearchOptions, Shard } from '../search/shard.js';
import { Shelf } from '../search/shelf.js';
import { revived } from '../search/threads/channel.js';
import { VisitedSet } from '../search/visited.js';
import { type ModelError, UserError } from '../support/errors.js';
import { locate, messagesFrom, readLink } from './messages.js';
import type { LevelReport, LevelTask } from './protocol.js';
import type { Run } from './run.js';

/** Breadth-first search on a cluster, as the checker sees it: it hands out each level, and adds up the reports. */
export class ClusterSearch {
  readonly #seeder: Shard;
  readonly #ledger: Ledger;
  /** By partition: the states sent to it for the coming level, and those that it has accepted so far. */
  #incoming: number[] = [];
  readonly #earlier: number[];
  readonly #blind = new Set<number>();
  readonly #warnings: string[] = [];
  #cut: CutReason | undefined = undefined;
  #failure: LevelReport['failure'] = undefined;

  constructor(
    readonly run: Run,
    interpreter: Interpreter,
    readonly budget: Budget,
    options: SearchOptions,
    readonly partitions: number,
  ) {
    this.#seeder = new Shard(interpreter, budget, options, {
      visited: new VisitedSet(),
      shelf: new Shelf(),
      finder: 0,
    });
    this.#ledger = new Ledger(interpreter, this.#seeder.space.notes, options.all);
    this.#earlier = Array(partitions).fill(0);
  }

  async search(): Promise<Outcome> {
    const ledger = this.#ledger;
    await this.#seed();
    for (; this.#queued > 0 && !ledger.hasAnswer; ledger.level++) {
      await this.#searchLevel();
      if (this.#cut || this.#failure) break;
    }
    return this.#conclude();
  }

  get #queued(): number {
    return this.#incoming.reduce((sum, count) => sum + count, 0);
  }

  async #seed(): Promise<void> {
    const { run } = this;
    this.#seeder.seed();
    for (const sighting of this.#seeder.ledger.sightings) this.#ledger.sight(sighting);
    const { messages, sent } = messagesFrom(this.#seeder, 0, this.partitions);
    await run.ask(run.store.commit('seed', { report: {}, outgoing: { level: 0, messages } }));
    this.#incoming = sent;
  }

  async #searchLevel(): Promise<void> {
    const { partitions, budget } = this;
    const ledger = this.#ledger;
    const { level } = ledger;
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
      budget.report(ledger.counts, queued);
      this.#cut ??= budget.exceeded(0);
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

  #absorb(partition: number, { findings, sent, blind, halted, failure, inputs = [] }: LevelReport): void {
    const other = adoptInputs(inputs);
    if (other)
      throw new UserError(`a step on a worker read ${describeInput(other)}, which is not known to be the same here`);
    this.#ledger.absorb(findings);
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

  async #conclude(): Promise<Outcome> {
    const ledger = this.#ledger;
    const cut = this.#cut;
    const hasStoppedEarly = !ledger.all && ledger.shortest < Infinity;
    // The level was being finished only in the hope of a shorter trace.
    const failure = hasStoppedEarly ? undefined : this.#failure;
    const findings: Finding[] = [];
    for (const sighting of ledger.reportable) {
      const depth = sighting.length - (sighting.ordinal === undefined ? 0 : 1);
      findings.push(findingOf(sighting, await this.#routeTo(depth, sighting.state)));
    }
    return {
      counts: ledger.counts,
      findings,
      tally: ledger.tally,
      witnessed: ledger.judge.witnessed,
      blind: [...this.#blind].sort((left, right) => left - right),
      complete: !cut && !failure && !hasStoppedEarly,
      cut: cut && this.budget.describe(cut, ledger.growing),
      warnings: this.#warnings,
      failure: failure && {
        error: revived(failure.error) as ModelError,
        route: failure.state === undefined ? undefined : await this.#routeTo(ledger.level, failure.state),
      },
    };
  }
}
