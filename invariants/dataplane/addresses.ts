import { memoize, value } from 'everypath';
import ipaddr from 'ipaddr.js';

export type Family = 4 | 6;

export interface Endpoint {
  address: string;
  port: number;
}

/** The addresses of a prefix and, if `ports` is given, only the ports from its first to its last. */
export interface Range {
  prefix: string;
  ports?: readonly [first: number, last: number];
}

// A search meets the same few addresses again and again, and parsing them would be most of its work.
export const hexOf = memoize((address: string) => Buffer.from(ipaddr.parse(address).toByteArray()).toString('hex'));
export const addressOf = memoize((hex: string) => ipaddr.fromByteArray([...Buffer.from(hex, 'hex')]).toString());
const numberOf = memoize((address: string) => BigInt(`0x${hexOf(address)}`));

const spanOf = memoize((prefix: string) => {
  const [address, length] = ipaddr.parseCIDR(prefix);
  const digits = hexOf(address.toString()).length;
  return value({ first: numberOf(address.toString()), size: 2n ** BigInt(digits * 4 - length), digits });
});

export const familyOf = (address: string): Family => (address.includes(':') ? 6 : 4);

/** The address so many places after a prefix's first. It need not lie within the prefix. */
export function addressAt(prefix: string, offset: number): string {
  const { first, digits } = spanOf(prefix);
  return addressOf((first + BigInt(offset)).toString(16).padStart(digits, '0'));
}

const portCount = ({ ports }: Range): number => (ports ? ports[1] - ports[0] + 1 : 1);

/** The number of a range's address-and-port pairs; or of its addresses, if it names no ports. */
export const sizeOf = (range: Range): number => Number(spanOf(range.prefix).size) * portCount(range);

export function contains({ prefix, ports }: Range, { address, port }: Endpoint): boolean {
  const { first, size, digits } = spanOf(prefix);
  const offset = numberOf(address) - first;
  const hasPort = !ports || (port >= ports[0] && port <= ports[1]);
  return hasPort && offset >= 0n && offset < size && hexOf(address).length === digits;
}

/** A range's pairs are numbered by address, then by port. `port` serves where it names none. */
export function endpointAt(range: Range, index: number, port: number): Endpoint {
  const ports = portCount(range);
  const address = addressAt(range.prefix, Math.floor(index / ports));
  return { address, port: range.ports ? range.ports[0] + (index % ports) : port };
}

/** The inverse of `endpointAt`, for an endpoint that the range contains. */
export function indexOf(range: Range, { address, port }: Endpoint): number {
  const addresses = Number(numberOf(address) - spanOf(range.prefix).first);
  return addresses * portCount(range) + (range.ports ? port - range.ports[0] : 0);
}

export const showEndpoint = ({ address, port }: Endpoint): string =>
  familyOf(address) === 6 ? `[${address}]:${port}` : `${address}:${port}`;

export const showRange = ({ prefix, ports }: Range): string => (ports ? `${prefix}:${ports.join('-')}` : prefix);

export const isSame = (one: Endpoint, other: Endpoint): boolean =>
  one.address === other.address && one.port === other.port;
