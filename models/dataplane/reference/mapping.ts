// Static NAT and port forwarding: the n-th pair of one side is the n-th of the other.
import { value } from 'everypath';
import {
  type Config,
  contains,
  type Endpoint,
  type Expose,
  endpointAt,
  indexOf,
  type Packet,
  parsePacket,
  type Range,
  sizeOf,
} from 'everypath/invariants/dataplane';
import type { Fault } from './faults.js';
import { dropped, lacksVpc, translated } from './packets.js';

interface Entry {
  kind: Expose['kind'];
  vpc: number;
  match: Range;
  target: Range;
}

/** Each direction has a table of its own, kept up to date by difference. Each is a value. */
export interface Tables {
  outbound: readonly Entry[];
  inbound: readonly Entry[];
}

export function installMappings(tables: Tables, { exposes }: Config, fault: Fault): void {
  const mapped = exposes.filter(({ kind }) => kind !== 'masquerade');
  const update = (table: readonly Entry[], entries: Entry[]): readonly Entry[] => {
    const wanted = value(entries);
    const kept = table.filter(
      (entry) => wanted.includes(entry) || (fault === 'withdrawn-lingers' && wanted.length === 0),
    );
    return value([...kept, ...wanted.filter((entry) => !table.includes(entry))]);
  };
  const outbound = mapped.map(({ kind, vpc, inside, outside }) => ({ kind, vpc, match: inside, target: outside }));
  const inbound = mapped.map(({ kind, vpc, inside, outside }) => ({ kind, vpc, match: outside, target: inside }));
  tables.outbound = update(tables.outbound, outbound);
  tables.inbound = update(tables.inbound, inbound);
}

function matches({ match }: Entry, endpoint: Endpoint, fault: Fault): boolean {
  // Each broken lookup misses the last member of its range.
  const isBroken = fault === (match.ports ? 'port-lookup-broken' : 'address-lookup-broken');
  return contains(match, endpoint) && !(isBroken && indexOf(match, endpoint) === sizeOf(match) - 1);
}

function lookUp(
  table: readonly Entry[],
  kind: Entry['kind'],
  vpc: number | undefined,
  endpoint: Endpoint,
  isOutbound: boolean,
  fault: Fault,
): Endpoint | undefined {
  const position = table.findIndex(
    (entry) => entry.kind === kind && entry.vpc === vpc && matches(entry, endpoint, fault),
  );
  if (position < 0) return undefined;
  const { match } = table[position];
  const isAlike = (entry: Entry): boolean => fault === 'first-port-of-address' && entry.match.prefix === match.prefix;
  const { target } = table.find(isAlike) ?? table[position];
  let index = indexOf(match, endpoint);
  if (fault === 'shifted-mapping' && isOutbound) index++;
  if (fault === 'collapsed-mapping') index = 0;
  if (fault === 'order-matters') index += position;
  return endpointAt(target, index % sizeOf(target), endpoint.port);
}

export function applyMapping(kind: 'static' | 'forward', packet: Packet, tables: Tables, fault: Fault): Packet {
  const { asks, sourceVpc, destinationVpc } = packet.marks;
  if ((!asks.includes(kind) || packet.marks.translated) && fault !== 'gates-ignored') return packet;
  if (sourceVpc === undefined && fault === 'silent-missing-vpc') return packet;
  if (lacksVpc(packet)) return dropped(packet, 'a VPC mark is missing');
  const headers = parsePacket(packet.bytes);
  const from = lookUp(tables.outbound, kind, sourceVpc, headers.from, true, fault);
  let to = lookUp(tables.inbound, kind, destinationVpc, headers.to, false, fault);
  if (!from && !to) return packet;
  if (fault === 'unnamed-port-rewritten') to ??= { ...headers.to, port: headers.to.port + 1 };
  const result = translated(packet, { from, to });
  if (fault === 'no-checksum-mark') result.marks.refreshChecksum = false;
  if (fault === 'no-translated-mark') result.marks.translated = false;
  return result;
}
