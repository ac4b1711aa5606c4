import { type MutantResult, type MutateResult, mutate } from '../../run/mutate.js';
import { paragraphs, printError, printResult, printWarnings } from '../../run/results/print-result.js';
import { saveTraces } from '../../run/results/save.js';
import { printCounterexample } from '../../trace/print.js';
import { counted, type Paint, printable } from '../../trace/text.js';
import type { Arguments, Flags, Report } from '../command.js';
import { MODEL_FLAGS, SEARCH_FLAGS, searchOptions } from '../flags/flags.js';
import { withProgress } from '../progress.js';
import { loadSubject } from '../subject.js';

export const flags = { ...MODEL_FLAGS, ...SEARCH_FLAGS } as const satisfies Flags;

const listed = (names: string[]): string => printable(names.join(', ')) || 'nothing';

function printMutant({ name, fires, fired, verdict, result }: MutantResult, paint: Paint): string {
  const label = printable(name);
  if (verdict === 'pass') return `${paint('green', '✓')} ${label}: fired ${listed(fired)}`;
  if (verdict === 'error') return `${paint('red', '✗')} ${label}: error`;
  const found = `${label}: fired ${listed(fired)}, and must fire ${listed(fires)}`;
  if (verdict === 'violation') return `${paint('red', '✗')} ${found}`;
  return `${paint('yellow', '?')} ${found}; ${printable(result.incomplete?.message ?? '')}`;
}

function print({ verdict, plain, mutants, error }: MutateResult, paint: Paint): string {
  const failed = mutants.filter(({ verdict }) => verdict === 'violation');
  const surprises = failed.flatMap(({ name, fires, result }) =>
    result.violations
      .filter(({ invariant }) => !fires.includes(invariant))
      .map((violation) => [`In mutant ${printable(name)}:`, ...printCounterexample(violation, paint)]),
  );
  const caught = `${mutants.filter(({ ok }) => ok).length} of ${counted(mutants.length, 'mutant')} fired as listed`;
  const doubt = plain?.verdict === 'pass' ? '' : ', and the plain model did not pass';
  return paragraphs(
    plain && !plain.error ? [printResult(plain, paint)] : [],
    mutants.map((mutant) => printMutant(mutant, paint)),
    ...surprises,
    printWarnings(
      failed.flatMap(({ name, result }) => result.warnings.map((warning) => `in mutant ${name}, ${warning}`)),
      paint,
    ),
    error ? printError(error, paint) : [paint(verdict === 'pass' ? 'green' : 'red', caught + doubt)],
  );
}

export async function run(args: Arguments<typeof flags, { model: string }>, signal: AbortSignal): Promise<Report> {
  const { param: params, invariant: plugins = [] } = args;
  const { model, invariants } = await loadSubject(args.model, plugins, signal);
  const result = await withProgress((onProgress) =>
    mutate(model, { ...searchOptions(args), params, invariants, signal, onProgress }),
  );
  const files = { model: args.model, plugins };
  if (result.plain) saveTraces(result.plain, files);
  for (const mutant of result.mutants) {
    if (mutant.verdict === 'violation') saveTraces(mutant.result, files, { mutant: mutant.name });
  }
  return { result, print: (paint) => print(result, paint) };
}
