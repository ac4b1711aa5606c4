// What a rule's hosts and ports may be, and what they match. A pattern that is none of these gives undefined.
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import type { Endpoint } from '../../lab/udp.js';

export const DOMAIN_NAME = /^(?=.{1,253}$)\w[\w-]*(\.[\w-]+)*$/;

export const isAddress = (text: string): boolean => isIP(text) !== 0 && !text.includes('%');

const bytesOf = (address: string): Buffer => Buffer.from(ipaddr.parse(address).toByteArray());

export const sameAddress = (one: string, other: string): boolean =>
  isAddress(one) && isAddress(other) && bytesOf(one).equals(bytesOf(other));

export const sameEndpoint = (one: Endpoint, other: Endpoint): boolean =>
  one.port === other.port && sameAddress(one.address, other.address);

export const showEndpoint = ({ address, port }: Endpoint): string =>
  isIP(address) === 6 ? `[${address}]:${port}` : `${address}:${port}`;

export function hostMatcher(pattern: string): ((address: string) => boolean) | undefined {
  const [base] = pattern.split('/');
  if (isAddress(base) && ipaddr.isValidCIDR(pattern)) {
    return (address) => isIP(address) === isIP(base) && ipaddr.parse(address).match(ipaddr.parseCIDR(pattern));
  }
  if (pattern.includes('*')) {
    const octets = pattern.split('.');
    if (isIP(octets.map((octet) => (octet === '*' ? 0 : octet)).join('.')) !== 4) return undefined;
    return (address) =>
      address.split('.').every((octet, index) => isIP(address) === 4 && ['*', octet].includes(octets[index]));
  }
  const [low, high = low, ...extra] = pattern.split('-');
  if (extra.length > 0 || !isAddress(low) || !isAddress(high) || isIP(low) !== isIP(high)) return undefined;
  const isOrdered = (lower: string, upper: string): boolean => bytesOf(lower).compare(bytesOf(upper)) <= 0;
  if (!isOrdered(low, high)) return undefined;
  return (address) => isIP(address) === isIP(low) && isOrdered(low, address) && isOrdered(address, high);
}

export function portMatcher(pattern: string): ((port: number) => boolean) | undefined {
  const [, low, high = low] = /^([1-9]\d{0,4})(?:-([1-9]\d{0,4}))?$/.exec(pattern) ?? [];
  if (!(Number(low) <= Number(high) && Number(high) <= 65_535)) return undefined;
  return (port) => port >= Number(low) && port <= Number(high);
}
