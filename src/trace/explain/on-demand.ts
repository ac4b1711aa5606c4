import type { Program } from '../../model/program.js';
import type { Counterexample, Witness } from '../types.js';

/** Adds to each trace of a result its last state, and why. A result with no trace loads none of that code. */
export async function addExplanations(
  program: Program,
  { violations, witnesses = [] }: { violations: Counterexample[]; witnesses?: Witness[] },
): Promise<void> {
  const traced = violations.filter(({ pathless, departure }) => !pathless && !departure);
  if (traced.length + witnesses.length === 0) return;
  const { explainTrace } = await import('./explain.js');
  for (const violation of traced) Object.assign(violation, explainTrace(program, violation, violation.invariant));
  for (const witness of witnesses) Object.assign(witness, explainTrace(program, witness, witness.property));
}
