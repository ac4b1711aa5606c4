import { ModelError, messageOf, UserError } from '../support/errors.js';
import { didYouMean } from '../support/spelling.js';
import {
  AMOUNT,
  ANYTHING,
  BOOLEAN,
  COUNT,
  checkFields,
  FUNCTION,
  isObject,
  LIST,
  OBJECT,
  oneOf,
  type Rule,
  TEXT,
} from '../support/validate.js';
import { type Invariant, isInvariant } from './invariant.js';
import { checkFairness, FAIRNESS } from './liveness.js';
import { resolveParams } from './params.js';
import { isOfSteps, isProperty, type Property, property } from './properties.js';
import { type Action, type AnyModel, isModel, type Params, type Spec } from './spec.js';

export type Check = Invariant | Property<unknown>;

/** A model with its parameters and plugins applied, flattened and validated: what the engine runs. */
export interface Program {
  readonly name: string;
  readonly params: Params;
  readonly spec: Spec<unknown>;
  readonly states: readonly unknown[];
  readonly actions: readonly Action<unknown>[];
  /** Properties and invariant classes together, in list order, with the plugins last. */
  readonly checks: readonly Check[];
  readonly invariants: readonly Invariant[];
  /** The checks that are predicates on a state, then the premise of each `leadsTo`, then any constraint. */
  readonly properties: readonly Property<unknown>[];
  /** The checks that judge a transition. */
  readonly stepProperties: readonly Property<unknown>[];
  /** The rules on orders of insertion that its searches have found so far. They only grow. */
  readonly orders: string[];
}

const isNames = (list: unknown): boolean => Array.isArray(list) && list.length > 0 && list.every(TEXT[1]);

const isIds = (entry: unknown): boolean => isObject(entry) && Object.keys(entry).length === 1 && isNames(entry.ids);

const FUNCTIONS: Rule = [
  'an object of functions',
  (value) => isObject(value) && Object.values(value).every(FUNCTION[1]),
];

const SPEC_FIELDS: Record<string, Rule> = {
  name: TEXT,
  state: ANYTHING,
  states: LIST,
  actions: LIST,
  invariants: LIST,
  present: FUNCTION,
  narrate: FUNCTIONS,
  inFlight: FUNCTION,
  floors: LIST,
  reduction: oneOf('none', 'dpor'),
  mutants: OBJECT,
  fairness: LIST,
  stutter: BOOLEAN,
  constraint: FUNCTION,
  view: FUNCTION,
  symmetry: [
    "lists of names or of ids, such as [['pc', 'flag'], { ids: ['a', 'b'] }]",
    (value) => Array.isArray(value) && value.every((entry) => isNames(entry) || isIds(entry)),
  ],
  strategies: FUNCTIONS,
};
const ACTION_FIELDS: Record<string, Rule> = {
  name: TEXT,
  process: TEXT,
  fair: FAIRNESS,
  optional: BOOLEAN,
  chartParts: LIST,
  when: FUNCTION,
  run: FUNCTION,
};
const MUTANT_FIELDS: Record<string, Rule> = { params: OBJECT, fires: LIST, maxDepth: COUNT };
const COUNTER_FIELDS: Record<string, Rule> = { action: TEXT, testPoint: TEXT, label: TEXT };
const FLOOR_FIELDS: Record<string, Rule> = { ...COUNTER_FIELDS, name: TEXT, ratio: AMOUNT, min: AMOUNT, per: ANYTHING };

const flatten = (list: readonly unknown[]): unknown[] => list.flat(Infinity as 1);

function buildSpec(model: AnyModel, params: Params): Spec<unknown> {
  let spec: unknown;
  try {
    spec = model.build({ ...params });
  } catch (cause) {
    if (cause instanceof ModelError) throw cause;
    throw new ModelError(`building the model threw: ${messageOf(cause)}`, { cause });
  }
  if (spec instanceof Promise) throw new ModelError('the function given to defineModel must not be async');
  checkFields('the model', spec, SPEC_FIELDS, ['actions']);
  return spec as Spec<unknown>;
}

function initialStates({ state, states }: Spec<unknown>): readonly unknown[] {
  if ((state === undefined) === (states === undefined)) {
    throw new ModelError('the model needs either "state" or "states", and not both');
  }
  if (states?.length === 0) throw new ModelError('"states" is empty, so there is nothing to check');
  return states ?? [state];
}

function toAction(action: unknown, index: number): Action<unknown> {
  const name = isObject(action) && typeof action.name === 'string' ? `"${action.name}"` : `number ${index + 1}`;
  checkFields(`action ${name}`, action, ACTION_FIELDS, ['name', 'run']);
  return action as Action<unknown>;
}

function toCheck(entry: unknown, index: number): Check {
  const isClass = typeof entry === 'function' && 'reportViolation' in (entry.prototype ?? {});
  let check = entry;
  try {
    if (isClass) check = new (entry as new () => unknown)();
  } catch (cause) {
    throw new ModelError(`constructing the invariant ${(entry as () => void).name} threw: ${messageOf(cause)}`, {
      cause,
    });
  }
  if (!isInvariant(check) && !isProperty(check)) {
    throw new ModelError(`invariant number ${index + 1} is neither an Invariant nor a property such as always(…)`);
  }
  if (!TEXT[1](check.name)) throw new ModelError(`invariant number ${index + 1} needs a name`);
  return check;
}

function refuseDuplicates(what: 'action' | 'invariant', named: readonly { name: string }[]): void {
  const seen = new Set<string>();
  for (const { name } of named) {
    const action = what === 'action' ? name : undefined;
    if (seen.has(name)) throw new ModelError(`duplicate ${what} name "${name}": each must be unique`, { action });
    seen.add(name);
  }
}

function checkCounter(
  what: string,
  counter: unknown,
  fields: Record<string, Rule>,
  actions: ReadonlySet<string>,
): void {
  checkFields(what, counter, fields);
  const { action } = counter as { action?: string };
  if (action !== undefined && !actions.has(action)) {
    throw new ModelError(`${what} names the unknown action "${action}"${didYouMean(action, actions)}`);
  }
  if (Object.keys(COUNTER_FIELDS).filter((field) => field in (counter as object)).length !== 1) {
    throw new ModelError(`${what} needs exactly one of "action", "testPoint" and "label"`);
  }
}

function checkFloors({ floors = [] }: Spec<unknown>, actions: ReadonlySet<string>): void {
  floors.forEach((floor, index) => {
    const what = `floor number ${index + 1}`;
    checkCounter(what, floor, FLOOR_FIELDS, actions);
    if (!floor.ratio && !floor.min) throw new ModelError(`${what} needs a "ratio" or a "min" above zero`);
    const { per = 'transitions' } = floor;
    if (per !== 'states' && per !== 'transitions') checkCounter(`"per" of ${what}`, per, COUNTER_FIELDS, actions);
  });
}

/** `plugins` holds invariants, their classes, or lists of either. */
export function compile(model: unknown, givenParams?: Params, plugins: readonly unknown[] = []): Program {
  if (!isModel(model)) throw new UserError('that is not a model: pass the result of defineModel(…)');
  const params = resolveParams(model.defaults, givenParams);
  const spec = buildSpec(model, params);
  const actions = flatten(spec.actions).map(toAction);
  const checks = flatten([spec.invariants ?? [], plugins]).map(toCheck);
  refuseDuplicates('action', actions);
  refuseDuplicates('invariant', checks);
  const names = new Set(actions.map(({ name }) => name));
  checkFloors(spec, names);
  checkFairness(spec, names);
  const properties = checks.filter(isProperty).filter((each) => !isOfSteps(each));
  const constraint = spec.constraint ? [property('constraint', 'constraint', spec.constraint)] : [];
  for (const [name, mutant] of Object.entries(spec.mutants ?? {})) {
    checkFields(`mutant "${name}"`, mutant, MUTANT_FIELDS, ['params', 'fires']);
  }
  return {
    name: spec.name ?? 'model',
    params,
    spec,
    states: initialStates(spec),
    actions,
    checks,
    invariants: checks.filter(isInvariant),
    properties: [...properties, ...properties.flatMap(({ premise }) => premise ?? []), ...constraint],
    stepProperties: checks.filter(isProperty).filter(isOfSteps),
    orders: [],
  };
}
