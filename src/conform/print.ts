import { paragraphs, printError, printWarnings } from '../run/results/print-result.js';
import { printCounterexample, printHeadline, printSteps } from '../trace/print.js';
import { counted, grouped, type Paint, printable, shellWord } from '../trace/text.js';
import type { Observation } from '../trace/types.js';
import type { ConformResult } from './conform.js';
import { NOUNS } from './cover/goals.js';
import { type Divergence, showComparison } from './drive/divergence.js';

/** The line under a step that sets the model beside the real system. */
export function printObservation(seen: Observation | undefined, paint: Paint): string[] {
  if (!seen) return [];
  return [seen.matches ? paint('green', `= ${showComparison(seen)}`) : paint('yellow', `≠ ${showComparison(seen)}`)];
}

const asArgument = (file: string): string => shellWord(file.replace(/^-/, './-'));

function printDivergence(divergence: Divergence, paint: Paint, adapterFile?: string): string[] {
  const { trace, shortest, shrunkFrom, observations, flaky, location, traceFile } = divergence;
  const size = [
    counted(trace.length, 'step'),
    shortest && 'shortest',
    shrunkFrom > trace.length && `shrunk from ${shrunkFrom}`,
  ];
  const lines = [
    `${printHeadline(divergence, paint)}   ${paint('dim', `(${size.filter(Boolean).join(', ')})`)}`,
    '',
    ...printSteps(divergence, paint, (index) => printObservation(observations[index], paint)),
  ];
  if (location) lines.push('', `  thrown at ${printable(location)}`);
  if (flaky) lines.push('', "  Look for a race, or for something that the adapter's reset leaves behind.");
  if (traceFile === undefined || adapterFile === undefined) return lines;
  return [...lines, '', `  replay: everypath replay ${asArgument(traceFile)} --adapter ${asArgument(adapterFile)}`];
}

function printSummary(result: ConformResult, paint: Paint): string[] {
  const { verdict, cover, covered, total, paths, steps, incomplete } = result;
  if (verdict === 'error') return [];
  const [first, second] = result.violations;
  const diverges = second ? `✗ diverges in ${result.violations.length} ways` : first?.flaky ? '✗ flaky' : '✗ diverges';
  const headline = {
    pass: paint('green', '✓ conforms'),
    violation: paint('red', first?.departure ? diverges : '✗ the model itself is wrong'),
    incomplete: paint('yellow', '? incomplete'),
  }[verdict];
  const noun = NOUNS[cover];
  const share = total === undefined ? counted(covered, noun) : `${grouped(covered)} of ${counted(total, noun)}`;
  const figures = `${share}, ${counted(paths, 'path')}, ${counted(steps, 'step')}, ${result.seconds.toFixed(2)} s`;
  const summary = `${headline}: ${printable(result.model)}   ${figures}`;
  return incomplete ? [summary, `  ${printable(incomplete.message)}`] : [summary];
}

export function printConformance(result: ConformResult, paint: Paint, adapterFile?: string): string {
  return paragraphs(
    ...result.violations.map((each) =>
      each.departure ? printDivergence(each as Divergence, paint, adapterFile) : printCounterexample(each, paint),
    ),
    result.error ? printError(result.error, paint) : [],
    printWarnings(result.warnings, paint),
    printSummary(result, paint),
  );
}
