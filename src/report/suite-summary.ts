import { whyUntested } from '../router-suite/reports/print.js';
import type { CoverageRow, ScenarioResult, SuiteResult } from '../router-suite/result.js';
import { COVERAGE_CELLS, kindOf } from '../router-suite/statuses.js';
import { grouped } from '../trace/text.js';
import { type Markup, markup } from './markup.js';
import type { Case, Summary } from './summary.js';

const OUTCOMES = {
  pass: 'passed',
  failure: 'failed',
  error: 'error',
  expected: 'skipped',
  skipped: 'skipped',
} as const;

function caseOf({ scenario_id, coverage_group, status, reason, attempt, duration_ms, evidence }: ScenarioResult): Case {
  const message = [status, reason].filter(Boolean).join(': ');
  return {
    name: attempt > 1 ? `${scenario_id} (attempt ${attempt})` : scenario_id,
    group: coverage_group,
    outcome: OUTCOMES[kindOf(status)],
    status,
    message: reason,
    text: evidence ? `${message}\nevidence: ${evidence}` : message,
    seconds: duration_ms / 1000,
  };
}

function coverageTable({ groups, total }: SuiteResult['coverage']): Markup {
  const used = COVERAGE_CELLS.filter((cell) => total.cells[cell] > 0);
  const row = (name: string, { declared, cells }: CoverageRow): Markup =>
    markup`<tr><th scope="row">${name}</th><td>${declared}</td>${used.map((cell) => markup`<td>${cells[cell]}</td>`)}</tr>`;
  const heads = ['group', 'declared', ...used].map((name) => markup`<th scope="col">${name.replaceAll('_', ' ')}</th>`);
  return markup`<table class="cells"><tr>${heads}</tr>${groups.map((each) => row(each.group, each))}${row('total', total)}</table>`;
}

function symptomTable({ symptoms }: SuiteResult): Markup | undefined {
  if (symptoms.length === 0) return undefined;
  const heads = ['symptom', 'scenarios', 'shortest example'].map((name) => markup`<th scope="col">${name}</th>`);
  const rows = symptoms.map(
    ({ title, scenario_ids, example }) =>
      markup`<tr><th scope="row">${title}</th><td>${scenario_ids.length}</td><td>${example.scenario_id}</td></tr>`,
  );
  return markup`<table class="symptoms"><tr>${heads}</tr>${rows}</table>`;
}

export function suiteSummary(result: SuiteResult): Summary {
  const { suite_id: title, verdict, seconds, run_mode: mode, target, stopped } = result;
  const cases = [
    ...result.results.map(caseOf),
    ...result.not_run.map(
      (name): Case => ({ name, outcome: 'skipped', status: 'not run', message: 'the run stopped' }),
    ),
  ];
  if (stopped !== undefined) cases.push({ name: 'the run', outcome: 'error', status: 'stopped', message: stopped });
  const counts = ['passed', 'failed', 'error', 'skipped'].map((wanted) => [
    wanted,
    grouped(cases.filter(({ outcome }) => outcome === wanted).length),
  ]);
  const untested = whyUntested(result);
  return {
    command: 'suite run',
    title,
    verdict,
    seconds,
    params: { mode, target },
    figures: Object.fromEntries(counts),
    warnings: untested ? [`nothing was tested: ${untested}`] : [],
    cases,
    symptoms: symptomTable(result),
    coverage: coverageTable(result.coverage),
  };
}
