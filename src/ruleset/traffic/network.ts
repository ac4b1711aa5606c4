// The network around the rules. They do not say which address lies behind which interface, so any may lie behind any.
import { UserError } from '../../support/errors.js';
import type { Space, Survey } from '../rules/classes.js';
import { matchesName, type Protocol } from '../rules/expressions.js';
import { partsOf, type Ruleset, type Syntax, statementsOf } from '../rules/listing.js';
import {
  addressOf,
  between,
  bitsOf,
  both,
  type Family,
  familyOf,
  isPrefix,
  prefixes,
  type Ranges,
  union,
  without,
} from '../rules/ranges.js';
import { type Box, DIMENSIONS, LOOPBACK } from '../rules/region.js';
import type { Site } from '../rules/walk.js';
import { isInterfaceName, type Pattern, ROUTER } from './flow.js';

export interface Network extends Survey {
  interfaces: readonly string[];
  /** Values that no rule names, for the fields that a class leaves open. */
  ordinary: Record<Family, Record<'src' | 'sport' | 'dst' | 'dport', bigint>>;
}

export interface Givens {
  patterns: readonly Pattern[];
  /** The router's own, each with its interface. */
  addresses: readonly [name: string, address: string][];
  commands: readonly string[];
}

const MOST_INTERFACES = 200;
const LOOPBACKS = { 4: prefixes('127.0.0.0/8'), 6: prefixes('::1') };
const LINK_LOCAL = { 4: [], 6: prefixes('fe80::/10') };
const GROUPS = { 4: prefixes('224.0.0.0/4', '255.255.255.255'), 6: prefixes('ff00::/8') };
const UNSPECIFIED = { 4: prefixes('0.0.0.0/8'), 6: prefixes('::', '::ffff:0:0/96') };
/** Flows with these addresses form classes, but get no probe. */
export const UNPROBED = { 4: union([GROUPS[4], UNSPECIFIED[4]]), 6: union([GROUPS[6], UNSPECIFIED[6]]) };
const SPARE_BLOCKS = {
  4: ['198.51.100.0', '203.0.113.0', '192.0.2.0', '198.18.0.0', '100.100.0.0', '11.0.0.0', '12.0.0.0', '13.0.0.0'],
  6: ['2001:db8:1::', '2001:db8:2::', '2001:db8:3::', '3fff:1::', '3fff:2::', '3fff:3::'],
};

const leavesOf = (syntax: Syntax): unknown[] => [...partsOf([syntax])].flatMap((part) => Object.values(part));

function namesIn(key: Syntax, elements: Syntax[]): unknown[] {
  return (key.concat ?? [key]).flatMap((part: Syntax, index: number) => {
    if (!/^[io]if(name)?$/.test(part.meta?.key)) return [];
    return elements
      .map((element) => element.elem?.val ?? element)
      .map((each) => (key.concat ? each.concat?.[index] : each));
  });
}

/** The loopback, each name in the rules, one more for each wildcard, and two that no rule names. */
function interfacesOf(rulesets: readonly Ruleset[], given: readonly string[]): string[] {
  const found = [...partsOf(statementsOf(rulesets))].flatMap(({ left, right, key, data }) => {
    if (left) return namesIn(left, right.set ?? [right]);
    return key && data?.set
      ? namesIn(
          key,
          data.set.map(([element]: Syntax[]) => element),
        )
      : [];
  });
  const devices = rulesets.flatMap(({ chains }) => [...chains.values()].flatMap((chain) => chain.devices));
  const named = [...found, ...devices, ...given].filter((name) => typeof name === 'string');
  const wildcards = [...new Set(named.filter((name) => name.endsWith('*') && name !== '*'))];
  const names = new Set(['lo', ...named.filter((name) => isInterfaceName(name) && !name.startsWith('@'))]);
  const addFresh = (stem: string, suffixes: string): void => {
    const isFresh = (name: string): boolean =>
      !names.has(name) && wildcards.every((other) => !matchesName(other, name) || matchesName(other, stem));
    const name = [...[...suffixes].map((suffix) => stem + suffix), stem].filter(isInterfaceName).find(isFresh);
    if (name) names.add(name);
  };
  for (const wildcard of wildcards) addFresh(wildcard.slice(0, -1), '0123456789xyz');
  const stem = ['other', 'net', 'x'].find((each) => !wildcards.some((other) => matchesName(other, each))) ?? 'z';
  for (let spare = names.size > 1 ? 1 : 2; spare > 0; spare--) addFresh(stem, '0123456789xyz');
  if (names.size > MOST_INTERFACES) throw new UserError(`the rules name more than ${MOST_INTERFACES} interfaces`);
  return [...names];
}

export function networkOf(rulesets: readonly Ruleset[], { patterns, addresses, commands }: Givens): Network {
  const given = [...patterns.flatMap((each) => [each.in, each.out]), ...addresses.map(([name]) => name)];
  const interfaces = interfacesOf(
    rulesets,
    given.filter((name): name is string => name !== undefined && name !== ROUTER),
  );
  const statements = statementsOf(rulesets);
  const words = commands.flatMap((command) => command.split(/[^\w.:/]+/));
  const leaves = [...leavesOf(statements), ...words, ...addresses.flat()];
  const networks = [...partsOf(statements)].flatMap(({ prefix }) =>
    prefix?.len ? `${prefix.addr}/${prefix.len}` : [],
  );
  const texts = [...leaves, ...networks].filter((leaf): leaf is string => typeof leaf === 'string' && isPrefix(leaf));
  const numbers = new Set(leaves.map(Number));
  const unnamedPort = (port: number): bigint => (numbers.has(port) ? unnamedPort(port + 1) : BigInt(port));
  const clientPort = unnamedPort(40_000);

  const plan = (family: Family): [Site, Network['ordinary'][Family]] => {
    const named = union(texts.filter((text) => familyOf(text) === family).map((text) => prefixes(text)));
    const isNamed = (block: bigint): number => Number(both(between(block, block + 255n), named).length > 0);
    const [clients, servers, own] = SPARE_BLOCKS[family]
      .map(addressOf)
      .sort((one, other) => isNamed(one) - isNamed(other));
    const all = interfaces.map((name, index) => {
      const stated = addresses.find(([each, address]) => each === name && familyOf(address) === family);
      if (index === 0) return LOOPBACKS[family][0][0] | 1n;
      return stated ? addressOf(stated[1]) : own + BigInt(index);
    });
    return [
      { interfaces, addresses: all, own: union([LOOPBACKS[family], ...all.map((address) => between(address))]) },
      { src: clients + 10n, sport: clientPort, dst: servers + 20n, dport: unnamedPort(9000) },
    ];
  };
  const [[site4, ordinary4], [site6, ordinary6]] = [plan(4), plan(6)];
  const tests = [...new Set(words)].flatMap((word): Survey['tests'] => {
    if (/^\d{1,5}$/.test(word)) return [{ dimension: 'dport', set: between(Number(word)) }];
    if (!isPrefix(word)) return [];
    return (['src', 'dst'] as const).map((dimension) => ({ family: familyOf(word), dimension, set: prefixes(word) }));
  });
  return {
    rulesets,
    interfaces,
    clientPort,
    tests,
    sites: { 4: site4, 6: site6 },
    ordinary: { 4: ordinary4, 6: ordinary6 },
  };
}

/** Every flow that can be: through the router, to it, from it, and from it to itself. */
function boxesOf({ interfaces, sites }: Network, family: Family): Box[] {
  const [devices, router, ports] = [between(1, interfaces.length - 1), between(LOOPBACK), between(1, 65535)];
  const all = between(0n, 2n ** bitsOf(family) - 1n);
  const except = (...sets: Ranges[]): Ranges => without(all, union(sets));
  const [own, loopback, groups] = [sites[family].own, LOOPBACKS[family], GROUPS[family]];
  const far = except(own, UNPROBED[family], LINK_LOCAL[family]);
  const box = (from: Ranges, local: number, src: Ranges, dst: Ranges): Box => ({
    in: from,
    out: devices,
    local: between(local),
    src,
    sport: ports,
    dst,
    dport: ports,
  });
  const unicast = except(UNPROBED[family], LINK_LOCAL[family]);
  return [
    box(devices, 0, far, far),
    box(devices, 1, except(own, groups), except(loopback, UNSPECIFIED[family])),
    box(router, 0, except(loopback, UNPROBED[family]), except(own, UNSPECIFIED[family])),
    box(router, 1, unicast, unicast),
  ];
}

/** The flows of a pattern, in the families that the rules concern. */
export function spacesOf(network: Network, pattern: Pattern): Space[] {
  const tables = network.rulesets.flatMap(({ chains }) => [...chains.values()].map(({ family }) => family));
  const concerned = ([4, 6] as const).filter((family) => tables.some((each) => each !== (family === 4 ? 'ip6' : 'ip')));
  const families = pattern.family ? [pattern.family] : concerned.length > 0 ? concerned : [4 as const];
  const protocols: Protocol[] = pattern.protocol ? [pattern.protocol] : ['udp', 'tcp'];
  const side = (name?: string): Ranges | undefined =>
    name === undefined ? undefined : between(Math.max(0, network.interfaces.indexOf(name)));
  const isToRouter = pattern.out === ROUTER || pattern.out === 'lo';
  const wanted = {
    ...pattern,
    in: side(pattern.in),
    ...(isToRouter ? { out: undefined, local: between(1) } : { out: side(pattern.out) }),
  } as Partial<Box>;
  const spaces = families.flatMap((family) =>
    boxesOf(network, family)
      .map(
        (box) =>
          Object.fromEntries(DIMENSIONS.map((each) => [each, both(box[each], wanted[each] ?? box[each])])) as Box,
      )
      .filter((box) => DIMENSIONS.every((each) => box[each].length > 0))
      .flatMap((box) => protocols.map((protocol) => ({ family, protocol, box }))),
  );
  if (spaces.length === 0) throw new UserError(`no packet can belong to the flow "${pattern.text}"`);
  return spaces;
}
