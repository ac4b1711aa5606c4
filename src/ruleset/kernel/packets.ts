// The bytes of a probe, and of the routes that it needs.
import { attribute, native16, native32 } from '../../lab/netlink.js';
import { PROTOCOL_NUMBERS } from '../rules/expressions.js';
import { addressBytes, addressOf, bitsOf, type Family } from '../rules/ranges.js';
import type { Flow, Tuple } from '../traffic/flow.js';

/** Where a probe carries its conntrack zone, in bits: TCP's urgent pointer, and UDP's payload. */
export const ZONE_OFFSETS = { tcp: 144, udp: 64 };
export const DEVICE_MAC = '02:00:00:00:00:01';
const ETHERNET_ADDRESSES = Buffer.from(`${DEVICE_MAC.replaceAll(':', '')}020000000002`, 'hex');

export interface Segment {
  flags: number;
  seq: number;
  ack: number;
}

function checksum(bytes: Buffer): number {
  let sum = 0;
  for (let at = 0; at < bytes.length; at += 2) sum += bytes.readUInt16BE(at);
  return 0xffff - (sum % 0xffff);
}

export function ipPacket({ family, protocol }: Flow, tuple: Tuple, zone: number, segment: Segment): Buffer {
  const number = Number(PROTOCOL_NUMBERS[protocol]);
  const transport = Buffer.alloc(protocol === 'tcp' ? 20 : 10);
  const { length } = transport;
  transport.writeUInt16BE(Number(tuple.sport), 0);
  transport.writeUInt16BE(Number(tuple.dport), 2);
  transport.writeUInt16BE(zone, ZONE_OFFSETS[protocol] / 8);
  if (protocol === 'tcp') {
    transport.writeUInt32BE(segment.seq, 4);
    transport.writeUInt32BE(segment.ack, 8);
    transport.set([0x50, segment.flags, 0xff, 0xff], 12);
  } else transport.writeUInt16BE(length, 4);
  const addresses = Buffer.concat([addressBytes(family, tuple.src), addressBytes(family, tuple.dst)]);
  const sum = checksum(Buffer.concat([addresses, Buffer.of(0, number, 0, length), transport]));
  transport.writeUInt16BE(sum, protocol === 'tcp' ? 16 : 6);
  if (family === 6) return Buffer.concat([Buffer.of(0x60, 0, 0, 0, 0, length, number, 64), addresses, transport]);
  const header = Buffer.concat([Buffer.of(0x45, 0, 0, 20 + length, 0, 1, 0x40, 0, 64, number, 0, 0), addresses]);
  header.writeUInt16BE(checksum(header), 10);
  return Buffer.concat([header, transport]);
}

export const frameOf = (family: Family, packet: Buffer): Buffer =>
  Buffer.concat([ETHERNET_ADDRESSES, family === 4 ? Buffer.of(0x08, 0) : Buffer.of(0x86, 0xdd), packet]);

/** From an IP header and a transport header, in hexadecimal. */
export function readTuple(network: string, transport: string): Tuple {
  const [at, digits] = network.startsWith('4') ? [24, 8] : [16, 32];
  const read = (text: string, from: number, count: number): bigint => BigInt(`0x${text.slice(from, from + count)}`);
  const [src, dst] = [read(network, at, digits), read(network, at + digits, digits)];
  return { src, sport: read(transport, 0, 4), dst, dport: read(transport, 4, 4) };
}

const ADDRESS_FAMILY = { 4: 2, 6: 10, packet: 17 };

export const deviceAddress = (index: number): Buffer =>
  Buffer.concat([native16(ADDRESS_FAMILY.packet, 0), native32(index), Buffer.alloc(12)]);

export function socketAddress(family: Family, address: bigint, scope: number): Buffer {
  const [head, bytes] = [native16(ADDRESS_FAMILY[family], 0), addressBytes(family, address)];
  return Buffer.concat(family === 4 ? [head, bytes, Buffer.alloc(8)] : [head, native32(0), bytes, native32(scope)]);
}

// Numbers are from linux/rtnetlink.h.
const ROUTE = { add: [24, 0x405], delete: [25, 0x5] };
const ATTRIBUTE = { destination: 1, device: 4, gateway: 5 };
const TABLE = { main: 254, local: 255 };
const [BOOT, HOST_SCOPE, UNICAST, LOCAL, ON_LINK] = [3, 254, 1, 2, 4];
/** One next hop for all keeps the probes' addresses out of the neighbour table, which the host shares. */
const GATEWAYS = { 4: addressOf('169.254.255.254'), 6: addressOf('fe80::fffe') };

export interface Route {
  family: Family;
  /** Without one, it is the default route. */
  address?: bigint;
  device: number;
  isLocal?: boolean;
}

const ADDRESS = { add: [20, 0x405], delete: [21, 0x5] };
const [ADDRESS_ATTRIBUTE, NO_DAD] = [1, 2];

function request(typeAndFlags: readonly number[], ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  return Buffer.concat([native32(16 + body.length), native16(...typeAndFlags), native32(0, 0), body]);
}

/** Puts the IPv6 address of a local route on its device as well. */
export function addressRequest(verb: keyof typeof ADDRESS, { address = 0n, device }: Route): Buffer {
  const head = Buffer.of(ADDRESS_FAMILY[6], 128, NO_DAD, 0);
  return request(ADDRESS[verb], head, native32(device), attribute(ADDRESS_ATTRIBUTE, addressBytes(6, address)));
}

export function routeRequest(verb: keyof typeof ROUTE, { family, address, device, isLocal }: Route): Buffer {
  const length = address === undefined ? 0 : Number(bitsOf(family));
  const kind = isLocal ? [TABLE.local, BOOT, HOST_SCOPE, LOCAL] : [TABLE.main, BOOT, 0, UNICAST];
  return request(
    ROUTE[verb],
    Buffer.of(ADDRESS_FAMILY[family], length, 0, 0, ...kind),
    native32(isLocal || family === 6 ? 0 : ON_LINK),
    attribute(ATTRIBUTE.destination, addressBytes(family, address ?? 0n)),
    attribute(ATTRIBUTE.device, native32(device)),
    ...(isLocal ? [] : [attribute(ATTRIBUTE.gateway, addressBytes(family, GATEWAYS[family]))]),
  );
}
