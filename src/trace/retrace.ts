import type { Interpreter, Transition } from '../execute/interpreter.js';
import { ModelError } from '../support/errors.js';
import { didYouMean } from '../support/spelling.js';
import { type Json, valueToJson } from '../values/json.js';
import type { Term } from '../values/terms/term.js';
import { canonical, describes } from './describes.js';
import { stateOf, violationsAtEnd, type Walk } from './narrate.js';
import { counted, showJson } from './text.js';

export interface PathStep {
  action: string;
  /** May be left out where the action has one branch. */
  choices?: Json[];
  /** The index taken at each `choose`. It only tells apart branches whose choices look the same. */
  picks?: number[];
}

/** A violation that was met on a walk, after `steps` steps. */
export interface Sighting {
  invariant: string;
  message: string;
  steps: number;
}

const BRANCHES_LISTED = 8;

const choicesOf = (transition: Transition): Json[] => transition.choices.map(valueToJson);

function transitionFor(interpreter: Interpreter, state: Term, step: PathStep, number: number): Transition {
  const refuse = (problem: string): ModelError =>
    new ModelError(`step ${number} of the trace, "${step.action}", ${problem}`, { action: step.action });
  const names = interpreter.program.actions.map(({ name }) => name);
  if (!names.includes(step.action)) throw refuse(`is not an action of this model${didYouMean(step.action, names)}`);
  const branches = interpreter.branches(state, names.indexOf(step.action));
  if (branches.length === 0) throw refuse('is disabled at that point: the model or its parameters may have changed');

  const wanted = step.choices;
  const matching = branches.filter(
    ({ choices }) =>
      !wanted || (wanted.length === choices.length && wanted.every((saved, at) => describes(saved, choices[at]))),
  );
  const picked = matching.find(({ picks }) => String(picks) === step.picks?.join());
  if (picked) return picked;
  const outcomeOf = ({ reports, events, choices }: Transition): string =>
    canonical(valueToJson([reports, events, choices]));
  const [first, ...others] = matching;
  if (first && others.every((other) => other.state === first.state && outcomeOf(other) === outcomeOf(first))) {
    return first;
  }
  if (first && wanted) throw refuse('has several branches with these choices, so it needs "picks"');
  const offered = branches.slice(0, BRANCHES_LISTED).map((branch) => showJson(choicesOf(branch)));
  if (branches.length > BRANCHES_LISTED) offered.push('…');
  const problem = step.choices ? `cannot choose ${showJson(step.choices)} at that point` : 'needs "choices"';
  throw refuse(`${problem}; it offers ${offered.join(', ')}`);
}

/**
 * Extends an empty walk by these steps, on the user's own code, and lists the first sighting of each violation.
 * When it throws, `walk` holds the steps that could be taken.
 */
export function retrace(interpreter: Interpreter, walk: Walk, steps: readonly PathStep[], sought?: string): Sighting[] {
  const { checks, states } = interpreter.program;
  if (!interpreter.starts[walk.initial]) {
    throw new ModelError(
      `the trace starts at index ${walk.initial}, but the model has ${counted(states.length, 'initial state')}`,
    );
  }
  const sightings = new Map<number, Sighting>();
  const note = (wanted?: number): void => {
    for (const { check, message } of violationsAtEnd(interpreter, walk, wanted)) {
      if (!sightings.has(check))
        sightings.set(check, { invariant: checks[check].name, message, steps: walk.transitions.length });
    }
  };
  for (const [index, step] of steps.entries()) {
    note();
    walk.transitions.push(transitionFor(interpreter, stateOf(interpreter, walk), step, index + 1));
  }
  // The search ran no other code on a violating state, and that code may not cope with it.
  const wanted = checks.findIndex(({ name }) => name === sought);
  if (wanted >= 0) note(wanted);
  if (!sightings.has(wanted)) note();
  return [...sightings.values()];
}
