import ipaddr from 'ipaddr.js';

/** A set of numbers, as sorted intervals that neither overlap nor touch. Both ends are members. */
export type Ranges = readonly (readonly [first: bigint, last: bigint])[];
export type Family = 4 | 6;

export const between = (first: bigint | number, last = first): Ranges => [[BigInt(first), BigInt(last)]];
export const EVERYTHING: Ranges = between(-1n, 2n ** 128n);

export function union(sets: readonly Ranges[]): Ranges {
  const merged: [bigint, bigint][] = [];
  for (const [first, last] of sets.flat().sort(([one], [other]) => (one < other ? -1 : 1))) {
    const previous = merged.at(-1);
    if (!previous || first > previous[1] + 1n) merged.push([first, last]);
    else if (last > previous[1]) previous[1] = last;
  }
  return merged;
}

/** The index of the first interval that ends at `value` or later. */
function search(set: Ranges, value: bigint): number {
  let [low, high] = [0, set.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (set[middle][1] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function has(set: Ranges, value: bigint): boolean {
  const found = set[search(set, value)];
  return found !== undefined && found[0] <= value;
}

function clamp(value: bigint, least: bigint, most: bigint): bigint {
  if (value < least) return least;
  if (value > most) return most;
  return value;
}

/** The members of `domain` that `set` has, and the rest. */
export function divide(domain: Ranges, set: Ranges): [inside: Ranges, outside: Ranges] {
  const [inside, outside]: [bigint, bigint][][] = [[], []];
  for (const [first, last] of domain) {
    let next = first;
    for (let at = search(set, first); at < set.length && set[at][0] <= last; at++) {
      const [from, to] = set[at];
      if (from > next) outside.push([next, from - 1n]);
      inside.push([from, to].map((end) => clamp(end, next, last)) as [bigint, bigint]);
      next = to + 1n;
    }
    if (next <= last) outside.push([next, last]);
  }
  return [inside, outside];
}

export const both = (one: Ranges, other: Ranges): Ranges => divide(one, other)[0];
export const without = (one: Ranges, other: Ranges): Ranges => divide(one, other)[1];
export const isSingle = (set: Ranges): boolean => set.length === 1 && set[0][0] === set[0][1];

export const familyOf = (address: string): Family => (address.includes(':') ? 6 : 4);
export const bitsOf = (family: Family): bigint => (family === 4 ? 32n : 128n);

export const addressBytes = (family: Family, address: bigint): Buffer =>
  Buffer.from(address.toString(16).padStart(family === 4 ? 8 : 32, '0'), 'hex');

export const showAddress = (family: Family, address: bigint): string =>
  ipaddr.fromByteArray([...addressBytes(family, address)]).toString();

export function isPrefix(text: string): boolean {
  const prefix = text.includes('/') ? text : `${text}/0`;
  return ipaddr.IPv4.isValidCIDRFourPartDecimal(prefix) || ipaddr.IPv6.isValidCIDR(prefix);
}

export const addressOf = (text: string): bigint =>
  BigInt(`0x${Buffer.from(ipaddr.parse(text).toByteArray()).toString('hex')}`);

/** The addresses of some prefixes. One with no length is a single address. */
export function prefixes(...texts: string[]): Ranges {
  return union(
    texts.map((text) => {
      const [address, length] = text.split('/');
      const hostBits = length === undefined ? 0n : bitsOf(familyOf(address)) - BigInt(length);
      const first = (addressOf(address) >> hostBits) << hostBits;
      return between(first, first + 2n ** hostBits - 1n);
    }),
  );
}
