import { value } from 'everypath';
import { DEFAULT_PRIORITY } from '../../../../invariants/openflow/describe.js';
import type { Header, Match, PacketAction, Rewrite, Rule } from '../../../../invariants/openflow/protocol.js';
import { defined, requireCount, requireFields, shown, unordered } from '../network/checks.js';
import { inPrefix } from '../network/flow-table.js';
import type { Topology } from '../network/topology.js';

/** As in OpenFlow, this sends nothing to the port that the packet came from: that takes `IN_PORT`. */
export const output = (port: number): PacketAction => ({ output: port });
export const rewrite = (addresses: Rewrite): PacketAction => ({ rewrite: addresses });
/** Every port but the one that the packet came from. */
export const FLOOD: PacketAction = value({ output: 'flood' });
export const TO_CONTROLLER: PacketAction = value({ output: 'controller' });
export const IN_PORT: PacketAction = value({ output: 'in_port' });

const ADDRESS_FIELDS = ['src', 'dst', 'srcIp', 'dstIp'];
const MATCHED_FIELDS = [...ADDRESS_FIELDS, 'type', 'protocol', 'srcPort', 'dstPort'];
export const HEADER_FIELDS = [...MATCHED_FIELDS, 'kind', 'seq'];
const NUMBER_FIELDS = ['srcPort', 'dstPort', 'inPort', 'seq', 'hops'];
const MOST_PRIORITY = 0xffff;

/** The match for this header alone, and for this port if one is given. */
export function exactMatch(header: Header, inPort?: number): Match {
  return defined({
    ...Object.fromEntries(MATCHED_FIELDS.map((field) => [field, header[field as keyof Header]])),
    inPort,
  });
}

function checkedFields<Fields extends object>(what: string, given: Fields, known: readonly string[]): Fields {
  const all = unordered(given);
  requireFields(what, all, known);
  const fields = defined(all);
  for (const [field, item] of Object.entries(fields)) {
    const type = NUMBER_FIELDS.includes(field) ? 'number' : 'string';
    if (typeof item !== type) throw new Error(`"${field}" of ${what} must be a ${type}, not ${shown(item)}`);
  }
  return value(fields) as Fields;
}

export function checkedHeader<Given extends Header>(given: Given): Given {
  const header = checkedFields('a packet', given, [...HEADER_FIELDS, 'id', 'hops']);
  const missing = ['src', 'dst', 'type'].find((field) => !(field in header));
  if (missing) throw new Error(`a packet needs a "${missing}", and ${shown(header)} has none`);
  return header;
}

export function checkedMatch(given: Match): Match {
  const match = checkedFields('a match', given, [...MATCHED_FIELDS, 'inPort']);
  // This throws on what is no prefix.
  for (const address of [match.srcIp, match.dstIp]) if (address?.includes('/')) inPrefix(address, address);
  return match;
}

export const checkedPriority = (priority: number): number => requireCount('a priority', priority, MOST_PRIORITY);

export function checkedActions(topology: Topology, sw: string, actions: readonly PacketAction[]): PacketAction[] {
  if (!Array.isArray(actions)) throw new Error(`actions must be a list, such as [output(1)], not ${shown(actions)}`);
  return actions.map(unordered).map((action: PacketAction) => {
    requireFields('an action', action, ['output', 'rewrite']);
    if (Object.keys(action).length !== 1) throw new Error('an action is either one output or one rewrite');
    if ('rewrite' in action) return rewrite(checkedFields('a rewrite', action.rewrite, ADDRESS_FIELDS));
    if (!['flood', 'controller', 'in_port'].includes(action.output as string))
      topology.peer(sw, action.output as number);
    return { output: action.output };
  });
}

export type RuleOptions = Omit<Rule, 'priority'> & { priority?: number };

export function checkedRule(topology: Topology, sw: string, rule: RuleOptions): Rule {
  requireFields('a rule', unordered(rule), ['match', 'actions', 'priority', 'permanent']);
  return {
    match: checkedMatch(rule.match),
    actions: checkedActions(topology, sw, rule.actions),
    priority: checkedPriority(rule.priority ?? DEFAULT_PRIORITY),
    ...(rule.permanent && { permanent: true }),
  };
}
