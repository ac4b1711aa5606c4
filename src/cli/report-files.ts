import { resolve } from 'node:path';
import type { Summary } from '../report/summary.js';
import { errorReport } from '../run/results/error-report.js';
import { messageOf, UserError } from '../support/errors.js';
import { Interrupted } from '../support/interruption.js';
import type { Arguments, Flags, Report } from './command.js';
import { fileFlag } from './flags/flags.js';
import { refuseSourceOutput, withUnwritten, writeOutput } from './output-file.js';

export const REPORT_FILE_FLAGS = {
  'html-out': fileFlag('html-out', 'Also write a self-contained HTML report here'),
  'junit-out': fileFlag('junit-out', 'Also write JUnit XML here'),
} as const satisfies Flags;

type Paths = Arguments<typeof REPORT_FILE_FLAGS>;
type Summaries = typeof import('../report/summaries.js');

/** Gives what went wrong. A file that cannot be written does not cost the other. */
async function write({ htmlOut, junitOut }: Paths, summary: Summary): Promise<string[]> {
  const [{ htmlText }, { junitText }] = await Promise.all([import('../report/html.js'), import('../report/junit.js')]);
  const problems: string[] = [];
  for (const [path, textOf] of [
    [htmlOut, htmlText],
    [junitOut, junitText],
  ] as const) {
    try {
      if (path !== undefined) writeOutput(path, textOf(summary));
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  return problems;
}

/** Runs a command and writes the reports asked for. A failure is written too, so that no earlier pass stays behind. */
export async function withReportFiles<Made extends Report>(
  command: string,
  args: Paths & { model?: string },
  run: () => Promise<Made>,
  summarize: (summaries: Summaries, report: Made) => Summary | Promise<Summary>,
): Promise<Report> {
  const { htmlOut, junitOut } = args;
  if (htmlOut === undefined && junitOut === undefined) return run();
  refuseSourceOutput('html-out', htmlOut);
  refuseSourceOutput('junit-out', junitOut);
  if (htmlOut && junitOut && resolve(htmlOut) === resolve(junitOut)) {
    throw new UserError('--html-out and --junit-out name the same file');
  }
  const summaries = await import('../report/summaries.js');
  try {
    const report = await run();
    return withUnwritten(report, await write(args, await summarize(summaries, report)));
  } catch (error) {
    const ending = error instanceof Interrupted ? { incomplete: error } : { error: errorReport(error) };
    const problems = await write(args, summaries.failureSummary(command, args.model ?? command, ending));
    for (const problem of problems) console.error(`warning: ${problem}`);
    throw error;
  }
}
