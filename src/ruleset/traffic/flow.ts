import { UserError } from '../../support/errors.js';
import type { Protocol } from '../rules/expressions.js';
import { between, type Family, familyOf, isPrefix, prefixes, type Ranges, showAddress } from '../rules/ranges.js';
import { type Dimension, LOOPBACK } from '../rules/region.js';

export type Tuple = Record<'src' | 'sport' | 'dst' | 'dport', bigint>;

/** One flow, with the routes that it takes. */
export interface Flow extends Record<Dimension, bigint> {
  family: Family;
  protocol: Protocol;
}

/** Some flows, as a flag names them. What is left out may be anything. */
export interface Pattern extends Partial<Record<keyof Tuple, Ranges>> {
  text: string;
  family?: Family;
  protocol?: Protocol;
  in?: string;
  out?: string;
}

/** In place of an interface, the machine that has the rules. */
export const ROUTER = 'router';

export const isInterfaceName = (name: string): boolean => /^[\w.@+-]{1,15}$/.test(name) && !/^(\.\.?|-.*)$/.test(name);

export function showEnd(family: Family, address: bigint, port: bigint): string {
  return `${family === 4 ? showAddress(4, address) : `[${showAddress(6, address)}]`}:${port}`;
}

export const showTuple = (family: Family, { src, sport, dst, dport }: Tuple): string =>
  `${showEnd(family, src, sport)} → ${showEnd(family, dst, dport)}`;

export const showSide = (side: bigint, interfaces: readonly string[]): string =>
  side === LOOPBACK ? ROUTER : interfaces[Number(side)];

export function showFlow(flow: Flow, interfaces: readonly string[]): string {
  const sides = [flow.in, flow.local ? LOOPBACK : flow.out].map((side) => showSide(side, interfaces));
  return `${flow.protocol} ${showTuple(flow.family, flow)} (${sides.join(' → ')})`;
}

const EXAMPLE = '"tcp from 10.0.0.0/24 to 192.0.2.7 dport 443 in lan0 out wan0"';

export function parsePattern(text: string): Pattern {
  const refuse = (problem: string): never => {
    throw new UserError(`the flow "${text}" ${problem}; write any parts of ${EXAMPLE}`);
  };
  const pattern: Pattern = { text };
  const set = <Key extends keyof Pattern>(key: Key, word: string, given: Pattern[Key]): void => {
    if (key in pattern) refuse(`has a second ${word}`);
    pattern[key] = given;
  };
  const words = text.trim().split(/\s+/);
  while (words.length > 0) {
    const word = (words.shift() as string).toLowerCase();
    if (word === 'tcp' || word === 'udp') {
      set('protocol', 'protocol', word);
      continue;
    }
    if (!['from', 'to', 'sport', 'dport', 'in', 'out'].includes(word)) refuse(`has the unknown word "${word}"`);
    const given = words.shift() ?? refuse(`has nothing after "${word}"`);
    if (word === 'in' || word === 'out') {
      set(word, `"${word}"`, isInterfaceName(given) ? given : refuse(`has "${given}" for an interface`));
    } else if (word === 'sport' || word === 'dport') {
      const [first, last = first] = /^\d+(-\d+)?$/.test(given) ? given.split('-').map(Number) : [0];
      set(
        word,
        `"${word}"`,
        first >= 1 && first <= last && last < 65536 ? between(first, last) : refuse(`has "${given}" for a port`),
      );
    } else {
      if (!isPrefix(given)) refuse(`has "${given}" for an address`);
      pattern.family ??= familyOf(given);
      if (pattern.family !== familyOf(given)) refuse('mixes IPv4 and IPv6');
      set(word === 'from' ? 'src' : 'dst', `"${word}"`, prefixes(given));
    }
  }
  return pattern;
}
