// Why no step explains a line, and what the model allowed in its place.
import type { Transition } from '../../execute/interpreter.js';
import type { Pausing } from '../../search/driver.js';
import { ModelError } from '../../support/errors.js';
import { changesBetween } from '../../trace/changes.js';
import { showJson } from '../../trace/text.js';
import type { Change, TraceStep } from '../../trace/types.js';
import { fieldName } from '../../values/field-names.js';
import { type Json, valueToJson } from '../../values/json.js';
import type { Term } from '../../values/terms/term.js';
import { difference } from './match.js';
import type { ActionNames } from './names.js';
import type { Entry } from './read.js';
import type { Stepper } from './stepper.js';

/** A step that the model could take where the log has one that it cannot. */
export interface Allowed extends TraceStep {
  changes: Change[];
}

export interface Explanation {
  reason: string;
  /** Those of the logged action come first. */
  allowed: Allowed[];
  /** Whether there are more than `allowed` lists. */
  allowsMore: boolean;
}

const MOST_ALLOWED = 12;
const MOST_VALUES = 4;
const MOST_STATES = 1000;

function goesFurther(left: readonly number[], right: readonly number[]): boolean {
  const level = left.findIndex((count, at) => count !== right[at]);
  return level >= 0 && left[level] > (right[level] ?? -1);
}

function stateReason(stepper: Stepper, nexts: readonly Term[], logged: Json): string {
  const differences = nexts.slice(0, MOST_STATES).map((next) =>
    stepper.inspect(next, (model) => {
      const found = difference(logged, model, false);
      const has = found?.model ? showJson(valueToJson(found.model.has)) : 'no such field';
      return { path: found?.path ?? '', agreed: found?.agreed ?? [], logged: found?.logged ?? null, has };
    }),
  );
  // The states that agree with the most of the line say best what is wrong with it.
  const first = differences.reduce((best, each) => (goesFurther(each.agreed, best.agreed) ? each : best));
  const alike = differences.filter(({ path }) => path === first.path);
  const values = [...new Set(alike.map(({ has }) => has))];
  const listed = values.slice(0, MOST_VALUES).join(' or ') + (values.length > MOST_VALUES ? ' or …' : '');
  const others = nexts.length > MOST_STATES ? `, in the first ${MOST_STATES} states tried` : '';
  return `after the step, ${fieldName(first.path)} is ${showJson(first.logged)} in the log, but the model has ${listed}${others}`;
}

function reasonFor(
  stepper: Stepper,
  names: ActionNames,
  states: readonly Term[],
  entry: Entry,
  offered: boolean,
): string {
  const { action, choices, state } = entry;
  const actions = names.named(action);
  if (action !== undefined && actions.length === 0)
    return `the model has no action "${action}"${names.hintFor(action)}`;
  const key = choices && JSON.stringify(choices);
  const nexts = states.flatMap((from) => actions.flatMap((each) => stepper.successors(from, each, choices, key)));
  if (state !== undefined && nexts.length > 0) return stateReason(stepper, [...new Set(nexts)], state);
  if (choices && offered)
    return `${action === undefined ? 'no action can' : `${action} cannot`} choose ${showJson(choices)} there`;
  return action === undefined ? 'no action is enabled there' : `${action} is not enabled there`;
}

/** The log did not ask for these steps, so one that fails is no error. */
function branchesOf({ interpreter }: Stepper, state: Term, action: number): Transition[] {
  try {
    return interpreter.branches(state, action);
  } catch (error) {
    if (error instanceof ModelError) return [];
    throw error;
  }
}

/** `states` are all that the model can be in before the entry. */
export function* explain(
  stepper: Stepper,
  names: ActionNames,
  states: readonly Term[],
  entry: Entry,
): Pausing<Explanation> {
  const logged = names.named(entry.action);
  const allowed = new Map<string, Allowed>();
  let offered = false;
  listing: for (const action of new Set([...logged, ...names.all])) {
    for (const state of logged.includes(action) ? states : states.slice(0, MOST_STATES)) {
      for (const { choices, state: next } of branchesOf(stepper, state, action)) {
        const step = { action: stepper.program.actions[action].name, choices: choices.map(valueToJson) };
        const key = JSON.stringify(step);
        offered ||= logged.includes(action);
        if (!allowed.has(key)) allowed.set(key, { ...step, changes: changesBetween(stepper.interpreter, state, next) });
        if (allowed.size > MOST_ALLOWED) break listing;
      }
      yield;
    }
  }
  return {
    reason: reasonFor(stepper, names, states, entry, offered),
    allowed: [...allowed.values()].slice(0, MOST_ALLOWED),
    allowsMore: allowed.size > MOST_ALLOWED || states.length > MOST_STATES,
  };
}
