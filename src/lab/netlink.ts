// The one ctnetlink request that the conntrack tool cannot make. Numbers are from linux/netfilter/nfnetlink_conntrack.h.
import { isIPv6 } from 'node:net';
import type { Endpoint } from './udp.js';

export interface Flow {
  protocol: 'udp' | 'tcp';
  from: Endpoint;
  to: Endpoint;
}

const CT_DELETE = 0x0102;
const REQUEST_WITH_ACK = 0x5;
const NESTED = 0x8000;
const TUPLE_ORIG = 1;
const TUPLE = { ip: 1, protocol: 2 };
const PROTOCOL = { number: 1, from: 2, to: 3 };
const PROTOCOL_NUMBER = { tcp: 6, udp: 17 };
const IPV4 = { family: 2, from: 1, to: 2 };
const IPV6 = { family: 10, from: 3, to: 4 };
const HEADER_BYTES = 16;

// Headers are in the machine's byte order, and values in the network's.
export const native16 = (...values: number[]): Buffer => Buffer.from(Uint16Array.from(values).buffer);
export const native32 = (...values: number[]): Buffer => Buffer.from(Uint32Array.from(values).buffer);
const network16 = (...values: number[]): Buffer => Buffer.from(values.flatMap((value) => [value >> 8, value & 0xff]));

export function attribute(type: number, ...parts: Buffer[]): Buffer {
  const value = Buffer.concat(parts);
  return Buffer.concat([native16(4 + value.length, type), value, Buffer.alloc(-value.length & 3)]);
}

function addressBytes(address: string): Buffer {
  if (!isIPv6(address)) return Buffer.from(address.split('.').map(Number));
  // URL rewrites every spelling as hexadecimal groups with at most one gap.
  const canonical = new URL(`udp://[${address.split('%')[0]}]`).hostname.slice(1, -1);
  const [head, tail = []] = canonical.split('::').map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill('0'), ...tail];
  return network16(...groups.map((group) => Number.parseInt(group, 16)));
}

export function deleteRequest({ protocol, from, to }: Flow): Buffer {
  const ip = isIPv6(from.address) ? IPV6 : IPV4;
  const addresses = [attribute(ip.from, addressBytes(from.address)), attribute(ip.to, addressBytes(to.address))];
  const ports = [
    attribute(PROTOCOL.number, Buffer.of(PROTOCOL_NUMBER[protocol])),
    attribute(PROTOCOL.from, network16(from.port)),
    attribute(PROTOCOL.to, network16(to.port)),
  ];
  const tuple = [attribute(NESTED | TUPLE.ip, ...addresses), attribute(NESTED | TUPLE.protocol, ...ports)];
  const body = Buffer.concat([Buffer.of(ip.family, 0, 0, 0), attribute(NESTED | TUPLE_ORIG, ...tuple)]);
  const header = [native32(HEADER_BYTES + body.length), native16(CT_DELETE, REQUEST_WITH_ACK), native32(0, 0)];
  return Buffer.concat([...header, body]);
}
