// What the server and its child processes say to each other. Users' code runs only in the children.
import type { Params } from '../model/spec.js';
import type { CheckOptions } from '../run/options.js';
import type { CheckResult, Coverage, ErrorReport, Progress } from '../search/result.js';
import type { Counterexample } from '../trace/types.js';
import type { Json } from '../values/json.js';
import type { PageRequest } from './browser/protocol.js';

export interface Subject {
  model: string;
  plugins: string[];
  params?: Params;
  search: CheckOptions<unknown>;
  /** A trace file to open, whose parameters and plugins then apply. */
  trace?: string;
  /** Stands for the states that the file's path had when it was first opened. */
  firstStates?: string;
}

/** A path that the page can jump to. */
export interface Lead extends Pick<Counterexample, 'invariant' | 'message'> {
  kind: 'violation' | 'example' | 'file';
  /** Missing where no single path shows it. */
  place?: string;
  steps: number;
}

export interface Outline {
  name: string;
  params: Record<string, Json>;
  checks: { name: string; kind: string }[];
  hasCharts: boolean;
  /** The trace file's path, if one was given. Its message says what the model now makes of it. */
  opened?: Lead & Pick<Subject, 'firstStates'> & { isViolated: boolean };
}

/** For the process that takes steps. */
export type Question = PageRequest & Pick<CheckResult, 'unreached'> & { ask: 'view' | 'trace' | 'scenario' };

/** A question that takes a search, and so a process of its own. */
export type Query = PageRequest & { ask: 'find' | 'groups' };

export interface Reply {
  answer?: unknown;
  refusal?: string;
}

export type StepperMessage =
  { imported: string } | { outline: Outline } | { failed: ErrorReport; isUsage: boolean } | ({ id: number } & Reply);

export interface SearchState {
  progress: Omit<Progress, 'soFar'>;
  coverage: Coverage;
  leads: Lead[];
  violations?: Counterexample[];
  /** Set when the search is over. */
  result?: CheckResult;
  /** The path to the result's error. */
  errorPlace?: string;
}
