// One run of the body, under one schedule. It is synchronous: each step is a call, and then all its microtasks.
import { AsyncResource } from 'node:async_hooks';
import { Rng } from '../../search/random/rng.js';
import { ModelError } from '../../support/errors.js';
import { Interrupted } from '../../support/interruption.js';
import { locationOfThrow } from '../../support/location.js';
import { here } from '../host/callers.js';
import { drainMicrotasks } from '../host/host.js';
import type { Runaway } from '../host/runaway.js';
import { currentExecution, outside } from '../host/shims.js';
import type { Settings } from '../options.js';
import type { AsyncBody, AsyncViolation } from '../types.js';
import { controllerOf } from './controller.js';
import { enabledMoves, mayOvertake } from './enabled.js';
import { EventLoop } from './event-loop.js';
import { FirstTicks } from './first-ticks.js';
import type { Judges } from './judges.js';
import type { Decisions, Move, Scheduler, Task } from './moves.js';
import type { Operation } from './operation.js';
import type { Timeline } from './timeline.js';
import { Scheduled } from './timers.js';

export const DEFAULT_MAX_STEPS = 10_000;
/** A body that still waits after this many ticks, with nothing else pending, hangs. */
export const MOST_IDLE_TICKS = 100_000;
const STEPS_AFTER_FAILURE = 1000;
const BODY: Task = { lane: 'body', priority: 0 };

export interface Failure {
  kind: AsyncViolation['kind'];
  name: string;
  message?: string;
  thrown?: unknown;
}

/** What the executions of one check share. */
export interface Subject {
  body: AsyncBody;
  settings: Settings;
  judges: Judges;
  /** What any execution met. */
  seen: { immediateBound?: boolean; onlyUnref?: boolean; timersLeft?: boolean };
}

const keepsAlive = ({ hasRef }: Scheduled): boolean => hasRef;
const isOneShot = ({ repeats }: Scheduled): boolean => !repeats;
const isAwaited = (entry: Scheduled): boolean => entry.hasRef && !entry.repeats;

export class Execution {
  readonly settings: Settings;
  readonly loop: EventLoop;
  /** The pending ones, oldest first. */
  readonly operations: Operation[] = [];
  readonly decisions: Decisions = { picks: [], widths: [], hashes: [] };
  /** Of every call, timer and decision so far. Under one schedule it must come out the same. */
  hash = 0;
  faults = 0;
  steps = 0;
  /** Consecutive steps in which an interval or an unreferenced timer fired, and nothing else could. */
  idleTicks = 0;
  failure: Failure | undefined = undefined;
  error: ModelError | undefined = undefined;
  isCut = false;
  isAbandoned = false;
  isInEffect = false;
  /** Whether its code ran on after it was over, which only outside work can cause. */
  wasWoken = false;
  fetch: typeof fetch | undefined = undefined;
  runaway: Runaway | undefined = undefined;
  afterFirstStep: (() => void) | undefined = undefined;
  /** Where the running tick and those before it were queued, since Node starts much of its work from one. */
  tickSites: Error[] = [];
  readonly firstTicks = new FirstTicks();
  readonly #idlers: (() => void)[] = [];
  #moves: Move[] = [];
  #isOver = false;
  #rng: Rng | undefined = undefined;

  constructor(
    readonly subject: Subject,
    private scheduler: Scheduler | undefined,
    public timeline?: Timeline,
  ) {
    this.settings = subject.settings;
    this.loop = new EventLoop(subject.settings);
  }

  run(beginStep: () => void): void {
    const { judges } = this.subject;
    const { maxSteps, replay } = this.settings;
    judges.begin(this);
    beginStep();
    this.#take({ task: BODY, label: 'the body starts', take: () => this.#start() });
    this.afterFirstStep?.();
    let counted = 1;
    while (!this.failure && !this.error && this.#findMoves()) {
      this.#countTicks();
      if (this.idleTicks > MOST_IDLE_TICKS && maxSteps === undefined) break;
      if (this.idleTicks === 0) counted++;
      this.isCut = maxSteps === undefined ? counted > DEFAULT_MAX_STEPS : this.steps >= maxSteps;
      if (this.isCut) break;
      beginStep();
      const move = this.#pick();
      if (move) this.#take(move);
    }
    if (!this.failure && !this.error && !this.isCut) this.#conclude();
    this.timeline?.close(this);
    this.timeline = undefined;
    this.scheduler = undefined;
    // Code that is dropped halfway may leave a module's flag set, or a stub in place.
    if (this.failure && this.failure.kind !== 'hang' && replay === undefined) {
      for (let left = STEPS_AFTER_FAILURE; left > 0 && !this.error && this.#findMoves(); left--) {
        beginStep();
        this.#take(this.#moves[0]);
      }
    }
    this.#isOver = true;
  }

  #start(): void {
    const returned = (): void => {
      this.wasWoken = this.#isOver;
      this.loop.hasBodyReturned = true;
    };
    const threw = (thrown: unknown): void => {
      returned();
      this.threw('throw', thrown);
    };
    const t = controllerOf(this);
    this.firstTicks.begin();
    try {
      Promise.resolve(new AsyncResource('everypath').runInAsyncScope(this.subject.body, undefined, t)).then(
        returned,
        threw,
      );
    } catch (thrown) {
      threw(thrown);
    }
    this.firstTicks.decide(this);
  }

  #take(move: Move): void {
    const { judges } = this.subject;
    this.steps++;
    this.timeline?.beginStep(move);
    judges.beforeStep(move);
    move.take();
    this.#drain();
    this.timeline?.endStep(this.loop.now);
    this.loop.endStep();
    if (!this.failure && !this.error) judges.afterStep();
  }

  #drain(): void {
    drainMicrotasks();
    // A termination inside a microtask unwinds no further than to here.
    if (this.isAbandoned) throw new Interrupted();
  }

  #conclude(): void {
    const { loop } = this;
    if (loop.hasBodyReturned) {
      if (loop.some(isAwaited)) this.subject.seen.timersLeft = true;
      this.subject.judges.end();
      this.#drain();
    } else if (loop.some(isAwaited)) this.isCut = true;
    else this.fail({ kind: 'hang', name: 'hang' });
  }

  #countTicks(): void {
    const [move] = this.#moves;
    const isIdle = this.#moves.length === 1 && move instanceof Scheduled && !isAwaited(move);
    this.idleTicks = isIdle && !this.loop.hasBodyReturned ? this.idleTicks + 1 : 0;
    if (this.idleTicks === 1 && !this.loop.some(keepsAlive)) this.subject.seen.onlyUnref = true;
  }

  /** Lists the moves that could be next, the plainest first. False if there is none. */
  #findMoves(): boolean {
    const { operations, loop } = this;
    if (operations.length === 0) {
      if (this.#idlers.length > 0 && !loop.some(isOneShot)) {
        this.#moves = [{ task: BODY, label: 'all is idle', take: this.#idlers.shift() as () => void }];
        return true;
      }
      // Node would exit here.
      if (loop.hasBodyReturned && this.#idlers.length === 0 && !loop.some(keepsAlive)) return false;
    }
    this.#moves = enabledMoves(this);
    return this.#moves.length > 0;
  }

  #pick(): Move | undefined {
    const moves = this.#moves;
    const index = this.#decide(moves.length, (this.scheduler as Scheduler).move(moves, this.decisions.picks.length));
    if (this.error) return undefined;
    const move = moves[index];
    for (let earlier = 0; earlier < index && !move.isFault; earlier++) {
      if (!(moves[earlier] instanceof Scheduled)) (moves[earlier] as Operation).isDelayed = true;
    }
    if (move instanceof Scheduled) {
      const isNewTurn = move.delay === undefined && !this.loop.isMidTurn;
      for (const operation of this.operations) {
        if (move.delay !== undefined) operation.lateTimers++;
        else if (isNewTurn) operation.lateImmediates++;
      }
    }
    return move;
  }

  #decide(width: number, pick: number): number {
    if (pick < 0 || pick >= width) {
      this.error ??= new ScheduleMisfit(this.steps + 1);
      return 0;
    }
    if (width === 1) return 0;
    const { picks, widths, hashes } = this.decisions;
    this.observe(width);
    picks.push(pick);
    widths.push(width);
    hashes.push(this.hash);
    return pick;
  }

  choose<Value>(name: string, values: readonly Value[]): Value {
    const { scheduler } = this;
    if (!scheduler) return values[0];
    this.observeName(name);
    const pick = this.#decide(values.length, scheduler.value(values.length, this.decisions.picks.length));
    this.timeline?.chose(name, values[pick], pick);
    return values[pick];
  }

  arrived(operation: Operation): void {
    const { operations, loop } = this;
    for (let index = operations.indexOf(operation) + 1; index < operations.length; index++)
      operations[index - 1] = operations[index];
    operations.pop();
    if (loop.timers.length > 0 && mayOvertake(loop.timers[0], operation)) loop.arrivedBeforeTimer();
  }

  idle(): Promise<void> {
    return new Promise((resolve) => this.#idlers.push(resolve));
  }

  get rng(): Rng {
    const { random } = this.settings;
    this.#rng ??= new Rng(`random ${random}`);
    return this.#rng;
  }

  observe(number: number): void {
    if (this.scheduler) this.hash = (Math.imul(this.hash ^ (this.hash >>> 15), 0x2c1b3c6d) + number + 1) >> 1;
  }

  observeName(name: string): void {
    let sum = 0;
    for (let index = 0; index < name.length; index++) sum = (Math.imul(sum, 31) + name.charCodeAt(index)) | 0;
    this.observe(sum);
  }

  /** For a callback that Node would run with nothing to catch its throw. */
  guard(callback: () => void): void {
    try {
      callback();
    } catch (thrown) {
      this.threw('uncaught exception', thrown);
    }
  }

  threw(kind: Failure['kind'], thrown: unknown): void {
    this.fail({ kind, name: kind, thrown });
  }

  fail(failure: Failure): void {
    if (!this.#isOver) this.failure ??= failure;
  }

  /** Ends the check with an error at the current line. The code may catch what is thrown, so it is kept here. */
  refuse(message: string, site = here()): ModelError {
    const cause = outside(() => [site, ...this.tickSites].find(locationOfThrow)) ?? site;
    const error = new ModelError(`the code ${message}`, { cause });
    // What follows a failure is not judged.
    if (!this.failure || this.scheduler) this.error ??= error;
    return error;
  }

  /** Whether `what` of this execution may be used now. */
  isCurrent(what: string): boolean {
    const current = currentExecution();
    if (current === this) return true;
    this.wasWoken = true;
    current?.refuse(`used ${what} of an earlier execution. Make all that the body uses inside the body`);
    return false;
  }
}

/** The schedule that was to be followed has no such step. */
export class ScheduleMisfit extends ModelError {
  constructor(readonly step: number) {
    super(
      `the schedule does not fit the code at step ${step}. The code or the options have changed since it was saved`,
    );
  }
}
