import { createRequire } from 'node:module';
import { memoize, value } from 'everypath';
import { describeMatch } from '../../../../invariants/openflow/describe.js';
import type { Command, Header, Match, Rule } from '../../../../invariants/openflow/protocol.js';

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
  for (const field in wide) {
    const [wanted, given] = [wide[field as keyof Match], narrow[field as keyof Match]];
    if (given === wanted) continue;
    if (given === undefined) return false;
    if (field === 'srcIp' || field === 'dstIp') {
      if (!inPrefix(given as string, wanted as string)) return false;
    } else if (field !== 'vlan' || wanted !== 'any' || given === 'none') return false;
  }
  return true;
}

export const asMatch = (header: Header, inPort: number | undefined): Match => ({ vlan: 'none', ...header, inPort });

const ABOVE_EVERY_PRIORITY = 0x10000;
const rankOf = ({ exact, priority }: Rule): number => (exact ? ABOVE_EVERY_PRIORITY : priority);

/** An exact match has no wildcard, so with no `vlan` it is for packets with no tag. */
export const matchOf = ({ exact, match }: Rule): Match => (exact ? { vlan: 'none', ...match } : match);

/** The matching rules of the highest rank. OpenFlow lets a switch take any one of them. */
export const lookUp = memoize((rules: readonly Rule[], header: Header, inPort: number, table = 0): readonly Rule[] => {
  const packet = asMatch(header, inPort);
  const matching = rules.filter((rule) => (rule.table ?? 0) === table && covers(matchOf(rule), packet));
  const highest = Math.max(...matching.map(rankOf));
  return value(matching.filter((rule) => rankOf(rule) === highest)) as Rule[];
});

type Deletion = Extract<Command, { type: 'flow_delete' }>;

/** Without a priority, a deletion takes every rule that its match covers. With one, only the rule that has both. */
export function deletes({ match, priority, table, outPort }: Deletion, rule: Rule): boolean {
  if (table !== undefined && table !== (rule.table ?? 0)) return false;
  if (outPort !== undefined && !rule.actions.some((action) => 'output' in action && action.output === outPort))
    return false;
  if (!covers(match, matchOf(rule))) return false;
  return priority === undefined || (covers(rule.match, match) && (rule.exact === true || rule.priority === priority));
}

export const replaces = (rule: Rule, old: Rule): boolean =>
  rule.table === old.table &&
  rankOf(rule) === rankOf(old) &&
  covers(matchOf(rule), matchOf(old)) &&
  covers(matchOf(old), matchOf(rule));

const inOrder = (one: Rule, other: Rule): number =>
  (one.table ?? 0) - (other.table ?? 0) ||
  rankOf(other) - rankOf(one) ||
  (describeMatch(one.match) < describeMatch(other.match) ? -1 : 1);

/** The order of a table means nothing, so one canonical order merges the states that differ only in it. */
export const withRule = memoize((table: readonly Rule[], rule: Rule, canonical: boolean): readonly Rule[] => {
  const rules = [...table.filter((old) => !replaces(rule, old)), rule];
  return value(canonical ? rules.sort(inOrder) : rules) as Rule[];
});
