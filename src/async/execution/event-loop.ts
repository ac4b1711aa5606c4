// The virtual clock, with the timers and immediates in the orders that Node's event loop allows.
import type { Settings } from '../options.js';
import type { Scheduled } from './timers.js';

/** Beyond what real timers have, so that no id is taken for one of theirs. */
const FIRST_ID = 2 ** 40;
/** After the body has returned: how long a chain of one-shot timers may get, and how often an interval may tick. */
const CHAIN_AFTER_RETURN = 20;
const TICKS_AFTER_RETURN = 3;

export class EventLoop {
  /** Milliseconds since the body started. */
  now = 0;
  /** By deadline, then by sequence. */
  readonly timers: Scheduled[] = [];
  readonly immediates: Scheduled[] = [];
  /** Of the timer or operation whose step this is. */
  depth = 0;
  hasBodyReturned = false;
  #sequence = 0;
  /** Immediates from before this run back to back, in Node's check phase. */
  #turnEnd = 0;
  /** A timer from this on cannot be due before the pending immediates have run. */
  #phaseStart = 0;
  /** How late it may really be while immediates are pending: each of their turns may take a millisecond. */
  #horizon = 0;
  /** Likewise, because an operation may have arrived just before this deadline. */
  #reach = 0;
  /** The body may start in any phase, so it counts as an immediate. */
  #wasImmediate = true;
  #handles: object[] | undefined = undefined;

  constructor(private readonly settings: Settings) {}

  /** Schedules it from now, in place of any earlier time. */
  add(entry: Scheduled): void {
    if (entry.sequence > 0) this.remove(entry);
    entry.sequence = ++this.#sequence;
    entry.depth = this.hasBodyReturned ? this.depth + 1 : 0;
    if (entry.delay === undefined) {
      this.immediates.push(entry);
      return;
    }
    const { timers } = this;
    entry.deadline = this.now + entry.delay;
    let index = timers.length;
    for (; index > 0 && timers[index - 1].deadline > entry.deadline; index--) timers[index] = timers[index - 1];
    timers[index] = entry;
  }

  remove(entry: Scheduled): boolean {
    const queue = entry.delay === undefined ? this.immediates : this.timers;
    const index = queue.indexOf(entry);
    if (index === 0) queue.shift();
    else if (index > 0) queue.splice(index, 1);
    return index >= 0;
  }

  fire(entry: Scheduled): void {
    if (entry.delay !== undefined) {
      this.now = entry.deadline;
      this.#horizon = Math.max(this.#horizon, this.now + 1);
    } else {
      if (!this.isMidTurn) this.#turnEnd = this.#sequence;
      this.#wasImmediate = true;
    }
    this.depth = entry.depth;
    this.remove(entry);
  }

  /** For an operation that has arrived, and that the next timer could have overtaken. */
  arrivedBeforeTimer(): void {
    this.#reach = this.timers[0].deadline;
  }

  /** For a spawn, which like the body may start in any phase. */
  startedInAnyPhase(): void {
    this.#wasImmediate = true;
  }

  endStep(): void {
    if (this.immediates.length === 0) {
      this.#phaseStart = this.#sequence;
      this.#horizon = this.now + 1;
      this.#reach = 0;
    } else if (this.#wasImmediate && !this.isMidTurn) {
      this.#phaseStart = this.#sequence;
      this.#horizon++;
    }
    this.#wasImmediate = false;
  }

  /** Nothing arrives and no timer fires between the immediates of one turn. */
  get isMidTurn(): boolean {
    return this.immediates.length > 0 && this.immediates[0].sequence <= this.#turnEnd;
  }

  /** The timer that could fire now, as far as the immediates go. */
  get nextTimer(): Scheduled | undefined {
    if (this.timers.length === 0) return undefined;
    const [timer] = this.timers;
    if (this.immediates.length === 0) return timer;
    const isDue = timer.sequence <= this.#phaseStart && timer.deadline <= Math.max(this.#horizon, this.#reach);
    return isDue && !this.isMidTurn ? timer : undefined;
  }

  isOverdue(timer: Scheduled): boolean {
    return this.#horizon - timer.deadline >= this.settings.lateImmediates;
  }

  /** What the body left running, such as a poller, would go on for ever. The clock stops where it has had its turns. */
  hasStopped(isAnyOperationPending: boolean): boolean {
    if (!this.hasBodyReturned) return false;
    const least = isAnyOperationPending ? this.settings.lateTimers : 0;
    const isSpent = (entry: Scheduled | undefined): boolean =>
      entry !== undefined && entry.depth >= Math.max(least, entry.repeats ? TICKS_AFTER_RETURN : CHAIN_AFTER_RETURN);
    return isSpent(this.immediates[0]) || isSpent(this.nextTimer);
  }

  some(test: (entry: Scheduled) => boolean): boolean {
    return this.immediates.some(test) || this.timers.some(test);
  }

  idOf(handle: object): number {
    this.#handles ??= [];
    if (!this.#handles.includes(handle)) this.#handles.push(handle);
    return FIRST_ID + this.#handles.indexOf(handle);
  }

  timerWithId(id: unknown): object | undefined {
    return this.#handles?.[Number(id) - FIRST_ID];
  }
}
