/** One step of a path, as an adapter sees it. Choices and arguments are plain copies of the model's values. */
export interface AdapterStep {
  action: string;
  choices: unknown[];
  /** The test points that the step emitted, in order. */
  events: { name: string; args: unknown[] }[];
}

/** A path that is about to be run: its initial state and its steps. It is shared, so it must not be changed. */
export interface AdapterPath<State = unknown> {
  state: State;
  steps: readonly AdapterStep[];
}

/** Connects a model to a real system. For `conform`, a throw from `apply` or `observe` that repeats is a finding. */
export interface Adapter<State = unknown, Result = unknown, Observation = unknown> {
  /** Runs once, before the first path, with the parameters of the model. */
  setup?(context: { params: Record<string, unknown> }): void | Promise<void>;
  /** Says why the real system cannot be taken along this path, if so. Asked after `setup`, often, and not awaited. */
  refuse?(path: AdapterPath<State>): string | undefined;
  /** Brings the real system to this initial state. */
  reset(state: State): void | Promise<void>;
  apply(step: AdapterStep): Result | Promise<Result>;
  /** Turns the result of `apply` into what can be seen from outside. */
  observe(result: Result): Observation | Promise<Observation>;
  /** What the model says that should be; `state` is the one after the step. */
  expect(state: State, step: AdapterStep): Observation;
  /** Replaces structural equality. */
  matches?(observed: Observation, expected: Observation): boolean;
  /** Always runs, even after a throw. */
  teardown?(): void | Promise<void>;
}
