// The bodies of OpenFlow 1.0 messages, laid out as in section 5 of the OpenFlow Switch Specification 1.0.0.
import type { Match, Packet, PacketAction, Reason, Rule } from '../../../../invariants/openflow/index.js';
import { encodeIp, type Frames, pack } from './frames.js';

export const TYPE = {
  hello: 0,
  error: 1,
  echoRequest: 2,
  echoReply: 3,
  featuresRequest: 5,
  setConfig: 9,
  packetIn: 10,
  portStatus: 12,
  packetOut: 13,
  flowMod: 14,
  portMod: 15,
  statsRequest: 16,
  barrierRequest: 18,
};

const PORT = { in_port: 0xfff8, flood: 0xfffb, controller: 0xfffd, none: 0xffff };
const FLOW_MOD = { add: 0, delete: 3, deleteStrict: 4 };
const WILDCARD = { inPort: 1, src: 4, dst: 8, type: 16, protocol: 32, srcPort: 64, dstPort: 128 };
/** The VLAN, its priority and the type of service, which the model lacks. */
const ALWAYS_WILD = 2 | (1 << 20) | (1 << 21);
const NO_BUFFER = 0xffff_ffff;
const WHOLE_PACKET = 0xffff;
const NO_FORWARDING = 1 << 5;
const PORT_BYTES = 48;

const zeros = (count: number): Buffer => Buffer.alloc(count);

/** An address, and how many of its low bits are ignored. */
function encodePrefix(prefix = '0.0.0.0/0'): [Buffer, number] {
  const [address, length = 32] = prefix.split('/');
  return [encodeIp(address), 32 - Number(length)];
}

function encodeMatch({ macs, types, protocols }: Frames, match: Match): Buffer {
  const [[srcIp, srcWild], [dstIp, dstWild]] = [encodePrefix(match.srcIp), encodePrefix(match.dstIp)];
  let wildcards = ALWAYS_WILD | (srcWild << 8) | (dstWild << 14);
  for (const [field, bit] of Object.entries(WILDCARD)) if (!(field in match)) wildcards |= bit;
  const code = (codes: Frames['macs'], word?: string): number => (word === undefined ? 0 : codes.encode(word));
  const link = pack([2, match.inPort ?? 0], [6, code(macs, match.src)], [6, code(macs, match.dst)], zeros(4));
  const network = pack([2, code(types, match.type)], zeros(1), [1, code(protocols, match.protocol)], zeros(2));
  return pack([4, wildcards], link, network, srcIp, dstIp, [2, match.srcPort ?? 0], [2, match.dstPort ?? 0]);
}

function encodeAction({ macs }: Frames, action: PacketAction): Buffer[] {
  const withHeader = (type: number, body: Buffer): Buffer => pack([2, type], [2, body.length + 4], body);
  if ('output' in action) {
    const port = typeof action.output === 'number' ? action.output : PORT[action.output];
    return [withHeader(0, pack([2, port], [2, WHOLE_PACKET]))];
  }
  return Object.entries(action.rewrite).map(([field, value]) =>
    withHeader(
      4 + ['src', 'dst', 'srcIp', 'dstIp'].indexOf(field),
      field.endsWith('Ip') ? encodeIp(value) : pack([6, macs.encode(value)], zeros(6)),
    ),
  );
}

const encodeActions = (frames: Frames, actions: readonly PacketAction[]): Buffer =>
  pack(...actions.flatMap((action) => encodeAction(frames, action)));

export function flowMod(frames: Frames, command: keyof typeof FLOW_MOD, rule: Partial<Rule>): Buffer {
  const { match = {}, priority = 0, actions = [] } = rule;
  const fixed = pack(
    zeros(8),
    [2, FLOW_MOD[command]],
    zeros(4),
    [2, priority],
    [4, NO_BUFFER],
    [2, PORT.none],
    zeros(2),
  );
  return pack(encodeMatch(frames, match), fixed, encodeActions(frames, actions));
}

export function packetOut(frames: Frames, packet: Packet, actions: readonly PacketAction[], inPort?: number): Buffer {
  const encoded = encodeActions(frames, actions);
  return pack([4, NO_BUFFER], [2, inPort || PORT.none], [2, encoded.length], encoded, frames.encode(packet));
}

export const WANT_WHOLE_PACKETS: Buffer = pack([2, 0], [2, WHOLE_PACKET]);

export const portMod = (port: number, address: Buffer, forwards: boolean): Buffer =>
  pack([2, port], address, [4, forwards ? 0 : NO_FORWARDING], [4, NO_FORWARDING], zeros(8));

export const ruleCountRequest = (frames: Frames): Buffer =>
  pack([2, 2], zeros(2), encodeMatch(frames, {}), [1, 0xff], zeros(1), [2, PORT.none]);

export const readRuleCount = (reply: Buffer): number => reply.readUInt32BE(20);

export function readPacketIn(frames: Frames, body: Buffer): { port: number; reason: Reason; packet: Packet } {
  const port = body.readUInt16BE(6);
  return {
    port: port < PORT.in_port ? port : 0,
    reason: body[8] === 0 ? 'no_match' : 'action',
    packet: frames.decode(body.subarray(10)),
  };
}

export interface PortDescription {
  port: number;
  address: Buffer;
  up: boolean;
}

function readPort(body: Buffer, at: number): PortDescription {
  const isDown = (body.readUInt32BE(at + 24) | body.readUInt32BE(at + 28)) & 1;
  return { port: body.readUInt16BE(at), address: body.subarray(at + 2, at + 8), up: !isDown };
}

export const readPortStatus = (body: Buffer): PortDescription => readPort(body, 8);

export const readFeaturePorts = (body: Buffer): PortDescription[] =>
  Array.from({ length: (body.length - 24) / PORT_BYTES }, (_, index) => readPort(body, 24 + index * PORT_BYTES));
