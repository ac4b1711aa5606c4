import { z } from 'zod';
import type { Place } from './document.js';
import {
  action,
  application,
  family,
  identifier,
  label,
  labels,
  milliseconds,
  numberTemplate,
  payloadSize,
  prose,
  repeats,
  resetPolicy,
  ruleProtocol,
  ruleSet,
  socketMode,
  template,
  transport,
  version,
  word,
} from './fields.js';
import { sendCount, stepsSchema } from './steps.js';

const outcome = word('echo', 'no-echo');
const peerPolicy = word('exact', 'record-only');
const mockStatus = word('PASS', 'EXPECTED_FAIL', 'HOLD', 'HOLD_AMBIGUOUS');

/** What a compact entry and a full scenario's `client` say in the same words. */
export const trafficSchema = z
  .strictObject({
    mode: word('single', 'base', 'issue206', 'issue209', 'curl', 'dns'),
    family,
    protocol: ruleProtocol,
    application,
    socket_mode: socketMode,
    close_mode: word('graceful', 'abortive', 'half-close', 'server-close', 'reset'),
    payload_size: payloadSize,
    messages: sendCount,
    concurrency: z.int().min(1).max(256),
    endpoint_mode: word('echo', 'delayed'),
    timing_class: word('immediate', 'long-delay'),
    topology: word('external', 'lan', 'shared'),
    remote_ip: template,
    remote_port: numberTemplate,
    expected_action: action,
    expected_outcome: outcome,
    first_protocol: transport,
    second_protocol: transport,
    first_expected_action: action,
    second_expected_action: action,
    tcp_peer_policy: peerPolicy,
    second_remote_port: numberTemplate,
    bind_retry_count: z.int().min(0),
    bind_retry_delay_ms: z.int().min(0),
  })
  .partial();

const clientSchema = trafficSchema
  .extend({
    local_ip: template,
    local_port: numberTemplate,
    first_remote_ip: template,
    first_remote_port: numberTemplate,
    second_remote_ip: template,
    first_expect: outcome,
    second_expect: outcome,
    first_tcp_peer_policy: peerPolicy,
    second_tcp_peer_policy: peerPolicy,
    inter_flow_wait_ms: z.int().min(0).max(60_000),
    timeout_ms: milliseconds,
  })
  .partial();

const commonSchema = z
  .strictObject({
    title: prose,
    description: prose,
    enabled: z.boolean(),
    implementation_status: word(
      'EXECUTABLE',
      'DECLARATIVE_ONLY',
      'UNSUPPORTED_PRODUCT_SCOPE',
      'CAPABILITY_GATED',
      'SYSTEM_CHECK',
    ),
    implementation_reason: prose,
    unsupported_status: word('', 'UNSUPPORTED_PRODUCT_SCOPE'),
    profile_expectation: word('valid', 'invalid-missing-proxy-config'),
    tags: labels,
    requires: labels,
    coverage_group: label,
    known_defect_id: z.string().max(200),
    reset_policy: resetPolicy,
    independent: z.boolean(),
    repeats,
    timeout_ms: milliseconds,
    mock_fixture_id: prose,
    rule_set: ruleSet,
    steps: stepsSchema,
    assertions: z.array(template).max(1000),
  })
  .partial();

export const fullSchema = commonSchema.extend({
  schema_version: version,
  scenario_id: identifier,
  client: clientSchema.optional(),
  mock: z.strictObject({ expected_status: mockStatus }).optional(),
  parameters: z.record(z.string(), z.unknown()).optional(),
});

/** What a compact entry says of the rule that it gets. */
const ruleFields = {
  action,
  transition: z.string().regex(/^\s*(\w+\s*->\s*\w+)?\s*$/, 'expected two actions, as in PROXY->BLOCK'),
  selector: word('basename', 'full-path'),
  target_kind: word('ip', 'domain'),
  host_expression: template,
  port_expression: numberTemplate,
  rule_enabled: z.boolean(),
  rule_action: action,
  fallback_action: action,
  overlap_action: action,
  watch_enable_action: action,
};

const proxyId = z.literal([1, 2]);
const pause = z.int().min(0).max(60_000);

/** TestLab's words for rules and traffic, which testlab.ts puts into ours. */
const testLabFields = {
  proxy_config_id: proxyId,
  first_proxy_config_id: proxyId,
  second_proxy_config_id: proxyId,
  stream_count: sendCount,
  stream_interval_ms: pause,
  parallel_count: trafficSchema.shape.concurrency.unwrap(),
  process_count: z.int().min(1),
  reconnect_count: z.int().min(1).max(100),
  reconnect_wait_ms: pause,
  behavior_delay_ms: pause,
};

/** These say what TestLab's own programs must do and see, and so whether ours can stand in for them. */
const testLabDemands = {
  executor_kind: word('native-client', 'protocol-worker'),
  protocol_worker: z.record(z.string(), z.unknown()),
  endpoint_behavior: label.toLowerCase(),
  expected_vps_received: z.int().min(0),
  expected_vps_echoed: z.int().min(0),
  expected_response_count: z.int().min(0),
  expected_min_timing_ms: pause,
  additional_proxy_config_id: proxyId,
  require_internal_route: z.boolean(),
  require_proxy_config_evidence: z.boolean(),
};

export const overridesSchema = commonSchema
  .extend({ ...trafficSchema.shape, ...ruleFields, ...testLabFields, ...testLabDemands, mock_status: mockStatus })
  .partial();

/** The fields from which rules and steps are derived. */
export const DESCRIBING_FIELDS = Object.keys({ ...clientSchema.shape, ...ruleFields, ...testLabFields }).filter(
  (name) => name !== 'timeout_ms' && name !== 'local_ip',
);

const expansionSchema = z.strictObject({
  id_prefix: identifier,
  base: z.record(z.string(), z.unknown()).default({}).describe('Overrides, in which "{name}" is a dimension\'s value.'),
  dimensions: z.record(
    z.string(),
    z
      .array(z.union([z.string(), z.number(), z.boolean()]))
      .min(1)
      .max(32),
  ),
  execution: z
    .strictObject({
      supported_values: z.record(z.string(), z.array(z.union([z.string(), z.number(), z.boolean()]))),
      gated_status: word('DECLARATIVE_ONLY', 'CAPABILITY_GATED').default('DECLARATIVE_ONLY'),
      unsupported_reason: prose,
      mock_fixture_id: prose.optional(),
      require_internal_route: z.boolean().optional(),
    })
    .optional()
    .describe('Only the cases with these values are executable.'),
});
const expansions = z.union([expansionSchema, z.array(expansionSchema)]).optional();

export const entrySchema = z.union([
  overridesSchema.extend({ id: identifier }),
  fullSchema,
  overridesSchema.extend({ scenario_id: identifier }),
]);

export const catalogSchema = z.strictObject({
  schema_version: version,
  catalog_id: label,
  description: prose.optional(),
  defaults: overridesSchema.default({}),
  scenarios: z.array(entrySchema).default([]),
  exhaustive: expansions,
  pairwise: expansions,
});

export function scenarioJsonSchema(): object {
  return z.toJSONSchema(z.union([fullSchema, catalogSchema]).meta({ title: 'everypath scenario or catalog' }), {
    io: 'input',
    reused: 'ref',
    // A file may name a schema for editors.
    override: ({ jsonSchema: { properties } }) => {
      if (properties?.schema_version) properties.$schema = { type: 'string' };
    },
  });
}

export type Client = z.output<typeof clientSchema>;
export type Definition = z.output<typeof fullSchema>;
export type Overrides = z.output<typeof overridesSchema>;
export type Expansion = z.output<typeof expansionSchema>;
export type Catalog = z.output<typeof catalogSchema>;

type Settled = 'title' | 'enabled' | 'implementation_status' | 'tags' | 'requires' | 'coverage_group' | 'independent';

export interface Scenario extends Omit<Definition, Settled>, Required<Pick<Definition, Settled>> {
  /** Where a field was written; for one that was derived, the entry that it came from. */
  at(...keys: PropertyKey[]): Place;
}
