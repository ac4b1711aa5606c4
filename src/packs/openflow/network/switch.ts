import { value } from 'everypath';
import {
  BROADCAST,
  type Command,
  type NetworkState,
  type Packet,
  type PacketAction,
  type Reason,
  type SwitchState,
} from '../../../../invariants/openflow/index.js';
import { ACTION_NAMES, type Context, type NetworkAction, type NetworkStep } from './context.js';
import { lookUp, withoutRules, withRule } from './flow-table.js';

/** The port of a packet that the controller made. */
const NO_PORT = 0;

/** Naming a buffer after its packet keeps the order of earlier packets out of the state. */
export function holdPacket({ buffers, messages }: SwitchState, packet: Packet, port: number, reason: Reason): void {
  let buffer = packet.id;
  while (buffers.has(buffer)) buffer += "'";
  buffers.set(buffer, value({ packet, port }));
  messages.push(value({ type: 'packet_in', port, packet, buffer, reason }));
}

/** One switch during one step. */
export class Switch {
  readonly #own: SwitchState;

  constructor(
    readonly context: Context,
    readonly name: string,
    readonly s: NetworkState,
    readonly step: NetworkStep,
  ) {
    this.#own = s.switches[name];
  }

  /** A packet comes to a port, and waits there. */
  accept(packet: Packet, port: number): void {
    this.#own.ports[port].push(packet);
    this.step.emit('packet_received', this.name, packet, port);
  }

  processPacket(packet: Packet, port: number): void {
    this.step.emit('switch_process_packet', this.name, packet, port);
    const rules = lookUp(this.#own.table, packet, port);
    if (rules.length === 0) {
      this.#raise(packet, port, 'no_match');
      return;
    }
    const rule = rules.length === 1 ? rules[0] : this.step.choose(rules);
    this.step.emit('switch_matched_rule', this.name, packet, rule);
    this.#apply(rule.actions, packet, port);
  }

  processCommand(command: Command): void {
    this.step.emit('switch_process_command', this.name, command);
    const own = this.#own;
    if (command.type === 'flow_add') {
      own.table = withRule(own.table, command.rule, this.context.canonicalTables);
      if (command.buffer !== undefined) this.#release(command.buffer, command.rule.actions);
    } else if (command.type === 'flow_delete') {
      own.table = withoutRules(own.table, command.match, command.priority);
    } else if (command.type === 'packet_out') {
      if (command.buffer !== undefined) this.#release(command.buffer, command.actions);
      else this.#apply(command.actions, command.packet as Packet, command.inPort ?? NO_PORT, true);
    } else if (this.s.budget.stats > 0) {
      this.s.budget.stats--;
      own.messages.push(value({ type: 'port_stats', port: command.port }));
    }
  }

  setPort(port: number, up: boolean): void {
    if (up) this.#own.down.delete(port);
    else this.#own.down.add(port);
    if (this.context.controller.has.port_status) this.#own.messages.push(value({ type: 'port_status', port, up }));
  }

  #release(buffer: string, actions: readonly PacketAction[]): void {
    const held = this.#own.buffers.get(buffer);
    if (!held) {
      this.step.emit('switch_unknown_buffer', this.name, buffer);
      return;
    }
    this.#own.buffers.delete(buffer);
    this.#apply(actions, held.packet, held.port, true);
  }

  #raise(packet: Packet, port: number, reason: Reason): void {
    holdPacket(this.#own, packet, port, reason);
    this.step.emit('switch_buffered_packet', this.name, packet, reason);
  }

  #apply(actions: readonly PacketAction[], original: Packet, inPort: number, isFromController = false): void {
    let packet = original;
    for (const action of actions) {
      if ('rewrite' in action) packet = value({ ...packet, ...action.rewrite });
      else if (action.output === 'flood') this.#flood(packet, inPort);
      else if (action.output === 'controller') {
        const bounced = isFromController ? this.#afterHop(packet) : packet;
        if (bounced) this.#raise(bounced, inPort, 'action');
      } else if (action.output === inPort) this.step.emit('switch_dropped_packet', this.name, packet, 'same port');
      else this.#transmit(packet, action.output === 'in_port' ? inPort : action.output);
    }
    if (!actions.some((action) => 'output' in action))
      this.step.emit('switch_dropped_packet', this.name, packet, 'no output');
  }

  #flood(packet: Packet, inPort: number): void {
    this.step.emit('switch_flood_packet_start', this.name, packet);
    for (const port of this.context.topology.ports(this.name)) {
      if (port !== inPort && !this.#own.down.has(port)) this.#transmit(packet, port);
    }
  }

  /** A packet that circulates is dropped in the end, so every path ends and the end-of-path checks see the loss. */
  #afterHop(packet: Packet): Packet | undefined {
    if (packet.hops < this.context.maxHops) return value({ ...packet, hops: packet.hops + 1 });
    this.step.emit('switch_dropped_packet', this.name, packet, 'hop limit');
    return undefined;
  }

  #transmit(packet: Packet, port: number): void {
    const { context, name, s, step } = this;
    if (port === NO_PORT || this.#own.down.has(port)) {
      step.emit('switch_dropped_packet', name, packet, 'port down');
      return;
    }
    const peer = context.topology.peer(name, port);
    const sent = peer.port === 0 ? packet : this.#afterHop(packet);
    if (!sent) return;
    step.emit('switch_sent_packet_on_port', name, sent, port);
    if (peer.port !== 0) {
      new Switch(context, peer.node, s, step).accept(sent, peer.port);
      return;
    }
    const host = s.hosts[peer.node];
    if (sent.dst === host.mac || sent.dst === BROADCAST) host.inbox.push(sent);
    step.emit('packet_received', peer.node, sent, 0);
  }
}

// Guards look at the head of a queue and not at its length, which would split the engine's cache for nothing.
export function switchActions(context: Context, sw: string): NetworkAction[] {
  const ports = context.topology.ports(sw);
  return [
    {
      name: ACTION_NAMES.processPacket(sw),
      process: sw,
      when: (s) => ports.some((port) => s.switches[sw].ports[port][0] !== undefined),
      run: (s, step) => {
        const node = new Switch(context, sw, s, step);
        for (const port of ports) {
          const queue = s.switches[sw].ports[port];
          if (queue[0]) node.processPacket(queue.shift() as Packet, port);
        }
      },
    },
    {
      name: ACTION_NAMES.processCommand(sw),
      process: sw,
      when: (s) => s.switches[sw].commands[0] !== undefined,
      run: (s, step) => new Switch(context, sw, s, step).processCommand(s.switches[sw].commands.shift() as Command),
    },
  ];
}
