import type { ValueMap } from 'everypath';
import { BROADCAST, type Command, type Header, type Message, NO_BUFFER, type Packet, type Rule } from './protocol.js';

/** Packets, rules, commands and messages are values, and so is the table. */
export interface SwitchState {
  /** The packets that wait at each port, by its number. */
  ports: Record<number, Packet[]>;
  /** The ports that have nothing on the other end. */
  down: Set<number>;
  table: readonly Rule[];
  /** The packets that wait for the controller's word, by buffer id. */
  buffers: ValueMap<string, { packet: Packet; port: number }>;
  /** On their way from the controller, and to it. */
  commands: Command[];
  messages: Message[];
}

export interface HostState<Memory = unknown> {
  mac: string;
  ip: string | undefined;
  vlan?: number;
  /** Where it is plugged in. */
  switch: string;
  port: number;
  inbox: Packet[];
  outbox: Header[];
  sent: number;
  received: number;
  memory: Memory;
}

/** What is left of each kind of step that could otherwise go on for ever. */
export type Budget = Record<
  'timers' | 'stats' | 'timeouts' | 'expire' | 'duplicate' | 'drop' | 'reorder' | 'failLink',
  number
>;

export interface NetworkState<Fields = Record<string, unknown>> {
  /** The fields of the application. */
  controller: Fields;
  switches: Record<string, SwitchState>;
  hosts: Record<string, HostState>;
  budget: Budget;
  /** Whether the hosts may begin. */
  started: boolean;
  /** Whether a host has moved, a link has failed or a rule has expired. */
  rearranged: boolean;
  /** How many packets the application has made itself. */
  crafted: number;
}

/** The host that has this Ethernet address, if any does. */
export function hostAt(model: NetworkState<unknown>, mac: string): string | undefined {
  return Object.keys(model.hosts).find((name) => model.hosts[name].mac === mac);
}

/** A host ignores what is for another address, or on another VLAN. */
export const accepts = (host: HostState, { dst, vlan }: Header): boolean =>
  (dst === host.mac || dst === BROADCAST) && vlan === host.vlan;

/** Whether no message or command is on its way. */
export function isControlIdle(model: NetworkState<unknown>): boolean {
  return Object.values(model.switches).every(({ commands, messages }) => !commands[0] && !messages[0]);
}

/** Every packet inside the network: at a switch's port, in a buffer, or in a message or a command. */
export function packetsInFlight(model: NetworkState<unknown>): Packet[] {
  return Object.values(model.switches).flatMap(({ ports, buffers, commands, messages }) => [
    ...Object.values(ports).flat(),
    ...[...buffers.values()].map(({ packet }) => packet),
    ...messages.flatMap((each) => (each.type === 'packet_in' && each.buffer === NO_BUFFER ? each.packet : [])),
    ...commands.flatMap((command) => (command.type === 'packet_out' && command.packet) || []),
  ]);
}
