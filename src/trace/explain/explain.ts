// Says why a confirmed violation is one. All of it runs on plain copies, after the verdict, and none of it can fail.

import type { Interpreter } from '../../execute/interpreter.js';
import type { Program } from '../../model/program.js';
import { isProperty, type Property } from '../../model/properties.js';
import { thaw } from '../../values/copy.js';
import type { Arrange } from '../../values/field-order.js';
import { arrangedToJson } from '../../values/json.js';
import type { Term } from '../../values/terms/term.js';
import { stateOf, type Walk } from '../narrate.js';
import { counted, shortened, showJson } from '../text.js';
import type { Counterexample, Field, Trace } from '../types.js';
import { Evaluation } from './evaluation.js';
import { arrangerFor, exactInterpreterOf, walkOn } from './exact-walk.js';
import { fieldsOf, noteReads, type Reads } from './last-state.js';
import { type Reason, reasonsFor } from './reasons.js';
import type { Callable } from './twins.js';

const LONGEST_MESSAGE = 240;
const MOST_LINES = 20;

export type Explanation = Partial<Pick<Counterexample, 'message' | 'lastState' | 'why'>>;

/** Makes the arguments of a predicate, given a way to copy a state. */
type Arguments = (copyOf: (state: Term) => unknown) => unknown[];

function attempt<Result>(body: () => Result): Result | undefined {
  try {
    return body();
  } catch {
    return undefined;
  }
}

function linesOf(reasons: readonly Reason[]): string[] {
  const indented = ({ text, causes }: Reason): string[] => [
    text,
    ...causes.flatMap(indented).map((line) => `  ${line}`),
  ];
  const lines = reasons.flatMap(indented);
  if (lines.length <= MOST_LINES) return lines;
  return [...lines.slice(0, MOST_LINES), `… and ${counted(lines.length - MOST_LINES, 'more line')}`];
}

/** One line: the outermost reasons, and the causes of the last one, down to the values. */
function summaryOf(reasons: readonly Reason[]): string {
  const levels: string[][] = [];
  for (let level = reasons; level.length > 0; level = level[level.length - 1].causes) {
    levels.push(level.map(({ text }) => text));
  }
  const summary = (): string => levels.map((texts) => texts.join('; ')).join(': ');
  while (levels.length > 2 && summary().length > LONGEST_MESSAGE) levels.splice(1, 1);
  const innermost = levels[levels.length - 1];
  while (innermost.length > 2 && summary().length > LONGEST_MESSAGE) innermost.splice(-2, 2, '…');
  return shortened(summary(), LONGEST_MESSAGE);
}

function listOf(fields: readonly Field[]): string {
  return fields.map(({ field, value }) => `${field} = ${showJson(value)}`).join(', ');
}

/** What a predicate reads, and why it is `expected`. `agrees` says whether it is that on a plain copy too. */
function inquire(interpreter: Interpreter, predicate: object, expected: boolean, args: Arguments, arrange: Arrange) {
  const { store, program } = interpreter;
  const { present = (model: unknown) => model } = program.spec;
  const reads: Reads = new Map();
  const watched = (state: Term): unknown => {
    const [model] = thaw(store, state);
    noteReads(store, model, reads);
    return present(model);
  };
  const agrees = attempt(() => Boolean((predicate as Callable)(...args(watched)))) === expected;
  const copies = (): unknown[] => args((state) => interpreter.modelOf(state));
  const show = (value: unknown): string => showJson(arrangedToJson(value, arrange));
  const reasons = (agrees && attempt(() => reasonsFor(new Evaluation(), predicate, expected, copies, show))) || [];
  return { agrees, reads, reasons };
}

function argumentsAt(interpreter: Interpreter, walk: Walk, isOfStep: boolean): Arguments {
  const { length } = walk.transitions;
  const last = stateOf(interpreter, walk);
  if (!isOfStep) return (copyOf) => [copyOf(last)];
  const { name } = interpreter.program.actions[walk.transitions[length - 1].action];
  return (copyOf) => [copyOf(stateOf(interpreter, walk, length - 1)), copyOf(last), name];
}

function explainProperty(interpreter: Interpreter, walk: Walk, property: Property<unknown>): Explanation {
  const { kind, predicate = property } = property;
  const last = stateOf(interpreter, walk);
  const arrange = arrangerFor(interpreter, walk);
  const args = argumentsAt(interpreter, walk, kind === 'alwaysStep');
  // The function of a `refines` gives a state, and its message already sets that beside the abstract model.
  if (kind === 'refines') return { lastState: fieldsOf(interpreter, last, arrange) };
  const { agrees, reads, reasons } = inquire(interpreter, predicate, kind === 'sometimes', args, arrange);
  // Any field may be what disables the actions.
  const lastState = fieldsOf(interpreter, last, arrange, kind === 'noDeadlock' ? undefined : reads);
  const explanation = { lastState, ...(reasons.length > 0 && { why: linesOf(reasons) }) };
  // The other kinds, and a failed assertion, have a message that says more.
  if ((kind !== 'always' && kind !== 'alwaysStep') || !agrees) return explanation;
  if (reasons.length > 0) return { message: summaryOf(reasons), ...explanation };
  const opening = kind === 'always' ? 'it is false, where' : 'it is false for the last step, after which';
  return { message: shortened(`${opening} ${listOf(lastState)}`, LONGEST_MESSAGE), ...explanation };
}

/** For a walk that ends where check number `check` is violated, or where that `sometimes` holds. */
export function explain(interpreter: Interpreter, walk: Walk, check: number): Explanation {
  const { checks, spec } = interpreter.program;
  const checked = checks[check];
  const explanation = attempt((): Explanation => {
    if (isProperty(checked)) return explainProperty(interpreter, walk, checked);
    // A hook has said why, and a model that tells its traces in words keeps its fields out of them.
    if (spec.narrate) return {};
    return { lastState: fieldsOf(interpreter, stateOf(interpreter, walk), arrangerFor(interpreter, walk)) };
  });
  return explanation ?? {};
}

/** The same for a trace, which is run once more. */
export function explainTrace(program: Program, { initial, trace, story }: Trace, name: string): Explanation {
  const check = program.checks.findIndex((each) => each.name === name);
  const actions = new Map(program.actions.map((action, index) => [action.name, index]));
  const steps = trace.map(({ action }, at) => ({ action: actions.get(action) as number, picks: story[at].picks }));
  const explanation = attempt(() => {
    const interpreter = exactInterpreterOf(program);
    const walk = walkOn(interpreter, initial, steps);
    return check >= 0 && walk.transitions.length === steps.length ? explain(interpreter, walk, check) : {};
  });
  return explanation ?? {};
}
