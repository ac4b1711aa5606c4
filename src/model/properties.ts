import { ModelError } from '../support/errors.js';
import { isModel, type Model } from './spec.js';

export type PropertyKind =
  | 'always'
  | 'sometimes'
  | 'noDeadlock'
  | 'eventually'
  | 'alwaysEventually'
  | 'leadsTo'
  | 'premise'
  | 'constraint'
  | 'alwaysStep'
  | 'refines';

/** A named predicate on states. Being callable also lets TypeScript infer `State` from the spec around it. */
export interface Property<State> {
  (state: State): unknown;
  readonly name: string;
  readonly kind: PropertyKind;
  /** @internal The function as the user wrote it. */
  readonly predicate?: object;
  /** The first predicate of a `leadsTo`, which is itself the second. */
  readonly premise?: Property<State>;
  /** @internal What a `refines` maps states to. */
  readonly abstraction?: { model: unknown; params?: object };
}

export function property<State>(
  kind: PropertyKind,
  name: string,
  predicate: (state: State) => unknown,
): Property<State> {
  if (typeof name !== 'string' || typeof predicate !== 'function') {
    throw new ModelError(`${kind} takes ${kind === 'noDeadlock' ? '' : 'a name and '}a function of the state`);
  }
  const holds = (state: State): unknown => predicate(state);
  return Object.assign(Object.defineProperty(holds, 'name', { value: name }), { kind, predicate });
}

/** Fails at the first state where `holds` is false. */
export function always<State>(name: string, holds: (state: State) => unknown): Property<State> {
  return property('always', name, holds);
}

/** Fails, with an empty trace, when a complete search finds no state where `holds` is true. */
export function sometimes<State>(name: string, holds: (state: State) => unknown): Property<State> {
  return property('sometimes', name, holds);
}

/** Fails at a state with no enabled action, unless `isDone` accepts it. */
export function noDeadlock<State>(isDone: (state: State) => unknown = () => false): Property<State> {
  return property('noDeadlock', 'noDeadlock', isDone);
}

/** Fails when some fair path never reaches a state where `goal` is true. */
export function eventually<State>(name: string, goal: (state: State) => unknown): Property<State> {
  return property('eventually', name, goal);
}

/** Fails when `goal` is false from some point on, on some fair path. */
export function alwaysEventually<State>(name: string, goal: (state: State) => unknown): Property<State> {
  return property('alwaysEventually', name, goal);
}

/** Fails when some fair path has a state where `premise` is true, and `goal` is false there and ever after. */
export function leadsTo<State>(
  name: string,
  premise: (state: State) => unknown,
  goal: (state: State) => unknown,
): Property<State> {
  if (typeof name !== 'string' || typeof premise !== 'function' || typeof goal !== 'function') {
    throw new ModelError('leadsTo takes a name and two functions of the state');
  }
  return Object.assign(property('leadsTo', name, goal), { premise: property('premise', name, premise) });
}

/** Fails at the first transition for which `holds` is false. `action` is the name of the action. */
export function alwaysStep<State>(
  name: string,
  holds: (before: State, after: State, action: string) => unknown,
): Property<State> {
  return property('alwaysStep', name, holds as (state: State) => unknown);
}

/**
 * Fails unless `map` turns each initial state into one of the abstract model, and each step into a step of it or into no
 * change. `params` are the abstract model's.
 */
export function refines<State, Abstract, Parameters extends object>(
  name: string,
  model: Model<Abstract, Parameters>,
  map: (state: State) => NoInfer<Abstract>,
  params?: Partial<NoInfer<Parameters>>,
): Property<State> {
  if (!isModel(model)) throw new ModelError('refines takes a name, a model and a function of the state');
  return Object.assign(property('refines', name, map), { abstraction: { model, params } });
}

export const isOfSteps = ({ kind }: Property<unknown>): boolean => kind === 'alwaysStep' || kind === 'refines';

export function isProperty(value: unknown): value is Property<unknown> {
  return typeof value === 'function' && 'kind' in value;
}
