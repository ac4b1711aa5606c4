import { errorReport } from '../run/results/error-report.js';
import { paragraphs, printError } from '../run/results/print-result.js';
import { messageOf, UserError } from '../support/errors.js';
import { writeWhole } from '../support/write.js';
import type { Report } from './command.js';

/** Refuses, before any search, an output path that is a slip for one of the user's programs. */
export function refuseSourceOutput(flag: string, path: string | undefined): void {
  if (path === undefined || !/\.[cm]?[jt]s$/i.test(path)) return;
  throw new UserError(`--${flag} takes the file to write, and ${path} is named like source code`);
}

export function writeOutput(path: string, text: string): void {
  try {
    writeWhole(path, text);
  } catch (error) {
    throw new UserError(`could not write ${path}: ${messageOf(error)}`);
  }
}

/** Exit 0 promises the files that were asked for. Any other verdict stands, with a warning. */
export function withUnwritten(report: Report, problems: readonly string[]): Report {
  if (problems.length === 0 || report.result.verdict !== 'pass') {
    for (const problem of problems) console.error(`warning: ${problem}`);
    return report;
  }
  const error = errorReport(new UserError(problems.join('\n')));
  const result = { ...report.result, verdict: 'error' as const, error };
  return { result, print: (paint) => paragraphs([report.print(paint)], printError(error, paint)) };
}
