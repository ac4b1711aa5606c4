import { createHash } from 'node:crypto';
import { hookedPoints } from '../execute/callbacks.js';
import type { Interpreter } from '../execute/interpreter.js';
import { valueToJson } from '../values/json.js';

/** What two searches must share for the states of one to mean the same in the other. Each part is text. */
export interface Identity {
  name: string;
  params: string;
  actions: string;
  invariants: string;
  initial: string;
  /** Of the actions, properties and callbacks, as they were loaded. */
  functions: string;
  /** Of the model's and the plugins' files, with all that they import by path, if they came from files. */
  files?: string;
}

export const digestOf = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');

export function identityOf({ program, starts }: Interpreter, fileTexts?: readonly string[]): Identity {
  const { name, params, actions, checks, invariants, properties } = program;
  const functions = [
    actions.map(({ when, run }) => [when, run]),
    properties.map(({ predicate }) => predicate),
    invariants.map((invariant) => hookedPoints(invariant).map((point) => Reflect.get(invariant, `${point}_cb`))),
  ];
  return {
    name,
    params: JSON.stringify(valueToJson(params)),
    actions: digestOf(actions.map((action) => action.name)),
    invariants: JSON.stringify(checks.map((check) => check.name)),
    initial: digestOf(starts.map(({ state }) => [state.high, state.low])),
    functions: digestOf(functions.flat(2).map(String)),
    files: fileTexts && digestOf(fileTexts),
  };
}

/** How `theirs` differs, in words that follow "it is for", or nothing if it does not. */
export function differenceFrom(ours: Identity, theirs: Identity): string | undefined {
  if (theirs.name !== ours.name) return `another model, "${theirs.name}"`;
  if (theirs.params !== ours.params) return `other parameters, ${theirs.params}`;
  if (theirs.invariants !== ours.invariants) return `a model with other invariants, ${theirs.invariants}`;
  if (theirs.actions !== ours.actions) return 'a model with other actions';
  if (theirs.initial !== ours.initial) return 'a model with other initial states';
  // Files say more, and do not depend on what compiled them.
  const isSameCode = ours.files && theirs.files ? ours.files === theirs.files : ours.functions === theirs.functions;
  return isSameCode ? undefined : "another version of the model's code";
}
