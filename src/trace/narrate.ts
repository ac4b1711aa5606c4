import type { Interpreter, Transition } from '../execute/interpreter.js';
import type { Report } from '../execute/runner.js';
import { arrangedToJson, type Json } from '../values/json.js';
import type { Term } from '../values/terms/term.js';
import { changesBetween } from './changes.js';
import { arrangerFor } from './explain/exact-walk.js';
import { withMessages } from './messages/sendings.js';
import { tell } from './tell.js';
import type { Trace } from './types.js';

/** A path that was run on the user's own code. */
export interface Walk {
  /** An index into the model's initial states. */
  initial: number;
  transitions: Transition[];
  /** The number of steps before those that repeat for ever, if any do. */
  loop?: number;
}

/** The state after `steps` steps; by default, the last. */
export function stateOf(interpreter: Interpreter, walk: Walk, steps: number = walk.transitions.length): Term {
  return steps === 0 ? interpreter.starts[walk.initial].state : walk.transitions[steps - 1].state;
}

/** What the last step of a walk violates, and what its last state does. */
export function violationsAtEnd(interpreter: Interpreter, walk: Walk, wanted?: number): Report[] {
  const { reports } = walk.transitions.at(-1) ?? interpreter.starts[walk.initial];
  // The state after a violation may be one that the model's other code cannot cope with.
  if (reports.some(({ check }) => check === wanted)) return [...reports];
  return [...reports, ...interpreter.violationsIn(stateOf(interpreter, walk), wanted)];
}

export function narrate(interpreter: Interpreter, walk: Walk): Trace {
  const { actions, spec } = interpreter.program;
  const { initial, transitions, loop } = walk;
  const arrange = arrangerFor(interpreter, walk);
  const toJson = (value: unknown): Json => arrangedToJson(value, arrange);
  const told: Trace = {
    initial,
    ...(loop !== undefined && { loop }),
    trace: transitions.map(({ action, choices }) => ({
      action: actions[action].name,
      choices: choices.map(toJson),
    })),
    story: transitions.map(({ action, picks, events, state }, index) => ({
      process: actions[action].process ?? actions[action].name,
      picks: [...picks],
      events: events.map(({ name, args }) => ({ name, args: args.map(toJson) })),
      changes: changesBetween(interpreter, stateOf(interpreter, walk, index), state, arrange),
      ...tell(spec, events),
    })),
  };
  if (!spec.inFlight) return told;
  return {
    ...told,
    story: withMessages(told.story, spec.inFlight(interpreter.modelOf(stateOf(interpreter, walk, 0)))),
  };
}
