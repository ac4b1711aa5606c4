import type { AdapterStep } from 'everypath';
import {
  accepts,
  type Command,
  type Disturbance,
  type NetworkState,
  NO_BUFFER,
  type Packet,
  type PacketAction,
  type Rule,
} from '../../../../invariants/openflow/index.js';
import { controllerActions } from '../controller/controller-actions.js';
import { takeCommand } from '../network/command-queue.js';
import { ACTION_NAMES, type Context, type NetworkStep } from '../network/context.js';
import { Frames } from '../network/frames.js';
import { holdPacket, releasing } from '../network/switch.js';
import { Bridge } from './bridge.js';
import { Daemon } from './daemon.js';
import { WIRE_1_0 } from './wire-1.0.js';
import { WIRE_1_3 } from './wire-1.3.js';

export type Events = AdapterStep['events'];

/**
 * Real switches under the real application. Whatever passes between two of them, or to or from the controller, waits
 * in the queues of `#state` until the path says that it moves on. Only the switches and the application fill those.
 */
export class RealNetwork {
  readonly #daemon: Daemon;
  readonly #bridges = new Map<string, Bridge>();
  readonly #steps = new Map<string, (step: AdapterStep) => unknown>();
  #state = {} as NetworkState;
  #events: Events = [];
  #raised = new Map<string, { buffer: string; rule?: Rule }[]>();
  readonly #step: NetworkStep = {
    emit: (name, ...args) => this.#events.push({ name, args }),
    choose: () => {
      throw new Error('a real network makes no choices');
    },
  };

  constructor(readonly context: Context) {
    this.#daemon = new Daemon(context.topology);
    for (const { name, run } of controllerActions(context, false, true)) {
      this.#steps.set(name, () => run(this.#state, this.#step));
    }
    this.#steps.set(ACTION_NAMES.start, (step) => this.#join(step));
    for (const sw of context.topology.switches) {
      this.#steps.set(ACTION_NAMES.processPacket(sw), () => this.#processPackets(sw));
      this.#steps.set(ACTION_NAMES.processCommand(sw), () => this.#processCommand(sw));
      this.#steps.set(ACTION_NAMES.reorderCommand(sw), ({ choices }) => this.#processCommand(sw, choices[0] as number));
    }
    for (const { name } of context.hosts) {
      for (const nameOf of [ACTION_NAMES.send, ACTION_NAMES.discover]) {
        this.#steps.set(nameOf(name), (step) => this.#send(name, argumentsOf(step, 'packet_sent')[2] as Packet));
      }
      this.#steps.set(ACTION_NAMES.receive(name), () => this.#receive(name));
      this.#steps.set(ACTION_NAMES.move(name), (step) => this.#move(name, step));
    }
  }

  can(action: string): boolean {
    return this.#steps.has(action);
  }

  async reset(state: NetworkState): Promise<void> {
    if (this.#bridges.size === 0) await this.#start();
    this.#state = state;
    for (const [sw, bridge] of this.#bridges) {
      bridge.modifyFlows({ type: 'flow_delete', match: {} });
      for (const port of this.context.topology.ports(sw))
        await bridge.setPort(port, !state.switches[sw].down.has(port));
      await bridge.settle();
    }
  }

  /** Gives what was seen to happen, as the test points that the model has for it. */
  async perform(step: AdapterStep): Promise<Events> {
    this.#events = [];
    this.#raised = new Map(this.context.topology.switches.map((sw) => [sw, []]));
    for (const { name, args } of step.events) {
      const [sw, , , buffer, rule] = args as [string, Packet, string, string, Rule?];
      if (name === 'switch_buffered_packet') this.#raised.get(sw)?.push({ buffer, rule });
    }
    const waitsFor = this.context.topology.switches.find((sw) => step.action === ACTION_NAMES.handle(sw));
    if (waitsFor === undefined || this.#state.switches[waitsFor].messages.length > 0)
      await this.#steps.get(step.action)?.(step);
    return this.#events;
  }

  countRules(sw: string): Promise<number> {
    return this.#bridge(sw).countRules();
  }

  async close(): Promise<void> {
    for (const bridge of this.#bridges.values()) bridge.close();
    await this.#daemon.close();
  }

  async #start(): Promise<void> {
    const [control, frames] = [await this.#daemon.start(), new Frames()];
    const wire = this.context.version === '1.0' ? WIRE_1_0 : WIRE_1_3;
    for (const sw of this.context.topology.switches) {
      this.#bridges.set(sw, await Bridge.connect(sw, this.#daemon, control, frames, wire));
    }
  }

  #bridge(sw: string): Bridge {
    return this.#bridges.get(sw) as Bridge;
  }

  async #join(step: AdapterStep): Promise<void> {
    const switches = Object.entries(this.#state.switches);
    for (const sw of this.context.topology.switches) {
      this.#state.switches[sw].messages.push({ type: 'join' });
      this.#steps.get(ACTION_NAMES.handle(sw))?.(step);
    }
    for (const [sw, { commands }] of switches) while (commands.length > 0) await this.#processCommand(sw);
  }

  #send(host: string, packet: Packet): void {
    const { switch: sw, port } = this.#state.hosts[host];
    this.#state.switches[sw].ports[port].push(packet);
  }

  #receive(host: string): void {
    const packet = this.#state.hosts[host].inbox.shift();
    if (packet) this.#step.emit('host_process_packet', host, packet);
  }

  async #move(host: string, step: AdapterStep): Promise<void> {
    const self = this.#state.hosts[host];
    const { switch: sw, port } = argumentsOf(step, 'network_disturbed')[0] as Extract<Disturbance, { kind: 'move' }>;
    await this.#bridge(self.switch).setPort(self.port, false);
    await this.#collect(self.switch);
    await this.#bridge(sw).setPort(port, true);
    await this.#collect(sw);
    Object.assign(self, { switch: sw, port });
  }

  async #processPackets(sw: string): Promise<void> {
    for (const port of this.context.topology.ports(sw)) {
      const packet = this.#state.switches[sw].ports[port].shift();
      if (!packet) continue;
      await this.#bridge(sw).inject(packet, port);
      await this.#collect(sw);
    }
  }

  async #processCommand(sw: string, index = 0): Promise<void> {
    const command: Command | undefined = takeCommand(this.context, this.#state.switches[sw], index);
    if (command) this.#transmit(sw, command);
    await this.#collect(sw);
  }

  #transmit(sw: string, command: Command): void {
    const bridge = this.#bridge(sw);
    if (command.type === 'flow_add') {
      bridge.modifyFlows(command);
      this.#release(sw, command.buffer, releasing(this.context, command.rule));
    } else if (command.type === 'flow_delete') {
      bridge.modifyFlows(command);
    } else if (command.type === 'packet_out') {
      if (command.packet) bridge.sendPacket(command.packet, command.actions, command.inPort);
      this.#release(sw, command.buffer, command.actions);
    }
  }

  /** Open vSwitch sends the whole packet up and keeps nothing, so releasing a buffer means sending the packet back. */
  #release(sw: string, buffer: string | undefined, actions: readonly PacketAction[]): void {
    const { buffers } = this.#state.switches[sw];
    const held = buffer === undefined ? undefined : buffers.get(buffer);
    if (!held) return;
    buffers.delete(buffer as string);
    this.#bridge(sw).sendPacket(held.packet, actions, held.port);
  }

  async #collect(sw: string): Promise<void> {
    const { switches, hosts } = this.#state;
    for (const seen of await this.#bridge(sw).settle()) {
      if (seen.type === 'port_status') {
        if (this.context.controller.has.port_status) switches[sw].messages.push(seen);
      } else if (seen.type === 'packet_in') {
        // Open vSwitch never buffers, and does not name the rule. The path says how the model's switch sent it up.
        const { buffer, rule } = this.#raised.get(sw)?.shift() ?? {};
        holdPacket(switches[sw], seen.packet, seen.port, {
          reason: seen.reason,
          unbuffered: buffer === NO_BUFFER,
          rule,
        });
        this.#step.emit('switch_buffered_packet', sw, seen.packet, seen.reason, buffer ?? '', rule);
      } else {
        const { node, port } = this.context.topology.peer(sw, seen.port);
        if (port !== 0) switches[node].ports[port].push(seen.packet);
        else if (accepts(hosts[node], seen.packet)) hosts[node].inbox.push(seen.packet);
        this.#step.emit('switch_sent_packet_on_port', sw, seen.packet, seen.port);
      }
    }
  }
}

const argumentsOf = ({ events }: AdapterStep, point: string): unknown[] =>
  events.find(({ name }) => name === point)?.args ?? [];
