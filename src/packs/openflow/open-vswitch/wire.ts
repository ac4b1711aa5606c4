// What the adapter needs of a version of OpenFlow.
import type { Command, Packet, PacketAction, Reason } from '../../../../invariants/openflow/index.js';
import { encodeIp, type Frames } from '../network/frames.js';

/** The types of message that have one number in both versions. */
export const TYPE = {
  hello: 0,
  error: 1,
  echoRequest: 2,
  echoReply: 3,
  setConfig: 9,
  packetIn: 10,
  portStatus: 12,
  packetOut: 13,
  flowMod: 14,
};

export type FlowCommand = Extract<Command, { type: 'flow_add' | 'flow_delete' }>;
export type Request = [type: number, body?: Buffer];

export interface PortDescription {
  port: number;
  address: Buffer;
  up: boolean;
}

export interface PacketIn {
  port: number;
  reason: Reason;
  packet: Packet;
}

export interface Wire {
  readonly version: number;
  readonly barrier: Request;
  readonly portsRequest: Request;
  readPorts(reply: Buffer): PortDescription[];
  readPortStatus(body: Buffer): PortDescription;
  portMod(port: number, address: Buffer, forwards: boolean): Request;
  flowMod(frames: Frames, command: FlowCommand): Buffer;
  packetOut(frames: Frames, packet: Packet, actions: readonly PacketAction[], inPort?: number): Buffer;
  readPacketIn(frames: Frames, body: Buffer): PacketIn;
  ruleCountRequest(frames: Frames): Request;
  readRuleCount(reply: Buffer): number;
}

export const NO_BUFFER_ID = 0xffff_ffff;
export const WHOLE_PACKET = 0xffff;
export const NO_FORWARDING = 1 << 5;
/** In 1.3, these are the low halves. */
export const PORTS: Record<string, number> = {
  in_port: 0xfff8,
  table: 0xfff9,
  flood: 0xfffb,
  controller: 0xfffd,
  none: 0xffff,
};

export const zeros = (count: number): Buffer => Buffer.alloc(count);

export function flowModOf(command: FlowCommand): number {
  if (command.type === 'flow_add') return 0;
  return command.priority === undefined ? 3 : 4;
}

/** An address, and how many of its low bits are ignored. */
export function encodePrefix(prefix = '0.0.0.0/0'): [Buffer, number] {
  const [address, length = 32] = prefix.split('/');
  return [encodeIp(address), 32 - Number(length)];
}
