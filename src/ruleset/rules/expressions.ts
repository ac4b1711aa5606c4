// The meaning of nft's expressions, as far as a flow decides it. This only chooses probes: the kernel gives the verdicts.
import { kindOf, type Syntax } from './listing.js';
import {
  addressOf,
  between,
  bitsOf,
  EVERYTHING,
  type Family,
  isPrefix,
  prefixes,
  type Ranges,
  union,
} from './ranges.js';
import type { Field, Region } from './region.js';

export type Protocol = 'tcp' | 'udp';
export type Ends = Record<'src' | 'sport' | 'dst' | 'dport', Field>;

export interface Packet extends Ends {
  family: Family;
  protocol: Protocol;
  tcpFlags: bigint;
  iif: Field;
  oif: Field;
  mark: bigint | undefined;
  ct: { state: bigint; status: bigint; direction: bigint; mark: bigint | undefined; original: Ends };
}

export interface Scope {
  region: Region;
  packet: Packet;
  interfaces: readonly string[];
  isLocal(address: Field): boolean;
}

/** Thrown for what a flow does not decide, such as a user id or the time of day. */
export const UNKNOWN = Symbol('unknown');
export const NO_INTERFACE = -1n;

export const CT_STATE = { invalid: 1n, established: 2n, related: 4n, new: 8n, untracked: 64n };
export const CT_STATUS = { expected: 1n, 'seen-reply': 2n, assured: 4n, confirmed: 8n, snat: 16n, dnat: 32n };
export const TCP_FLAGS = { fin: 1n, syn: 2n, rst: 4n, psh: 8n, ack: 16n, urg: 32n, ecn: 64n, cwr: 128n };
export const PROTOCOL_NUMBERS = { tcp: 6n, udp: 17n };
const WORDS: Record<string, Record<string, bigint>> = {
  state: CT_STATE,
  status: CT_STATUS,
  flags: TCP_FLAGS,
  protocol: PROTOCOL_NUMBERS,
  direction: { original: 0n, reply: 1n },
  family: { ipv4: 2n, ipv6: 10n },
  ethertype: { ip: 0x800n, ip6: 0x86ddn },
  route: { unicast: 1n, local: 2n },
};

interface Operand {
  field: Field;
  /** `address`, `interface`, `number`, or a key of `WORDS`. */
  type: string;
  /** The low bits that a mask clears. */
  ignored?: bigint;
}

function unknown(): never {
  throw UNKNOWN;
}

function numberOf(syntax: Syntax, type: string): bigint {
  if (typeof syntax === 'number' || typeof syntax === 'boolean') return BigInt(syntax);
  const flags = Array.isArray(syntax) ? syntax : syntax['|'];
  if (flags) return flags.reduce((all: bigint, flag: Syntax) => all | numberOf(flag, type), 0n);
  if (typeof syntax !== 'string' || syntax.startsWith('@')) return unknown();
  if (type === 'address' && isPrefix(syntax)) return addressOf(syntax);
  // No probe has any other word, such as the protocol `icmp`.
  if (WORDS[type]) return WORDS[type][syntax] ?? 2n ** 40n;
  return /^(0x[\da-f]+|\d+)$/.test(syntax) ? BigInt(syntax) : unknown();
}

export const matchesName = (pattern: string, name: string): boolean =>
  /(?<!\\)\*$/.test(pattern) ? name.startsWith(pattern.slice(0, -1)) : name === pattern.replace('\\*', '*');

export function rangesOf(syntax: Syntax, type: string, interfaces: readonly string[]): Ranges {
  if (syntax === '*') return EVERYTHING;
  if (syntax.elem) return rangesOf(syntax.elem.val, type, interfaces);
  if (syntax.set) return union(syntax.set.map((element: Syntax) => rangesOf(element, type, interfaces)));
  if (type === 'interface') {
    if (typeof syntax !== 'string' || syntax.startsWith('@')) return unknown();
    return union(interfaces.flatMap((name, index) => (matchesName(syntax, name) ? [between(index)] : [])));
  }
  if (syntax.prefix) return type === 'address' ? prefixes(`${syntax.prefix.addr}/${syntax.prefix.len}`) : unknown();
  if (syntax.range) return between(numberOf(syntax.range[0], type), numberOf(syntax.range[1], type));
  return between(numberOf(syntax, type));
}

const HEADER_FIELDS: Record<string, keyof Ends> = { saddr: 'src', daddr: 'dst', sport: 'sport', dport: 'dport' };
const endOperand = (ends: Ends, end: keyof Ends): Operand => ({
  field: ends[end],
  type: end.endsWith('port') ? 'number' : 'address',
});

/** The end of a packet that an expression names, if it names one. */
export const endNamed = ({ payload }: Syntax): keyof Ends | undefined =>
  ['ip', 'ip6', 'tcp', 'udp', 'th'].includes(payload?.protocol) ? HEADER_FIELDS[payload.field] : undefined;

const OTHER_PROTOCOLS = /^(icmp|icmpv6|igmp|esp|ah|comp|gre|sctp|dccp|udplite|arp|vlan)$/;

/** Whether the packet lacks a header, which makes any rule that reads it fail. */
function lacks({ family, protocol }: Packet, header = ''): boolean {
  if (header === 'ip' || header === 'ip6') return family !== (header === 'ip' ? 4 : 6);
  return header === 'tcp' || header === 'udp' ? protocol !== header : OTHER_PROTOCOLS.test(header);
}

function metaOperand(key: string, { family, protocol, iif, oif, mark }: Packet): Operand {
  if (key === 'iif' || key === 'iifname') return { field: iif, type: 'interface' };
  if (key === 'oif' || key === 'oifname') return { field: oif, type: 'interface' };
  if (key === 'l4proto') return { field: PROTOCOL_NUMBERS[protocol], type: 'protocol' };
  if (key === 'nfproto') return { field: family === 4 ? 2n : 10n, type: 'family' };
  if (key === 'protocol') return { field: family === 4 ? 0x800n : 0x86ddn, type: 'ethertype' };
  if (key === 'mark') return { field: mark ?? unknown(), type: 'number' };
  return unknown();
}

function ctOperand({ key, dir, family }: Syntax, packet: Packet): Operand | undefined {
  const { ct } = packet;
  if (key === 'state') return { field: ct.state, type: key };
  if (ct.state === CT_STATE.untracked || ct.state === CT_STATE.invalid) return undefined;
  if (key === 'status' || key === 'direction') return { field: ct[key as 'status' | 'direction'], type: key };
  if (key === 'mark') return { field: ct.mark ?? unknown(), type: 'number' };
  if (key === 'protocol') return metaOperand('l4proto', packet);
  if (key === 'l3proto') return metaOperand('nfproto', packet);
  const words = key.split(' ');
  if (lacks(packet, family ?? words.at(-2))) return undefined;
  const end = { ...HEADER_FIELDS, 'proto-src': 'sport', 'proto-dst': 'dport' }[words.at(-1) as string];
  return end && dir === 'original' ? endOperand(ct.original, end as keyof Ends) : unknown();
}

const OPERATORS: Record<string, (left: bigint, right: bigint) => bigint> = {
  '&': (left, right) => left & right,
  '|': (left, right) => left | right,
  '^': (left, right) => left ^ right,
  '<<': (left, right) => (left << right) & 0xffff_ffffn,
  '>>': (left, right) => left >> right,
};

/** Undefined if the packet has no such field. */
export function operandOf(syntax: Syntax, scope: Scope): Operand | undefined {
  const { packet } = scope;
  if (typeof syntax !== 'object') return { field: numberOf(syntax, 'address'), type: 'number' };
  const kind = kindOf(syntax);
  const body = syntax[kind];
  if (kind === 'meta') return metaOperand(body.key, packet);
  if (kind === 'ct') return ctOperand(body, packet);
  if (kind === 'payload') {
    if (lacks(packet, body.protocol)) return undefined;
    const end = endNamed(syntax);
    if (end) return endOperand(packet, end);
    if (['ip protocol', 'ip6 nexthdr'].includes(`${body.protocol} ${body.field}`))
      return metaOperand('l4proto', packet);
    if (body.protocol === 'ether' && body.field === 'type') return metaOperand('protocol', packet);
    return body.protocol === 'tcp' && body.field === 'flags' ? { field: packet.tcpFlags, type: 'flags' } : unknown();
  }
  if (kind === 'fib' && body.result === 'type') {
    const address = [body.flags].flat().includes('saddr') ? packet.src : packet.dst;
    return { field: scope.isLocal(address) ? 2n : 1n, type: 'route' };
  }
  if (!OPERATORS[kind] || body.length !== 2) return unknown();
  const left = operandOf(body[0], scope);
  if (!left) return undefined;
  const right = numberOf(body[1], left.type);
  if (typeof left.field === 'bigint') return { field: OPERATORS[kind](left.field, right), type: left.type };
  const ignored = 2n ** (left.type === 'address' ? bitsOf(packet.family) : 16n) - 1n - right;
  return kind === '&' && (ignored & (ignored + 1n)) === 0n ? { ...left, ignored } : unknown();
}

/** The sets that one piece of syntax stands for. They are kept, since a region knows its answers by their identity. */
const compiled = new WeakMap<object, unknown>();

function once<Result>(syntax: object, compile: () => Result): Result {
  if (!compiled.has(syntax)) compiled.set(syntax, compile());
  return compiled.get(syntax) as Result;
}

function operandsOf(key: Syntax, scope: Scope): Operand[] | undefined {
  const operands = (key.concat ?? [key]).map((part: Syntax) => operandOf(part, scope));
  return operands.includes(undefined) ? undefined : operands;
}

function rowOf(element: Syntax, operands: readonly Operand[], { interfaces }: Scope): Ranges[] {
  const parts = (element.elem?.val ?? element).concat;
  return operands.map(({ type, ignored }, index) => {
    const set = rangesOf(Array.isArray(parts) ? parts[index] : element, type, interfaces);
    if (!ignored) return set;
    const aligned = set.map(([first, last]) => [(first + ignored) & ~ignored, last | ignored] as const);
    return union([aligned.filter(([first, last]) => first <= last)]);
  });
}

const mayMatch = (row: readonly Ranges[], operands: readonly Operand[], { region }: Scope): boolean =>
  row.every((set, index) => region.peek(operands[index].field, set) !== false);

const rowMatches = (row: readonly Ranges[], operands: readonly Operand[], scope: Scope): boolean =>
  mayMatch(row, operands, scope) && row.every((set, index) => scope.region.test(operands[index].field, set));

function rowsOf(match: Syntax, operands: readonly Operand[], scope: Scope): Ranges[][] {
  const { op, right } = match;
  return once(match, () => {
    if (operands.length > 1) return (right.set ?? [right]).map((element: Syntax) => rowOf(element, operands, scope));
    if (!/[<>]/.test(op)) return [rowOf(right, operands, scope)];
    const [limit, gap] = [numberOf(right, operands[0].type), op.endsWith('=') ? 0n : 1n];
    return [[op.startsWith('<') ? between(-1n, limit - gap) : between(limit + gap, 2n ** 128n)]];
  });
}

/** With `isPeeking`, it leaves the region whole, and is false only if no flow in it matches. */
export function matches(match: Syntax, scope: Scope, isPeeking = false): boolean {
  const { op, left, right } = match;
  // Every probe has a route back.
  if (left.fib?.result === 'oif' && (typeof right === 'boolean' || Number(right) === 0)) {
    return (op !== '!=') === (right === true);
  }
  const operands = operandsOf(left, scope);
  if (!operands) return false;
  const [{ field, type }] = operands;
  const isAnyFlag = op === 'in' || op === '!' || (Array.isArray(right) && !left['&']);
  if (isAnyFlag && ['state', 'status', 'flags'].includes(type) && !right.set) {
    return (((field as bigint) & numberOf(right, type)) !== 0n) !== op.startsWith('!');
  }
  const rows = rowsOf(match, operands, scope);
  if (!isPeeking) return rows.some((row) => rowMatches(row, operands, scope)) !== (op === '!=');
  if (op !== '!=') return rows.some((row) => mayMatch(row, operands, scope));
  return operands.length > 1 || scope.region.peek(field, rows[0][0]) !== true;
}

/** What a map gives for the packet; undefined if it has no such key. */
export function lookUp(map: Syntax, scope: Scope): Syntax {
  const operands = operandsOf(map.key, scope);
  if (!operands) return undefined;
  const entries = once(map, () => {
    const pairs: Syntax[][] = map.data.set ?? unknown();
    const isDefault = ([key]: Syntax[]): number => Number(key === '*');
    return pairs
      .toSorted((one, other) => isDefault(one) - isDefault(other))
      .map(([key, result]) => ({ row: rowOf(key, operands, scope), result }));
  });
  return entries.find(({ row }) => rowMatches(row, operands, scope))?.result;
}
