import type { RunEffects } from '../../cache/run-effects.js';
import type { Finding } from '../outcome.js';
import type { Counts, Incomplete } from '../result.js';
import type { Route } from '../store/parent-links.js';

/** A violation whose route has not been traced yet. */
export interface PendingViolation {
  /** An index into the program's checks. */
  check: number;
  /** The number of steps to it. */
  length: number;
  state: number;
  /** Which transition of that state, if it is a transition that violates. */
  ordinal?: number;
}

/** What one part of a search has found, as JSON, so that it can cross threads, runs and machines. */
export interface Findings {
  counts: Counts;
  violations: PendingViolation[];
  effects: [effects: RunEffects, count: number][];
  witnessed: number[];
  /** The nearest state that satisfies each of those. */
  witnesses?: PendingViolation[];
  /** The `always` properties that ran and never looked at the state. */
  blind?: number[];
  growing?: Incomplete['growing'];
}

/** `route` leads to the violation's state. */
export function findingOf({ check, ordinal }: PendingViolation, { initial, ordinals }: Route): Finding {
  return {
    check,
    route: { initial, ordinals: ordinal === undefined ? ordinals : [...ordinals, ordinal] },
    shortest: true,
  };
}

export const noCounts = (): Counts => ({ states: 0, transitions: 0, depth: 0, terminalStates: 0 });

export function addCounts(total: Counts, more: Counts): Counts {
  total.states += more.states;
  total.transitions += more.transitions;
  total.terminalStates += more.terminalStates;
  if (more.cutStates) total.cutStates = (total.cutStates ?? 0) + more.cutStates;
  total.depth = Math.max(total.depth, more.depth);
  return total;
}
