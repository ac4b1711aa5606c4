// What the server and its two child processes say to each other. Users' code runs only in the children.
import type { Params } from '../model/spec.js';
import type { Divergence } from '../report/parts/sequence.js';
import type { CheckOptions } from '../run/options.js';
import type { CheckResult, Coverage, ErrorReport, Progress } from '../search/result.js';
import type { Counterexample } from '../trace/types.js';
import type { Json } from '../values/json.js';
import type { ViewRequest } from './browser/protocol.js';

export interface Subject {
  model: string;
  plugins: string[];
  params?: Params;
  search: CheckOptions<unknown>;
  /** A trace file to open, whose parameters and plugins then apply. */
  trace?: string;
}

/** A path that the page can jump to. */
export interface Lead extends Pick<Counterexample, 'invariant' | 'message' | 'loop'> {
  kind: 'violation' | 'example' | 'file';
  /** Missing where no single path shows it. */
  place?: string;
  steps: number;
  departure?: Divergence;
}

export interface Outline {
  name: string;
  params: Record<string, Json>;
  checks: { name: string; kind: string }[];
  /** The trace file's path, if one was given. */
  opened?: Lead;
}

export type Question =
  ({ ask: 'view'; lead?: Lead } & ViewRequest) | { ask: 'save'; lead?: Lead; place: string; kind: string };

export type StepperMessage =
  | { imported: string }
  | { outline: Outline }
  | { failed: ErrorReport; isUsage: boolean }
  | { id: number; answer?: unknown; refusal?: string };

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
