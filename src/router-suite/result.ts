import type { RunMode } from './files/config.js';
import type { CoverageCell, Status } from './statuses.js';
import type { Finding, Symptom } from './symptoms.js';

/** One line of results.jsonl. */
export interface ScenarioResult {
  schema_version: 1;
  run_mode: RunMode;
  scenario_id: string;
  title: string;
  coverage_group: string;
  implementation_status: string;
  status: Status;
  reason: string;
  /** From 1, and 0 for a scenario that was not selected. */
  attempt: number;
  duration_ms: number;
  known_defect_id?: string;
  /** A file in the run folder. */
  evidence?: string;
  /** For FAIL_PRODUCT: one finding of each kind, and the scenario's length. */
  findings?: Finding[];
  steps?: number;
}

/** Each declared scenario counts in one cell. */
export interface CoverageRow {
  declared: number;
  cells: Record<CoverageCell, number>;
}

export interface Coverage {
  groups: ({ group: string } & CoverageRow)[];
  total: CoverageRow;
}

export interface SuiteResult {
  verdict: 'pass' | 'violation' | 'incomplete';
  suite_id: string;
  run_mode: RunMode;
  target: string;
  out: string;
  seconds: number;
  /** Why the run was stopped, if it was. */
  stopped?: string;
  results: ScenarioResult[];
  /** The product failures, grouped. */
  symptoms: Symptom[];
  /** The selected scenarios that the stop left unfinished. */
  not_run: string[];
  coverage: Coverage;
}
