import { StateSpace } from '../../cache/state-space.js';
import { MAX_BATCH } from '../../cache/workspace.js';
import type { Interpreter } from '../../execute/interpreter.js';
import { ShapeChanged } from '../../execute/slots/shape.js';
import { ModelError } from '../../support/errors.js';
import { type Assistants, Dispatcher } from '../assist/dispatcher.js';
import { Driver } from '../driver.js';
import type { Budget } from '../limits.js';
import type { Findings } from '../observe/findings.js';
import { GrowthWatch } from '../observe/growth-watch.js';
import { Totals } from '../observe/totals.js';
import type { Stage } from '../pipeline.js';
import type { SearchPlan } from '../plan.js';
import type { Counts, StopReason } from '../result.js';
import type { Runaway } from '../runaways.js';
import type { PackedStates } from '../store/packed-states.js';
import { ParentLinks } from '../store/parent-links.js';
import type { SpillStore } from '../store/spill-store.js';
import type { VisitedSet } from '../store/visited.js';
import { BatchRunner } from './batch-runner.js';
import { WorkQueue } from './work-queue.js';

/** A shared table keeps room for many times each thread's batch. */
const MAX_BATCH_TRANSITIONS = 1 << 13;

export interface WorkerParts {
  visited: VisitedSet;
  spill: SpillStore;
  /** Which range of numbers its states get. */
  finder: number;
  stages?: readonly Stage[];
  /** One that an earlier worker of the same interpreter has taught. */
  space?: StateSpace;
}

export interface Order {
  level: number;
  /** More states of that level. */
  packs?: PackedStates[];
  /** The worker has every waiting state, so it may go on to each next level that has fewer states than this. */
  aloneBelow?: number;
  /** Stop short of any work that a limit would make lose states. */
  pauseAtLimit?: boolean;
}

/** Half of the states that a worker has left, but none if that is under `least`. */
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
  lost?: StopReason;
  /** Why the worker can do no more. */
  halted?: StopReason;
  runaway?: Runaway;
  paused?: boolean;
  /** The model broke in the state with this number. */
  failure?: { error: ModelError; state?: number };
}

/** One thread's or one job's part of a breadth-first search. It works a slice at a time, on whatever it is told to. */
export class BfsWorker {
  readonly totals: Totals;
  readonly links: ParentLinks;
  readonly queue: WorkQueue;
  readonly visited: VisitedSet;
  readonly stages: readonly Stage[];
  /** A first word other than zero ends the slice early, because a message is waiting. */
  attention: Int32Array = new Int32Array(1);
  /** How fast it worked in its latest slice. */
  statesPerMs = 0;
  dispatcher: Dispatcher | undefined = undefined;
  readonly #runner: BatchRunner;
  #growth: GrowthWatch;
  readonly #driver: Driver;
  #largestBatch = 1;

  constructor(
    readonly interpreter: Interpreter,
    readonly budget: Budget,
    readonly plan: Pick<SearchPlan, 'all' | 'tuning'>,
    { visited, spill, finder, stages = [], space = StateSpace.of(interpreter, plan.tuning) }: WorkerParts,
  ) {
    this.visited = visited;
    this.stages = stages;
    this.#driver = new Driver(budget, MAX_BATCH);
    this.totals = new Totals(interpreter, space.effectsTable, plan.all);
    this.links = new ParentLinks(finder, spill);
    this.queue = new WorkQueue(space.workspace, spill, this.links.first);
    this.#runner = new BatchRunner(space, visited, this.queue, this.links, this.totals, budget, stages);
    this.#growth = new GrowthWatch(space.layout);
  }

  get space(): StateSpace {
    return this.#runner.space;
  }

  /** From now on it shares its states with these, or with none. */
  workWith(assistants?: Assistants): void {
    this.dispatcher?.close();
    this.dispatcher = assistants && new Dispatcher(this.#runner, assistants);
  }

  /** Adds the initial states, as level zero. */
  seed(): void {
    try {
      this.#runner.seed();
      this.queue.startLevel();
    } catch (error) {
      // A stage may have made a copy of one that has another shape.
      if (!(error instanceof ShapeChanged)) throw error;
      this.#widen(error);
      this.seed();
    }
  }

  enter(level: number): void {
    if (level === this.totals.level) return;
    this.totals.level = level;
    this.queue.startLevel();
  }

  /** The limit on states was reached elsewhere, so those that wait are judged and lead nowhere. */
  stopExpanding(): void {
    this.#runner.lost = 'max-states';
  }

  async work({ level, packs = [], aloneBelow = 0, pauseAtLimit = false }: Order): Promise<Status> {
    this.enter(level);
    for (const packed of packs) this.queue.receive(packed);
    const isFull = this.space.layout.arena.isNearlyFull;
    const halted = isFull ? 'max-memory' : this.budget.exceeded(this.interpreter.store.size);
    if (halted) return { ...this.status(), halted };
    try {
      const stop = await this.#runSlice(aloneBelow, pauseAtLimit);
      if (this.budget.runaway) return { ...this.status(), halted: this.budget.runaway.reason };
      this.space.transitionCache.refuseIrregularities();
      return { ...this.status(), paused: stop === 'paused', halted: stop === 'max-memory' ? stop : undefined };
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      return { ...this.status(), failure: { error, state: this.#runner.current } };
    } finally {
      this.space.workspace.handOver(this.totals.tally);
    }
  }

  status(): Status {
    const { level, counts, shortest } = this.totals;
    const { remaining, size: queued } = this.queue;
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

  /** Gives away a share of the level's states, or all. Only the worker knows how many it has by now. */
  donate(level: number, share?: Share): { packs: PackedStates[]; status: Status } {
    this.enter(level);
    const half = Math.floor(this.queue.remaining / 2);
    const count = !share ? Infinity : half < share.least ? 0 : Math.min(half, share.most);
    const packs: PackedStates[] = [];
    for (let left = count; left > 0 && this.queue.remaining > 0; ) {
      const packed = this.queue.donate(left) as PackedStates;
      packs.push(packed);
      left -= packed.count;
    }
    return { packs, status: this.status() };
  }

  findings(): Findings {
    const findings = this.totals.export();
    const blind = [...new Set([...this.totals.blind, ...this.totals.judge.blindProperties(this.space)])];
    return { ...findings, blind, growing: this.#growth.growing() ?? findings.growing };
  }

  /** Runs the closing checks that the model is deterministic. */
  audit(): Status {
    const error = this.#driver.audit(this.space.transitionCache);
    return { ...this.status(), failure: error && { error } };
  }

  async #runSlice(aloneBelow: number, pauseAtLimit: boolean): Promise<'paused' | 'max-memory' | undefined> {
    const { queue, totals } = this;
    const started = performance.now();
    let stop: 'paused' | 'max-memory' | undefined;
    let done = 0;
    await this.#driver.slice((size) => {
      if (queue.remaining === 0 && queue.size > 0 && queue.size < aloneBelow) this.enter(totals.level + 1);
      if (queue.remaining === 0 || totals.hasAnswer) return false;
      const batch = Math.min(size, this.#largestBatch);
      try {
        const { remaining } = queue;
        if (!this.dispatcher?.runRound()) stop = this.#runner.run(batch, pauseAtLimit);
        done += remaining - queue.remaining;
      } catch (error) {
        if (error instanceof ShapeChanged) this.#widen(error);
        else throw error;
      }
      const wasWide = this.space.workspace.successors.count > MAX_BATCH_TRANSITIONS;
      this.#largestBatch = wasWide ? Math.ceil(batch / 2) : batch * 2;
      this.#growth.sample(totals.counts.states);
      return !stop && Atomics.load(this.attention, 0) === 0;
    });
    if (done > 0) this.statesPerMs = done / (performance.now() - started);
    return stop;
  }

  #widen(change: ShapeChanged): void {
    this.space.workspace.handOver(this.totals.tally);
    this.#runner.space = this.space.widened(change);
    this.queue.relayout(this.space.workspace);
    this.#growth = new GrowthWatch(this.space.layout);
  }
}
