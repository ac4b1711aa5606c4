import { closeSync, openSync, readFileSync } from 'node:fs';
import { endianness } from 'node:os';
import type { Packet, PacketAction } from '../../../../invariants/openflow/index.js';
import { type Frames, pack } from '../network/frames.js';
import type { ControlConnection, OpenFlowConnection } from './connections.js';
import type { Daemon } from './daemon.js';
import { type FlowCommand, type PacketIn, TYPE, WHOLE_PACKET, type Wire } from './wire.js';

const PCAP_FILE_HEADER = 24;
const PCAP_RECORD_HEADER = 16;

export type Sighting =
  | { type: 'output'; port: number; packet: Packet }
  | ({ type: 'packet_in' } & PacketIn)
  | { type: 'port_status'; port: number; up: boolean };

/** One real switch. */
export class Bridge {
  /** `capture` is an open file, which is read on from where the last read ended. */
  readonly #ports = new Map<number, { address: Buffer; up: boolean; capture: number; skip: number }>();

  private constructor(
    readonly name: string,
    private readonly daemon: Daemon,
    private readonly control: ControlConnection,
    private readonly openFlow: OpenFlowConnection,
    private readonly frames: Frames,
    private readonly wire: Wire,
  ) {}

  static async connect(
    name: string,
    daemon: Daemon,
    control: ControlConnection,
    frames: Frames,
    wire: Wire,
  ): Promise<Bridge> {
    const openFlow = await daemon.connect(name, wire.version);
    const bridge = new Bridge(name, daemon, control, openFlow, frames, wire);
    openFlow.send(TYPE.hello);
    openFlow.send(TYPE.setConfig, pack([2, 0], [2, WHOLE_PACKET]));
    const features = wire.readPorts(await openFlow.request(...wire.portsRequest));
    for (const port of daemon.topology.ports(name)) {
      const found = features.find((each) => each.port === port);
      if (!found) throw new Error(`Open vSwitch did not make port ${port} of ${name}`);
      bridge.#ports.set(port, { ...found, capture: openSync(daemon.capture(name, port), 'r'), skip: PCAP_FILE_HEADER });
    }
    return bridge;
  }

  async inject(packet: Packet, port: number): Promise<void> {
    // The datapath caches decisions, and would catch up with the table only in its own time.
    await this.control.call('revalidator/purge');
    await this.control.call(
      'netdev-dummy/receive',
      this.daemon.device(this.name, port),
      this.frames.encode(packet).toString('hex'),
    );
  }

  modifyFlows(command: FlowCommand): void {
    this.openFlow.send(TYPE.flowMod, this.wire.flowMod(this.frames, command));
  }

  sendPacket(packet: Packet, actions: readonly PacketAction[], inPort?: number): void {
    this.openFlow.send(TYPE.packetOut, this.wire.packetOut(this.frames, packet, actions, inPort));
  }

  /** A dummy port that is down still transmits, unless it is also told not to forward. */
  async setPort(port: number, up: boolean): Promise<void> {
    const known = this.#ports.get(port);
    if (!known || known.up === up) return;
    this.openFlow.send(...this.wire.portMod(port, known.address, up));
    await this.control.call('netdev-dummy/set-admin-state', this.daemon.device(this.name, port), up ? 'up' : 'down');
  }

  async countRules(): Promise<number> {
    return this.wire.readRuleCount(await this.openFlow.request(...this.wire.ruleCountRequest(this.frames)));
  }

  /** Waits until the switch has done all that it was asked, and gives what came out of it since the last call. */
  async settle(): Promise<Sighting[]> {
    // The daemon does its work in turns of one loop, and reports in one turn what it did in the one before.
    await this.openFlow.request(...this.wire.barrier);
    await this.control.call('version');
    await this.openFlow.request(...this.wire.barrier);
    const news = this.openFlow.news.splice(0).flatMap(({ type, body }): Sighting[] => {
      if (type === TYPE.packetIn) return [{ type: 'packet_in', ...this.wire.readPacketIn(this.frames, body) }];
      const { port, up } = this.wire.readPortStatus(body);
      const known = this.#ports.get(port);
      if (!known || known.up === up) return [];
      known.up = up;
      return [{ type: 'port_status', port, up }];
    });
    return [...news, ...this.#outputs()];
  }

  close(): void {
    for (const { capture } of this.#ports.values()) closeSync(capture);
  }

  *#outputs(): Iterable<Sighting> {
    for (const [port, known] of this.#ports) {
      const records = readFileSync(known.capture);
      for (let at = known.skip; at < records.length; ) {
        const start = at + PCAP_RECORD_HEADER;
        at = start + records[`readUInt32${endianness()}`](at + 8);
        yield { type: 'output', port, packet: this.frames.decode(records.subarray(start, at)) };
      }
      if (records.length > 0) known.skip = 0;
    }
  }
}
