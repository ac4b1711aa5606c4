// Turns a catalog's compact entry into the full scenario that it stands for.
import { type Place, validated, within } from './document.js';
import { type Action, action as actionSchema, type RuleDefinition, SCHEMA_VERSION } from './fields.js';
import { BASENAME, CURL_BASENAME, CURL_PATH, DOMAIN, endpointAddress, FULL_PATH, PORT_A, PORT_B } from './names.js';
import { type Client, type Definition, fullSchema, type Overrides, trafficSchema } from './scenario.js';

const MISSING_PROXY = 999;

const only = (fields: object, shape: object): object =>
  Object.fromEntries(Object.entries(fields).filter(([name]) => Object.hasOwn(shape, name)));

export function transitionOf(text: string | undefined, place: Place): Action[] | undefined {
  return text?.trim() ? text.split('->').map((side) => validated(actionSchema, side, place)) : undefined;
}

function baseRule(entry: Overrides): RuleDefinition {
  const [basename, fullPath] = entry.mode === 'curl' ? [CURL_BASENAME, CURL_PATH] : [BASENAME, FULL_PATH];
  const isByName = entry.target_kind === 'domain';
  return {
    rule_key: 'primary',
    application: entry.selector === 'full-path' ? fullPath : basename,
    host: entry.host_expression ?? (isByName ? '*' : endpointAddress(entry.family, entry.topology)),
    ports: [entry.port_expression ?? (entry.mode === 'dns' ? 53 : PORT_A)],
    domains: isByName ? [DOMAIN] : [],
    protocol: entry.protocol ?? 'TCP',
    action: entry.action ?? 'DIRECT',
    enabled: entry.rule_enabled,
    ...(entry.profile_expectation === 'invalid-missing-proxy-config' && { proxy_config_id: MISSING_PROXY }),
  };
}

function rulesAndClient(entry: Overrides, place: Place): { rule_set: RuleDefinition[]; client: Client } {
  const transition = transitionOf(entry.transition, within(place, 'transition'));
  const rule = baseRule(entry);
  const client: Client = only(entry, trafficSchema.shape);
  client.mode ??= transition && !entry.steps ? 'issue206' : 'single';
  if (client.mode !== 'issue206' && client.mode !== 'issue209') {
    client.expected_action ??= entry.rule_enabled === false ? 'DIRECT' : rule.action;
    if (client.mode === 'curl' && entry.target_kind === 'domain') client.remote_ip ??= DOMAIN;
    return { rule_set: [{ ...rule, action: transition?.[0] ?? rule.action }], client };
  }
  const [first, second] = transition ?? [
    entry.first_expected_action ?? rule.action,
    entry.second_expected_action ?? rule.action,
  ];
  const protocols = protocolsOf(client);
  return {
    rule_set: [
      { ...rule, rule_key: 'first', ports: [PORT_B], protocol: protocols[0], action: first },
      { ...rule, rule_key: 'second', ports: [PORT_A], protocol: protocols[1], action: second },
    ],
    client: { first_expected_action: first, second_expected_action: second, ...client },
  };
}

/** The protocols of a client's first and second flow. */
export function protocolsOf({ mode, protocol, first_protocol, second_protocol }: Client): ('TCP' | 'UDP')[] {
  const first = first_protocol ?? (protocol === 'UDP' ? 'UDP' : 'TCP');
  const other = first === 'TCP' ? 'UDP' : 'TCP';
  return [first, second_protocol ?? (mode === 'issue209' ? other : first)];
}

export function expandEntry(
  id: string,
  given: Overrides,
  defaults: Overrides,
  group: string,
  place: Place,
): Definition {
  const entry = { ...defaults, ...given };
  const { protocol = 'TCP', family = 4, action = 'DIRECT', socket_mode = 'connected', selector = 'basename' } = entry;
  const coverage_group = entry.coverage_group ?? group;
  const derivedTags = [coverage_group, protocol, `ipv${family}`, action, socket_mode, `selector-${selector}`];
  const { rule_set, client } = rulesAndClient(entry, place);
  return {
    rule_set,
    ...only(entry, fullSchema.shape),
    schema_version: SCHEMA_VERSION,
    scenario_id: id,
    coverage_group,
    tags: [...(defaults.tags ?? []), ...(given.tags ?? []), ...derivedTags.map((tag) => tag.toLowerCase())],
    requires: [...(defaults.requires ?? []), ...(given.requires ?? [])],
    ...(!entry.steps && { client }),
    ...(entry.mock_status && { mock: { expected_status: entry.mock_status } }),
  };
}
