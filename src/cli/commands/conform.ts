import { type ConformResult, conform } from '../../conform/conform.js';
import { printConformance } from '../../conform/print.js';
import { refuseSourceFiles, saveTraces } from '../../run/results/save.js';
import { UserError } from '../../support/errors.js';
import { loadAdapter } from '../adapter.js';
import type { Arguments, Flags, Report } from '../command.js';
import { COVER_FLAGS, coverOptions } from '../flags/cover-flags.js';
import { countFlag, fileFlag, MODEL_FLAGS, numberFlag } from '../flags/flags.js';
import { REPORT_FILE_FLAGS, withReportFiles } from '../report-files.js';
import { loadSubject } from '../subject.js';

export const flags = {
  ...MODEL_FLAGS,
  adapter: fileFlag('adapter', 'The adapter to the real system (required)'),
  ...COVER_FLAGS,
  all: { type: 'boolean', describe: 'Go on after a divergence: one trace per symptom' },
  workers: countFlag('workers', 'Run this many instances of the adapter at once', 1),
  'step-timeout': numberFlag('step-timeout', 'Seconds for each call of the adapter', 'a number above 0', (s) => s > 0),
  'max-shrinks': countFlag('max-shrinks', 'Try at most this many simpler paths', 0),
  'trace-out': fileFlag('trace-out', 'Save the trace here instead of under .everypath/'),
  ...REPORT_FILE_FLAGS,
} as const satisfies Flags;

type Given = Arguments<typeof flags, { model: string }>;

export function run(args: Given, signal: AbortSignal): Promise<Report> {
  return withReportFiles(
    'conform',
    args,
    () => compare(args, signal),
    ({ conformSummary }, { result }) => conformSummary(result),
  );
}

async function compare(args: Given, signal: AbortSignal): Promise<Report & { result: ConformResult }> {
  const { adapter: file, param: params, invariant: plugins = [], workers, stepTimeout, maxShrinks, traceOut } = args;
  if (file === undefined) throw new UserError('conform needs --adapter FILE, to reach the real system');
  refuseSourceFiles({ 'trace-out': traceOut });
  const { model, invariants } = await loadSubject(args.model, plugins, signal);
  const result = await conform(model, {
    ...coverOptions(args),
    adapter: (worker) => loadAdapter(file, signal, worker),
    params,
    invariants,
    workers,
    stepTimeout,
    maxShrinks,
    all: args.all,
    signal,
  });
  saveTraces({ ...result, incomplete: undefined }, { model: args.model, plugins }, { given: traceOut });
  return { result, print: (paint) => printConformance(result, paint, file) };
}
