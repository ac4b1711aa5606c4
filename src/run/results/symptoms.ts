import type { Interpreter } from '../../execute/interpreter.js';
import type { Report } from '../../execute/runner.js';
import { ModelError } from '../../support/errors.js';
import { loopProblem, violationsOfLoop } from '../../trace/lasso.js';
import { stateOf, violationsAtEnd, type Walk } from '../../trace/narrate.js';
import type { Symptom } from '../../trace/shrink.js';

/** What a walk has to say about one check: at its end, or by repeating its loop. */
export function reportOf(interpreter: Interpreter, walk: Walk, check: number): Report | undefined {
  const { loop } = walk;
  if (loop === undefined) return violationsAtEnd(interpreter, walk, check).find((each) => each.check === check);
  return loopProblem(interpreter, walk, loop) ? undefined : violationsOfLoop(interpreter, walk, loop, check)[0];
}

export function violating(interpreter: Interpreter, check: number): Symptom {
  const { properties, checks } = interpreter.program;
  const always = properties.findIndex((property) => property === checks[check] && property.kind === 'always');
  return {
    follows: ({ state, reports }) =>
      always >= 0 ? !interpreter.holds(state, always) : reports.some((report) => report.check === check),
    ends: (walk) => (always < 0 || walk.transitions.length === 0) && reportOf(interpreter, walk, check) !== undefined,
  };
}

/** The last state satisfies a `sometimes`. */
export function satisfying(interpreter: Interpreter, check: number): Symptom {
  const { properties, checks } = interpreter.program;
  const property = (properties as readonly unknown[]).indexOf(checks[check]);
  return {
    follows: ({ state }) => interpreter.holds(state, property),
    ends: (walk) => interpreter.holds(stateOf(interpreter, walk), property),
  };
}

/** The model's code fails in the last state, with the same message. */
export function breaking(interpreter: Interpreter, { message }: ModelError): Symptom {
  return {
    follows: () => false,
    ends: (walk) => {
      try {
        interpreter.violationsIn(stateOf(interpreter, walk));
        interpreter.successors(stateOf(interpreter, walk));
        return false;
      } catch (error) {
        if (error instanceof ModelError) return error.message === message;
        throw error;
      }
    },
  };
}
