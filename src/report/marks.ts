import type { Interpreter } from '../execute/interpreter.js';
import type { Report } from '../execute/runner.js';
import type { Term } from '../values/terms/term.js';

export const stateId = ({ high, low }: Term): string => `${(high >>> 0).toString(36)}-${(low >>> 0).toString(36)}`;

/** The invariants that made these reports, once each. */
export function violatedBy({ program }: Interpreter, reports: readonly Report[]): string[] {
  return [...new Set(reports.map(({ check }) => program.checks[check].name))];
}
