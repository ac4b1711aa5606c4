import type { Interpreter } from '../execute/interpreter.js';
import { watchingAmbient } from '../execute/outside/ambient.js';
import { ShapeChanged } from '../execute/slots/shape.js';
import { ModelError } from '../support/errors.js';
import { Agenda } from './agenda.js';
import { BatchRunner } from './batch-runner.js';
import type { Findings } from './findings.js';
import type { SearchHook } from './hooks.js';
import { Ledger } from './ledger.js';
import { type Budget, GrowthWatch, SLICE_MS } from './limits.js';
import type { Parcel } from './parcel.js';
import { ParentLinks } from './parent-links.js';
import type { Counts, CutReason } from './result.js';
import type { Runaway } from './runaways.js';
import type { Shelf } from './shelf.js';
import { StateSpace } from './state-space.js';
import type { Tuning } from './tuning.js';
import type { VisitedSet } from './visited.js';
import { MAX_BATCH } from './workspace.js';

const MAX_BATCH_MS = 4;
/** A shared table keeps room for many times each thread's batch. */
const MAX_BATCH_TRANSITIONS = 1 << 13;

export interface SearchOptions {
  /** Go on after a violation, to find one trace for each invariant that has one. */
  all?: boolean;
  tuning?: Tuning;
}

export interface ShardParts {
  visited: VisitedSet;
  shelf: Shelf;
  /** Which range of numbers its states get. */
  finder: number;
  hooks?: readonly SearchHook[];
  /** One that an earlier shard of the same interpreter has taught. */
  space?: StateSpace;
}

export interface Order {
  level: number;
  /** More states of that level. */
  parcels?: Parcel[];
  /** The shard has every waiting state, so it may go on to each next level that has fewer states than this. */
  aloneBelow?: number;
  /** Stop short of any work that a limit would make lose states. */
  pauseAtLimit?: boolean;
}

/** Half of the states that a shard has left, but none if that is under `least`. */
export interface Share {
  least: number;
  most: number;
}

export interface Status {
  level: number;
  /** The waiting states of this level, and of this and the next together. */
  remaining: number;
  queued: number;
  counts: Counts;
  /** The length of the shortest trace to a violation. */
  shortest: number;
  /** Why states were lost for good. */
  lost?: CutReason;
  /** Why the shard can do no more. */
  halted?: CutReason;
  runaway?: Runaway;
  paused?: boolean;
  /** The model broke in the state with this number. */
  failure?: { error: ModelError; state?: number };
}

/** One thread's or one job's part of a breadth-first search. It works a slice at a time, on whatever it is told to. */
export class Shard {
  readonly ledger: Ledger;
  readonly links: ParentLinks;
  readonly agenda: Agenda;
  /** A first word other than zero ends the slice early, because a message is waiting. */
  attention: Int32Array = new Int32Array(1);
  /** How fast it worked in its latest slice. */
  statesPerMs = 0;
  readonly #runner: BatchRunner;
  #growth: GrowthWatch;
  #batch = 1;

  constructor(
    readonly interpreter: Interpreter,
    readonly budget: Budget,
    readonly options: SearchOptions,
    { visited, shelf, finder, hooks = [], space = StateSpace.of(interpreter, options.tuning) }: ShardParts,
  ) {
    this.ledger = new Ledger(interpreter, space.notes, options.all);
    this.links = new ParentLinks(finder, shelf);
    this.agenda = new Agenda(space.workspace, shelf, this.links.first);
    this.#runner = new BatchRunner(space, visited, this.agenda, this.links, this.ledger, budget, hooks);
    this.#growth = new GrowthWatch(space.layout);
  }

  get space(): StateSpace {
    return this.#runner.space;
  }

  /** Adds the initial states, as level zero. */
  seed(): void {
    this.#runner.seed();
    this.agenda.startLevel();
  }

  enter(level: number): void {
    if (level === this.ledger.level) return;
    this.ledger.level = level;
    this.agenda.startLevel();
  }

  async work({ level, parcels = [], aloneBelow = 0, pauseAtLimit = false }: Order): Promise<Status> {
    this.enter(level);
    for (const parcel of parcels) this.agenda.receive(parcel);
    const isFull = this.space.layout.arena.isNearlyFull;
    const halted = isFull ? 'max-memory' : this.budget.exceeded(this.interpreter.store.size);
    if (halted) return { ...this.status(), halted };
    try {
      const stop = await this.budget.runSlice(() => watchingAmbient(() => this.#runSlice(aloneBelow, pauseAtLimit)));
      if (this.budget.runaway) return { ...this.status(), halted: this.budget.runaway.reason };
      this.space.learner.refuseIrregularities();
      return { ...this.status(), paused: stop === 'paused', halted: stop === 'max-memory' ? stop : undefined };
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      return { ...this.status(), failure: { error, state: this.#runner.current } };
    } finally {
      this.space.workspace.handOver(this.ledger.tally);
    }
  }

  status(): Status {
    const { level, counts, shortest } = this.ledger;
    const { remaining, size: queued } = this.agenda;
    return {
      level,
      remaining,
      queued,
      counts: { ...counts },
      shortest,
      lost: this.#runner.lost,
      runaway: this.budget.runaway,
    };
  }

  /** Gives away a share of the level's states, or all. Only the shard knows how many it has by now. */
  donate(level: number, share?: Share): { parcels: Parcel[]; status: Status } {
    this.enter(level);
    const half = Math.floor(this.agenda.remaining / 2);
    const count = !share ? Infinity : half < share.least ? 0 : Math.min(half, share.most);
    const parcels: Parcel[] = [];
    for (let left = count; left > 0 && this.agenda.remaining > 0; ) {
      const parcel = this.agenda.donate(left) as Parcel;
      parcels.push(parcel);
      left -= parcel.count;
    }
    return { parcels, status: this.status() };
  }

  findings(): Findings {
    const findings = this.ledger.export();
    const blind = [...new Set([...this.ledger.blind, ...this.ledger.judge.blindProperties(this.space)])];
    return { ...findings, blind, growing: this.#growth.growing() ?? findings.growing };
  }

  /** Runs the closing checks that the model is deterministic. */
  audit(): Status {
    try {
      if (!this.budget.runaway) this.space.learner.finalAudit();
    } catch (error) {
      if (error instanceof ModelError) return { ...this.status(), failure: { error } };
      // A search that stopped early may have left a branch unrun.
      if (!(error instanceof ShapeChanged)) throw error;
    }
    return this.status();
  }

  #runSlice(aloneBelow: number, pauseAtLimit: boolean): 'paused' | 'max-memory' | undefined {
    const { agenda, ledger } = this;
    const started = performance.now();
    for (let now = started, done = 0; now - started < SLICE_MS; ) {
      if (agenda.remaining === 0 && agenda.size > 0 && agenda.size < aloneBelow) this.enter(ledger.level + 1);
      if (agenda.remaining === 0 || ledger.hasAnswer) break;
      try {
        const { remaining } = agenda;
        const stop = this.#runner.run(this.#batch, pauseAtLimit);
        if (stop) return stop;
        done += remaining - agenda.remaining;
      } catch (error) {
        if (error instanceof ShapeChanged) this.#widen(error);
        else throw error;
      }
      const before = now;
      now = performance.now();
      const wasLarge = now - before > MAX_BATCH_MS || this.space.workspace.successors.count > MAX_BATCH_TRANSITIONS;
      this.#batch = wasLarge ? Math.ceil(this.#batch / 2) : Math.min(this.#batch * 2, MAX_BATCH);
      if (now > started) this.statesPerMs = done / (now - started);
      this.#growth.sample(ledger.counts.states);
      if (Atomics.load(this.attention, 0) !== 0) break;
    }
    return undefined;
  }

  #widen(change: ShapeChanged): void {
    this.space.workspace.handOver(this.ledger.tally);
    this.#runner.space = this.space.widened(change);
    this.agenda.relayout(this.space.workspace);
    this.#growth = new GrowthWatch(this.space.layout);
  }
}
