// An outside operation, from its call to its arrival; or a spawn, which only arrives.
import { AsyncResource } from 'node:async_hooks';
import type { Execution } from './execution.js';
import type { Move, Task } from './moves.js';

export interface Request {
  name: string;
  /** The effect, or what a spawn starts. */
  run: (() => unknown) | undefined;
  isSpawn?: boolean;
  fail?: unknown;
  /** The pending operations of an ordered connection, oldest first. */
  connection?: Operation[];
  /** For the timeline. */
  args?: readonly unknown[];
  /** Where it was wrapped, for a call that has no frame of the user's. */
  wrappedAt?: Error;
}

/** `running` is for an effect that gave a promise. */
type Phase = 'called' | 'running' | 'answered';

export const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';

export class Operation implements Move, Task {
  readonly task = this;
  readonly lane: string;
  readonly promise: Promise<unknown>;
  priority = NaN;
  phase: Phase;
  /** Once passed over, it waits behind all else: one decision then makes it slow. */
  isDelayed = false;
  readonly calledAt: number;
  lateTimers = 0;
  lateImmediates = 0;
  readonly #depth: number;
  readonly #context: AsyncResource | undefined;
  #resolve!: (value: unknown) => void;
  #reject!: (reason: unknown) => void;
  #outcome: 'returns' | 'throws' | 'fails' = 'returns';
  #value: unknown = undefined;
  #fault: Move | undefined = undefined;

  constructor(
    readonly execution: Execution,
    readonly request: Request,
  ) {
    const { name, run, isSpawn, connection } = request;
    // With no effect there is nothing to order, so the arrival is the only step.
    this.phase = run && !isSpawn ? 'called' : 'answered';
    this.calledAt = execution.loop.now;
    this.#depth = execution.loop.depth;
    this.#context = run && new AsyncResource('everypath');
    this.promise = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    this.lane = execution.timeline?.nameFor(name) ?? name;
    execution.timeline?.called(this.lane, request);
    execution.observeName(name);
    execution.operations.push(this);
    connection?.push(this);
  }

  get label(): string {
    if (this.request.isSpawn) return `${this.lane} starts`;
    return `${this.lane} ${this.phase === 'called' ? 'takes effect' : this.#outcome}`;
  }

  /** Whether its next step could be now. An effect happens elsewhere, and so even between two immediates. */
  isReady(mayArrive: boolean): boolean {
    const { connection } = this.request;
    if (this.phase === 'answered') return mayArrive && (!connection || connection[0] === this);
    if (this.phase === 'running') return false;
    return !connection || connection.find(({ phase }) => phase !== 'answered') === this;
  }

  take(): void {
    this.isDelayed = false;
    this.execution.loop.depth = this.#depth;
    if (this.phase === 'called') this.#takeEffect();
    else this.#arrive();
  }

  /** The move in which it fails instead, for one that is ready. */
  fault(mayArrive: boolean): Move | undefined {
    const { fail, connection } = this.request;
    if (fail === undefined || this.#outcome === 'fails' || !(mayArrive || connection)) return undefined;
    this.#fault ??= new Fault(this);
    return this.#fault;
  }

  /** Later calls on a connection may take effect before the failure arrives. Elsewhere nothing shows until it does. */
  get isLostFirst(): boolean {
    return this.phase === 'called' && this.request.connection !== undefined;
  }

  fail(): void {
    const { isLostFirst, execution } = this;
    execution.faults++;
    execution.loop.depth = this.#depth;
    this.#answer('fails', this.request.fail);
    if (!isLostFirst) this.#arrive();
  }

  #answer(outcome: 'returns' | 'throws' | 'fails', value: unknown): void {
    this.phase = 'answered';
    this.#outcome = outcome;
    this.#value = value;
  }

  #takeEffect(): void {
    const { execution } = this;
    const answer = (outcome: 'returns' | 'throws', value: unknown): void => {
      this.#answer(outcome, value);
      if (value !== undefined) execution.timeline?.show(outcome === 'throws' ? 'throws' : 'gives', value);
    };
    this.phase = 'running';
    execution.isInEffect = true;
    try {
      const value = this.#run();
      if (!isThenable(value)) answer('returns', value);
      else {
        value.then(
          (result) => answer('returns', result),
          (thrown) => answer('throws', thrown),
        );
      }
    } catch (thrown) {
      answer('throws', thrown);
    }
    execution.isInEffect = false;
  }

  #run(): unknown {
    return (this.#context as AsyncResource).runInAsyncScope(this.request.run as () => unknown);
  }

  #arrive(): void {
    const { execution, request } = this;
    execution.arrived(this);
    request.connection?.shift();
    if (request.isSpawn) {
      execution.loop.startedInAnyPhase();
      try {
        this.#resolve(this.#run());
      } catch (thrown) {
        this.#reject(thrown);
      }
      return;
    }
    if (this.#value !== undefined) execution.timeline?.show('with', this.#value);
    if (this.#outcome === 'returns') this.#resolve(this.#value);
    else this.#reject(this.#value);
  }
}

class Fault implements Move {
  readonly isFault = true;

  constructor(readonly task: Operation) {}

  get label(): string {
    const { lane, phase, isLostFirst, request } = this.task;
    if (isLostFirst) return `${lane} is lost`;
    if (!request.run) return `${lane} fails`;
    return `${lane} fails ${phase === 'called' ? 'with no effect' : 'after its effect'}`;
  }

  take(): void {
    this.task.fail();
  }
}
