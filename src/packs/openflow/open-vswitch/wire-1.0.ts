// The bodies of OpenFlow 1.0 messages, laid out as in section 5 of the OpenFlow Switch Specification 1.0.0.
import type { Match, PacketAction } from '../../../../invariants/openflow/index.js';
import { matchOf } from '../network/flow-table.js';
import { encodeIp, type Frames, pack } from '../network/frames.js';
import {
  encodePrefix,
  flowModOf,
  NO_BUFFER_ID,
  NO_FORWARDING,
  PORTS,
  type PortDescription,
  WHOLE_PACKET,
  type Wire,
  zeros,
} from './wire.js';

const WILDCARD = { inPort: 1, vlan: 2, src: 4, dst: 8, type: 16, protocol: 32, srcPort: 64, dstPort: 128 };
/** The VLAN's priority and the type of service, which the model lacks. */
const ALWAYS_WILD = (1 << 20) | (1 << 21);
const NO_VLAN = 0xffff;
const PORT_BYTES = 48;

const portOf = (port: number | string): number => (typeof port === 'number' ? port : PORTS[port]);

function encodeMatch({ macs, types, protocols }: Frames, match: Match, hasWildcards = true): Buffer {
  const [[srcIp, srcWild], [dstIp, dstWild]] = [encodePrefix(match.srcIp), encodePrefix(match.dstIp)];
  let wildcards = ALWAYS_WILD | (srcWild << 8) | (dstWild << 14);
  for (const [field, bit] of Object.entries(WILDCARD)) if (!(field in match)) wildcards |= bit;
  const code = (codes: Frames['macs'], word?: string): number => (word === undefined ? 0 : codes.encode(word));
  const vlan = typeof match.vlan === 'number' ? match.vlan : NO_VLAN;
  const link = pack(
    [2, match.inPort ?? 0],
    [6, code(macs, match.src)],
    [6, code(macs, match.dst)],
    [2, vlan],
    zeros(2),
  );
  const network = pack([2, code(types, match.type)], zeros(1), [1, code(protocols, match.protocol)], zeros(2));
  return pack(
    [4, hasWildcards ? wildcards : 0],
    link,
    network,
    srcIp,
    dstIp,
    [2, match.srcPort ?? 0],
    [2, match.dstPort ?? 0],
  );
}

function encodeAction({ macs }: Frames, action: PacketAction): Buffer[] {
  const withHeader = (type: number, body: Buffer): Buffer => pack([2, type], [2, body.length + 4], body);
  if ('output' in action) return [withHeader(0, pack([2, portOf(action.output)], [2, WHOLE_PACKET]))];
  return Object.entries('rewrite' in action ? action.rewrite : { vlan: action.pushVlan }).map(([field, given]) => {
    if (field === 'vlan')
      return given === 'none' ? withHeader(3, zeros(4)) : withHeader(1, pack([2, Number(given)], zeros(2)));
    const body = field.endsWith('Ip') ? encodeIp(String(given)) : pack([6, macs.encode(String(given))], zeros(6));
    return withHeader(4 + ['src', 'dst', 'srcIp', 'dstIp'].indexOf(field), body);
  });
}

const encodeActions = (frames: Frames, actions: readonly PacketAction[]): Buffer =>
  pack(...actions.flatMap((action) => encodeAction(frames, action)));

function readPort(body: Buffer, at: number): PortDescription {
  const isDown = (body.readUInt32BE(at + 24) | body.readUInt32BE(at + 28)) & 1;
  return { port: body.readUInt16BE(at), address: body.subarray(at + 2, at + 8), up: !isDown };
}

export const WIRE_1_0: Wire = {
  version: 1,
  barrier: [18],
  portsRequest: [5],
  readPorts: (body) =>
    Array.from({ length: (body.length - 24) / PORT_BYTES }, (_, index) => readPort(body, 24 + index * PORT_BYTES)),
  readPortStatus: (body) => readPort(body, 8),
  portMod: (port, address, forwards) => [
    15,
    pack([2, port], address, [4, forwards ? 0 : NO_FORWARDING], [4, NO_FORWARDING], zeros(8)),
  ],
  flowMod(frames, command) {
    const rule =
      command.type === 'flow_add' ? command.rule : { ...command, priority: command.priority ?? 0, actions: [] };
    const { exact, actions } = rule as { exact?: boolean; actions: PacketAction[] };
    // The switch itself ranks a match with no wildcard first. Only TCP and UDP can have one, as the model matches no
    // ICMP type and no ARP operation; the rest get the priority that the switch would give them.
    const isWhole = exact && rule.match.dstPort !== undefined;
    const priority = exact && !isWhole ? 0xffff : rule.priority;
    const outPort = portOf((command.type === 'flow_delete' ? command.outPort : undefined) ?? 'none');
    const fixed = pack(
      zeros(8),
      [2, flowModOf(command)],
      zeros(4),
      [2, priority],
      [4, NO_BUFFER_ID],
      [2, outPort],
      zeros(2),
    );
    return pack(encodeMatch(frames, matchOf(rule), !isWhole), fixed, encodeActions(frames, actions));
  },
  packetOut(frames, packet, actions, inPort) {
    const encoded = encodeActions(frames, actions);
    return pack([4, NO_BUFFER_ID], [2, inPort || PORTS.none], [2, encoded.length], encoded, frames.encode(packet));
  },
  readPacketIn(frames, body) {
    const port = body.readUInt16BE(6);
    return {
      port: port < PORTS.in_port ? port : 0,
      reason: body[8] === 0 ? 'no_match' : 'action',
      packet: frames.decode(body.subarray(10)),
    };
  },
  ruleCountRequest: (frames) => [
    16,
    pack([2, 2], zeros(2), encodeMatch(frames, {}), [1, 0xff], zeros(1), [2, PORTS.none]),
  ],
  readRuleCount: (reply) => reply.readUInt32BE(20),
};
