import type { ModelError } from '../support/errors.js';
import type { Tally } from './observe/tally.js';
import type { Counts, Incomplete, PromiseCheck, Reduction } from './result.js';
import type { Route } from './store/parent-links.js';

/** A violation, as a search finds it. */
export interface Finding {
  /** An index into the program's checks. */
  check: number;
  route: Route;
  /** One that is not is shrunk before it is reported. */
  shortest: boolean;
  /** For liveness: the number of steps before those that repeat. */
  loop?: number;
}

/** What a search hands back, before any trace is run again or anything is put into words. */
export interface SearchOutcome {
  counts: Counts;
  findings: Finding[];
  tally: Tally;
  /** The `sometimes` properties that some state satisfied, as indices into the program's properties. */
  witnessed: ReadonlySet<number>;
  /** A route to such a state for each, if the plan asks for that. */
  witnesses?: Finding[];
  /** The `always` properties that never looked at the state. */
  blind: readonly number[];
  /** Whether every reachable state was expanded. */
  complete: boolean;
  cut?: Incomplete;
  executions?: number;
  walks?: number;
  reduction?: Reduction;
  symmetry?: PromiseCheck;
  view?: PromiseCheck;
  warnings?: string[];
  /** How many threads took part. */
  threads?: number;
  /** Actions that may have been enabled even if the tally has no step of theirs. */
  untaken?: ReadonlySet<number>;
  /** Set when a sample ran to its end: its states, with repeats. Floors apply to it. */
  visits?: number;
  /** The model broke in the state at the end of this route. */
  failure?: { error: ModelError; route?: Route; shortest?: false };
}
