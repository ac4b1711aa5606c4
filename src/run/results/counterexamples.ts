import type { Interpreter, Transition } from '../../execute/interpreter.js';
import { watchingAmbient } from '../../execute/outside/ambient.js';
import type { Finding } from '../../search/outcome.js';
import type { Route } from '../../search/store/parent-links.js';
import { ModelError } from '../../support/errors.js';
import { narrate, stateOf, type Walk } from '../../trace/narrate.js';
import { shrink } from '../../trace/shrink.js';
import type { Counterexample, Witness } from '../../trace/types.js';
import type { Term } from '../../values/terms/term.js';
import { reportOf, satisfying, violating } from './symptoms.js';

function transitionAt(interpreter: Interpreter, state: Term, ordinal: number): Transition | undefined {
  let remaining = ordinal;
  for (let action = 0; action < interpreter.program.actions.length; action++) {
    const branches = interpreter.branches(state, action);
    if (remaining < branches.length) return branches[remaining];
    remaining -= branches.length;
  }
  return undefined;
}

/** Runs a route on the user's own code, as far as it goes. */
export function follow(interpreter: Interpreter, { initial, ordinals }: Route): Walk {
  const walk: Walk = { initial, transitions: [] };
  for (const ordinal of ordinals) {
    const transition = watchingAmbient(() => transitionAt(interpreter, stateOf(interpreter, walk), ordinal));
    if (!transition) break;
    walk.transitions.push(transition);
  }
  return walk;
}

/** Nothing is reported on the word of the cache alone. A trace that may not be a shortest one is shrunk. */
export function confirm(interpreter: Interpreter, { check, route, shortest, loop }: Finding): Counterexample {
  const { checks } = interpreter.program;
  const invariant = checks[check].name;
  const found: Walk = { ...follow(interpreter, route), loop };
  const isWhole = found.transitions.length === route.ordinals.length;
  const report = isWhole && reportOf(interpreter, found, check);
  if (report && shortest) return { invariant, message: report.message, ...narrate(interpreter, found), shortest };
  if (report) {
    const walk = shrink(interpreter, found, violating(interpreter, check));
    const again = walk === found ? report : reportOf(interpreter, walk, check);
    const shrunkFrom = route.ordinals.length;
    if (again) return { invariant, message: again.message, ...narrate(interpreter, walk), shortest, shrunkFrom };
  }
  throw notRepeated(interpreter, found, `${invariant} was violated`);
}

export function confirmWitness(interpreter: Interpreter, { check, route, shortest }: Finding): Witness {
  const property = interpreter.program.checks[check].name;
  const found = follow(interpreter, route);
  const symptom = satisfying(interpreter, check);
  if (!symptom.ends(found)) throw notRepeated(interpreter, found, `${property} held`);
  if (shortest) return { property, ...narrate(interpreter, found), shortest };
  const shrunk = narrate(interpreter, shrink(interpreter, found, symptom));
  return { property, ...shrunk, shortest, shrunkFrom: found.transitions.length };
}

function notRepeated({ program }: Interpreter, { transitions }: Walk, what: string): ModelError {
  const names = transitions.map(({ action }) => program.actions[action].name);
  return new ModelError(
    `the model is not deterministic: ${what}, but not when the path (${names.slice(-20).join(', ')}) ` +
      'was run again. It may use Math.random, the clock or a variable outside the state',
    { action: names.at(-1) },
  );
}
