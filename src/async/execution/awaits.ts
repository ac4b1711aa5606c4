// Which promises an execution waits for: to say where it hangs, and to find one that outside work will settle.
import { inspect } from 'node:util';
import { promiseHooks } from 'node:v8';
import { locationOfThrow } from '../../support/location.js';
import { callers, here, isBystander, shortPath } from '../host/callers.js';
import { currentExecution, outside } from '../host/shims.js';
import { HOW_TO_WRAP } from '../host/uncontrolled.js';
import type { Execution } from './execution.js';

const MOST_WAITS = 2000;
const MOST_LINES = 8;

const isPending = (promise: object): boolean =>
  outside(() => /^[^{]*\{\s*<pending>/.test(inspect(promise, { depth: 0, customInspect: false })));

export class Awaits {
  readonly #own = new WeakSet<object>();
  readonly #foreign = new Map<object, Error | undefined>();
  /** By a promise that is pending: where code began to wait for it. */
  readonly #waits = new Map<object, Error>();
  readonly #settled = new WeakSet<object>();
  #stop: (() => void) | undefined = undefined;

  start(): void {
    this.#stop = promiseHooks.createHook({
      init: (promise, parent) => this.#made(promise, parent),
      settled: (promise) => {
        this.#settled.add(promise);
        this.#waits.delete(promise);
      },
    }) as () => void;
  }

  #made(promise: object, parent: object | undefined): void {
    this.#own.add(promise);
    if (!parent || !currentExecution() || this.#settled.has(parent) || this.#foreign.has(parent)) return;
    if (!this.#own.has(parent))
      this.#foreign.set(parent, isPending(parent) && !isBystander(callers()) ? here() : undefined);
    else if (this.#waits.size < MOST_WAITS) this.#waits.set(parent, here());
  }

  stop(execution?: Execution): void {
    this.#stop?.();
    this.#stop = undefined;
    for (const [promise, site] of this.#foreign) {
      if (!site || !isPending(promise)) continue;
      const what = 'waits for a promise that was made before this execution, and the checker cannot settle that';
      execution?.refuse(`${what}. Await it before the check. ${HOW_TO_WRAP}`, site);
    }
  }

  /** Where the user's code still waits. */
  lines(): string[] {
    const lines = [...this.#waits.values()].flatMap((site) => locationOfThrow(site) ?? []);
    return [...new Set(lines)].slice(0, MOST_LINES).map(shortPath);
  }
}
