import { type Callbacks, Invariant, Violation, value } from 'everypath';
import type { RouterTestPoints } from './router-points.js';

/** The rules read back as they were written or reloaded, whatever was restarted since. */
export class RulesReadBack extends Invariant implements Callbacks<RouterTestPoints> {
  /** Values, so that they stay as written whatever the model later does to its list. */
  state = { written: value<unknown[]>([]), saved: value<unknown[]>([]) };

  constructor() {
    super('RulesReadBack');
  }

  rules_written_cb(rules: unknown[]): void {
    this.state.written = value(rules);
  }

  profile_saved_cb(): void {
    this.state.saved = this.state.written;
  }

  profile_reloaded_cb(): void {
    this.state.written = this.state.saved;
  }

  rules_read_cb(rules: unknown[]): void {
    const { written } = this.state;
    if (value(rules) === written) return;
    this.reportViolation(
      new Violation(this, `the rules read back as ${JSON.stringify(rules)}, not ${JSON.stringify(written)}`),
    );
  }
}
