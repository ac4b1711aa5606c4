// What must hold in an execution: the predicates of `t.always`, and invariant classes on test points.
import { Callbacks, type Listener } from '../../execute/callbacks.js';
import { type CallbackHost, type Invariant, isInvariant, unreported, Violation } from '../../model/invariant.js';
import type { Program } from '../../model/program.js';
import type { Coverage } from '../../search/result.js';
import { copyOf } from '../../values/copy.js';
import { TermStore } from '../../values/terms/store.js';
import { here } from '../host/callers.js';
import type { AsyncOptions } from '../types.js';
import type { Execution } from './execution.js';
import type { Move } from './moves.js';
import { isThenable } from './operation.js';

interface Always {
  name: string;
  predicate(): unknown;
  hasHeld: boolean;
  site?: Error;
}

const count = (counts: Record<string, number>, name: string): void => {
  counts[name] = (counts[name] ?? 0) + 1;
};

export class Judges {
  readonly coverage: Coverage = { actions: {}, testPoints: Object.create(null), labels: Object.create(null) };
  readonly invariants: Invariant[];
  readonly #callbacks: Callbacks;
  readonly #store = new TermStore();
  readonly #initial: unknown[];
  readonly #hearsSteps: boolean;
  #execution!: Execution;
  #predicates: Always[] = [];
  #states: unknown[] = [];
  #action = '';

  constructor(given: AsyncOptions['invariants'] = []) {
    const invariants = given.map((each) => (isInvariant(each) ? each : new each()));
    this.invariants = invariants;
    this.#initial = invariants.map((invariant) => Reflect.get(invariant, 'state'));
    this.#callbacks = new Callbacks({ invariants, checks: invariants } as unknown as Program);
    this.#hearsSteps = ['transition_start', 'transition_end'].some((point) => this.#callbacks.listenersOf(point));
  }

  begin(execution: Execution): void {
    this.#execution = execution;
    this.#predicates = [];
    if (this.invariants.length === 0) return;
    this.#states = this.#initial.map((state) => copyOf(this.#store, state));
    this.#fire('path_start', [undefined]);
  }

  beforeStep({ task }: Move): void {
    this.#action = task.lane;
    if (this.#hearsSteps) this.#fire('transition_start', [undefined, this.#action]);
  }

  afterStep(): void {
    if (this.#hearsSteps) this.#fire('transition_end', [undefined, this.#action]);
    for (const always of this.#predicates) this.#test(always);
  }

  end(): void {
    this.#fire('path_end', [undefined, false]);
  }

  always(name: string, predicate: () => unknown): void {
    this.#predicates.push({ name, predicate, hasHeld: false, site: this.#execution.timeline && here() });
  }

  emit(point: string, args: unknown[]): void {
    const execution = this.#execution;
    execution.timeline?.emitted(point, args);
    execution.observeName(point);
    count(this.coverage.testPoints, point);
    execution.error ??= this.#callbacks.misnamed(point);
    this.#fire(point, args);
  }

  /** The test points that some invariant hooks and that never fired: it then checked less than it seems to. */
  unheard(hooked: (invariant: Invariant) => string[]): string[] {
    const { testPoints } = this.coverage;
    return this.invariants.flatMap(hooked).filter((point) => !testPoints[point] && !/^(path|transition)_/.test(point));
  }

  #test(always: Always): void {
    const execution = this.#execution;
    const { name, predicate, site } = always;
    try {
      const holds = predicate();
      if (isThenable(holds) || typeof holds === 'function' || (holds === undefined && !always.hasHeld)) {
        const gave = holds === undefined ? 'nothing' : 'a promise or a function';
        execution.refuse(`gave t.always("${name}") a predicate that returns ${gave}, and not true or false`, site);
      } else if (holds) always.hasHeld = true;
      else execution.fail({ kind: 'always', name, message: 'it does not hold after the last step', thrown: site });
    } catch (thrown) {
      execution.fail({ kind: 'always', name, thrown });
    }
  }

  #fire(point: string, args: unknown[]): void {
    for (const listener of this.#callbacks.listenersOf(point) ?? []) this.#call(listener, args);
  }

  #call(listener: Listener, args: unknown[]): void {
    const execution = this.#execution;
    const { invariant, owner, method } = listener;
    const { name } = invariant;
    const host: CallbackHost = {
      readModel() {
        throw execution.refuse(`used this.model in ${name}, and async code has no model. Pass it with t.emit`);
      },
      readState: () => this.#states[owner - 1],
      writeState: (value) => {
        this.#states[owner - 1] = value;
      },
      report(message) {
        unreported.reported(message);
        execution.fail({ kind: 'invariant', name, message, thrown: here() });
      },
      cover: (label) => count(this.coverage.labels, label),
    };
    unreported.start();
    try {
      const result = this.#callbacks.call(listener, host, args);
      if (result === false || result instanceof Violation || isThenable(result)) {
        execution.refuse(`returned a verdict or a promise from ${name}.${method}. Call this.reportViolation in it`);
      }
    } catch (thrown) {
      execution.fail({ kind: 'invariant', name, thrown });
    }
    const slip = unreported.stop();
    if (slip) execution.refuse(slip.message, slip.cause as Error);
  }
}
