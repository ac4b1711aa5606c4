import type { Interpreter } from '../execute/interpreter.js';
import type { Unreached } from '../model/chart-parts.js';
import type { Counterexample, Trace, Witness } from '../trace/types.js';
import type { Json } from '../values/json.js';
import type { Finding } from './outcome.js';

export type Verdict = 'pass' | 'violation' | 'error' | 'incomplete';

export interface Counts {
  /** Distinct states, the initial ones included. */
  states: number;
  /** One per enabled action and choice, self-loops included. */
  transitions: number;
  /** The greatest shortest distance, in edges, from an initial state. */
  depth: number;
  terminalStates: number;
  /** With a constraint: the distinct states outside it that were met. A result's `states` leaves them out. */
  cutStates?: number;
}

export type SoFar = () => Promise<{ interpreter: Interpreter; findings: Finding[]; coverage: Coverage }>;

export interface Progress extends Counts {
  /** States found but not yet expanded. */
  queued: number;
  seconds: number;
  /** @internal For the explorer: what this thread of a breadth-first search has found. */
  soFar?: SoFar;
}

export interface Coverage {
  actions: Record<string, number>;
  testPoints: Record<string, number>;
  labels: Record<string, number>;
  /** The steps that reached each state node and transition of an XState machine. */
  statechart?: Record<string, number>;
}

export type StopReason =
  'max-states' | 'max-depth' | 'max-time' | 'max-memory' | 'interrupted' | 'strategy' | 'sampling' | 'constraint';

/** Why part of the space was left out. */
export interface Incomplete {
  reason: StopReason;
  /** Names the growing field too, if there is one. */
  message: string;
  /** The field that was still taking new values when the search stopped. */
  growing?: { field: string; values: number };
  /** The user code that had to be terminated, with its action and its `file:line:column` where known. */
  running?: { code: string; action?: string; location?: string };
}

/** `initial`, `trace` and `story` give the path that led to the error, when it arose during a search. */
export interface ErrorReport extends Partial<Trace> {
  message: string;
  action?: string;
  field?: string;
  /** The place in the user's code that threw, as `file:line:column`. */
  location?: string;
}

/** What a reduction did. */
export interface Reduction {
  /** `none` where the plain search was used after all. */
  method: 'stubborn sets' | 'wakeup trees' | 'source sets' | 'sleep sets' | 'none';
  /** Transitions that were enabled in a state of the search, and not taken there. */
  pruned: number;
  /** Stateless paths that were abandoned, as they could only repeat others. */
  blocked: number;
  /** The fields that were contested in most states. Past the first few thousand states, the counts are sampled. */
  conflicts: { field: string; states: number }[];
  /** Why the method is not the usual one. */
  note?: string;
}

/** How far a model's promise of a symmetry or a view was tested. */
export interface PromiseCheck {
  /** `checked` if every state that another stood for was accounted for, so that nothing rests on the promise. */
  promise: 'checked' | 'sampled';
  /** For how many states that was done. */
  statesChecked: number;
}

/** How often one piece of the model's code had to run, because the cache had no answer. */
export interface ProfileRow {
  /** Such as `action "send"`. */
  code: string;
  runs: number;
  /** The field whose value was most often new to the cache. */
  read?: string;
}

/** What `verifyReduction` found. `agrees` is missing if a limit left that open. */
export interface Verification {
  agrees?: boolean;
  plain: { verdict: Verdict; states: number; transitions: number; seconds: number; violated: string[] };
}

/** Plain JSON throughout: this is also what `--json` prints. */
export interface CheckResult extends Counts {
  verdict: Verdict;
  model: string;
  params: Record<string, Json>;
  violations: Counterexample[];
  /** If they were asked for: one for each `sometimes` that some state satisfied. */
  witnesses?: Witness[];
  coverage: Coverage;
  /** For each XState machine, after a whole search with no reduction: what it never reached. */
  unreached?: Unreached[];
  warnings: string[];
  seconds: number;
  incomplete?: Incomplete;
  /** With no cache: the paths that reached a terminal state. */
  executions?: number;
  reduction?: Reduction;
  symmetry?: PromiseCheck;
  view?: PromiseCheck;
  verification?: Verification;
  /** If it was asked for. */
  profile?: ProfileRow[];
  /** The code that ran most often, if that made the search slow. */
  slow?: ProfileRow;
  error?: ErrorReport;
  /** On a pass: the chance that two states shared a fingerprint, so that one was skipped. */
  collisionChance?: number;
  /** How many threads took part, if more than one did. */
  threads?: number;
}
