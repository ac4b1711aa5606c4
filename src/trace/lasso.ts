// Liveness on one path, judged on the user's own code. It shares nothing with the search that it confirms.

import type { Interpreter, Transition } from '../execute/interpreter.js';
import type { Report } from '../execute/runner.js';
import { fairGroupsOf, type Liveness, livenessOf } from '../model/liveness.js';
import type { Term } from '../values/terms/term.js';
import { stateOf, type Walk } from './narrate.js';

/** Why a fair path cannot repeat the walk's steps from `loop` on for ever; nothing if it can. */
export function loopProblem(interpreter: Interpreter, walk: Walk, loop: number): string | undefined {
  const { program } = interpreter;
  const last = stateOf(interpreter, walk);
  if (stateOf(interpreter, walk, loop) !== last) return 'it does not come back to the state in which it starts';
  const steps = walk.transitions.slice(loop);
  if (steps.length === 0 && !program.spec.stutter && !interpreter.isTerminal(last)) {
    return 'the last state is not terminal';
  }
  const states = [...new Set([last, ...steps.map(({ state }) => state)])];
  // Under `stutter`, a step that changes nothing neither enables a group nor serves it.
  const counts = (from: Term, { state }: Transition): boolean => !program.spec.stutter || state !== from;
  const served = steps.filter((step, index) => counts(stateOf(interpreter, walk, loop + index), step));
  const taken = new Set(served.map(({ action }) => action));
  const neglected = fairGroupsOf(program).find(({ kind, actions }) => {
    if (actions.some((action) => taken.has(action))) return false;
    const enables = (state: Term): boolean =>
      actions.some((action) => interpreter.branches(state, action).some((step) => counts(state, step)));
    return kind === 'strong' ? states.some(enables) : states.every(enables);
  });
  return neglected && `it is unfair to ${neglected.name}`;
}

function failureOf(interpreter: Interpreter, walk: Walk, loop: number, property: Liveness): string | undefined {
  const { kind, goal, premise } = property;
  const { length } = walk.transitions;
  const holds = (predicate: number, steps: number): boolean =>
    interpreter.holds(stateOf(interpreter, walk, steps), predicate);
  let lastMet = length;
  while (lastMet >= 0 && !holds(goal, lastMet)) lastMet--;
  if (lastMet >= loop || (kind === 'eventually' && lastMet >= 0)) return undefined;
  if (premise === undefined) return lastMet < 0 ? 'it never holds' : `it never holds again from step ${lastMet + 1} on`;
  for (let steps = lastMet + 1; steps <= length; steps++) {
    if (!holds(premise, steps)) continue;
    return `its premise holds ${steps === 0 ? 'at the start' : `after step ${steps}`}, and its goal never follows`;
  }
  return undefined;
}

/** What is violated by repeating the walk's steps from `loop` on, given that a fair path can. `only` picks a check. */
export function violationsOfLoop(interpreter: Interpreter, walk: Walk, loop: number, only?: number): Report[] {
  return livenessOf(interpreter.program).flatMap((property) => {
    const { check } = property;
    const message = check === (only ?? check) ? failureOf(interpreter, walk, loop, property) : undefined;
    return message === undefined ? [] : { check, message };
  });
}
