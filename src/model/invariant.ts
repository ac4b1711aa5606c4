import { ModelError } from '../support/errors.js';

/** What the engine lends an invariant while one of its callbacks runs. */
export interface CallbackHost {
  readModel(): unknown;
  readState(): unknown;
  writeState(value: unknown): void;
  report(message: string): void;
  cover(label: string): void;
}

// Registered, so that a plugin built against another copy of the package still works.
export const HOST: unique symbol = Symbol.for('everypath.host');

function hostOf(invariant: Invariant, member: string): CallbackHost {
  const host = invariant[HOST];
  if (host) return host;
  throw new ModelError(`${invariant.name} used ${member} outside its callbacks`);
}

/**
 * A plugin that hooks test point `x` with a method `x_cb`.
 * What it remembers goes in a field named `state`, which is explored along with the model's.
 */
// biome-ignore lint/suspicious/noExplicitAny: a class that names no state type must still be able to read this.model
export class Invariant<State = any> {
  readonly name: string;
  [HOST]: CallbackHost | undefined = undefined;

  /** The name defaults to the class's. */
  constructor(name?: string) {
    this.name = name ?? new.target.name;
  }

  /** The model's state at this moment, read-only. */
  get model(): State {
    return hostOf(this, 'this.model').readModel() as State;
  }

  reportViolation(violation: Violation): void {
    hostOf(this, 'reportViolation').report(String(violation?.message ?? violation));
  }

  /** Counts this transition under `label` in the result's coverage, without adding to the state. */
  cover(label: string): void {
    hostOf(this, 'cover').cover(String(label));
  }
}

export class Violation {
  constructor(
    readonly invariant: Invariant,
    readonly message: string,
  ) {
    unreported.made(this);
  }
}

/** The violations that the running user code has made and not yet reported. */
class Unreported {
  #isOn = false;
  #pending: { violation: Violation; made: Error }[] = [];

  start(): void {
    this.#isOn = true;
  }

  made(violation: Violation): void {
    if (this.#isOn) this.#pending.push({ violation, made: new Error() });
  }

  reported(message: string): void {
    this.#pending = this.#pending.filter(({ violation }) => String(violation.message ?? violation) !== message);
  }

  /** Ends a run, and gives the error for the first that it left. */
  stop(): ModelError | undefined {
    this.#isOn = false;
    if (this.#pending.length === 0) return undefined;
    const [{ violation, made }] = this.#pending.splice(0);
    const what = `a Violation of ${violation.invariant?.name ?? 'no invariant'} ("${violation.message ?? ''}")`;
    return new ModelError(`made ${what} and never passed it to this.reportViolation`, { cause: made });
  }
}

export const unreported = new Unreported();

export function isInvariant(value: unknown): value is Invariant {
  return typeof value === 'object' && value !== null && HOST in value;
}

/** The `_cb` methods for a set of test points: `class Mine extends Invariant implements Callbacks<Points>`. */
export type Callbacks<Points> = {
  [Point in keyof Points & string as `${Point}_cb`]?: Points[Point] extends unknown[]
    ? (...args: Points[Point]) => void
    : never;
};

/** The test points that the engine itself fires. */
export type EngineTestPoints<State> = {
  path_start: [model: State];
  transition_start: [model: State, action: string];
  transition_end: [model: State, action: string];
  path_end: [model: State, cached_state: boolean];
};

export const ENGINE_TEST_POINTS: readonly string[] = ['path_start', 'transition_start', 'transition_end', 'path_end'];
