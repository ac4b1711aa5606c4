import { BROADCAST, type Header, STRANGER } from '../../../../invariants/openflow/index.js';
import { type HeaderDomains, type Host, macOf } from '../network/hosts.js';
import { checkedHeader, HEADER_FIELDS } from './commands.js';

/** From a range that is kept for documentation. */
const STRANGER_IP = '192.0.2.1';
const MOST_CANDIDATES = 100_000;

const KINDS: Record<string, string[]> = { arp: ['request', 'reply'], icmp: ['ping', 'pong'], tcp: ['syn', 'ack'] };
const ABSENT = [undefined];

/** Every header that a host might send. The most ordinary come first, so that they stand for their classes. */
export function candidateHeaders(sender: Host, hosts: readonly Host[], given: HeaderDomains): Header[] {
  const others = hosts.filter((host) => host !== sender);
  const scripted = hosts.flatMap(({ script }) => script ?? []);
  const ipsOf = (list: readonly Host[]): (string | undefined)[] => {
    const known = [...list.map(({ ip }) => ip), ...scripted.map(({ dstIp }) => dstIp)].filter((ip) => ip !== undefined);
    return known.length > 0 ? [...known, STRANGER_IP] : ABSENT;
  };

  function domainOf(field: keyof Header, { type = '', protocol = '' }: Partial<Header>): readonly unknown[] {
    const hasPorts = protocol === 'tcp' || protocol === 'udp';
    const ifIp = (values: readonly unknown[]) => (type === 'ip' || type === 'arp' ? (given[field] ?? values) : ABSENT);
    switch (field) {
      case 'src':
        return given.src ?? [...[sender, ...others].map(macOf), STRANGER, BROADCAST];
      case 'dst':
        return given.dst ?? [...[...others, sender].map(macOf), STRANGER, BROADCAST];
      case 'type':
        return given.type ?? ['ip', 'arp', ...scripted.map((header) => header.type)];
      case 'protocol':
        return type === 'ip' ? (given.protocol ?? ['icmp', 'tcp']) : ABSENT;
      case 'srcIp':
        return ifIp(ipsOf([sender, ...others]));
      case 'dstIp':
        return ifIp(ipsOf([...others, sender]));
      case 'srcPort':
        return hasPorts ? (given.srcPort ?? [5000]) : ABSENT;
      case 'dstPort':
        return hasPorts ? (given.dstPort ?? [80]) : ABSENT;
      case 'vlan':
        return given.vlan ?? [sender.vlan];
      case 'kind':
        return given.kind ?? KINDS[protocol || type] ?? ABSENT;
      case 'seq':
        return given.seq ?? ABSENT;
    }
  }

  let headers: Partial<Header>[] = [{}];
  // The type and the protocol decide which other fields a header has.
  for (const field of new Set(['type', 'protocol', ...Object.keys(HEADER_FIELDS)] as (keyof Header)[])) {
    const longer: Partial<Header>[] = [];
    for (const header of headers) {
      for (const value of new Set(domainOf(field, header))) longer.push({ ...header, [field]: value });
      if (longer.length > MOST_CANDIDATES) {
        throw new Error(`${sender.name} has more than ${MOST_CANDIDATES} headers to try; narrow them with "headers"`);
      }
    }
    headers = longer;
  }
  return (headers as Header[]).map(checkedHeader);
}
