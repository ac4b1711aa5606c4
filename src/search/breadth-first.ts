import type { Interpreter } from '../execute/interpreter.js';
import type { Checkpoints } from './checkpoint/checkpoints.js';
import { Crew } from './crew.js';
import { findingOf, noCounts } from './findings.js';
import { newTable } from './fingerprint-table.js';
import type { SearchHook } from './hooks.js';
import type { Budget } from './limits.js';
import { BYTES_PER_THREAD, didNotStart, type Member, type Recruiter, SECONDS_BEFORE_THREADS } from './member.js';
import type { Finding, Outcome } from './outcome.js';
import type { Cut, CutReason } from './result.js';
import { type SearchOptions, Shard } from './shard.js';
import { Shelf } from './shelf.js';
import { VisitedSet } from './visited.js';

const QUEUED_BEFORE_THREADS = 2000;
/** A thread of this search must also learn its trees, and compile the engine on a core that others then lack. */
const SECONDS_BEFORE_SHARDS = 2 * SECONDS_BEFORE_THREADS;
/** The share of the memory limit that queued states and parent links may take before they go to disk. */
const SHELF_SHARE = 1 / 16;

export interface Extras {
  hooks?: readonly SearchHook[];
  recruiter?: Recruiter;
  checkpoints?: Checkpoints;
}

/** Breadth-first search with state caching, from its first state or a checkpoint to its outcome. */
export class BreadthFirstSearch {
  readonly #visited: VisitedSet;
  readonly #shelf: Shelf;
  readonly #crew: Crew;
  readonly #warnings: string[] = [];
  /** Threads that are ready, and join once every shard is at rest. */
  readonly #arrivals: Member[] = [];
  #hasRecruited = false;
  #stopped: CutReason | undefined = undefined;
  /** Whether a limit has let the search go on in a way that loses states. */
  #isPastLimit = false;

  constructor(
    readonly interpreter: Interpreter,
    readonly budget: Budget,
    readonly options: SearchOptions,
    readonly extras: Extras = {},
  ) {
    const { hooks, recruiter, checkpoints } = extras;
    const quota = options.tuning?.shelfBytes ?? (budget.maxBytes * SHELF_SHARE) / (1 + (recruiter?.count ?? 0));
    this.#visited = new VisitedSet(newTable(1 + (recruiter?.count ?? 0), options.tuning?.segmentBits));
    this.#shelf = new Shelf(quota, checkpoints?.folder);
    const parts = { visited: this.#visited, shelf: this.#shelf, finder: checkpoints?.firstFinder ?? 0, hooks };
    const shard = new Shard(interpreter, budget, options, parts);
    try {
      if (!checkpoints?.restore(shard, this.#visited)) shard.seed();
    } catch (error) {
      this.#shelf.close();
      throw error;
    }
    this.#crew = new Crew(shard);
  }

  async run(): Promise<Outcome> {
    let outcome: Outcome;
    try {
      await this.#explore();
      outcome = await this.#conclude();
    } finally {
      await this.extras.recruiter?.dismiss();
      this.#shelf.close();
    }
    for (const hook of this.extras.hooks ?? []) outcome = (await hook.finish?.(outcome)) ?? outcome;
    return outcome;
  }

  async #explore(): Promise<void> {
    const crew = this.#crew;
    const { checkpoints } = this.extras;
    while (!this.#isOver()) {
      await this.#recruit();
      crew.members.push(...this.#arrivals.splice(0));
      if (checkpoints?.isDue) await this.#save();
      await crew.work(checkpoints !== undefined && !this.#isPastLimit, () => {
        this.budget.report(crew.counts, crew.queued, () => this.#soFar());
        return this.#mustStop() || this.#arrivals.length > 0 || checkpoints?.isDue || crew.reported('paused') === true;
      });
      if (crew.reported('paused')) {
        await this.#save();
        this.#isPastLimit = true;
        for (const { status } of crew.members) status.paused = false;
      }
      if (!this.#isOver()) await this.budget.breathe(crew.counts, crew.queued, () => this.#soFar());
    }
    await this.#save();
  }

  #hasAnswer(): boolean {
    return !this.options.all && this.#crew.shortest <= this.#crew.level;
  }

  #mustStop(): boolean {
    this.budget.runaway ??= this.#crew.reported('runaway');
    this.#stopped ??= this.#crew.reported('halted');
    return this.#stopped !== undefined || this.#hasAnswer() || this.#crew.reported('failure') !== undefined;
  }

  #isOver(): boolean {
    if (this.#mustStop() || this.#crew.queued === 0) return true;
    this.#stopped = this.budget.exceeded(0);
    return this.#stopped !== undefined;
  }

  async #save(): Promise<void> {
    const { checkpoints } = this.extras;
    if (!checkpoints) return;
    const isUnsound = (['lost', 'failure', 'runaway'] as const).some((field) => this.#crew.reported(field));
    if (this.#isPastLimit || isUnsound) checkpoints.skip();
    else await checkpoints.save(this.#crew, this.#visited);
  }

  async #recruit(): Promise<void> {
    const { recruiter } = this.extras;
    if (!recruiter || this.#hasRecruited) return;
    const { budget } = this;
    const { shard, queued } = this.#crew;
    const isLarge = budget.seconds >= SECONDS_BEFORE_SHARDS && queued >= QUEUED_BEFORE_THREADS;
    if (!recruiter.atOnce && !(isLarge && budget.canAllocate(recruiter.count * BYTES_PER_THREAD))) return;
    this.#hasRecruited = true;
    shard.attention = new Int32Array(new SharedArrayBuffer(4));
    const invitation = {
      table: this.#visited.table.share(),
      attention: shard.attention,
      shelf: { quota: this.#shelf.quota, folder: this.#shelf.folder },
      maxDepth: budget.limits.maxDepth,
      limits: budget.share(),
    };
    const arriving = Array.from({ length: recruiter.count }, (_, index) =>
      recruiter.recruit({ ...invitation, seat: 1 + index, finder: shard.links.finder + 1 + index }).then(
        (member) => this.#arrivals.push(member),
        (error) => this.#warnings.push(didNotStart(error)),
      ),
    );
    if (this.options.tuning?.smallestShare) await Promise.all(arriving);
  }

  async #findings(): Promise<Finding[]> {
    const crew = this.#crew;
    const findings: Finding[] = [];
    for (const each of crew.shard.ledger.reportable) findings.push(findingOf(each, await crew.routeTo(each.state)));
    return findings;
  }

  async #soFar() {
    const { interpreter } = this;
    const coverage = this.#crew.shard.ledger.tally.coverage(interpreter);
    return { interpreter, coverage, findings: await this.#findings() };
  }

  #describe(reason: CutReason): Cut {
    const cut = this.budget.describe(reason, this.#crew.shard.ledger.growing);
    const { checkpoints } = this.extras;
    if (checkpoints?.hasSaved) cut.message += `; --resume ${checkpoints.folder} goes on from its checkpoint`;
    return cut;
  }

  async #conclude(): Promise<Outcome> {
    const crew = this.#crew;
    const { shard, members, queued } = crew;
    const { ledger } = shard;
    const cut = this.#stopped ?? crew.reported('lost');
    let failure = crew.reported('failure');
    // The level was being finished only in the hope of a shorter trace.
    if (crew.shortest < Infinity && !this.options.all) failure = undefined;
    for (const member of members) failure ??= (await member.call('audit')).failure;
    ledger.absorb({ ...shard.findings(), counts: noCounts(), notes: [] });
    for (const member of members.slice(1)) ledger.absorb(await member.call('findings'));
    const findings = await this.#findings();
    return {
      counts: ledger.counts,
      findings,
      tally: ledger.tally,
      witnessed: ledger.judge.witnessed,
      blind: [...ledger.blind].sort((left, right) => left - right),
      complete: queued === 0 && !cut && !crew.reported('failure') && !failure,
      cut: cut && this.#describe(cut),
      warnings: [...new Set([...this.#warnings, ...(this.extras.checkpoints?.warnings ?? [])])],
      threads: members.length,
      failure: failure && {
        error: failure.error,
        route: failure.state === undefined ? undefined : await crew.routeTo(failure.state),
      },
    };
  }
}
