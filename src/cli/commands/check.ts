import { loadBody } from '../../load/load.js';
import { compile, type Program } from '../../model/program.js';
import type { AnyModel } from '../../model/spec.js';
import { check } from '../../run/check.js';
import { watchInputsFor } from '../../run/checkpoints.js';
import type { CheckOptions } from '../../run/options.js';
import { printResult } from '../../run/results/print-result.js';
import { refuseSourceFiles, saveItf, saveTraces } from '../../run/results/save.js';
import { startThreadsEarly } from '../../scale/threads/early-threads.js';
import type { CheckResult } from '../../search/result.js';
import type { Arguments, Flags, Report } from '../command.js';
import { CHECKPOINT_FLAGS, CLUSTER_FLAGS, fileFlag, MODEL_FLAGS, SEARCH_FLAGS, searchOptions } from '../flags/flags.js';
import { withProgress } from '../progress.js';
import { REPORT_FILE_FLAGS, type Summaries, withReportFiles } from '../report-files.js';
import { loadSubject, whileLoading } from '../subject.js';

/** The flags of every command that searches one model and reports its traces. */
export const REPORT_FLAGS = {
  ...MODEL_FLAGS,
  all: { type: 'boolean', describe: 'Go on after a violation: one trace per invariant' },
  coverage: { type: 'boolean', describe: 'Print how often each action, test point and label was reached' },
  'trace-out': fileFlag('trace-out', 'Save the trace here instead of under .everypath/'),
  'itf-out': fileFlag('itf-out', 'Also export the trace here, in the Informal Trace Format'),
} as const satisfies Flags;

export const flags = {
  ...REPORT_FLAGS,
  witnesses: { type: 'boolean', describe: 'Print a trace to each sometimes that holds' },
  profile: { type: 'boolean', describe: 'Print how often each action and property had to run, and why' },
  ...REPORT_FILE_FLAGS,
  ...SEARCH_FLAGS,
  ...CHECKPOINT_FLAGS,
  ...CLUSTER_FLAGS,
} as const satisfies Flags;

export function run(args: Arguments<typeof flags, { model: string }>, signal: AbortSignal): Promise<Report> {
  const { checkpoint, checkpointEvery, resume, cluster, partitions, witnesses, profile } = args;
  if (args.workers && cluster === undefined) startThreadsEarly(args.workers);
  const search = async () => {
    refuseSourceFiles({ 'trace-out': args.traceOut, 'itf-out': args.itfOut });
    watchInputsFor(args);
    const loaded = await whileLoading(args.model, signal, () => loadBody(args.model));
    if (loaded) return (await import('../async-check.js')).checkBody(loaded, args, signal);
    const report = await reportSearch(args, signal, (model, options) =>
      check(model, {
        ...searchOptions(args),
        checkpoint,
        checkpointEvery,
        resume,
        cluster,
        partitions,
        witnesses,
        profile,
        ...options,
      }),
    );
    const summarize = ({ checkSummary }: Summaries) => checkSummary(report.result, report.checks(), args.all);
    return { ...report, summarize };
  };
  return withReportFiles('check', args, search, (summaries, { summarize }) => summarize(summaries));
}

/** Loads the model, runs a search on it, and saves what that found. */
export async function reportSearch<Result extends CheckResult>(
  args: Arguments<typeof REPORT_FLAGS, { model: string; cluster?: string }>,
  signal: AbortSignal,
  search: (model: AnyModel, options: CheckOptions<unknown>) => Promise<Result>,
): Promise<Report & { result: Result; checks(): Program['checks'] }> {
  const { param: params, invariant: plugins = [], all, traceOut, itfOut } = args;
  refuseSourceFiles({ 'trace-out': traceOut, 'itf-out': itfOut });
  watchInputsFor(args);
  const { model, invariants } = await loadSubject(args.model, plugins, signal);
  const result = await withProgress((onProgress) => search(model, { params, invariants, all, signal, onProgress }));
  saveTraces(result, { model: args.model, plugins }, { given: traceOut });
  if (itfOut !== undefined && result.verdict === 'violation') {
    saveItf(itfOut, compile(model, params, invariants), result.violations, result.warnings);
  }
  const checks = () => (result.error ? [] : compile(model, params, invariants).checks);
  return { result, checks, print: (paint) => printResult(result, paint, args.coverage) };
}
