import {
  describeActions,
  describeMatch,
  describePacket,
  describeRule,
} from '../../../../invariants/openflow/describe.js';
import type { Command, Disturbance, DropCause } from '../../../../invariants/openflow/index.js';
import type { Context, NetworkSpec } from './context.js';

export function describeCommand(command: Command): string {
  switch (command.type) {
    case 'flow_add':
      return `install ${describeRule(command.rule)}${command.buffer === undefined ? '' : ` and release ${command.buffer}`}`;
    case 'flow_delete':
      return `delete [${command.table === undefined ? '' : `table ${command.table}: `}${describeMatch(command.match)}${command.priority === undefined ? '' : `; priority ${command.priority}`}]`;
    case 'packet_out':
      if (command.packet) return `send ${describePacket(command.packet)} ⇒ ${describeActions(command.actions)}`;
      return `release ${command.buffer} ⇒ ${describeActions(command.actions)}`;
    case 'barrier':
      return 'finish all earlier commands first';
    case 'stats_request':
      return `report the counter of port ${command.port}`;
  }
}

function describeDisturbance(event: Disturbance): string {
  switch (event.kind) {
    case 'move':
      return `${event.host} moves to port ${event.port} of ${event.switch}`;
    case 'failLink':
      return `the link between ${event.switch} and ${event.peer} fails`;
    case 'expire':
      return `${describeRule(event.rule)} expires on ${event.switch}`;
    default: {
      const fate = { duplicate: 'duplicated', drop: 'lost', reorder: 'overtaken' }[event.kind];
      return `${describePacket(event.packet)} is ${fate} at port ${event.port} of ${event.switch}`;
    }
  }
}

const WHY_DROPPED: Record<DropCause, string> = {
  'no output': '',
  'no rule': ': it has no rule for it',
  'port down': ': nothing is on that port',
  'same port': ': it came in on that port',
  'hop limit': ': it has used up its hops',
};

/** Traces as a story of packets and rules. */
export function storyOf({ topology, version }: Context): NetworkSpec['narrate'] {
  return {
    packet_sent: (sender, receiver, packet) => `${sender} sends ${describePacket(packet)} to ${receiver}`,
    host_process_packet: (host, packet) => `${host} takes ${describePacket(packet)}`,
    switch_matched_rule: (sw, { id }, rule) => `${sw} matches ${id} with ${describeRule(rule)}`,
    switch_buffered_packet: (sw, { id }, reason) =>
      version === '1.3'
        ? `${sw} sends ${id} to the controller`
        : `${sw} ${reason === 'no_match' ? `has no rule for ${id}, buffers it` : `buffers ${id}`} and tells the controller`,
    switch_sent_packet_on_port: (sw, { id }, port) => `${sw} passes ${id} to ${topology.peer(sw, port).node}`,
    switch_dropped_packet: (sw, { id }, cause) => `${sw} drops ${id}${WHY_DROPPED[cause]}`,
    switch_unknown_buffer: (sw, buffer) => `${sw} has no buffer ${buffer}`,
    switch_enqueue_command: (sw, command) => `  and tells ${sw}: ${describeCommand(command)}`,
    switch_reordered_command: (sw) => `${sw} takes a later command first, as no barrier forbids it`,
    before_cnt_barrier_reply: (sw) => `the controller hears that ${sw} has passed a barrier`,
    switch_process_command: (sw, command) => `${sw} obeys: ${describeCommand(command)}`,
    before_cnt_packet_in: (sw, port, packet) =>
      `the controller gets ${describePacket(packet)} from port ${port} of ${sw}`,
    before_cnt_join: (sw) => `the controller greets ${sw}`,
    before_cnt_timer: () => 'the controller wakes',
    before_cnt_port_stats: (sw, port, bytes) => `the controller reads ${bytes} bytes for port ${port} of ${sw}`,
    before_cnt_port_status: (sw, port, up) =>
      `the controller hears that port ${port} of ${sw} is ${up ? 'up' : 'down'}`,
    before_cnt_flow_removed: (sw, rule) => `the controller hears that ${sw} has lost ${describeRule(rule)}`,
    network_disturbed: describeDisturbance,
  };
}
