import { z } from 'zod';
import { label, labels, MAX_WAIT_MS, milliseconds, prose, repeats, resetPolicy, version, word } from './fields.js';

export const RUN_MODES = ['dry-run', 'mock', 'real'] as const;
export type RunMode = (typeof RUN_MODES)[number];

const head = { schema_version: version, description: prose.optional() };

export const capabilitiesSchema = z.strictObject({
  ...head,
  profile_id: label,
  capabilities: z.record(z.string(), z.strictObject({ enabled: z.boolean(), reason: prose.default('') })),
});

export const suiteSchema = z.strictObject({
  ...head,
  suite_id: label,
  selection: z
    .strictObject({
      include_tags: labels.default([]),
      exclude_tags: labels.default([]),
      include_scenario_ids: labels.default([]),
      exclude_scenario_ids: labels.default([]),
    })
    .prefault({}),
  execution: z
    .strictObject({
      repeats: repeats.default(1),
      timeout_ms: milliseconds.default(5000),
      suite_timeout_ms: z
        .int()
        .min(1)
        .max(500 * MAX_WAIT_MS)
        .default(MAX_WAIT_MS),
      max_consecutive_product_failures: z.int().min(1).default(100),
      reset_policy: resetPolicy.default('rules_only'),
      continue_on_product_failure: z.boolean().default(true),
      continue_on_expected_failure: z.boolean().default(true),
      continue_on_ambiguous_hold: z.boolean().default(true),
      stop_on_harness_failure: z.boolean().default(true),
      stop_on_infrastructure_failure: z.boolean().default(true),
      stop_on_state_contamination: z.boolean().default(true),
      runtime_mode: word(...RUN_MODES).optional(),
      dry_run: z.boolean().optional(),
      mock_runtime: z.boolean().optional(),
    })
    .superRefine(({ runtime_mode, dry_run, mock_runtime }, context) => {
      const mode = runtime_mode ?? (dry_run ? 'dry-run' : 'mock');
      const cause = runtime_mode ? `runtime_mode "${mode}"` : 'dry_run';
      const refuse = (field: string): void =>
        context.addIssue({ code: 'custom', path: [field], message: `contradicts ${cause}` });
      if (dry_run === (mode !== 'dry-run')) refuse('dry_run');
      if (mock_runtime === (mode !== 'mock') && (runtime_mode || dry_run)) refuse('mock_runtime');
    })
    .prefault({}),
});

const defectSchema = z
  .strictObject({
    id: label,
    matching: z.strictObject({ scenario_ids: labels.default([]), tags: labels.default([]) }).prefault({}),
    expected_status: word('EXPECTED_FAIL', 'BLOCKED_BY_KNOWN_DEFECT', 'FAIL_PRODUCT').optional(),
    reason: prose,
    issue: z.union([prose, z.int()]).optional(),
    policy: word('run-as-regression', 'do-not-run'),
  })
  .superRefine(({ expected_status, policy }, context) => {
    if (!expected_status || (expected_status === 'BLOCKED_BY_KNOWN_DEFECT') === (policy === 'do-not-run')) return;
    context.addIssue({ code: 'custom', path: ['expected_status'], message: `cannot come of the policy "${policy}"` });
  });

export const knownDefectsSchema = z.strictObject({ ...head, items: z.array(defectSchema) });

export type CapabilityProfile = z.output<typeof capabilitiesSchema>;
export type Suite = z.output<typeof suiteSchema>;
export type Execution = Suite['execution'];
export type KnownDefect = z.output<typeof defectSchema>;
