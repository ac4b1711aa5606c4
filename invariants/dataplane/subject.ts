import { type Config, REMOTE_VPC } from './config.js';
import type { Headers } from './headers.js';

export type Stage = 'acl' | 'static' | 'masquerade' | 'forward' | 'fib';

/** What travels with a packet, beside its bytes. A subject may add its own, such as a flow of its state. */
export interface Marks {
  /** False for the underlay's own traffic, which belongs to no VPC. */
  overlay: boolean;
  sourceVpc?: number;
  destinationVpc?: number;
  /** The stages that the packet asks for. */
  asks: Stage[];
  translated?: boolean;
  /** Asks for the checksums to be computed again on the way out. */
  refreshChecksum?: boolean;
  /** The five-tuple as the ACL stage read it. */
  summary?: Headers;
  nextHop?: number;
  /** The reason. A dropped packet is still returned, so that properties can see it. */
  dropped?: string;
}

export interface Packet {
  bytes: Uint8Array;
  marks: Marks;
}

/** A network function. Its methods are synchronous, and change nothing but `state` and the packet. */
export interface Subject<State = unknown> {
  /** What it remembers at first. This is explored with the model. */
  state?: State;
  /** A configuration takes effect. */
  configure?(config: Config, state: State): void;
  /** The first half of an update that is not atomic: packets still meet the old configuration until `configure`. */
  prepare?(next: Config, state: State): void;
  /** The first half of a packet's way, such as the flow lookup. An update may come before `process`. */
  receive?(packet: Packet, config: Config, state: State): Packet;
  process(packet: Packet, config: Config, state: State): Packet;
  tick?(config: Config, state: State): void;
}

/** The marks with which a packet reaches a stage, when it leaves `vpc` or is bound for it. */
export function arrival(stage: Stage, vpc: number, direction: 'outbound' | 'inbound'): Marks {
  const [sourceVpc, destinationVpc] = direction === 'outbound' ? [vpc, REMOTE_VPC] : [REMOTE_VPC, vpc];
  // Flow lookup attaches state only while the destination is unmarked; the flow filter then marks it.
  return { overlay: true, sourceVpc, ...(stage !== 'masquerade' && { destinationVpc }), asks: [stage] };
}
