import { BROADCAST, type Packet } from '../../../../invariants/openflow/index.js';
import { defined } from './checks.js';

/** Unsigned big-endian fields, each with its width in bytes. */
export function pack(...fields: ([width: number, value: number] | Buffer)[]): Buffer {
  return Buffer.concat(
    fields.map((field) => {
      if (Buffer.isBuffer(field)) return field;
      const bytes = Buffer.alloc(field[0]);
      bytes.writeUIntBE(field[1], 0, field[0]);
      return bytes;
    }),
  );
}

/** Gives each of the model's words a number for the wire: a standard one, the one that it spells, or a free one. */
class Codes {
  readonly #codes: Map<string, number>;

  constructor(
    standard: Record<string, number>,
    private next: number,
    private readonly spell = (code: number): string => `0x${code.toString(16)}`,
  ) {
    this.#codes = new Map(Object.entries(standard));
  }

  encode(word: string): number {
    if (!this.#codes.has(word)) {
      const isSpelt = /^(0x[\da-f]+|([\da-f]{2}:){5}[\da-f]{2})$/i.test(word);
      this.#codes.set(word, isSpelt ? Number.parseInt(word.replaceAll(':', ''), 16) : this.next++);
    }
    return this.#codes.get(word) as number;
  }

  decode(code: number): string {
    return [...this.#codes].find(([, each]) => each === code)?.[0] ?? this.spell(code);
  }
}

const spellMac = (code: number): string =>
  code
    .toString(16)
    .padStart(12, '0')
    .replace(/..(?!$)/g, '$&:');
const ANSWERS: Record<string, string> = { request: 'reply', ping: 'pong', syn: 'synack' };
const TAGGED = 0x8100;
const TCP_FLAGS: Record<string, number> = { syn: 0x02, synack: 0x12, ack: 0x10, data: 0x18 };

const ETHERNET_BYTES = 14;
const IP_BYTES = 20;
/** Enough for a TCP header; other protocols leave the rest empty. */
const TRANSPORT_BYTES = 20;
const NO_PROTOCOL = 'none';

export function encodeIp(address = '0.0.0.0'): Buffer {
  if (!/^\d+(\.\d+){3}$/.test(address)) throw new Error(`"${address}" is no IPv4 address, which a real switch needs`);
  return Buffer.from(address.split('.').map(Number));
}

const decodeIp = (frame: Buffer, at: number): string | undefined =>
  frame.readUInt32BE(at) === 0 ? undefined : frame.subarray(at, at + 4).join('.');

/** Packets as Ethernet frames. What no rule can match rides in the payload. No switch checks a checksum, so all are 0. */
export class Frames {
  readonly macs = new Codes({ [BROADCAST]: 0xffff_ffff_ffff }, 1, spellMac);
  readonly types = new Codes({ ip: 0x0800, arp: 0x0806, lldp: 0x88cc }, 0x9001);
  readonly protocols = new Codes({ icmp: 1, tcp: 6, udp: 17, sctp: 132, [NO_PROTOCOL]: 253 }, 200);

  encode(packet: Packet): Buffer {
    const { id, kind, seq, type } = packet;
    const [src, dst] = [this.macs.encode(packet.src), this.macs.encode(packet.dst)];
    const [srcIp, dstIp] = [encodeIp(packet.srcIp), encodeIp(packet.dstIp)];
    const tag = packet.vlan === undefined ? pack() : pack([2, TAGGED], [2, packet.vlan]);
    const ethernet = pack([6, dst], [6, src], tag, [2, this.types.encode(type)]);
    const payload = Buffer.from(JSON.stringify({ id, kind, seq }));
    if (type === 'arp') {
      const preamble = pack([2, 1], [2, 0x0800], [1, 6], [1, 4], [2, kind === 'reply' ? 2 : 1]);
      return pack(ethernet, preamble, [6, src], srcIp, [6, dst], dstIp, payload);
    }
    if (type !== 'ip') return pack(ethernet, payload);
    const transport = Buffer.alloc(TRANSPORT_BYTES);
    if (packet.protocol === 'icmp') transport[0] = kind === 'pong' ? 0 : 8;
    else pack([2, packet.srcPort ?? 0], [2, packet.dstPort ?? 0]).copy(transport);
    if (packet.protocol === 'tcp') transport.set([(TRANSPORT_BYTES / 4) << 4, TCP_FLAGS[kind ?? ''] ?? 0], 12);
    if (packet.protocol === 'udp') transport.writeUInt16BE(TRANSPORT_BYTES + payload.length, 4);
    const length = IP_BYTES + TRANSPORT_BYTES + payload.length;
    const protocol = this.protocols.encode(packet.protocol ?? NO_PROTOCOL);
    return pack(
      ethernet,
      [2, 0x4500],
      [2, length],
      [4, 0],
      [1, 64],
      [1, protocol],
      [2, 0],
      srcIp,
      dstIp,
      transport,
      payload,
    );
  }

  /** A frame that an application made has no `id`, and its kind is read from its headers. */
  decode(frame: Buffer): Packet {
    const vlan = frame.readUInt16BE(12) === TAGGED ? frame.readUInt16BE(14) & 0xfff : undefined;
    const start = ETHERNET_BYTES + (vlan === undefined ? 0 : 4);
    const type = this.types.decode(frame.readUInt16BE(start - 2));
    const body = frame.subarray(start);
    const withPayload = (fields: Partial<Packet>): Packet => {
      const payload = JSON.parse(/\{"id":.*\}/.exec(body.toString())?.[0] ?? '{}');
      // An application may answer a packet by changing it.
      const isAnswer = fields.kind !== undefined && ANSWERS[payload.kind] === fields.kind;
      return defined({
        ...payload,
        ...fields,
        id: isAnswer ? undefined : payload.id,
        kind: payload.id && !isAnswer ? payload.kind : fields.kind,
        dst: this.macs.decode(frame.readUIntBE(0, 6)),
        src: this.macs.decode(frame.readUIntBE(6, 6)),
        type,
        vlan,
        hops: 0,
      });
    };
    if (type === 'arp') {
      return withPayload({
        srcIp: decodeIp(body, 14),
        dstIp: decodeIp(body, 24),
        kind: body[7] === 2 ? 'reply' : 'request',
      });
    }
    if (type !== 'ip') return withPayload({});
    const protocol = this.protocols.decode(body[9]);
    const portAt = (at: number) => (protocol === 'icmp' ? undefined : body.readUInt16BE(IP_BYTES + at) || undefined);
    const kinds: Record<string, string | undefined> = {
      icmp: { 0: 'pong', 8: 'ping' }[body[IP_BYTES]],
      tcp: Object.keys(TCP_FLAGS).find((kind) => TCP_FLAGS[kind] === body[IP_BYTES + 13]),
    };
    return withPayload({
      protocol: protocol === NO_PROTOCOL ? undefined : protocol,
      srcIp: decodeIp(body, 12),
      dstIp: decodeIp(body, 16),
      srcPort: portAt(0),
      dstPort: portAt(2),
      kind: kinds[protocol],
    });
  }
}
