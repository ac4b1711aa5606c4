import { match } from 'ts-pattern';
import { counted } from '../../trace/text.js';
import type { Execution } from '../files/config.js';
import type { Status } from '../statuses.js';

/** Is told each result in order, and says when the run may not go on. */
export class StopRules {
  /** After a hold, only independent scenarios run. */
  isHeld = false;
  private failuresInARow = 0;

  constructor(private readonly execution: Execution) {}

  /** The rule that stops the run, if one does. */
  after(status: Status): string | undefined {
    const { execution } = this;
    const unless = (setting: keyof Execution, goesOn: boolean): string | undefined =>
      execution[setting] === goesOn ? undefined : `${setting} is ${execution[setting]}`;
    if (status === 'FAIL_PRODUCT') this.failuresInARow++;
    else if (status !== 'SKIPPED_SELECTION' && status !== 'SKIPPED_CAPABILITY') this.failuresInARow = 0;
    if (this.failuresInARow >= execution.max_consecutive_product_failures) {
      this.failuresInARow = 0;
      return `the limit is ${counted(execution.max_consecutive_product_failures, 'product failure')} in a row`;
    }
    this.isHeld ||= status === 'HOLD_AMBIGUOUS' || status === 'MOCK_HOLD';
    return match(status)
      .with('FAIL_PRODUCT', () => unless('continue_on_product_failure', true))
      .with('EXPECTED_FAIL', 'MOCK_EXPECTED_FAIL', () => unless('continue_on_expected_failure', true))
      .with('HOLD_AMBIGUOUS', 'MOCK_HOLD', () => unless('continue_on_ambiguous_hold', true))
      .with('FAIL_HARNESS', () => unless('stop_on_harness_failure', false))
      .with('FAIL_INFRASTRUCTURE', () => unless('stop_on_infrastructure_failure', false))
      .with('CONTAMINATED', () => unless('stop_on_state_contamination', false))
      .otherwise(() => undefined);
  }
}
