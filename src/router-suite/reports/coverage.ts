import type { Coverage, CoverageRow, ScenarioResult } from '../result.js';
import { COVERAGE_CELLS, type CoverageCell, cellOf } from '../statuses.js';

/** Of a scenario's attempts, the one whose cell comes first here counts. */
const WORST_FIRST: CoverageCell[] = ['tested_fail', 'not_tested', 'expected_fail', 'skipped_by_environment'];

export interface Declared {
  scenario_id: string;
  coverage_group: string;
  implementation_status: string;
}

function cellFor({ implementation_status }: Declared, cells: CoverageCell[], isUnfinished: boolean): CoverageCell {
  if (implementation_status === 'UNSUPPORTED_PRODUCT_SCOPE') return 'unsupported';
  if (implementation_status === 'DECLARATIVE_ONLY') return 'not_yet_implemented';
  const all: CoverageCell[] = isUnfinished ? [...cells, 'not_tested'] : cells;
  return WORST_FIRST.find((cell) => all.includes(cell)) ?? all[0];
}

function rowOf(cells: CoverageCell[]): CoverageRow {
  const counts = COVERAGE_CELLS.map((cell) => [cell, cells.filter((each) => each === cell).length]);
  return { declared: cells.length, cells: Object.fromEntries(counts) };
}

export function coverageOf(declared: Declared[], results: readonly ScenarioResult[], unfinished: string[]): Coverage {
  const byScenario = new Map(declared.map(({ scenario_id }) => [scenario_id, [] as CoverageCell[]]));
  for (const { scenario_id, status } of results) byScenario.get(scenario_id)?.push(cellOf(status));
  const left = new Set(unfinished);
  const byGroup = new Map(declared.map(({ coverage_group }) => [coverage_group, [] as CoverageCell[]]));
  for (const each of declared) {
    byGroup
      .get(each.coverage_group)
      ?.push(cellFor(each, byScenario.get(each.scenario_id) ?? [], left.has(each.scenario_id)));
  }
  return {
    groups: [...byGroup].sort(([a], [b]) => (a < b ? -1 : 1)).map(([group, cells]) => ({ group, ...rowOf(cells) })),
    total: rowOf([...byGroup.values()].flat()),
  };
}
