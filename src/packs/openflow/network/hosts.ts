import type { Step } from 'everypath';
import { ANYTHING, BOOLEAN, checkFields, FUNCTION, LIST, OBJECT, type Rule, TEXT } from 'everypath/packs';
import {
  BROADCAST,
  type Header,
  type HostState,
  type OpenFlowTestPoints,
  type Packet,
} from '../../../../invariants/openflow/index.js';
import { HEADER_FIELDS, VLAN } from '../controller/commands.js';
import { alike, COUNT } from './checks.js';

export interface HostOptions {
  /** By default, the host's name. */
  mac?: string;
  ip?: string;
  /** It tags what it sends with this id, and takes only what has that tag. */
  vlan?: number;
  /** A switch that the host may move to, once, at any time. It gets a new port there. */
  movesTo?: string;
}

/** `src` and `srcIp` default to the sender's. `dst` may be the name of a host, and `dstIp` defaults to that host's. */
export type Outgoing = Omit<Header, 'src'> & { src?: string };

/** The values to try for each field of a header. */
export type HeaderDomains = { [Field in keyof Header]?: readonly Header[Field][] };

type Emitter = Step<OpenFlowTestPoints>;

export interface Host<Memory = unknown> extends HostOptions {
  name: string;
  /** The first value of `self.memory`. */
  memory?: Memory;
  /** What it sends unprompted, in order, one packet a step. */
  script?: readonly Outgoing[];
  /** Takes a packet for its address, or a broadcast. What it returns is sent in later steps. */
  receive?(packet: Packet, self: HostState<Memory>, step: Emitter): readonly Outgoing[] | undefined;
  beforeSend?(packet: Packet, self: HostState<Memory>, step: Emitter): void;
  discovers?: { packets: number; headers: HeaderDomains };
}

export const macOf = ({ name, mac }: Host): string => mac ?? name;

const COMMON = { ...alike(['mac', 'ip', 'movesTo'], TEXT), vlan: VLAN };
export const HOST_FIELDS = {
  ...COMMON,
  name: TEXT,
  memory: ANYTHING,
  script: LIST,
  receive: FUNCTION,
  beforeSend: FUNCTION,
  discovers: OBJECT,
};
const VALUES: Rule = ['a list of values', (list) => Array.isArray(list) && list.length > 0];

function base(
  kind: string,
  name: string,
  options: HostOptions,
  own: Record<string, Rule>,
): HostOptions & { name: string } {
  checkFields(`${kind} ${name}`, options, { ...own, ...COMMON });
  return { name, mac: options.mac, ip: options.ip, vlan: options.vlan, movesTo: options.movesTo };
}

/** A header for the way back. */
export function replyTo(packet: Header, kind: string): Outgoing {
  const { src, srcIp, type, protocol, srcPort, dstPort, seq } = packet;
  return { dst: src, dstIp: srcIp, type, protocol, srcPort: dstPort, dstPort: srcPort, kind, seq };
}

const answerArp = (packet: Packet, { ip }: HostState): Outgoing[] =>
  packet.type === 'arp' && packet.kind === 'request' && packet.dstIp === ip ? [replyTo(packet, 'reply')] : [];

export interface PingerOptions extends HostOptions {
  /** The names of hosts, or other Ethernet addresses. Pings go to each in turn. */
  to: string | readonly string[];
  pings?: number;
  /** Waits for each reply before the next ping. */
  sequential?: boolean;
}

export function pinger(name: string, options: PingerOptions): Host {
  const host = base('pinger', name, options, { to: ANYTHING, pings: COUNT, sequential: BOOLEAN });
  const targets = [options.to ?? []].flat();
  if (targets.length === 0) throw new Error(`pinger ${name} needs "to", the host that it pings`);
  const pings = Array.from(
    { length: options.pings ?? targets.length },
    (_, index): Outgoing => ({
      dst: targets[index % targets.length],
      type: 'ip',
      protocol: 'icmp',
      kind: 'ping',
      seq: index + 1,
    }),
  );
  if (!options.sequential) return { ...host, script: pings };
  const sequential: Host<{ awaited: number }> = {
    ...host,
    memory: { awaited: 1 },
    script: pings.slice(0, 1),
    receive: ({ kind, seq }, { memory }) =>
      kind === 'pong' && seq === memory.awaited ? pings.slice(memory.awaited, ++memory.awaited) : [],
  };
  return sequential;
}

/** Answers pings, and ARP requests for its address. */
export function replier(name: string, options: HostOptions = {}): Host {
  return {
    ...base('replier', name, options, {}),
    receive: (packet, self) => (packet.kind === 'ping' ? [replyTo(packet, 'pong')] : answerArp(packet, self)),
  };
}

export interface TcpClientOptions extends HostOptions {
  ip: string;
  /** The server's IP address. */
  to: string;
  /** The server's port; by default 80. */
  port?: number;
  connections?: number;
  /** How many packets follow each handshake. */
  data?: number;
  /** Sends each SYN twice, as after a timeout. */
  repeatsSyn?: boolean;
}

const FIRST_CLIENT_PORT = 5000;

/** Asks for the server's address by ARP, then opens its connections: SYN, and ACK once that is answered. */
export function tcpClient(name: string, options: TcpClientOptions): Host {
  const host = base('TCP client', name, options, {
    to: TEXT,
    port: ANYTHING,
    connections: COUNT,
    data: COUNT,
    repeatsSyn: BOOLEAN,
  });
  const { ip, to: dstIp, port: dstPort = 80, connections = 1 } = options;
  if (!ip || !dstIp) throw new Error(`TCP client ${name} needs "ip" and "to", its own IP address and the server's`);
  const data = Array<string>(options.data ?? 0).fill('data');
  const syns = (dst: string): Outgoing[] =>
    Array.from({ length: connections }, (_, index) => {
      const syn = { dst, dstIp, type: 'ip', protocol: 'tcp', srcPort: FIRST_CLIENT_PORT + index, dstPort, kind: 'syn' };
      return options.repeatsSyn ? [syn, syn] : [syn];
    }).flat();
  const client: Host<{ resolved: boolean; phases: Map<unknown, 'opening' | 'open'> }> = {
    ...host,
    memory: { resolved: false, phases: new Map() },
    script: [{ dst: BROADCAST, dstIp, type: 'arp', kind: 'request' }],
    receive: (packet, self) => {
      const { memory } = self;
      if (packet.srcIp !== dstIp) return answerArp(packet, self);
      if (packet.type === 'arp' && packet.kind === 'reply' && !memory.resolved) {
        memory.resolved = true;
        return syns(packet.src);
      }
      if (packet.kind !== 'synack' || memory.phases.get(packet.dstPort) !== 'opening') return answerArp(packet, self);
      memory.phases.set(packet.dstPort, 'open');
      return ['ack', ...data].map((kind) => replyTo(packet, kind));
    },
    beforeSend: (packet, { memory }, step) => {
      if (packet.kind !== 'syn' || memory.phases.has(packet.srcPort)) return;
      memory.phases.set(packet.srcPort, 'opening');
      step.emit('tcp_connection_start', name, packet);
    },
  };
  return client;
}

/** Answers ARP requests and SYNs for its IP address. */
export function tcpServer(name: string, options: HostOptions & { ip: string }): Host {
  const host = base('TCP server', name, options, {});
  if (!host.ip) throw new Error(`TCP server ${name} needs an "ip"`);
  return {
    ...host,
    receive: (packet, self, step) => {
      if (packet.protocol !== 'tcp' || packet.dstIp !== host.ip) return answerArp(packet, self);
      if (packet.kind === 'ack') step.emit('ack_packet_received', name, packet);
      if (packet.kind !== 'syn') return [];
      step.emit('syn_packet_received', name, packet);
      return [replyTo(packet, 'synack')];
    },
  };
}

export interface DiscovererOptions extends HostOptions {
  packets?: number;
  /** Replaces the values that are tried for these fields. */
  headers?: HeaderDomains;
}

/** Has no script: each time, it sends one packet for each way in which the application treats packets. */
export function discoverer(name: string, options: DiscovererOptions = {}): Host {
  const host = base('discoverer', name, options, { packets: COUNT, headers: OBJECT });
  const { packets = 1, headers = {} } = options;
  checkFields(`"headers" of ${name}`, headers, alike(Object.keys(HEADER_FIELDS), VALUES), Object.keys(headers));
  return { ...host, discovers: { packets, headers } };
}
