import type { Callbacks, EngineTestPoints } from 'everypath';
import type { Command, Packet, Reason, Rule } from './protocol.js';
import type { NetworkState } from './state.js';

/** Something that the environment did, and that the application could not prevent. */
export type Disturbance =
  | { kind: 'move'; host: string; switch: string; port: number }
  | { kind: 'failLink'; switch: string; port: number; peer: string }
  | { kind: 'expire'; switch: string; rule: Rule }
  | { kind: 'duplicate' | 'drop' | 'reorder'; switch: string; port: number; packet: Packet };

export type DropCause = 'no output' | 'no rule' | 'port down' | 'same port' | 'hop limit';

/** Nodes are given by name. Their state is `this.model.hosts[name]`, `.switches[name]` or `.controller`. */
export type OpenFlowTestPoints = {
  /** A host's only port is 0. */
  packet_received: [receiver: string, packet: Packet, port: number];
  packet_sent: [sender: string, receiver: string, packet: Packet];
  before_cnt_packet_in: [sw: string, port: number, packet: Packet, buffer: string, reason: Reason];
  after_cnt_packet_in: [controller: string, packet: Packet, return_value: unknown];
  switch_flood_packet_start: [sw: string, packet: Packet];
  switch_sent_packet_on_port: [sw: string, packet: Packet, port: number];
  switch_enqueue_command: [sw: string, command: Command];
  switch_process_packet: [sw: string, packet: Packet, port: number];
  syn_packet_received: [receiver: string, packet: Packet];
  ack_packet_received: [receiver: string, packet: Packet];
  tcp_connection_start: [client: string, packet: Packet];
  client_move: [client: string];

  // NICE has none of the rest.
  host_process_packet: [host: string, packet: Packet];
  switch_process_command: [sw: string, command: Command];
  switch_reordered_command: [sw: string, command: Command];
  switch_matched_rule: [sw: string, packet: Packet, rule: Rule];
  switch_buffered_packet: [sw: string, packet: Packet, reason: Reason, buffer: string, rule?: Rule];
  switch_dropped_packet: [sw: string, packet: Packet, cause: DropCause];
  switch_unknown_buffer: [sw: string, buffer: string];
  before_cnt_join: [sw: string];
  before_cnt_timer: [];
  before_cnt_barrier_reply: [sw: string];
  before_cnt_port_stats: [sw: string, port: number, bytes: number];
  before_cnt_port_status: [sw: string, port: number, up: boolean];
  before_cnt_flow_removed: [sw: string, rule: Rule];
  network_disturbed: [disturbance: Disturbance];
};

/** For `class Mine extends Invariant<NetworkState> implements OpenFlowCallbacks`. */
export type OpenFlowCallbacks = Callbacks<OpenFlowTestPoints & EngineTestPoints<NetworkState>>;
