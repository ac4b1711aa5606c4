// `check` and `replay` for a file that exports the body of an async check.
import { parse } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { saveTrace } from '../async/check.js';
import { type AsyncOptions, type AsyncResult, type AsyncViolation, checkAsync } from '../async/index.js';
import { printAsyncResult, withTimes } from '../async/print.js';
import { type LoadedBody, loadPlugins } from '../load/load.js';
import type { Summary } from '../report/summary.js';
import { emptyResult } from '../run/results/results.js';
import { refuseSourceFiles } from '../run/results/save.js';
import type { CheckResult } from '../search/result.js';
import { UserError } from '../support/errors.js';
import { splitExport } from '../support/model-file.js';
import { checkFields, isObject } from '../support/validate.js';
import { grouped } from '../trace/text.js';
import type { Report } from './command.js';
import type { Summaries } from './report-files.js';
import { whileLoading } from './subject.js';

interface Given {
  param?: Record<string, unknown>;
  invariant?: string[];
  maxTime?: number;
  maxMemory?: number;
  traceOut?: string;
}

const SHARED_FLAGS = [
  'model',
  'trace',
  'export',
  'param',
  'invariant',
  'json',
  'maxTime',
  'maxMemory',
  'traceOut',
  'htmlOut',
  'junitOut',
];

function parsed(text: unknown): unknown {
  try {
    return text === 'Infinity' ? Infinity : JSON.parse(String(text));
  } catch {
    return text;
  }
}

/** The options that the flags give. `--param` sets any option by its name. */
async function optionsOf(
  file: string,
  { options = {} }: LoadedBody,
  args: Given,
  signal: AbortSignal,
): Promise<AsyncOptions> {
  const [stray] = Object.entries(args).filter(([name, value]) => value !== undefined && !SHARED_FLAGS.includes(name));
  if (stray) {
    const flag = stray[0].replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    throw new UserError(
      `--${flag} is for models, and ${file} is an async check. Set its options with --param name=value`,
    );
  }
  if (!isObject(options)) checkFields(`the export "options" of ${file}`, options, {});
  const { param = {}, invariant: files = [], maxTime, maxMemory } = args;
  const { invariants = [] } = options as AsyncOptions;
  const plugins = await whileLoading(files.join(' or '), signal, () => loadPlugins(files));
  return {
    name: parse(splitExport(file).file).name,
    ...(options as AsyncOptions),
    ...Object.fromEntries(Object.entries(param).map(([name, text]) => [name, parsed(text)])),
    ...(maxTime !== undefined && { maxTime }),
    ...(maxMemory !== undefined && { maxMemory }),
    ...(plugins.length > 0 && { invariants: [...invariants, ...(plugins as typeof invariants)] }),
    signal,
  };
}

/** The report has no place of its own for a stack, so the last step tells it. */
function withStack(violation: AsyncViolation): AsyncViolation {
  const { story, stack = '' } = violation;
  const last = story[story.length - 1];
  const told = [...(last.told ?? []), ...stripVTControlCharacters(stack).split('\n').filter(Boolean)];
  return { ...violation, story: story.with(-1, { ...last, told }) };
}

function summaryOf({ checkSummary }: Summaries, result: AsyncResult): Summary {
  const { name, verdict, executions, bounds, violations, error } = result;
  const path = error?.trace && withTimes({ trace: error.trace, story: error.story ?? [] });
  const asModel = {
    ...emptyResult(verdict),
    ...result,
    model: name,
    params: bounds,
    violations: violations.map(withStack).map(withTimes),
    error: error && { ...error, ...path },
  };
  return { ...checkSummary(asModel as unknown as CheckResult, []), figures: { executions: grouped(executions) } };
}

export async function checkBody(loaded: LoadedBody, args: Given & { model: string }, signal: AbortSignal) {
  refuseSourceFiles({ 'trace-out': args.traceOut });
  const result = await checkAsync(loaded.body, await optionsOf(args.model, loaded, args, signal));
  await saveTrace(result, { model: args.model, plugins: args.invariant ?? [] }, args.traceOut);
  const report: Report = { result, print: (paint) => printAsyncResult(result, paint, true) };
  return { ...report, summarize: (summaries: Summaries) => summaryOf(summaries, result) };
}

/** As for a model, a trace that no longer fails is clean. */
export async function replayBody(
  loaded: LoadedBody,
  args: Given & { model: string; trace: string },
  signal: AbortSignal,
): Promise<Report> {
  const result = await checkAsync(loaded.body, {
    ...(await optionsOf(args.model, loaded, args, signal)),
    replay: args.trace,
  });
  if (result.incomplete?.reason !== 'replay') {
    for (const violation of result.violations) violation.traceFile = args.trace;
    return { result, print: (paint) => printAsyncResult(result, paint, true) };
  }
  const clean: AsyncResult = { ...result, verdict: 'pass', incomplete: undefined };
  return { result: clean, print: (paint) => `${paint('green', '✓ clean')}: the schedule ran with no violation` };
}
