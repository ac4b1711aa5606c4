// A tick runs before the microtasks if a macrotask queued it, and after them if a microtask did. The body may be called
// from either, so where it queues a tick at once, both orders are tried.
import { AsyncResource } from 'node:async_hooks';
import { callers, isBystander } from '../host/callers.js';
import type { Execution } from './execution.js';

export class FirstTicks {
  #isStarting = false;
  #isAnyQueued = false;
  #held: (() => void)[] | undefined = undefined;

  /** Before the body is called, so that this is the first microtask. */
  begin(): void {
    this.#isStarting = true;
    void Promise.resolve().then(() => {
      const held = this.#held ?? [];
      this.#held = undefined;
      for (const tick of held) process.nextTick(tick);
    });
  }

  queued(): void {
    if (!this.#isStarting || this.#isAnyQueued) return;
    const all = callers();
    // A warning is given once, and so in the first execution only.
    this.#isAnyQueued = !isBystander(all) && !all.some(({ file }) => file === 'node:internal/process/warning');
  }

  decide(execution: Execution): void {
    this.#isStarting = false;
    if (this.#isAnyQueued && execution.choose('what runs first', ['microtasks', 'ticks']) === 'microtasks')
      this.#held = [];
  }

  /** True if the tick has to wait for the microtasks. */
  holds(callback: (...args: unknown[]) => void, args: unknown[]): boolean {
    this.#held?.push(AsyncResource.bind(() => callback(...args)));
    return this.#held !== undefined;
  }
}
