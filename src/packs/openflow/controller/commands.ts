import { value } from 'everypath';
import { ANYTHING, BOOLEAN, checkFields, type Rule as FieldRule, TEXT, wholeNumber } from 'everypath/packs';
import { DEFAULT_PRIORITY } from '../../../../invariants/openflow/describe.js';
import type { Header, Match, PacketAction, Rewrite, Rule, Version } from '../../../../invariants/openflow/protocol.js';
import { alike, defined, shown, unordered } from '../network/checks.js';
import { inPrefix } from '../network/flow-table.js';
import type { Topology } from '../network/topology.js';

/** As in OpenFlow, this sends nothing to the port that the packet came from: that takes `IN_PORT`. */
export const output = (port: number): PacketAction => ({ output: port });
export const rewrite = (addresses: Rewrite): PacketAction => ({ rewrite: addresses });
/** Every port but the one that the packet came from. */
export const FLOOD: PacketAction = value({ output: 'flood' });
export const TO_CONTROLLER: PacketAction = value({ output: 'controller' });
export const IN_PORT: PacketAction = value({ output: 'in_port' });
/** Has a packet from the controller looked up as if it had just come in. */
export const TO_TABLE: PacketAction = value({ output: 'table' });

const STRING: FieldRule = ['a string', (item) => typeof item === 'string'];
const NUMBER: FieldRule = ['a number', (item) => typeof item === 'number'];
const ADDRESS_FIELDS = alike(['src', 'dst', 'srcIp', 'dstIp'], STRING);
const MATCHED_FIELDS = { ...ADDRESS_FIELDS, type: STRING, protocol: STRING, srcPort: NUMBER, dstPort: NUMBER };
export const VLAN = wholeNumber(0, 4095);
const vlanOr = (...words: string[]): FieldRule => [
  `${VLAN[0]}, or ${words.map((word) => `"${word}"`).join(' or ')}`,
  (item) => words.includes(item as string) || VLAN[1](item),
];
export const HEADER_FIELDS = { ...MATCHED_FIELDS, vlan: VLAN, kind: STRING, seq: NUMBER };
const PRIORITY = wholeNumber(0, 0xffff);

export const TABLE = wholeNumber(0, 253);

/** What a switch is to the commands that it gets. */
export interface Dialect {
  readonly topology: Topology;
  readonly version: Version;
  /** Whether any host has an IP address. */
  readonly hasIps: boolean;
}

const isIp = ({ type }: Match): boolean => type === 'ip';
const hasAddresses = ({ type }: Match): boolean => type === 'ip' || type === 'arp';
const hasPorts = (match: Match): boolean => isIp(match) && ['tcp', 'udp', 'sctp'].includes(match.protocol ?? '');
/** A field exists only in some packets, and a match may name it only together with what says so. */
const PREREQUISITES: Record<string, [needs: string, holds: (match: Match) => boolean]> = {
  protocol: ["type: 'ip'", isIp],
  srcIp: ["type: 'ip' or 'arp'", hasAddresses],
  dstIp: ["type: 'ip' or 'arp'", hasAddresses],
  srcPort: ["type: 'ip' and protocol: 'tcp' or 'udp'", hasPorts],
  dstPort: ["type: 'ip' and protocol: 'tcp' or 'udp'", hasPorts],
};
const fieldsOf = (match: Match): (keyof Match & keyof Header)[] =>
  Object.keys(MATCHED_FIELDS).filter((field) => PREREQUISITES[field]?.[1](match) ?? true) as never;

/** The match for this header alone, and for this port if one is given. */
export function exactMatch(header: Header, inPort?: number): Match {
  return defined({
    ...Object.fromEntries(fieldsOf(header).map((field) => [field, header[field]])),
    vlan: header.vlan,
    inPort,
  });
}

function isExact(match: Match, { hasIps }: Dialect): boolean {
  const isWild = (field: keyof Match): boolean => {
    const given = match[field];
    if (field !== 'srcIp' && field !== 'dstIp') return given === undefined;
    return given === undefined ? hasIps : /\/(?!32$)/.test(String(given));
  };
  return match.inPort !== undefined && match.vlan !== 'any' && !fieldsOf(match).some(isWild);
}

function checkedFields<Fields extends object>(what: string, given: Fields, rules: Record<string, FieldRule>): Fields {
  const all = unordered(given);
  checkFields(what, all, rules);
  return value(defined(all)) as Fields;
}

export function checkedHeader<Given extends Header>(given: Given): Given {
  const header = checkedFields('a packet', given, { ...HEADER_FIELDS, id: STRING, hops: NUMBER });
  const missing = ['src', 'dst', 'type'].find((field) => !(field in header));
  if (missing) throw new Error(`a packet needs a "${missing}", and ${shown(header)} has none`);
  return header;
}

export function checkedMatch(given: Match): Match {
  const match = checkedFields('a match', given, { ...MATCHED_FIELDS, vlan: vlanOr('none', 'any'), inPort: NUMBER });
  for (const [field, [needs, holds]] of Object.entries(PREREQUISITES)) {
    if (field in match && !holds(match))
      throw new Error(`a match on ${field} needs ${needs}, and ${shown(match)} has not`);
  }
  // This throws on what is no prefix.
  for (const address of [match.srcIp, match.dstIp]) if (address?.includes('/')) inPrefix(address, address);
  return match;
}

export function checkedPriority(priority: number): number {
  checkFields('a rule', { priority }, { priority: PRIORITY });
  return priority;
}

export function checkedActions({ topology }: Dialect, sw: string, actions: readonly PacketAction[]): PacketAction[] {
  if (!Array.isArray(actions)) throw new Error(`actions must be a list, such as [output(1)], not ${shown(actions)}`);
  return actions.map(unordered).map((action: PacketAction) => {
    checkFields('an action', action, { output: ANYTHING, rewrite: ANYTHING, pushVlan: VLAN, unbuffered: BOOLEAN });
    if (Object.keys(action).filter((key) => key !== 'unbuffered').length !== 1) {
      throw new Error('an action is either one output or one rewrite');
    }
    if ('rewrite' in action)
      return rewrite(checkedFields('a rewrite', action.rewrite, { ...ADDRESS_FIELDS, vlan: vlanOr('none') }));
    if ('output' in action && !['flood', 'controller', 'in_port', 'table'].includes(action.output as string)) {
      topology.peer(sw, action.output as number);
    }
    return action;
  });
}

export type RuleOptions = Omit<Rule, 'priority'> & { priority?: number };

const RULE_FIELDS = {
  ...alike(['match', 'actions', 'priority', 'permanent'], ANYTHING),
  ...alike(['idleTimeout', 'hardTimeout'], wholeNumber(0, 0xffff)),
  ...alike(['table', 'goto'], TABLE),
  exact: BOOLEAN,
  cookie: TEXT,
};

/** OpenFlow 1.3 refuses an action on a header that the match does not promise. */
function checkConsistency(match: Match, actions: readonly PacketAction[]): void {
  let isTagged = match.vlan !== undefined && match.vlan !== 'none';
  for (const action of actions) {
    const { srcIp, dstIp, vlan } = 'rewrite' in action ? action.rewrite : ({} as Rewrite);
    if ((srcIp ?? dstIp) !== undefined && !isIp(match))
      throw new Error("a rule that rewrites an IP address must match type: 'ip'");
    if (vlan === 'none' && !isTagged) throw new Error('a rule that strips a VLAN tag must match one');
    if (vlan !== undefined || 'pushVlan' in action) isTagged = vlan !== 'none';
  }
}

export function checkedRule(dialect: Dialect, sw: string, rule: RuleOptions): Rule {
  checkFields('a rule', unordered(rule), RULE_FIELDS);
  const [match, actions] = [checkedMatch(rule.match), checkedActions(dialect, sw, rule.actions)];
  const { table = 0, goto, idleTimeout, hardTimeout, permanent } = rule;
  if (dialect.version === '1.3') checkConsistency(match, actions);
  else if (table > 0 || goto !== undefined || match.vlan === 'any') {
    throw new Error("several tables, and vlan: 'any', need version: '1.3' in the network");
  }
  if (goto !== undefined && goto <= table)
    throw new Error(`a rule of table ${table} may go only to a later one, not to ${goto}`);
  if (permanent && (idleTimeout || hardTimeout)) throw new Error('a permanent rule has no timeout');
  if (actions.some((action) => 'output' in action && action.output === 'table')) {
    throw new Error('only a packet from the controller may be sent to the table');
  }
  return defined({
    match,
    actions,
    priority: checkedPriority(rule.priority ?? DEFAULT_PRIORITY),
    permanent: Boolean(permanent) || undefined,
    idleTimeout: idleTimeout || undefined,
    hardTimeout: hardTimeout || undefined,
    table: table || undefined,
    goto,
    exact: (dialect.version === '1.0' && (rule.exact ?? isExact(match, dialect))) || undefined,
    cookie: rule.cookie,
  });
}
