import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import type { Summary } from '../report/summary.js';
import { errorReport } from '../run/results/error-report.js';
import { messageOf, UserError } from '../support/errors.js';
import { Interrupted } from '../support/interruption.js';
import type { Arguments, Flags, Report } from './command.js';
import { fileFlag } from './flags/flags.js';
import { refuseSourceOutput, withUnwritten, writeOutput } from './output-file.js';
import { EXIT_CODES } from './supervise.js';

export const REPORT_FILE_FLAGS = {
  'html-out': fileFlag('html-out', 'Also write a self-contained HTML report here'),
  'junit-out': fileFlag('junit-out', 'Also write JUnit XML here'),
} as const satisfies Flags;

type Paths = Arguments<typeof REPORT_FILE_FLAGS>;
export type Summaries = typeof import('../report/summaries.js');

/** How our reports start, in either format. */
const OUR_REPORT = /^<!doctype html>.*<code>everypath |^<\?xml[^>]*>\s*<testsuites name="everypath /s;
const UNFINISHED = { incomplete: { message: 'the run has not finished: it is still going, or it was killed' } };

function isEarlierReport(path: string): boolean {
  try {
    return statSync(path).isFile() && OUR_REPORT.test(readFileSync(path, 'utf8'));
  } catch {
    return false;
  }
}

async function loadWriter(command: string, title = command) {
  const [{ htmlText }, { junitText }, summaries] = await Promise.all([
    import('../report/html.js'),
    import('../report/junit.js'),
    import('../report/summaries.js'),
  ]);
  /** Gives what went wrong. A file that cannot be written does not cost the other. */
  const write = ({ htmlOut, junitOut }: Paths, summary: Summary): string[] => {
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
  };
  const writeFailure = (paths: Paths, error: unknown): void => {
    const ending = error instanceof Interrupted ? { incomplete: error } : { error: errorReport(error) };
    const problems = write(paths, summaries.failureSummary(command, title, ending));
    for (const problem of problems) console.error(`warning: ${problem}`);
  };
  return { summaries, write, writeFailure };
}

/** Of these paths, those that hold a report of an earlier run. Any other file may have been named by mistake. */
function earlierReports({ htmlOut, junitOut }: Record<keyof Paths, unknown>): Paths {
  const kept = (path: unknown) => (typeof path === 'string' && isEarlierReport(path) ? path : undefined);
  return { htmlOut: kept(htmlOut), junitOut: kept(junitOut) };
}

/** For a command line that cannot be read: the reports that it names must not go on showing an earlier verdict. */
export async function reportUsageError(words: string[], error: unknown): Promise<void> {
  for (const at of words.keys()) {
    // One flag at a time, since the mistake may be a flag that is repeated or has no value.
    const { values } = parseArgs({ args: words.slice(at, at + 2), options: REPORT_FILE_FLAGS, strict: false });
    const paths = earlierReports({ htmlOut: values['html-out'], junitOut: values['junit-out'] });
    if (paths.htmlOut ?? paths.junitOut)
      (await loadWriter(words[0], 'a wrong command line')).writeFailure(paths, error);
  }
}

function refusePaths({ htmlOut, junitOut }: Paths): void {
  refuseSourceOutput('html-out', htmlOut);
  refuseSourceOutput('junit-out', junitOut);
  if (htmlOut && junitOut && resolve(htmlOut) === resolve(junitOut)) {
    throw new UserError('--html-out and --junit-out name the same file');
  }
}

/** Runs a command and writes the reports asked for. However it ends, no earlier pass stays behind. */
export async function withReportFiles<Made extends Report>(
  command: string,
  args: Paths & { model?: string },
  run: () => Promise<Made>,
  summarize: (summaries: Summaries, report: Made) => Summary | Promise<Summary>,
): Promise<Report> {
  const { htmlOut, junitOut, model } = args;
  if (htmlOut === undefined && junitOut === undefined) return run();
  const { summaries, write, writeFailure } = await loadWriter(command, model);
  let paths = earlierReports({ htmlOut, junitOut });
  try {
    refusePaths(args);
    write(paths, summaries.failureSummary(command, model ?? command, UNFINISHED));
    paths = args;
    // Such an error becomes the command's result, even if it comes after the search's.
    process.once('uncaughtExceptionMonitor', (error) => {
      const uncaught = new UserError(`uncaught error: ${messageOf(error)}`);
      process.once('exit', (code) => code === EXIT_CODES.error && writeFailure(paths, uncaught));
    });
    const report = await run();
    return withUnwritten(report, write(paths, await summarize(summaries, report)));
  } catch (error) {
    writeFailure(paths, error);
    throw error;
  }
}
