import { value } from 'everypath';
import { ANYTHING, checkFields, type Rule as FieldRule, wholeNumber } from 'everypath/packs';
import { DEFAULT_PRIORITY } from '../../../../invariants/openflow/describe.js';
import type { Header, Match, PacketAction, Rewrite, Rule } from '../../../../invariants/openflow/protocol.js';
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

const STRING: FieldRule = ['a string', (item) => typeof item === 'string'];
const NUMBER: FieldRule = ['a number', (item) => typeof item === 'number'];
const ADDRESS_FIELDS = alike(['src', 'dst', 'srcIp', 'dstIp'], STRING);
const MATCHED_FIELDS = { ...ADDRESS_FIELDS, type: STRING, protocol: STRING, srcPort: NUMBER, dstPort: NUMBER };
export const HEADER_FIELDS = { ...MATCHED_FIELDS, kind: STRING, seq: NUMBER };
const PRIORITY = wholeNumber(0, 0xffff);

/** The match for this header alone, and for this port if one is given. */
export function exactMatch(header: Header, inPort?: number): Match {
  return defined({
    ...Object.fromEntries(Object.keys(MATCHED_FIELDS).map((field) => [field, header[field as keyof Header]])),
    inPort,
  });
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
  const match = checkedFields('a match', given, { ...MATCHED_FIELDS, inPort: NUMBER });
  // This throws on what is no prefix.
  for (const address of [match.srcIp, match.dstIp]) if (address?.includes('/')) inPrefix(address, address);
  return match;
}

export function checkedPriority(priority: number): number {
  checkFields('a rule', { priority }, { priority: PRIORITY });
  return priority;
}

export function checkedActions(topology: Topology, sw: string, actions: readonly PacketAction[]): PacketAction[] {
  if (!Array.isArray(actions)) throw new Error(`actions must be a list, such as [output(1)], not ${shown(actions)}`);
  return actions.map(unordered).map((action: PacketAction) => {
    checkFields('an action', action, { output: ANYTHING, rewrite: ANYTHING });
    if (Object.keys(action).length !== 1) throw new Error('an action is either one output or one rewrite');
    if ('rewrite' in action) return rewrite(checkedFields('a rewrite', action.rewrite, ADDRESS_FIELDS));
    if (!['flood', 'controller', 'in_port'].includes(action.output as string))
      topology.peer(sw, action.output as number);
    return { output: action.output };
  });
}

export type RuleOptions = Omit<Rule, 'priority'> & { priority?: number };

export function checkedRule(topology: Topology, sw: string, rule: RuleOptions): Rule {
  checkFields('a rule', unordered(rule), alike(['match', 'actions', 'priority', 'permanent'], ANYTHING));
  return {
    match: checkedMatch(rule.match),
    actions: checkedActions(topology, sw, rule.actions),
    priority: checkedPriority(rule.priority ?? DEFAULT_PRIORITY),
    ...(rule.permanent && { permanent: true }),
  };
}
