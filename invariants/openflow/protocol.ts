export const BROADCAST = 'broadcast';
/** An address that no host has. */
export const STRANGER = 'stranger';
export const CONTROLLER = 'controller';
/** In place of a buffer's id, when the switch has sent the whole packet and kept nothing. */
export const NO_BUFFER = 'no buffer';

export type Version = '1.0' | '1.3';

/** What `packet_in` returns: whether other applications may see the packet too. */
export const CONTINUE = 'CONTINUE';
export const STOP = 'STOP';
export type Disposition = typeof CONTINUE | typeof STOP;

export interface Header {
  /** Ethernet addresses, which may be any text. A host's is its name unless it is given another. */
  src: string;
  dst: string;
  /** The EtherType: `ip`, `arp`, or any other word. */
  type: string;
  /** The id in its 802.1Q tag, if it has one. */
  vlan?: number;
  /** In an ARP packet, the sender's address and the one that it asks about or answers. */
  srcIp?: string;
  dstIp?: string;
  /** `icmp`, `tcp`, or any other word. */
  protocol?: string;
  srcPort?: number;
  dstPort?: number;
  /** `ping` or `pong`; `request` or `reply` for ARP; `syn`, `synack`, `ack` or `data` for TCP. Rules cannot match it. */
  kind?: string;
  /** Pairs a pong with its ping. */
  seq?: number;
}

export interface Packet extends Header {
  /** The sender's name and a count, such as `A.1`. Forwarding, flooding and rewriting keep it. */
  id: string;
  /** How many links between switches it has crossed. */
  hops: number;
}

/** A field that is left out matches anything. `srcIp` and `dstIp` may be prefixes, such as `10.0.0.0/8`. */
export type Match = Partial<Omit<Header, 'kind' | 'seq' | 'vlan'>> & {
  inPort?: number;
  /** An id, `none` for no tag, or `any` for any tag. */
  vlan?: number | 'none' | 'any';
};

/** A `vlan` adds a tag or changes it, and `none` strips it. */
export type Rewrite = Partial<Pick<Header, 'src' | 'dst' | 'srcIp' | 'dstIp'>> & { vlan?: number | 'none' };
export type PacketAction =
  | { output: number | 'flood' | 'controller' | 'in_port' | 'table'; unbuffered?: true }
  | { rewrite: Rewrite }
  | { pushVlan: number };

export interface Rule {
  match: Match;
  /** Run in order. With none, the packet is dropped. */
  actions: PacketAction[];
  priority: number;
  /** Such a rule never expires. */
  permanent?: boolean;
  /** In seconds. The model has no clock, so a rule with either may time out at any moment. */
  idleTimeout?: number;
  hardTimeout?: number;
  /** Its table, if not the first, and a later one in which the packet is looked up after the actions. */
  table?: number;
  goto?: number;
  /** In OpenFlow 1.0, a rule with no wildcard outranks all others, whatever its priority. */
  exact?: boolean;
  /** The application's own text. `flow_removed` hears of a rule that has one when it is deleted, too. */
  cookie?: string;
}

/** From the controller to a switch. */
export type Command =
  | { type: 'flow_add'; rule: Rule; buffer?: string }
  | { type: 'flow_delete'; match: Match; priority?: number; table?: number; outPort?: number | string }
  | { type: 'packet_out'; actions: PacketAction[]; buffer?: string; packet?: Packet; inPort?: number }
  | { type: 'stats_request'; port: number }
  | { type: 'barrier'; id?: number };

export type Removal = 'expired' | 'deleted';

/** A packet reaches the controller because no rule matched it, or because an action sent it there. */
export type Reason = 'no_match' | 'action';

/** From a switch to the controller. */
export type Message =
  | { type: 'packet_in'; port: number; packet: Packet; buffer: string; reason: Reason; rule?: Rule }
  | { type: 'join' }
  | { type: 'port_status'; port: number; up: boolean }
  | { type: 'port_stats'; port: number }
  | { type: 'barrier_reply'; id?: number }
  | { type: 'flow_removed'; rule: Rule; reason: Removal };
