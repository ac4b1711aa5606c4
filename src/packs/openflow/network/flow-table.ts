import { createRequire } from 'node:module';
import { memoize, value } from 'everypath';
import { describeMatch } from '../../../../invariants/openflow/describe.js';
import type { Header, Match, Rule } from '../../../../invariants/openflow/protocol.js';

export function parsePrefix(text: string): [import('ipaddr.js').IPv4, number] {
  // Loaded here, since most applications match no prefixes.
  const ipaddr = createRequire(import.meta.url)('ipaddr.js') as typeof import('ipaddr.js');
  const prefix = text.includes('/') ? text : `${text}/32`;
  if (!ipaddr.IPv4.isValidCIDRFourPartDecimal(prefix)) throw new Error(`"${text}" is no IPv4 address or prefix`);
  return ipaddr.IPv4.parseCIDR(prefix);
}

const isInside = memoize((address: string, prefix: string): boolean => {
  const [[inner, innerBits], [outer, outerBits]] = [parsePrefix(address), parsePrefix(prefix)];
  return innerBits >= outerBits && inner.match(outer, outerBits);
});

/** Whether an address, or a prefix, lies inside a prefix. */
export function inPrefix(address: string, prefix: string): boolean {
  return prefix.includes('/') ? isInside(address, prefix) : address === prefix || address === `${prefix}/32`;
}

/** Whether all that `narrow` matches is matched by `wide`. A packet with its port is the narrowest match. */
export function covers(wide: Match, narrow: Match): boolean {
  return Object.entries(wide).every(([field, wanted]) => {
    const given = narrow[field as keyof Match];
    const isAddress = field === 'srcIp' || field === 'dstIp';
    return isAddress && given !== undefined ? inPrefix(String(given), String(wanted)) : given === wanted;
  });
}

/** The matching rules of the highest priority. OpenFlow lets a switch take any one of them. */
export function lookUp(table: readonly Rule[], header: Header, inPort: number): Rule[] {
  const packet = { ...header, inPort };
  const matching = table.filter(({ match }) => covers(match, packet));
  const highest = Math.max(...matching.map(({ priority }) => priority));
  return matching.filter(({ priority }) => priority === highest);
}

/** Without a priority, removes every rule that `match` covers. With one, only the rule that has exactly both. */
export function withoutRules(table: readonly Rule[], match: Match, priority?: number): Rule[] {
  const isExactly = (rule: Rule): boolean => rule.priority === priority && covers(rule.match, match);
  return value(
    table.filter((rule) => !(covers(match, rule.match) && (priority === undefined || isExactly(rule)))),
  ) as Rule[];
}

/** The order of a table means nothing, so one canonical order merges the states that differ only in it. */
export function withRule(table: readonly Rule[], rule: Rule, canonical: boolean): Rule[] {
  const rules = [...withoutRules(table, rule.match, rule.priority), rule];
  if (canonical)
    rules.sort((a, b) => b.priority - a.priority || (describeMatch(a.match) < describeMatch(b.match) ? -1 : 1));
  return value(rules) as Rule[];
}
