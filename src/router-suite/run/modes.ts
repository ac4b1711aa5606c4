import type { Target } from '../../lab/target/target.js';
import type { Execution, RunMode } from '../files/config.js';
import { createMockTarget } from '../mock/target.js';
import type { Selected } from '../plan/selection.js';
import { Lifecycle, type Outcome } from './lifecycle.js';

export type Attempt = (selected: Selected) => Promise<Outcome>;

const MISHAPS = { PASS: undefined, EXPECTED_FAIL: 'misroute', HOLD: 'forget', HOLD_AMBIGUOUS: 'forget' } as const;

async function rehearse(selected: Selected, real: Target, execution: Execution, signal: AbortSignal): Promise<Outcome> {
  const expected = selected.scenario.mock?.expected_status ?? 'PASS';
  const target = createMockTarget(real);
  target.endpoint.mishap = MISHAPS[expected];
  const { status, reason, evidence } = await new Lifecycle(target, execution, signal).attempt(selected);
  if (status === 'PASS' && expected === 'PASS') return { status: 'MOCK_PASS', reason, evidence };
  if (status === 'PASS')
    return { status: 'MOCK_HOLD', reason: `it passed, and its mock status is ${expected}`, evidence };
  const wasExpected = status === 'EXPECTED_FAIL' || (status === 'FAIL_PRODUCT' && expected === 'EXPECTED_FAIL');
  return { status: wasExpected ? 'MOCK_EXPECTED_FAIL' : 'MOCK_HOLD', reason, evidence };
}

/** Only real mode ever starts the target. */
export function attemptIn(mode: RunMode, target: Target, execution: Execution, signal: AbortSignal): Attempt {
  if (mode === 'dry-run') return async () => ({ status: 'DRY_RUN_READY', reason: 'it resolves, and would run' });
  if (mode === 'mock') return (selected) => rehearse(selected, target, execution, signal);
  const lifecycle = new Lifecycle(target, execution, signal);
  return (selected) => lifecycle.attempt(selected);
}
