import { createHash } from 'node:crypto';
import { coveringPaths } from '../../conform/cover/paths.js';
import { replay } from '../../conform/drive/replay.js';
import type { AnyModel, Params } from '../../model/spec.js';
import { scenarioOf } from '../../router-suite/path-scenario.js';
import { check } from '../../run/check.js';
import type { CheckOptions } from '../../run/options.js';
import { paragraphs, printWarnings } from '../../run/results/print-result.js';
import type { Verdict } from '../../search/result.js';
import { UserError } from '../../support/errors.js';
import { printHeadline } from '../../trace/print.js';
import { readTraceFile } from '../../trace/read.js';
import { restoreParams } from '../../trace/saved-params.js';
import { counted, grouped, type Paint, printable, shellWord } from '../../trace/text.js';
import type { Counterexample, Trace } from '../../trace/types.js';
import { valueToJson } from '../../values/json.js';
import type { Arguments, Flags, Report } from '../command.js';
import { COVER_FLAGS, coverOptions } from '../flags/cover-flags.js';
import { fileFlag, MODEL_FLAGS } from '../flags/flags.js';
import { writeScenarios } from '../scenario-folder.js';
import { loadSubject } from '../subject.js';

export const flags = {
  ...MODEL_FLAGS,
  out: fileFlag('out', 'Write the scenarios under this folder (required)'),
  trace: fileFlag('trace', 'Write only this saved trace'),
  ...COVER_FLAGS,
} as const satisfies Flags;

type Args = Arguments<typeof flags, { model: string }>;

interface Found {
  model: string;
  params: Params;
  violations: Counterexample[];
  /** A saved trace that violates nothing. */
  clean?: Trace;
  paths: Trace[];
  covered?: number;
  total?: number;
  incomplete?: { reason: string; message: string };
}

/** A sample is for a model too large to search, so the search for violations stops early there. */
const STATES_BESIDE_A_SAMPLE = 100_000;

async function searched(model: AnyModel, args: Args, options: CheckOptions<unknown>): Promise<Found> {
  const cover = coverOptions(args);
  const isSample = cover.seed !== undefined || cover.cover === 'sample';
  const { maxStates = isSample ? STATES_BESIDE_A_SAMPLE : undefined, maxDepth, maxTime, maxMemory } = cover;
  const result = await check(model, { ...options, maxStates, maxDepth, maxTime, maxMemory, all: true });
  if (result.error) throw new UserError(result.error.message);
  const {
    paths,
    covered,
    total,
    incomplete = result.incomplete,
  } = await coveringPaths(model, { ...cover, ...options });
  return {
    model: result.model,
    params: result.params,
    violations: result.violations,
    paths,
    covered,
    total,
    incomplete,
  };
}

async function replayed(model: AnyModel, file: string, args: Args, options: CheckOptions<unknown>): Promise<Found> {
  if (Object.values(coverOptions(args)).some((value) => value !== undefined)) {
    throw new UserError('--trace writes one saved path, so it takes no flags for covering or limits');
  }
  const saved = readTraceFile(file);
  const { params, unknown } = restoreParams(saved.params ?? {}, model.defaults);
  if (unknown.length > 0) throw new UserError(`${file} sets the parameter "${unknown[0]}", which this model lacks`);
  const result = await replay(model, saved, { ...options, params: { ...params, ...args.param } });
  if (result.error) throw new UserError(`${file} is no path of this model: ${result.error.message}`);
  const { initial, trace, story } = result;
  const violation = result.violations.find(({ invariant }) => invariant === saved.invariant) ?? result.violations[0];
  const whole = { initial, trace, story };
  const found = { model: result.model, params: result.params, paths: [], incomplete: result.incomplete };
  return violation
    ? { ...found, violations: [{ ...violation, ...whole }] }
    : { ...found, violations: [], clean: whole };
}

/** Different traces of one invariant get different names, and the same trace always the same. */
const fingerprint = ({ initial, trace }: Trace): string =>
  createHash('sha256')
    .update(JSON.stringify([initial, trace]))
    .digest('hex')
    .slice(0, 8);

export async function run(args: Args, signal: AbortSignal): Promise<Report> {
  const { out, trace: traceFile } = args;
  if (out === undefined) throw new UserError('scenarios needs --out DIR, the folder to write to');
  const { model, invariants } = await loadSubject(args.model, args.invariant ?? [], signal);
  const options = { params: args.param, invariants, signal };
  const { paths, clean, ...found } = await (traceFile === undefined
    ? searched(model, args, options)
    : replayed(model, traceFile, args, options));

  const origin = { model: found.model, params: valueToJson(found.params) };
  const scenarios = signal.aborted
    ? []
    : [
        ...found.violations
          .filter(({ pathless }) => !pathless)
          .map((it) => scenarioOf(it, { ...origin, label: `${fingerprint(it)}-${it.invariant}`, violation: it })),
        ...(clean ? [scenarioOf(clean, { ...origin, label: fingerprint(clean) })] : []),
        ...paths.map((path, index) =>
          scenarioOf(path, { ...origin, label: `path-${String(index + 1).padStart(4, '0')}` }),
        ),
      ];
  const files = signal.aborted ? [] : writeScenarios(out, found.model, scenarios, traceFile === undefined);
  const idle = scenarios.filter(({ isExecutable }) => !isExecutable).length;
  const warnings =
    idle > 0 ? [`no step emits scenario_step in ${counted(idle, 'path')}, which the suite cannot run`] : [];
  const verdict: Verdict = found.violations.length > 0 ? 'violation' : found.incomplete ? 'incomplete' : 'pass';

  const print = (paint: Paint): string => {
    const share =
      found.total === undefined ? '' : `, covering ${grouped(found.covered ?? 0)} of ${grouped(found.total)}`;
    return paragraphs(
      found.violations.map((violation) => printHeadline(violation, paint)),
      printWarnings(warnings, paint),
      found.incomplete ? [`${paint('yellow', '? incomplete')}: ${printable(found.incomplete.message)}`] : [],
      [
        `wrote ${counted(files.length, 'scenario')} of ${printable(found.model)}${share}`,
        `  run: everypath suite run --root ${shellWord(out)} --mode mock --out ${shellWord(`${out}/run`)}`,
      ],
    );
  };
  const result = { verdict, ...found, params: origin.params, files, warnings };
  return { result, print };
}
