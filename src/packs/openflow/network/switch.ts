import { value } from 'everypath';
import {
  accepts,
  type Message,
  type NetworkState,
  NO_BUFFER,
  type Packet,
  type PacketAction,
  type Reason,
  type Rewrite,
  type Rule,
  type SwitchState,
} from '../../../../invariants/openflow/index.js';
import { defined } from './checks.js';
import { overtakers, takeCommand } from './command-queue.js';
import { ACTION_NAMES, type Context, type NetworkAction, type NetworkStep } from './context.js';
import { deletes, lookUp, withRule } from './flow-table.js';

/** The port of a packet that the controller made. */
const NO_PORT = 0;

/** Why a packet goes to the controller, and how. */
export interface Raising {
  reason: Reason;
  unbuffered?: boolean;
  rule?: Rule;
}

/** Naming a buffer after its packet keeps the order of earlier packets out of the state. */
export function holdPacket({ buffers, messages }: SwitchState, packet: Packet, port: number, how: Raising): string {
  const { reason, unbuffered, rule } = how;
  let buffer = unbuffered ? NO_BUFFER : packet.id;
  while (buffers.has(buffer)) buffer += "'";
  if (!unbuffered) buffers.set(buffer, value({ packet, port }));
  messages.push(value({ type: 'packet_in', port, packet, buffer, reason, ...(rule && { rule }) }) as Message);
  return buffer;
}

/** In OpenFlow 1.3, the rule that stands for a miss. */
export const isTableMiss = ({ priority, match }: Rule): boolean => priority === 0 && Object.keys(match).length === 0;

function rewritten(packet: Packet, { src, dst, srcIp, dstIp, vlan }: Rewrite): Packet {
  // A switch leaves the addresses in an ARP packet alone.
  const changes = defined({ src, dst, ...(packet.type === 'ip' && { srcIp, dstIp }) });
  return value(defined({ ...packet, ...changes, vlan: vlan === 'none' ? undefined : (vlan ?? packet.vlan) })) as Packet;
}

/** In 1.3, the buffer of a new rule goes through the tables again. */
export const releasing = ({ version }: Context, rule: Rule): readonly PacketAction[] =>
  version === '1.0' ? rule.actions : [{ output: 'table' }];

function raising({ version }: Context, unbuffered?: boolean, rule?: Rule): Raising {
  if (version === '1.0' || !rule) return { reason: 'action', unbuffered };
  return { reason: isTableMiss(rule) ? 'no_match' : 'action', unbuffered, rule };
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
    this.#lookUp(packet, port, 0);
  }

  /** Obeys the command at a place in the queue. */
  processCommand(index: number): void {
    const own = this.#own;
    if (index > 0) this.step.emit('switch_reordered_command', this.name, own.commands[index]);
    const command = takeCommand(this.context, own, index);
    this.step.emit('switch_process_command', this.name, command);
    if (command.type === 'flow_add') {
      own.table = withRule(own.table, command.rule, this.context.canonicalTables);
      if (command.buffer !== undefined) this.#release(command.buffer, releasing(this.context, command.rule));
    } else if (command.type === 'flow_delete') {
      for (const rule of own.table) {
        if (rule.cookie === undefined || !this.context.controller.has.flow_removed || !deletes(command, rule)) continue;
        own.messages.push(value({ type: 'flow_removed', rule, reason: 'deleted' }) as Message);
      }
      own.table = value(own.table.filter((rule) => !deletes(command, rule))) as Rule[];
    } else if (command.type === 'packet_out') {
      if (command.buffer !== undefined) this.#release(command.buffer, command.actions);
      else this.#apply(command.actions, command.packet as Packet, command.inPort ?? NO_PORT);
    } else if (command.type === 'stats_request' && this.s.budget.stats > 0) {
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
    this.#apply(actions, held.packet, held.port);
  }

  #raise(packet: Packet, port: number, how: Raising): void {
    const buffer = holdPacket(this.#own, packet, port, how);
    this.step.emit('switch_buffered_packet', this.name, packet, how.reason, buffer, how.rule);
  }

  #lookUp(packet: Packet, port: number, table: number): void {
    const rules = lookUp(this.#own.table, packet, port, table);
    if (rules.length === 0) {
      if (this.context.version === '1.0') this.#raise(packet, port, { reason: 'no_match' });
      else this.step.emit('switch_dropped_packet', this.name, packet, 'no rule');
      return;
    }
    const rule = rules.length === 1 ? rules[0] : this.step.choose(rules);
    this.step.emit('switch_matched_rule', this.name, packet, rule);
    this.#apply(rule.actions, packet, port, rule);
  }

  /** Without a rule, the actions are the controller's. */
  #apply(actions: readonly PacketAction[], original: Packet, inPort: number, rule?: Rule): void {
    let packet = original;
    for (const action of actions) {
      if ('rewrite' in action) packet = rewritten(packet, action.rewrite);
      else if ('pushVlan' in action) {
        if (packet.vlan !== undefined)
          throw new Error(`${packet.id} would get a second VLAN tag, which the model lacks`);
        packet = rewritten(packet, { vlan: action.pushVlan });
      } else if (action.output === 'flood') this.#flood(packet, inPort);
      else if (action.output === 'controller' || action.output === 'table') {
        const bounced = rule ? packet : this.#afterHop(packet);
        if (bounced && action.output === 'table') this.#lookUp(bounced, inPort, 0);
        else if (bounced) this.#raise(bounced, inPort, raising(this.context, action.unbuffered, rule));
      } else if (action.output === inPort) this.step.emit('switch_dropped_packet', this.name, packet, 'same port');
      else this.#transmit(packet, action.output === 'in_port' ? inPort : action.output);
    }
    if (rule?.goto !== undefined) this.#lookUp(packet, inPort, rule.goto);
    else if (!actions.some((action) => 'output' in action))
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
    if (accepts(host, sent)) host.inbox.push(sent);
    step.emit('packet_received', peer.node, sent, 0);
  }
}

// Guards look at the head of a queue and not at its length, which would split the engine's cache for nothing.
export function switchActions(context: Context, sw: string): NetworkAction[] {
  const ports = context.topology.ports(sw);
  const reorder: NetworkAction = {
    name: ACTION_NAMES.reorderCommand(sw),
    process: sw,
    optional: true,
    when: (s) => (s.switches[sw].commands[1]?.type ?? 'barrier') !== 'barrier',
    run: (s, step) => new Switch(context, sw, s, step).processCommand(step.choose(overtakers(s.switches[sw].commands))),
  };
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
      run: (s, step) => new Switch(context, sw, s, step).processCommand(0),
    },
    ...(context.reordersCommands ? [reorder] : []),
  ];
}
