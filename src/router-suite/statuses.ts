/** `error`: the run could not tell whether the product did right. */
export type StatusKind = 'pass' | 'failure' | 'error' | 'expected' | 'skipped';

export const COVERAGE_CELLS = [
  'tested_pass',
  'tested_fail',
  'expected_fail',
  'blocked_by_known_defect',
  'skipped_by_environment',
  'unsupported',
  'not_yet_implemented',
  'not_tested',
] as const;
export type CoverageCell = (typeof COVERAGE_CELLS)[number];

const MEANINGS = {
  PASS: ['pass', 'tested_pass'],
  FAIL_PRODUCT: ['failure', 'tested_fail'],
  EXPECTED_FAIL: ['expected', 'expected_fail'],
  HOLD_AMBIGUOUS: ['error', 'not_tested'],
  BLOCKED_BY_KNOWN_DEFECT: ['skipped', 'blocked_by_known_defect'],
  SKIPPED_CAPABILITY: ['skipped', 'skipped_by_environment'],
  SKIPPED_SELECTION: ['skipped', 'not_tested'],
  UNSUPPORTED_PRODUCT_SCOPE: ['skipped', 'unsupported'],
  FAIL_HARNESS: ['error', 'not_tested'],
  FAIL_INFRASTRUCTURE: ['error', 'not_tested'],
  CONTAMINATED: ['error', 'not_tested'],
  NOT_IMPLEMENTED: ['skipped', 'not_yet_implemented'],
  DRY_RUN_READY: ['pass', 'not_tested'],
  MOCK_PASS: ['pass', 'not_tested'],
  MOCK_EXPECTED_FAIL: ['expected', 'not_tested'],
  MOCK_HOLD: ['error', 'not_tested'],
} as const satisfies Record<string, [StatusKind, CoverageCell]>;

export type Status = keyof typeof MEANINGS;

export const STATUSES = Object.keys(MEANINGS) as Status[];
export const kindOf = (status: Status): StatusKind => MEANINGS[status][0];
export const cellOf = (status: Status): CoverageCell => MEANINGS[status][1];
