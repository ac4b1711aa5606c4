import { refuseCheckpoints } from '../search/conflicts.js';
import type { CheckResult } from '../search/result.js';
import { UserError } from '../support/errors.js';
import type { CheckOptions } from './options.js';

const violatedIn = ({ violations }: CheckResult): string[] => violations.map(({ invariant }) => invariant);

/** What `one` saw and `other` did not, although it searched everything. */
function* missed(one: CheckResult, other: CheckResult, name: string): Generator<string> {
  if (other.incomplete || other.error) return;
  if (one.error) yield `only the ${name} search met an error: ${one.error.message}`;
  for (const invariant of violatedIn(one)) {
    if (!violatedIn(other).includes(invariant)) yield `only the ${name} search violated ${invariant}`;
  }
  for (const [action, count] of Object.entries(one.coverage.actions)) {
    if (count > 0 && other.coverage.actions[action] === 0) yield `only the ${name} search took "${action}"`;
  }
}

/** Runs the reduced search and the plain one past every violation. It gives the reduced one's result, if they agree. */
export async function verifyReduction<
  Options extends Pick<CheckOptions, 'reduction' | 'cache' | 'checkpoint' | 'resume'>,
>(check: (options: Options) => Promise<CheckResult>, options: Options): Promise<CheckResult> {
  if (options.reduction === 'none') {
    throw new UserError('--verify-reduction cannot be used with --reduction none: there would be nothing to compare');
  }
  refuseCheckpoints('--verify-reduction', options);
  const shared = { ...options, all: true, verifyReduction: false };
  const reduced = await check({ ...shared, reduction: 'dpor' });
  // No search ran: the options or the model were refused.
  if (reduced.error && !reduced.reduction) return reduced;
  const plain = await check({ ...shared, reduction: 'none', cache: true });
  const differences = [...missed(reduced, plain, 'reduced'), ...missed(plain, reduced, 'plain')];
  const incomplete = reduced.incomplete ?? plain.incomplete;
  const error = reduced.error ?? plain.error;
  if (!incomplete && !error && options.cache !== false && reduced.terminalStates !== plain.terminalStates) {
    differences.push(`the reduced search has ${reduced.terminalStates} terminal states, not ${plain.terminalStates}`);
  }
  const { verdict, states, transitions, seconds } = plain;
  const agrees = differences.length === 0 && (!incomplete || undefined);
  const verification = { agrees, plain: { verdict, states, transitions, seconds, violated: violatedIn(plain) } };
  const { collisionChance, ...result } = { ...reduced, verification };
  if (differences.length > 0) {
    const advice = 'Either the model depends on something outside its state, or this is a bug in everypath';
    const message = `the reduced and the plain search disagree: ${differences.join('; ')}. ${advice}`;
    return { ...result, verdict: 'error', error: { message } };
  }
  if (error) return { ...result, verdict: 'error', error };
  if (!incomplete) return { ...reduced, verification };
  const unseen = plain.violations.filter(({ invariant }) => !violatedIn(reduced).includes(invariant));
  const violations = [...reduced.violations, ...unseen];
  return { ...result, violations, incomplete, verdict: violations.length > 0 ? 'violation' : 'incomplete' };
}
