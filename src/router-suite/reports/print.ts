import { counted, type Paint, printable, type Style } from '../../trace/text.js';
import type { CoverageRow, ScenarioResult, SuiteResult } from '../result.js';
import { COVERAGE_CELLS, type CoverageCell, kindOf, STATUSES, type StatusKind } from '../statuses.js';
import type { Symptom } from '../symptoms.js';

const HEADINGS: Record<CoverageCell, string> = {
  tested_pass: 'pass',
  tested_fail: 'fail',
  expected_fail: 'expected',
  blocked_by_known_defect: 'blocked',
  skipped_by_environment: 'skipped',
  unsupported: 'unsupported',
  not_yet_implemented: 'unimplemented',
  not_tested: 'untested',
};
const MARKS: Partial<Record<StatusKind, [Style, string]>> = {
  error: ['yellow', '?'],
  expected: ['dim', '~'],
};
const VERDICTS: Record<SuiteResult['verdict'], [Style, string]> = {
  pass: ['green', '✓'],
  violation: ['red', '✗'],
  incomplete: ['yellow', '?'],
};

export function lineFor({ status, scenario_id, attempt, reason }: ScenarioResult): string {
  return printable(`${status} ${scenario_id}${attempt > 1 ? ` (attempt ${attempt})` : ''}: ${reason}`);
}

function printSymptom({ title, example, scenario_ids }: Symptom, paint: Paint): string[] {
  return [
    `${paint('red', '✗')} ${printable(title)}   ${paint('dim', `(${counted(scenario_ids.length, 'scenario')})`)}`,
    `  ${printable(example.reason === title ? example.scenario_id : `${example.scenario_id}: ${example.reason}`)}`,
  ];
}

function printCoverage({ groups, total }: SuiteResult['coverage'], paint: Paint): string[] {
  const rowFor = (name: string, { declared, cells }: CoverageRow): string[] => [
    printable(name),
    ...[declared, ...COVERAGE_CELLS.map((cell) => cells[cell])].map((count) => String(count || '.')),
  ];
  const rows = [
    ['coverage', 'declared', ...COVERAGE_CELLS.map((cell) => HEADINGS[cell])],
    ...groups.map((row) => rowFor(row.group, row)),
    rowFor('total', total),
  ];
  const widths = rows[0].map((_, column) => rows.reduce((widest, row) => Math.max(widest, row[column].length), 0));
  return rows.map((row, index) => {
    const line = row
      .map((text, column) => (column === 0 ? text.padEnd(widths[0]) : text.padStart(widths[column])))
      .join('  ');
    return index === 0 || index === rows.length - 1 ? paint('bold', line) : line;
  });
}

export function tallyOf(results: readonly ScenarioResult[]): string {
  const counts = STATUSES.map((status) => [results.filter((each) => each.status === status).length, status] as const);
  return counts.flatMap(([count, status]) => (count > 0 ? [`${count} ${status}`] : [])).join(', ') || 'no results';
}

/** Why a run tested nothing at all, if it did not. */
export function whyUntested({ run_mode, results, not_run }: SuiteResult): string | undefined {
  if (run_mode !== 'real') return 'only --mode real sends traffic';
  const isAllSkipped = not_run.length === 0 && results.every(({ status }) => kindOf(status) === 'skipped');
  return isAllSkipped ? 'every scenario was skipped; skipped.jsonl says why' : undefined;
}

export function printSuiteResult(result: SuiteResult, paint: Paint): string {
  const { verdict, suite_id, run_mode, target, results, stopped, not_run, seconds, out } = result;
  const notable = results.flatMap((each) => {
    const mark = MARKS[kindOf(each.status)];
    return mark ? [`${paint(...mark)} ${lineFor(each)}`] : [];
  });
  const headline = `${suite_id}, ${run_mode} on ${target}: ${tallyOf(results)}, ${seconds.toFixed(2)} s`;
  const left = not_run.length > 0 ? `; ${counted(not_run.length, 'scenario')} left for --resume` : '';
  const untested = whyUntested(result);
  const summary = [
    `${paint(...VERDICTS[verdict])} ${printable(headline)}`,
    ...(stopped ? [`  stopped: ${printable(stopped)}${left}`] : []),
    ...(untested ? [`  nothing was tested: ${untested}`] : []),
    `  reports: ${printable(out)}`,
  ];
  const symptoms = result.symptoms.flatMap((symptom) => printSymptom(symptom, paint));
  return [symptoms, notable, summary, printCoverage(result.coverage, paint)]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
