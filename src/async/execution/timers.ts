// The handles that virtual timers give to user code.
import { AsyncResource } from 'node:async_hooks';
import type { Execution } from './execution.js';
import type { Move, Task } from './moves.js';

type Callback = (...args: unknown[]) => void;

const TIMEOUT_MAX = 2 ** 31 - 1;

/** What the event loop holds of a timer or an immediate. */
export class Scheduled implements Move, Task {
  readonly task = this;
  readonly lane = 'timers';
  priority = NaN;
  deadline = 0;
  /** Orders all that was scheduled. */
  sequence = 0;
  /** How many timers led to this one since the body returned. */
  depth = 0;
  hasRef = true;
  isClosed = false;
  readonly #context = new AsyncResource('everypath');
  readonly #name: string;

  constructor(
    readonly execution: Execution,
    private readonly run: () => void,
    /** Undefined for an immediate. */
    readonly delay: number | undefined,
    readonly repeats: boolean,
  ) {
    execution.observe(delay ?? 0);
    const { timeline } = execution;
    this.#name =
      timeline?.nameFor(delay === undefined ? 'immediate' : `${repeats ? 'interval' : 'timer'}(${delay})`) ?? '';
    timeline?.scheduled(this, this.#name);
    execution.loop.add(this);
  }

  get label(): string {
    return `${this.#name} fires`;
  }

  take(): void {
    const { execution } = this;
    execution.loop.fire(this);
    this.#context.runInAsyncScope(() => execution.guard(this.run));
    if (this.repeats && !this.isClosed) execution.loop.add(this);
  }

  close(): void {
    this.isClosed = true;
    if (this.execution.loop.remove(this)) this.execution.timeline?.note(`clears ${this.#name}`);
  }
}

class Handle {
  readonly #scheduled: Scheduled;

  constructor(execution: Execution, callback: Callback, args: unknown[], delay?: number, repeats = false) {
    this.#scheduled = new Scheduled(execution, () => callback.apply(this, args), delay, repeats);
  }

  /** Keeps Node's own `clearImmediate` off it, should that be called after the check. */
  get _destroyed(): boolean {
    return true;
  }

  ref(): this {
    this.#scheduled.hasRef = true;
    return this;
  }

  unref(): this {
    this.#scheduled.hasRef = false;
    return this;
  }

  hasRef(): boolean {
    return this.#scheduled.hasRef;
  }

  close(): this {
    this.#scheduled.close();
    return this;
  }

  refresh(): this {
    const scheduled = this.#scheduled;
    if (!scheduled.isClosed && scheduled.execution.isCurrent('a timer')) scheduled.execution.loop.add(scheduled);
    return this;
  }

  [Symbol.toPrimitive](): number {
    return this.#scheduled.execution.loop.idOf(this);
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

export class Timer extends Handle {
  constructor(execution: Execution, callback: Callback, delay: unknown, args: unknown[], repeats: boolean) {
    const ms = Number(delay);
    super(execution, callback, args, ms >= 1 && ms <= TIMEOUT_MAX ? Math.trunc(ms) : 1, repeats);
  }
}

export class Immediate extends Handle {}
