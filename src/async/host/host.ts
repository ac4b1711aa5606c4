// The process, as executions need it for one slice of a search.
import { createHook, executionAsyncId } from 'node:async_hooks';
import { EventEmitter } from 'node:events';
import { clearImmediate, clearTimeout } from 'node:timers';
import { type Callable, refuseAmbientIn } from '../../execute/outside/ambient.js';
import { watchCaptured } from '../../execute/outside/captured.js';
import { running } from '../../execute/watchdog/running.js';
import type { Execution } from '../execution/execution.js';
import { callers, here, isBystander } from './callers.js';
import { interceptRandomness } from './random.js';
import { Runaway } from './runaway.js';
import {
  type Call,
  coverBuiltIns,
  currentExecution,
  installLastingShims,
  intercept,
  realProcess,
  setExecution,
} from './shims.js';
import { interceptTime } from './time.js';
import { IMPORT_FIRST, interceptOutsideWork, judgeResource } from './uncontrolled.js';

const { nextTick } = realProcess;
const TICKS_TRACED = 4;
const NODES_OWN_EVENTS = ['newListener', 'removeListener', 'warning', 'worker'];
const FAILURES = { unhandledRejection: 'unhandled rejection', uncaughtException: 'uncaught exception' } as const;

/**
 * What Node runs after each macrotask: ticks, microtasks, then the search for unhandled rejections. It works only from
 * a macrotask, which each slice is.
 */
export const drainMicrotasks: () => void = Reflect.get(realProcess, '_tickCallback');

/** A throw from a tick would leave Node's stack of async ids unbalanced, so it is caught inside. */
function guardTick(execution: Execution, tick: { callback(...args: unknown[]): void }): void {
  const { callback } = tick;
  const sites = execution.timeline ? [here(), ...execution.tickSites.slice(0, TICKS_TRACED)] : execution.tickSites;
  execution.firstTicks.queued();
  tick.callback = (...args) => {
    if (!execution.firstTicks.holds(guarded, args)) guarded(...args);
  };
  const guarded = (...args: unknown[]): void => {
    execution.runaway?.park();
    const before = execution.tickSites;
    execution.tickSites = sites;
    try {
      if (!execution.isAbandoned) callback(...args);
    } catch (thrown) {
      execution.threw('uncaught exception', thrown);
    }
    execution.tickSites = before;
  };
}

export class Host {
  /** Async ids of promises that an execution waited for and did not make. */
  readonly foreignPromises = new Set<number>();
  readonly #hook = createHook({ init: (id, type, trigger, resource) => this.#created(id, type, trigger, resource) });
  #uncover = (): void => {};
  #firstId = 0;
  #lastId = 0;
  #strayTimers: (() => void)[] = [];

  /** `captured` are the clocks and sources of randomness that code took before they had shims. */
  constructor(private readonly captured: readonly Callable[]) {}

  /** Executions run between this and `close`, with nothing else in between. */
  open(): void {
    watchCaptured(this.captured);
    this.#uncover = coverBuiltIns();
    this.#hook.enable();
    refuseAmbientIn({
      fail(_, name) {
        const advice = `${IMPORT_FIRST}, so that what it captures is virtual`;
        if (!isBystander(callers())) currentExecution()?.refuse(`called the real ${name}, captured earlier. ${advice}`);
      },
    });
  }

  close(): void {
    this.#hook.disable();
    this.#restore();
  }

  #restore(): void {
    setExecution(undefined);
    refuseAmbientIn(undefined);
    this.#uncover();
    for (const cancel of this.#strayTimers.splice(0)) cancel();
  }

  run(execution: Execution): void {
    this.#firstId = Infinity;
    const source = new Runaway(execution, () => this.#restore());
    execution.runaway = source;
    setExecution(execution);
    try {
      execution.run(() => running.begin(source));
    } finally {
      source.release();
      running.end();
      setExecution(undefined);
    }
  }

  #created(id: number, type: string, trigger: number, resource: object): void {
    const execution = currentExecution();
    const lastId = this.#lastId;
    this.#lastId = id;
    if (!execution) return;
    if (id < this.#firstId) this.#firstId = id;
    if (type === 'PROMISE') {
      // A promise from before the hook gets its id only now, just before its child.
      const isForeign = trigger < this.#firstId || (trigger === id - 1 && trigger !== lastId);
      if (isForeign && trigger !== executionAsyncId()) this.foreignPromises.add(trigger);
    } else if (type === 'TickObject') guardTick(execution, resource as Parameters<typeof guardTick>[1]);
    else this.#judge(execution, type, resource);
  }

  #judge(execution: Execution, type: string, resource: object): void {
    judgeResource(execution, type, resource);
    if (!execution.error || isBystander(callers())) return;
    if (type === 'Timeout') this.#strayTimers.push(() => clearTimeout(resource as NodeJS.Timeout));
    if (type === 'Immediate') this.#strayTimers.push(() => clearImmediate(resource as NodeJS.Immediate));
  }
}

/** Call it once, as early as possible. */
export function installShims(): void {
  interceptTime();
  interceptRandomness();
  interceptOutsideWork();
  // The test runner's own listeners must not hear of what a schedule does.
  intercept(
    'process',
    () => realProcess,
    ['emit'],
    ({ execution, args, self, forward }) => {
      const [event, thrown] = args;
      if (event === 'uncaughtExceptionMonitor' || event === 'rejectionHandled') return true;
      if (NODES_OWN_EVENTS.includes(event)) return forward();
      // The body may send a signal to the code under test.
      if (!Object.hasOwn(FAILURES, event)) return Reflect.apply(EventEmitter.prototype.emit, self, args);
      execution.threw(FAILURES[event as keyof typeof FAILURES], thrown);
      return true;
    },
  );
  // Jest's fake timers hold ticks back too.
  const ifFake = () => ('clock' in process.nextTick || '_isMockFunction' in process.nextTick ? process : undefined);
  intercept('process', ifFake, ['nextTick'], ({ args }) => Reflect.apply(nextTick, null, args));
  // As a promise's reaction it has the same place in the queue, and a chain of them can be parked.
  const queue = ({ execution, args: [callback], forward }: Call): void => {
    if (typeof callback !== 'function') forward();
    else void Promise.resolve().then(() => execution.guard(callback));
  };
  intercept('', () => globalThis, ['queueMicrotask'], queue, { lasting: true, coversStubs: true });
  installLastingShims();
}
