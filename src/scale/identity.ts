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
  /** Of all the code and data that those functions reach, in packages too. */
  reached: string;
}

export const digestOf = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');

export function identityOf({ program, starts, runner }: Interpreter, fileTexts?: readonly string[]): Identity {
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
    reached: [runner, ...runner.stepJudge.refinements.values()].map(({ outside }) => outside.digest()).join(),
  };
}

/** How `theirs` differs, in words that follow "it is for", or nothing if it does not. It compares no hash. */
export function differenceInName(ours: Identity, theirs: Identity): string | undefined {
  if (theirs.name !== ours.name) return `another model, "${theirs.name}"`;
  return theirs.params === ours.params ? undefined : `other parameters, ${theirs.params}`;
}

/** As `differenceInName`, in every part. */
export function differenceFrom(ours: Identity, theirs: Identity): string | undefined {
  const named = differenceInName(ours, theirs);
  if (named) return named;
  if (theirs.invariants !== ours.invariants) return `a model with other invariants, ${theirs.invariants}`;
  if (theirs.actions !== ours.actions) return 'a model with other actions';
  if (theirs.initial !== ours.initial) return 'a model with other initial states';
  // Files say more, and do not depend on what compiled them.
  const isSameCode = ours.files && theirs.files ? ours.files === theirs.files : ours.functions === theirs.functions;
  if (!isSameCode) return "another version of the model's code";
  if (theirs.reached === ours.reached) return undefined;
  return 'a model that reaches other code or data: a package, a data file or an environment variable differs';
}
