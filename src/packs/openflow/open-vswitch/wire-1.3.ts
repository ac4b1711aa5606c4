// The bodies of OpenFlow 1.3 messages, laid out as in section 7 of the OpenFlow Switch Specification 1.3.
import type { Match, PacketAction } from '../../../../invariants/openflow/index.js';
import { type Frames, pack } from '../network/frames.js';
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

const ACTION = { output: 0, pushVlan: 17, popVlan: 18, setField: 25 };
const INSTRUCTION = { goto: 1, apply: 4 };
const MULTIPART = 18;
const VLAN_PRESENT = 0x1000;
const [ALL_TABLES, ANY_GROUP, RESERVED_PORTS, PORT_BYTES] = [0xff, 0xffff_ffff, 0xffff_0000, 64];
/** The number of each protocol's source field. Its destination is the next. */
const SOURCE_FIELDS: Record<string, number> = { ip: 11, arp: 22, tcp: 13, udp: 15, sctp: 17 };

const portOf = (port: number | string): number => (typeof port === 'number' ? port : RESERVED_PORTS + PORTS[port]);
const padded = (bytes: Buffer): Buffer => pack(bytes, zeros(-bytes.length & 7));

function item(type: number, ...parts: Parameters<typeof pack>): Buffer {
  const body = pack(...parts);
  return padded(pack([2, type], [2, (body.length + 11) & ~7], body));
}

const field = (number: number, given: Buffer, mask = zeros(0)): Buffer =>
  pack([2, 0x8000], [1, 2 * number + Number(mask.length > 0)], [1, given.length + mask.length], given, mask);

/** In an order that has each after its prerequisites. */
function fieldsOf({ macs, types, protocols }: Frames, match: Match, type = match.type): Buffer[] {
  const number = (code: number, width: number, given?: number): Buffer[] =>
    given === undefined ? [] : [field(code, pack([width, given]))];
  const word = (code: number, width: number, codes: Frames['macs'], given?: string): Buffer[] =>
    given === undefined ? [] : number(code, width, codes.encode(given));
  const prefix = (code: number, given?: string): Buffer[] => {
    const [address, ignored] = encodePrefix(given);
    const mask = 2 ** 32 - 2 ** ignored;
    if (mask === 0) return [];
    return [field(code, pack([4, (address.readUInt32BE() & mask) >>> 0]), ignored > 0 ? pack([4, mask]) : undefined)];
  };
  const { vlan } = match;
  const [addresses, ports] = [SOURCE_FIELDS[type ?? ''], SOURCE_FIELDS[match.protocol ?? '']];
  const present = pack([2, VLAN_PRESENT]);
  return [
    number(0, 4, match.inPort),
    word(3, 6, macs, match.dst),
    word(4, 6, macs, match.src),
    word(5, 2, types, match.type),
    vlan === 'any'
      ? [field(6, present, present)]
      : number(6, 2, vlan === 'none' ? 0 : vlan === undefined ? vlan : vlan | VLAN_PRESENT),
    word(10, 1, protocols, match.protocol),
    prefix(addresses, match.srcIp),
    prefix(addresses + 1, match.dstIp),
    number(ports, 2, match.srcPort),
    number(ports + 1, 2, match.dstPort),
  ].flat();
}

function encodeMatch(frames: Frames, match: Match): Buffer {
  const fields = pack(...fieldsOf(frames, match));
  return padded(pack([2, 1], [2, fields.length + 4], fields));
}

function encodeActions(frames: Frames, actions: readonly PacketAction[], { vlan }: Match): Buffer {
  let isTagged = vlan !== undefined && vlan !== 'none';
  const encoded = actions.flatMap((action) => {
    if ('output' in action) return [item(ACTION.output, [4, portOf(action.output)], [2, WHOLE_PACKET], zeros(6))];
    const { vlan: tag, ...addresses } = 'rewrite' in action ? action.rewrite : { vlan: action.pushVlan };
    const isPushed = typeof tag === 'number' && !isTagged;
    if (tag !== undefined) isTagged = tag !== 'none';
    const fields = fieldsOf(frames, { ...addresses, vlan: tag === 'none' ? undefined : tag }, 'ip');
    return [
      ...(isPushed ? [item(ACTION.pushVlan, [2, 0x8100])] : []),
      ...(tag === 'none' ? [item(ACTION.popVlan)] : []),
      ...fields.map((each) => item(ACTION.setField, each)),
    ];
  });
  return pack(...encoded);
}

function readPort(body: Buffer, at: number): PortDescription {
  const isDown = (body.readUInt32BE(at + 32) | body.readUInt32BE(at + 36)) & 1;
  return { port: body.readUInt32BE(at), address: body.subarray(at + 8, at + 14), up: !isDown };
}

export const WIRE_1_3: Wire = {
  version: 4,
  barrier: [20],
  portsRequest: [MULTIPART, pack([2, 13], zeros(6))],
  readPorts: (body) =>
    Array.from({ length: (body.length - 8) / PORT_BYTES }, (_, index) => readPort(body, 8 + index * PORT_BYTES)),
  readPortStatus: (body) => readPort(body, 8),
  portMod: (port, address, forwards) => [
    16,
    pack([4, port], zeros(4), address, zeros(2), [4, forwards ? 0 : NO_FORWARDING], [4, NO_FORWARDING], zeros(8)),
  ],
  flowMod(frames, command) {
    const {
      match,
      priority = 0,
      table = command.type === 'flow_add' ? 0 : ALL_TABLES,
    } = command.type === 'flow_add' ? command.rule : command;
    const outPort = portOf((command.type === 'flow_delete' ? command.outPort : undefined) ?? 'none');
    const fixed = pack(zeros(16), [1, table], [1, flowModOf(command)], zeros(4), [2, priority], [4, NO_BUFFER_ID]);
    const head = pack(fixed, [4, outPort], [4, ANY_GROUP], zeros(4), encodeMatch(frames, match));
    if (command.type !== 'flow_add') return head;
    const { actions, goto } = command.rule;
    const apply = item(INSTRUCTION.apply, zeros(4), encodeActions(frames, actions, match));
    return pack(head, apply, goto === undefined ? zeros(0) : item(INSTRUCTION.goto, [1, goto]));
  },
  packetOut(frames, packet, actions, inPort) {
    const encoded = encodeActions(frames, actions, packet);
    return pack(
      [4, NO_BUFFER_ID],
      [4, portOf(inPort || 'controller')],
      [2, encoded.length],
      zeros(6),
      encoded,
      frames.encode(packet),
    );
  },
  readPacketIn(frames, body) {
    const matchBytes = body.readUInt16BE(18);
    // The port is the first field of the match.
    const port = matchBytes > 4 && body[22] === 0 ? body.readUInt32BE(24) : 0;
    const packet = frames.decode(body.subarray(16 + ((matchBytes + 7) & ~7) + 2));
    return { port: port < RESERVED_PORTS ? port : 0, reason: body[6] === 0 ? 'no_match' : 'action', packet };
  },
  ruleCountRequest: (frames) => [
    MULTIPART,
    pack(
      [2, 2],
      zeros(6),
      [1, ALL_TABLES],
      zeros(3),
      [4, portOf('none')],
      [4, ANY_GROUP],
      zeros(20),
      encodeMatch(frames, {}),
    ),
  ],
  readRuleCount: (reply) => reply.readUInt32BE(24),
};
