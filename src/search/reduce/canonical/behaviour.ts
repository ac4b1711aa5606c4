import type { StateSpace } from '../../../cache/state-space.js';
import { EFFECTS, RECORD_WORDS, Successors } from '../../../cache/successors.js';
import type { Prints } from './prints.js';

/** What a state does and satisfies, as far as some fingerprints tell. Each fact has the routine that it is about. */
export type Behaviour = Map<string, number>;

const successors = new Successors();

/** The routine of a fact that only one of the two has. */
export function differenceOf(one: Behaviour, other: Behaviour): number | undefined {
  for (const [fact, routine] of one) if (!other.has(fact)) return routine;
  for (const [fact, routine] of other) if (!one.has(fact)) return routine;
  return undefined;
}

/**
 * One state may stand for another just if they have the same behaviour. `onStep` sees each successor with whether the
 * step violates anything, and may give a name that replaces its fingerprint.
 */
export function behaviourOf(
  space: StateSpace,
  prints: Prints,
  vector: Int32Array,
  onStep?: (next: Int32Array, violates: boolean) => number | undefined,
): Behaviour {
  const { program, runner } = space.interpreter;
  const { routines } = runner;
  const facts: Behaviour = new Map();
  const violated = (effects: number): number[] => space.effectsTable.list[effects].violated.toSorted();
  const isCut = space.isCut(vector, 0);
  successors.clear();
  if (!isCut) space.expand(vector, 0, 0, 0, successors);
  for (let transition = 0; transition < successors.count; transition++) {
    const effects = successors.records[transition * RECORD_WORDS + EFFECTS];
    const checks = violated(effects);
    const next = prints.takeSuccessor(vector, 0, successors, transition);
    const target = onStep?.(next, checks.length > 0) ?? `${prints.high} ${prints.low}`;
    facts.set(`to ${target} ${checks}`, space.effectsTable.list[effects].routine);
  }
  const isTerminal = !isCut && successors.count === 0;
  program.properties.forEach(({ kind }, property) => {
    const routine = routines.ofProperty(property);
    if (kind === 'noDeadlock' && !isTerminal) return;
    if (space.evaluate(routine, vector, 0) >= 0) facts.set(`holds ${property}`, routine);
  });
  if (!isTerminal) return facts;
  for (const check of violated(space.evaluate(routines.terminalEnd, vector, 0))) {
    facts.set(`ends ${check}`, routines.terminalEnd);
  }
  return facts;
}
