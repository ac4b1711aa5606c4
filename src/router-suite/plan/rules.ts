import type { Variables } from '../../lab/target/env.js';
import type { Rule } from '../../lab/target/rules.js';
import { printable } from '../../trace/text.js';
import { mistakeAt, type Place, quoted, validated } from '../files/document.js';
import { identifier, type RuleDefinition } from '../files/fields.js';
import { BASENAME } from '../files/names.js';
import { DOMAIN_NAME, hostMatcher, portMatcher } from './patterns.js';
import { resolved } from './variables.js';

export type Locate = (...keys: PropertyKey[]) => Place;

const LISTS = {
  host: { wanted: 'an address, a network or a range', accepts: hostMatcher },
  ports: { wanted: 'a port or a range of ports', accepts: portMatcher },
  domains: { wanted: 'a domain', accepts: (text: string) => DOMAIN_NAME.test(text.replace(/^\*\./, '')) },
};

/** The first PROXY rule that names a proxy which is not configured, or -1. */
export function indexOfMissingProxy(definitions: readonly RuleDefinition[], variables: Variables, at: Locate): number {
  return definitions.findIndex(
    ({ action, proxy_config_id: id }, index) =>
      action === 'PROXY' &&
      id !== undefined &&
      resolved(id, variables, at(index, 'proxy_config_id')) !== variables.PB_SOCKS_PROXY_CONFIG_ID,
  );
}

function resolveRule(definition: RuleDefinition, index: number, variables: Variables, at: Locate): Rule {
  const list = (field: keyof typeof LISTS): string[] => {
    const written = definition[field] ?? [];
    const items = [written].flat().flatMap((template, position) => {
      const place = Array.isArray(written) ? at(field, position) : at(field);
      const texts = resolved(template, variables, place).split(/[;,]/);
      const given = texts.map((text) => text.trim()).filter((text) => text !== '');
      if (given.every((text) => text === '*' || LISTS[field].accepts(text))) return given;
      throw mistakeAt(place, `expected ${LISTS[field].wanted}, not ${quoted(template)}`);
    });
    return items.includes('*') ? [] : items;
  };
  const application = resolved(definition.application ?? BASENAME, variables, at('application')).trim();
  if (application === '' || printable(application) !== application) {
    throw mistakeAt(at('application'), `expected an executable's name or path, not ${quoted(definition.application)}`);
  }
  const proxy =
    definition.action === 'PROXY' ? '' : resolved(definition.proxy_config_id ?? '', variables, at('proxy_config_id'));
  if (!(definition.action === 'PROXY2' ? [''] : ['', '0', variables.PB_SOCKS_PROXY_CONFIG_ID]).includes(proxy)) {
    throw mistakeAt(at('proxy_config_id'), `names no proxy, and would have no effect under ${definition.action}`);
  }
  return {
    key: validated(identifier, definition.rule_key ?? `rule-${index + 1}`, at('rule_key')),
    application,
    hosts: list('host'),
    ports: list('ports'),
    domains: list('domains'),
    protocol: definition.protocol ?? 'BOTH',
    action: definition.action,
    enabled: definition.enabled ?? true,
  };
}

export function resolveRules(definitions: readonly RuleDefinition[], variables: Variables, at: Locate): Rule[] {
  const missing = indexOfMissingProxy(definitions, variables, at);
  if (missing >= 0)
    throw mistakeAt(
      at(missing, 'proxy_config_id'),
      'names no proxy; the first is PB_SOCKS_PROXY_CONFIG_ID, and the action PROXY2 names the second',
    );
  const rules = definitions.map((rule, index) => resolveRule(rule, index, variables, (...keys) => at(index, ...keys)));
  const repeated = rules.findIndex(({ key }, index) => rules.findIndex((rule) => rule.key === key) < index);
  if (repeated >= 0)
    throw mistakeAt(at(repeated, 'rule_key'), `"${rules[repeated].key}" is the key of an earlier rule`);
  return rules;
}
