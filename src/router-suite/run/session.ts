// Takes the selected scenarios in order, and keeps the run folder true at every moment.
import { setImmediate } from 'node:timers/promises';
import type { Target } from '../../lab/target/target.js';
import { Interrupted, unlessAborted } from '../../support/interruption.js';
import type { RunMode, Suite } from '../files/config.js';
import { SCHEMA_VERSION } from '../files/fields.js';
import type { Choice, Selected } from '../plan/selection.js';
import { coverageOf } from '../reports/coverage.js';
import type { RunFolder } from '../reports/folder.js';
import { lineFor } from '../reports/print.js';
import type { Redactor } from '../reports/redact.js';
import type { Coverage, ScenarioResult } from '../result.js';
import { kindOf } from '../statuses.js';
import { type Symptom, symptomsOf } from '../symptoms.js';
import type { Outcome } from './lifecycle.js';
import { attemptIn } from './modes.js';
import { StopRules } from './stop-rules.js';

export type OnProgress = (done: number, total: number, latest: ScenarioResult) => void;

export interface Setting {
  mode: RunMode;
  suite: Suite;
  target: Target;
  choices: Choice[];
  folder: RunFolder;
  redactor: Redactor;
}

const AFTER_HOLD: Outcome = { status: 'SKIPPED_SELECTION', reason: 'it is not independent, and follows a hold' };

const keyOf = (id: string, attempt: number): string => `${id} ${attempt}`;

export class Session {
  private readonly attempts: { selected: Selected; attempt: number }[];
  private readonly done = new Set<string>();
  private readonly rules: StopRules;

  constructor(private readonly setting: Setting) {
    this.rules = new StopRules(setting.suite.execution);
    this.attempts = setting.choices.flatMap((selected) =>
      'plan' in selected
        ? Array.from({ length: selected.attempts }, (_, index) => ({ selected, attempt: index + 1 }))
        : [],
    );
  }

  /** What stands before the first attempt: all that is skipped, then what an earlier run has settled. */
  opening(earlier: readonly ScenarioResult[]): ScenarioResult[] {
    const skipped = this.setting.choices.flatMap((choice) =>
      'plan' in choice ? [] : [this.resultOf(choice, choice, 0, 0)],
    );
    const wanted = new Set(this.attempts.map(({ selected, attempt }) => keyOf(selected.scenario.scenario_id, attempt)));
    const settled = earlier.filter(({ scenario_id, attempt }) => wanted.delete(keyOf(scenario_id, attempt)));
    // A mishap of the rig that ended the run says nothing of its scenario, which gets another try.
    const last = settled.at(-1)?.status;
    if (last && kindOf(last) === 'error' && !last.includes('HOLD')) settled.pop();
    for (const result of settled) this.note(result);
    return [...skipped, ...settled];
  }

  /** Gives why the run was stopped, if it was. */
  async run(interruption: AbortSignal | undefined, onProgress?: OnProgress): Promise<string | undefined> {
    const { mode, target, suite, folder, redactor } = this.setting;
    const { suite_timeout_ms } = suite.execution;
    const controller = new AbortController();
    const { signal } = controller;
    const timer = setTimeout(
      () => controller.abort(`the suite's time of ${suite_timeout_ms} ms ran out`),
      suite_timeout_ms,
    );
    const interrupt = (): void => controller.abort('interrupted');
    if (interruption?.aborted) interrupt();
    interruption?.addEventListener('abort', interrupt);
    const attemptAt = attemptIn(mode, target, suite.execution, signal);
    try {
      for (const { selected, attempt } of this.remaining()) {
        const { scenario_id, independent } = selected.scenario;
        // A mode that waits for nothing would otherwise never notice Ctrl-C or the clock.
        await setImmediate();
        const started = performance.now();
        const outcome = await unlessAborted(signal, () =>
          this.rules.isHeld && !independent ? AFTER_HOLD : attemptAt(selected),
        );
        const result = this.resultOf(selected, outcome, attempt, Math.round(performance.now() - started));
        if (outcome.evidence)
          result.evidence = folder.saveEvidence(scenario_id, attempt, redactor.data(outcome.evidence));
        if (outcome.findings)
          Object.assign(result, {
            findings: outcome.findings.map((each) => ({
              ...each,
              text: redactor.text(each.text),
              traits: redactor.data(each.traits),
            })),
            steps: selected.plan.moves.length,
          });
        folder.add(result);
        folder.narrate(lineFor(result));
        const rule = this.note(result);
        onProgress?.(this.done.size, this.attempts.length, result);
        if (outcome.isFatal) return `${scenario_id} ended as ${result.status}, and nothing after it could be trusted`;
        const isLast = this.done.size === this.attempts.length;
        if (rule && (!isLast || kindOf(result.status) === 'error'))
          return `${scenario_id} ended as ${result.status}, and ${rule}`;
      }
      return undefined;
    } catch (error) {
      if (error instanceof Interrupted) return signal.reason;
      throw error;
    } finally {
      clearTimeout(timer);
      interruption?.removeEventListener('abort', interrupt);
    }
  }

  /** Writes the reports that sum the journal up. */
  sumUp(): { coverage: Coverage; not_run: string[]; symptoms: Symptom[] } {
    const { mode, choices, folder, redactor } = this.setting;
    const not_run = [...new Set(this.remaining().map(({ selected }) => selected.scenario.scenario_id))];
    const declared = choices.map(({ scenario }) => ({
      ...scenario,
      coverage_group: redactor.text(scenario.coverage_group),
    }));
    const coverage = coverageOf(declared, folder.results, not_run);
    folder.writeJson('coverage.json', { run_mode: mode, ...coverage, not_run });
    const symptoms = symptomsOf(folder.results);
    folder.writeJson('symptoms.json', { symptoms });
    folder.writeSummary();
    return { coverage, not_run, symptoms };
  }

  private remaining(): Session['attempts'] {
    return this.attempts.filter(
      ({ selected, attempt }) => !this.done.has(keyOf(selected.scenario.scenario_id, attempt)),
    );
  }

  private note({ scenario_id, attempt, status }: ScenarioResult): string | undefined {
    this.done.add(keyOf(scenario_id, attempt));
    return this.rules.after(status);
  }

  private resultOf(
    { scenario, defect }: Choice,
    { status, reason }: Outcome,
    attempt: number,
    duration_ms: number,
  ): ScenarioResult {
    const { mode, redactor } = this.setting;
    return {
      schema_version: SCHEMA_VERSION,
      run_mode: mode,
      scenario_id: scenario.scenario_id,
      title: redactor.text(scenario.title),
      coverage_group: redactor.text(scenario.coverage_group),
      implementation_status: scenario.implementation_status,
      status,
      reason: redactor.text(reason),
      attempt,
      duration_ms,
      ...(defect && { known_defect_id: redactor.text(defect.id) }),
    };
  }
}
