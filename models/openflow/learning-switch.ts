// A learning switch, on A–s1–s2–B or on a triangle. Its mutants are bugs I to III of NICE (Canini et al., NSDI 2012).
import { defineModel, ValueMap } from 'everypath';
import {
  Application,
  BROADCAST,
  CONTINUE,
  type Disposition,
  exactMatch,
  FLOOD,
  type Header,
  line,
  type NetworkOptions,
  NoLoop,
  network,
  output,
  type Packet,
  type PacketAction,
  pinger,
  replier,
  ring,
  StrictDirectPaths,
} from 'everypath/openflow';

const FIXES = { forgetOnMove: true, reverseRule: true, spanningTree: true };

export class LearningSwitch extends Application {
  /** By switch, the port behind which each address lies. */
  ports: Record<string, ValueMap<string, number>>;
  /** The ports that went down, as `switch:port`. */
  unplugged = new Set<string>();

  constructor(
    switches: readonly string[],
    readonly fixes = FIXES,
  ) {
    super();
    this.ports = Object.fromEntries(switches.map((sw) => [sw, new ValueMap()]));
  }

  packet_in(sw: string, port: number, packet: Packet, buffer: string): Disposition {
    // A packet can come in after its sender has left, and must not teach the old port again.
    const isSourceHere = packet.src !== BROADCAST && !this.unplugged.has(`${sw}:${port}`);
    if (isSourceHere) this.ports[sw].set(packet.src, port);

    const outPort = this.ports[sw].get(packet.dst);
    if (outPort === undefined || outPort === port) {
      this.releasePacket(sw, buffer, this.flood(sw, port));
      return CONTINUE;
    }
    if (this.fixes.reverseRule && isSourceHere) {
      this.installFlow(sw, { match: exactMatch(reversed(packet), outPort), actions: [output(port)] });
      this.barrier(sw);
    }
    this.installFlow(sw, { match: exactMatch(packet, port), actions: [output(outPort)] }, buffer);
    return CONTINUE;
  }

  override port_status(sw: string, port: number, up: boolean): void {
    if (!this.fixes.forgetOnMove) return;
    if (up) {
      this.unplugged.delete(`${sw}:${port}`);
      return;
    }
    this.unplugged.add(`${sw}:${port}`);
    for (const [address, known] of this.ports[sw]) {
      if (known !== port) continue;
      this.ports[sw].delete(address);
      this.barrier(sw);
      this.deleteFlows(sw, { dst: address });
      this.barrier(sw);
    }
  }

  /** Each ping, with its reply. */
  override flowOf({ seq }: Header): number {
    return seq ?? 0;
  }

  private flood(sw: string, inPort: number): PacketAction[] {
    const tree = this.topology.treePorts(sw);
    if (!this.fixes.spanningTree || tree.length === this.topology.ports(sw).length) return [FLOOD];
    return tree.filter((port) => port !== inPort).map(output);
  }
}

function reversed(header: Header): Header {
  const { src, dst, srcIp, dstIp, srcPort, dstPort } = header;
  return { ...header, src: dst, dst: src, srcIp: dstIp, dstIp: srcIp, srcPort: dstPort, dstPort: srcPort };
}

export const defaults = {
  pings: 2,
  /** A waits for each reply before its next ping. */
  sequential: false,
  /** B may move to another port of s2. */
  move: false,
  triangle: false,
  canonicalTables: true,
  /** NICE's switches obey in order. */
  reorderCommands: false,
  ...FIXES,
};

export function learningSwitch({
  pings,
  sequential,
  move,
  triangle,
  canonicalTables,
  reorderCommands,
  ...fixes
}: typeof defaults): NetworkOptions {
  const topology = triangle ? ring(['A'], ['B'], []) : line(['A'], ['B']);
  return {
    name: 'learning-switch',
    application: new LearningSwitch(Object.keys(topology), fixes),
    topology,
    hosts: [pinger('A', { to: 'B', pings, sequential }), replier('B', { movesTo: move ? 's2' : undefined })],
    invariants: [new NoLoop(), new StrictDirectPaths()],
    canonicalTables,
    reorderCommands,
    mutants: {
      'I: a stale rule after a move': { params: { forgetOnMove: false, move: true }, fires: ['NoDrop'] },
      'II: no rule for the way back': { params: { reverseRule: false }, fires: ['StrictDirectPaths'] },
      'III: floods circulate': {
        params: { spanningTree: false, triangle: true, pings: 1 },
        fires: ['NoLoop'],
        maxDepth: 16,
      },
    },
  };
}

export default defineModel(defaults, (params) => network(learningSwitch(params)));
