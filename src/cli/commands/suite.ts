import { createTarget } from '../../lab/index.js';
import { RUN_MODES } from '../../router-suite/files/config.js';
import { printSuiteResult } from '../../router-suite/reports/print.js';
import type { SuiteResult } from '../../router-suite/result.js';
import { runSuite } from '../../router-suite/run-suite.js';
import { UserError } from '../../support/errors.js';
import type { Arguments, Flags, Report } from '../command.js';
import { fileFlag, MODEL_FLAGS, textFlag, wordFlag } from '../flags/flags.js';
import { REPORT_FILE_FLAGS, withReportFiles } from '../report-files.js';
import { withSuiteProgress } from '../suite-progress.js';

export const flags = {
  mode: wordFlag('mode', 'How to run', RUN_MODES),
  out: fileFlag('out', 'The folder for the reports'),
  'allow-real': { type: 'boolean', describe: 'Let real mode start the target and send traffic' },
  resume: { type: 'boolean', describe: 'Go on with the run in --out' },
  root: fileFlag('root', 'The folder that holds scenarios/, config/ and .env'),
  env: fileFlag('env', "Read this file in place of the root's .env"),
  target: textFlag('target', 'lab (the default), proxybridge, or a target file'),
  fault: { type: 'string', array: true, describe: 'Plant a fault in the lab target (repeatable)' },
  json: MODEL_FLAGS.json,
  ...REPORT_FILE_FLAGS,
} as const satisfies Flags;

type Given = Arguments<typeof flags, { run: string; suite?: string }>;

export function run(args: Given, signal: AbortSignal): Promise<Report> {
  return withReportFiles(
    'suite run',
    args,
    () => runGiven(args, signal),
    ({ suiteSummary }, { result }) => suiteSummary(result),
  );
}

async function runGiven(args: Given, signal: AbortSignal): Promise<Report & { result: SuiteResult }> {
  const { mode, out, allowReal, resume, root, env: envFile, suite: suiteFile, fault: faults } = args;
  if (args.run !== 'run') throw new UserError(`expected "everypath suite run", not "everypath suite ${args.run}"`);
  if (out === undefined) throw new UserError('give --out, the folder for the reports');
  const result = await withSuiteProgress((onProgress) =>
    runSuite({
      ...{ suiteFile, root, envFile, mode, out, allowReal, resume, faults, signal, onProgress },
      createTarget: (options) => createTarget(args.target, options),
    }),
  );
  return { result, print: (paint) => printSuiteResult(result, paint) };
}
