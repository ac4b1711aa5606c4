// An execution, as the watchdog sees it. Node aborts if a terminated callback leaves its async id behind, and a chain of
// microtasks takes a new id at each link. So a chain is first parked at its next link, and only then terminated.
import { executionAsyncId } from 'node:async_hooks';
import { promiseHooks } from 'node:v8';
import type { Source, UserCode } from '../../execute/watchdog/running.js';
import type { Execution } from '../execution/execution.js';
import { here } from './callers.js';
import { outside, realProcess } from './shims.js';

/** The reason to stop may pass, as when memory is freed. */
const PARKED_SECONDS = 5;
/** For a chain whose links make no promise, tick or call of a shim. */
const MOST_ASKS = 50;
const FEWEST_ASKS = 3;

const realSeconds = (): number => outside(() => realProcess.uptime());

/** Handling an uncaught exception is what clears the stack of async ids. */
function clearAsyncIds(): void {
  const before = Object.getOwnPropertyDescriptor(realProcess, 'emit');
  Reflect.set(realProcess, 'emit', () => true);
  Reflect.get(realProcess, '_fatalException')(undefined);
  if (before) Reflect.defineProperty(realProcess, 'emit', before);
  else Reflect.deleteProperty(realProcess, 'emit');
}

export class Runaway implements Source {
  /** Where a chain made its last link. */
  site: Error | undefined = undefined;
  #asks = 0;
  #askedIn = -1;
  #isParked = false;
  #unhook: (() => void) | undefined = undefined;

  constructor(
    private readonly execution: Execution,
    private readonly restore: () => void,
  ) {}

  describeRun(): UserCode {
    return { who: 'a step' };
  }

  mayStop(): boolean {
    const hasStayed = this.#asks++ > MOST_ASKS || (this.#asks > FEWEST_ASKS && this.#askedIn === executionAsyncId());
    this.#askedIn = executionAsyncId();
    // V8 crashes on a termination in the hook for the promise that `await` makes, which has a parent.
    const init = (_: unknown, parent: unknown): void => {
      this.site = here();
      if (this.#asks > 1 && !parent) this.park();
    };
    const before = (): void => {
      if (this.site || this.#asks > 1) this.park();
    };
    this.#unhook ??= promiseHooks.createHook({ init, before }) as () => void;
    // Node counts how deep it is in its hooks, in a `finally` that a termination would skip.
    return (
      this.#isParked ||
      (hasStayed &&
        !/node:internal\/promise_hooks|at (emit\w+|\w+AsyncContext|promise\w+Hook\w*) /.test(here().stack ?? ''))
    );
  }

  /** Waits to be terminated, if the watchdog has asked for that. */
  park(): void {
    if (!this.#unhook) return;
    this.#isParked = true;
    for (const end = realSeconds() + PARKED_SECONDS; realSeconds() < end; );
    this.release();
  }

  release(): void {
    this.#unhook?.();
    this.#unhook = undefined;
    this.#isParked = false;
  }

  abandonRun(): void {
    if (this.execution.isAbandoned) return;
    this.execution.isAbandoned = true;
    this.release();
    this.restore();
    clearAsyncIds();
  }
}
