import { showTransition } from '../../model/chart-parts.js';
import type { CheckResult, Counts, Coverage, ErrorReport } from '../../search/result.js';
import { printCounterexample, printSteps, printWitness, showShrinking } from '../../trace/print.js';
import { counted, grouped, type Paint, printable } from '../../trace/text.js';
import { printReduction } from './print-reduction.js';
import { printProfile, printSlow } from './profile.js';

/** Groups of lines as one text, with a blank line between those that are not empty. */
export function paragraphs(...groups: string[][]): string {
  return groups
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

function printCounts({ states, transitions, depth }: Counts): string {
  return `${counted(states, 'state')}, ${counted(transitions, 'transition')}, depth ${grouped(depth)}`;
}

export function printWarnings(warnings: readonly string[], paint: Paint): string[] {
  return warnings.map((warning) => `${paint('yellow', 'warning')}: ${printable(warning)}`);
}

export function printError(error: ErrorReport, paint: Paint): string[] {
  const { message, action, field, location, initial = 0, trace = [], story = [] } = error;
  const details = Object.entries({ action, field, at: location }).filter(([, value]) => value !== undefined);
  const lines = [
    `${paint('red', 'error')}: ${message.split(/\r?\n/).map(printable).join('\n       ')}`,
    ...details.map(([label, value]) => `  ${`${label}:`.padEnd(7)} ${printable(String(value))}`),
  ];
  if (error.trace === undefined) return lines;
  const shrinking = error.shrunkFrom === undefined ? '' : ` (${showShrinking(trace.length, error.shrunkFrom)})`;
  const heading = trace.length > 0 ? ['', `  The path that led there${shrinking}:`, ''] : [];
  return [...lines, ...heading, ...printSteps({ initial, trace, story }, paint)];
}

function printCoverage({ actions, testPoints, labels, statechart = {} }: Coverage): string[] {
  return Object.entries({ actions, 'test points': testPoints, labels, statecharts: statechart }).flatMap(
    ([title, counts]) => {
      const rows = Object.entries(counts).map(
        ([name, count]) => `  ${grouped(count).padStart(11)}  ${printable(name)}`,
      );
      return rows.length > 0 ? [`coverage of ${title}`, ...rows] : [];
    },
  );
}

const MOST_UNREACHED = 20;

function printUnreached({ unreached = [] }: CheckResult): string[] {
  return unreached.flatMap(({ address, states, transitions }) => {
    // What leaves a state that was never reached goes without saying.
    const untaken = transitions.filter(({ source }) => !states.includes(source));
    const lines = [
      ...states.map((id) => `state       ${id}`),
      ...untaken.map((it) => `transition  ${showTransition(it)}`),
    ];
    if (lines.length > MOST_UNREACHED) lines.splice(MOST_UNREACHED, Infinity, '… --json has the rest');
    return [`never reached in ${address}:`, ...lines.map((line) => `  ${line}`)].map(printable);
  });
}

function printSummary(result: CheckResult, paint: Paint): string[] {
  const { verdict, violations, incomplete, collisionChance } = result;
  if (verdict === 'error') return [];
  const headline = {
    pass: paint('green', '✓ pass'),
    violation: paint('red', `✗ ${counted(violations.length, 'violation')}`),
    incomplete: paint('yellow', '? incomplete'),
  }[verdict];
  const figures = `${printCounts(result)}, ${grouped(result.terminalStates)} terminal, ${result.seconds.toFixed(2)} s`;
  const lines = [`${headline}: ${printable(result.model)}   ${figures}`];
  if (incomplete) lines.push(`  ${printable(incomplete.message)}`);
  lines.push(...printReduction(result), ...printSlow(result));
  if (collisionChance !== undefined) {
    lines.push(paint('dim', `  chance that a fingerprint collision hid a state: ${collisionChance.toExponential(0)}`));
  }
  return lines;
}

export function printResult(result: CheckResult, paint: Paint, showCoverage = false): string {
  return paragraphs(
    result.error ? printError(result.error, paint) : [],
    ...(result.witnesses ?? []).map((witness) => printWitness(witness, paint)),
    ...result.violations.map((violation) => printCounterexample(violation, paint)),
    showCoverage ? printCoverage(result.coverage) : [],
    printUnreached(result),
    printProfile(result),
    printWarnings(result.warnings, paint),
    printSummary(result, paint),
  );
}
