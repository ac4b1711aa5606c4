// A load balancer that moves clients from one replica to another. Its mutants are bugs IV to VII of NICE.
import { defineModel } from 'everypath';
import {
  Application,
  CONTINUE,
  type Disposition,
  FlowAffinity,
  IN_PORT,
  inPrefix,
  line,
  type Match,
  type NetworkOptions,
  network,
  output,
  type Packet,
  type PacketAction,
  type Reason,
  replyTo,
  rewrite,
  TO_CONTROLLER,
  tcpClient,
  tcpServer,
} from 'everypath/openflow';

const SERVICE = { mac: 'service', ip: '10.0.1.100' };
const CLIENT = 'client';
const REPLICA_IPS = { r1: '10.0.1.1', r2: '10.0.1.2' };
type Replica = keyof typeof REPLICA_IPS;
const REPLICAS = Object.keys(REPLICA_IPS) as Replica[];

/** The replica of each source prefix, before the weights change and after. */
const SHARES: { prefix: string; before: Replica; after: Replica }[] = [
  { prefix: '0.0.0.0/1', before: 'r1', after: 'r2' },
  { prefix: '128.0.0.0/1', before: 'r2', after: 'r2' },
];
const PRIORITY = { inspect: 1, prefix: 2, connection: 3 };

const FIXES = { releasePacket: true, installFirst: true, discardArp: true, rememberConnections: true };

const toService = (srcIp?: string): Match => ({ type: 'ip', srcIp, dstIp: SERVICE.ip });

export class LoadBalancer extends Application {
  /** The replica of each connection, by the client's address and port. */
  connections = new Map<string, Replica>();

  constructor(readonly fixes = FIXES) {
    super();
  }

  override join(sw: string): void {
    // The controller can remember only the connections that it sees, so it takes a copy until it has pinned one.
    const report = this.fixes.rememberConnections ? [TO_CONTROLLER] : [];
    for (const { prefix, before } of SHARES) {
      const actions = [...this.forwardTo(sw, before), ...report];
      this.installFlow(sw, { match: toService(prefix), priority: PRIORITY.prefix, actions });
    }
    const back = [rewrite({ src: SERVICE.mac, srcIp: SERVICE.ip }), output(this.topology.portTo(sw, CLIENT))];
    for (const replica of REPLICAS) {
      this.installFlow(sw, { match: { type: 'ip', inPort: this.topology.portTo(sw, replica) }, actions: back });
    }
  }

  /** The weights change. The prefixes that move are sent to the controller, which sorts old connections from new. */
  override timer(): void {
    const [sw] = this.topology.switches;
    for (const { prefix } of SHARES.filter(({ before, after }) => before !== after)) {
      const inspect = { match: toService(prefix), priority: PRIORITY.inspect, actions: [TO_CONTROLLER] };
      if (this.fixes.installFirst) this.installFlow(sw, inspect);
      this.barrier(sw);
      this.deleteFlows(sw, inspect.match, PRIORITY.prefix);
      if (!this.fixes.installFirst) this.installFlow(sw, inspect);
    }
  }

  packet_in(sw: string, port: number, packet: Packet, buffer: string, reason: Reason): Disposition {
    if (packet.type === 'arp') this.answerArp(sw, port, packet, buffer);
    else if (reason === 'action') this.assign(sw, packet, buffer);
    return CONTINUE;
  }

  private answerArp(sw: string, port: number, packet: Packet, buffer: string): void {
    if (packet.kind === 'request' && packet.dstIp === SERVICE.ip) {
      this.sendPacket(sw, { ...replyTo(packet, 'reply'), src: SERVICE.mac, srcIp: SERVICE.ip }, [IN_PORT], port);
    }
    if (this.fixes.discardArp) this.releasePacket(sw, buffer, []);
  }

  private assign(sw: string, packet: Packet, buffer: string): void {
    const { srcIp = '', srcPort, dstIp, protocol } = packet;
    const connection = `${srcIp}:${srcPort}`;
    const deliveredTo = REPLICAS.find((replica) => REPLICA_IPS[replica] === dstIp);
    const { before, after } = SHARES.find(({ prefix }) => inPrefix(srcIp, prefix)) ?? SHARES[0];
    const replica = this.connections.get(connection) ?? deliveredTo ?? (packet.kind === 'syn' ? after : before);
    if (this.fixes.rememberConnections) this.connections.set(connection, replica);

    const actions = this.forwardTo(sw, replica);
    this.installFlow(sw, { match: { ...toService(srcIp), protocol, srcPort }, priority: PRIORITY.connection, actions });
    if (deliveredTo) this.releasePacket(sw, buffer, []);
    else if (this.fixes.releasePacket) this.releasePacket(sw, buffer, actions);
  }

  private forwardTo(sw: string, replica: Replica): PacketAction[] {
    return [rewrite({ dst: replica, dstIp: REPLICA_IPS[replica] }), output(this.topology.portTo(sw, replica))];
  }
}

export const defaults = { connections: 1, data: 1, repeatsSyn: true, reorderCommands: false, ...FIXES };

export function loadBalancer({
  connections,
  data,
  repeatsSyn,
  reorderCommands,
  ...fixes
}: typeof defaults): NetworkOptions {
  return {
    name: 'load-balancer',
    application: new LoadBalancer(fixes),
    topology: line([CLIENT, ...REPLICAS]),
    hosts: [
      tcpClient(CLIENT, { ip: '10.0.0.1', to: SERVICE.ip, connections, data, repeatsSyn }),
      ...REPLICAS.map((name) => tcpServer(name, { ip: REPLICA_IPS[name] })),
    ],
    invariants: [new FlowAffinity()],
    reorderCommands,
    mutants: {
      'IV: a rule is installed and its packet kept': {
        params: { releasePacket: false },
        fires: ['NoForgottenPackets'],
      },
      'V: a gap between delete and install': { params: { installFirst: false }, fires: ['NoForgottenPackets'] },
      'VI: an ARP request is answered and kept': { params: { discardArp: false }, fires: ['NoForgottenPackets'] },
      'VII: a repeated SYN splits a connection': { params: { rememberConnections: false }, fires: ['FlowAffinity'] },
    },
  };
}

export default defineModel(defaults, (params) => network(loadBalancer(params)));
