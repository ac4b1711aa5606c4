import { printable, showJson } from '../../trace/text.js';
import type { Counterexample, Observation } from '../../trace/types.js';

/** The name under which a divergence is reported. */
export const CONFORMANCE = 'conformance';

/** A path of the model whose last step the real system does not follow. */
export interface Divergence extends Counterexample {
  /** One for each step. */
  observations: Observation[];
  /** The last of them. */
  departure: Observation;
  /** Whether the path, run again, sometimes did not diverge. Such a path is not shrunk. */
  flaky: boolean;
  /** The number of steps before shrinking. */
  shrunkFrom: number;
  /** What tells it from other faults: the action, and what differed. */
  symptom: string;
  /** Where the real system threw, as `file:line:column`. */
  location?: string;
}

export const showComparison = ({ expected, observed, threw }: Observation): string =>
  threw === undefined ? `expected ${showJson(expected)}, observed ${showJson(observed)}` : `threw: ${printable(threw)}`;

export const describeDeparture = (departure: Observation): string =>
  `at step ${departure.step}, ${departure.action}: ${showComparison(departure)}${departure.behind ? ', after an earlier divergence' : ''}`;
