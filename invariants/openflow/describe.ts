import type { Match, Packet, PacketAction, Rule } from './protocol.js';

/** Such as `ping A.1 (A → B)`. */
export function describePacket({ id, kind, type, src, dst, vlan }: Packet): string {
  const name = type === 'arp' && kind ? `ARP ${kind}` : (kind ?? type);
  return `${name} ${id} (${src} → ${dst}${vlan === undefined ? '' : `, VLAN ${vlan}`})`;
}

const describeFields = (fields: object): string =>
  Object.entries(fields)
    .map(([field, value]) => `${field}=${value}`)
    .sort()
    .join(' ');

export const describeMatch = (match: Match): string => describeFields(match) || 'any';

function describeAction(action: PacketAction): string {
  if ('rewrite' in action) return `set ${describeFields(action.rewrite)}`;
  if ('pushVlan' in action) return `push vlan=${action.pushVlan}`;
  return typeof action.output === 'number' ? `port ${action.output}` : action.output;
}

export const describeActions = (actions: readonly PacketAction[]): string =>
  actions.map(describeAction).join(', ') || 'drop';

export const DEFAULT_PRIORITY = 0x8000;

/** Such as `[dst=B inPort=1 ⇒ port 2]`. */
export function describeRule({ match, actions, priority, table, goto, idleTimeout, hardTimeout }: Rule): string {
  const effects = goto === undefined ? [describeActions(actions)] : [...actions.map(describeAction), `table ${goto}`];
  const notes = [
    priority !== DEFAULT_PRIORITY && `priority ${priority}`,
    idleTimeout && `idle ${idleTimeout} s`,
    hardTimeout && `for ${hardTimeout} s`,
  ];
  const body = [`${describeMatch(match)} ⇒ ${effects.join(', ')}`, ...notes.filter(Boolean)].join('; ');
  return `[${table ? `table ${table}: ` : ''}${body}]`;
}
