// Turns a catalog's compact entry into the full scenario that it stands for.
import { protocolsOf } from './client-steps.js';
import { type Place, validated, within } from './document.js';
import { type Action, action as actionSchema, type RuleDefinition, SCHEMA_VERSION } from './fields.js';
import { BASENAME, CURL_BASENAME, CURL_PATH, DOMAIN, endpointAddress, FULL_PATH, PORT_A, PORT_B } from './names.js';
import { type Client, type Definition, fullSchema, type Overrides, trafficSchema } from './scenario.js';
import { inOurWords, reshapedSteps, whyUnimplemented } from './testlab.js';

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
    action: entry.rule_action ?? entry.action ?? 'DIRECT',
    enabled: entry.rule_enabled,
    ...(entry.profile_expectation === 'invalid-missing-proxy-config' && { proxy_config_id: MISSING_PROXY }),
  };
}

/** The rules that stand after an entry's own. */
function laterRules(entry: Overrides): RuleDefinition[] {
  const rule = baseRule({ ...entry, rule_enabled: undefined });
  const host = endpointAddress(entry.family, entry.topology);
  const later = [
    { ...rule, rule_key: 'fallback', host, domains: [], action: entry.fallback_action },
    { ...rule, rule_key: 'overlap', action: entry.overlap_action },
    { ...rule, rule_key: 'watch-enable', ports: [PORT_B], action: entry.watch_enable_action },
  ];
  return later.flatMap(({ action, ...rest }) => (action ? [{ ...rest, action }] : []));
}

function rulesAndClient(entry: Overrides, place: Place): { rule_set: RuleDefinition[]; client: Client } {
  const transition = transitionOf(entry.transition, within(place, 'transition'));
  const rule = baseRule(entry);
  const client: Client = only(entry, trafficSchema.shape);
  client.mode ??= transition && !entry.steps ? 'issue206' : 'single';
  if (client.mode !== 'issue206' && client.mode !== 'issue209') {
    const next = entry.fallback_action ?? entry.overlap_action ?? 'DIRECT';
    client.expected_action ??=
      (entry.rule_action && entry.action) ?? (entry.rule_enabled === false ? next : rule.action);
    if (client.mode === 'curl' && entry.target_kind === 'domain') client.remote_ip ??= DOMAIN;
    return { rule_set: [{ ...rule, action: transition?.[0] ?? rule.action }, ...laterRules(entry)], client };
  }
  const [first, second] = transition ?? [
    entry.first_expected_action ?? rule.action,
    entry.second_expected_action ?? rule.action,
  ];
  const protocols = protocolsOf(client).map((each) =>
    client.mode === 'issue209' && rule.protocol === 'BOTH' ? 'BOTH' : each,
  );
  return {
    rule_set: [
      { ...rule, rule_key: 'first', ports: [PORT_B], protocol: protocols[0], action: first },
      { ...rule, rule_key: 'second', ports: [PORT_A], protocol: protocols[1], action: second },
    ],
    client: { first_expected_action: first, second_expected_action: second, ...client },
  };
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
  const meant = inOurWords(entry);
  const { rule_set, client } = rulesAndClient(meant, place);
  const steps = entry.steps ?? reshapedSteps(meant, client);
  const status = entry.implementation_status ?? (entry.implementation_reason ? 'DECLARATIVE_ONLY' : 'EXECUTABLE');
  const obstacle = status === 'EXECUTABLE' && whyUnimplemented(meant);
  return {
    rule_set,
    ...only(meant, fullSchema.shape),
    ...(obstacle && { implementation_status: 'DECLARATIVE_ONLY', implementation_reason: obstacle }),
    schema_version: SCHEMA_VERSION,
    scenario_id: id,
    coverage_group,
    tags: [...(defaults.tags ?? []), ...(given.tags ?? []), ...derivedTags.map((tag) => tag.toLowerCase())],
    requires: [...(defaults.requires ?? []), ...(given.requires ?? [])],
    ...(steps ? { steps } : { client }),
    ...(entry.mock_status && { mock: { expected_status: entry.mock_status } }),
  };
}
