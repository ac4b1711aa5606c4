import { showComparison } from '../../conform/drive/divergence.js';
import { type ReplayResult, replay } from '../../conform/drive/replay.js';
import { printObservation } from '../../conform/print.js';
import { loadBody } from '../../load/load.js';
import { compile } from '../../model/program.js';
import { paragraphs, printError, printWarnings } from '../../run/results/print-result.js';
import { refuseSourceFiles, saveItf } from '../../run/results/save.js';
import { UserError } from '../../support/errors.js';
import { didYouMean } from '../../support/spelling.js';
import { locate } from '../../trace/file.js';
import { printEnding, printHeadline, printSteps } from '../../trace/print.js';
import { readTraceFile } from '../../trace/read.js';
import { restoreParams } from '../../trace/saved-params.js';
import { counted, type Paint, printable } from '../../trace/text.js';
import { loadAdapter } from '../adapter.js';
import type { Arguments, Flags, Report } from '../command.js';
import { fileFlag, MODEL_FLAGS } from '../flags/flags.js';
import { withUnwritten } from '../output-file.js';
import { loadSubject, whileLoading } from '../subject.js';

export const flags = {
  ...MODEL_FLAGS,
  model: fileFlag('model', 'Use this model instead of the one that the trace names'),
  adapter: fileFlag('adapter', 'Run the trace on the real system too, through this adapter'),
  'itf-out': fileFlag('itf-out', 'Export the trace here, in the Informal Trace Format'),
} as const satisfies Flags;

function conclusion(result: ReplayResult, sought: string | undefined, paint: Paint): string {
  const { verdict, departure, observations, reproduced } = result;
  const steps = counted(result.trace.length, 'step');
  if (verdict === 'incomplete') return `${paint('yellow', '? incomplete')}: interrupted`;
  if (departure) {
    const { step, action } = departure;
    const where = `the real system departs from the trace at step ${step}, ${printable(action)}`;
    const headline = reproduced ? paint('red', '✗ reproduced') : paint('yellow', '≠ departed');
    return `${headline}: ${where}: ${showComparison(departure)}`;
  }
  const followed = observations ? ', and the real system did the same' : '';
  if (verdict === 'pass') return `${paint('green', '✓ clean')}: ${steps} ran with no violation${followed}`;
  if (!reproduced)
    return `${paint('red', '✗ not clean')}: ${printable(sought ?? '')} held, but another did not${followed}`;
  return `${paint('red', '✗ reproduced')}: ${steps} ran${followed}${followed && ', so the bug is real'}`;
}

function print(result: ReplayResult, sought: string | undefined, paint: Paint): string {
  const compared = (index: number): string[] => printObservation(result.observations?.[index], paint);
  const scope = result.observations && !(result.departure && result.reproduced) ? ' of the model' : '';
  return paragraphs(
    result.trace.length > 0 ? printSteps(result, paint, compared) : [],
    ...result.violations.map((violation) => {
      const { length } = violation.trace;
      const place = length > 0 ? `at step ${length}` : 'in the initial state';
      const where = `(${violation.loop === undefined ? place : 'in the loop'}${scope})`;
      return [`${printHeadline(violation, paint)}   ${where}`, ...printEnding(violation, paint)];
    }),
    printWarnings(result.warnings, paint),
    result.error ? printError(result.error, paint) : [conclusion(result, sought, paint)],
  );
}

export async function run(args: Arguments<typeof flags, { trace: string }>, signal: AbortSignal): Promise<Report> {
  refuseSourceFiles({ 'itf-out': args.itfOut });
  const saved = readTraceFile(args.trace);
  const modelFile = args.model ?? (saved.model && locate(args.trace, saved, saved.model));
  if (!modelFile) throw new UserError(`${args.trace} names no model, so give one with --model`);
  const plugins = [...(saved.plugins ?? []).map((link) => locate(args.trace, saved, link)), ...(args.invariant ?? [])];
  const loaded = await whileLoading(modelFile, signal, () => loadBody(modelFile));
  if (loaded) {
    const { replayBody } = await import('../async-check.js');
    return replayBody(loaded, { ...args, model: modelFile, invariant: plugins }, signal);
  }
  const { model, invariants } = await loadSubject(modelFile, plugins, signal);
  const adapter = args.adapter === undefined ? undefined : await loadAdapter(args.adapter, signal);

  const restored = restoreParams(saved.params ?? {}, model.defaults);
  const strays = restored.unknown.map(
    (name) => `the trace sets the parameter "${name}", which this model does not have`,
  );
  // Another model may well lack a parameter. In the trace's own it is a slip, which could hide the violation.
  if (strays.length > 0 && args.model === undefined) {
    const hint = didYouMean(restored.unknown[0], Object.keys(model.defaults));
    throw new UserError(`${strays[0]}${hint || '.'} To replay without it, name the model with --model`);
  }
  const params = { ...restored.params, ...args.param };
  const result = await replay(model, saved, { params, invariants, adapter, signal });
  result.warnings.push(...strays);
  const unwritten: string[] = [];
  if (args.itfOut !== undefined && !result.error) {
    const violation = result.violations.find(({ invariant }) => invariant === saved.invariant);
    saveItf(
      args.itfOut,
      compile(model, params, invariants),
      [{ ...violation, ...result }],
      result.verdict === 'pass' ? unwritten : result.warnings,
    );
  }
  return withUnwritten({ result, print: (paint) => print(result, saved.invariant, paint) }, unwritten);
}
