// The mock target's clients and endpoint, joined by its router and by no network.
import { isIP } from 'node:net';
import { sha256Of } from '../../lab/client/payload.js';
import type { Client, ClientRecord, ClientSocket, Family, OpenOptions, Payload } from '../../lab/client/types.js';
import type { EndpointLog, EndpointRecord } from '../../lab/endpoint/types.js';
import { type Action, isProxied } from '../../lab/target/rules.js';
import type { Endpoint } from '../../lab/udp.js';
import { sameEndpoint } from '../plan/patterns.js';
import { flowKey, type MockRouter, type Origin } from './router.js';

export const PEERS = {
  DIRECT: { 4: '192.0.2.1', 6: '2001:db8:ffff::1' },
  PROXY: { 4: '192.0.2.2', 6: '2001:db8:ffff::2' },
  PROXY2: { 4: '192.0.2.3', 6: '2001:db8:ffff::3' },
};
const FIRST_EPHEMERAL_PORT = 40_000;

interface Socket extends Origin {
  options: OpenOptions;
  /** The route on which a TCP connection was made; BLOCK once it is broken. */
  established?: Action;
  inbox: { sha256: string; remote: Endpoint }[];
  flows: Set<string>;
}

const familyOf = ({ address }: Endpoint): Family => isIP(address) as Family;

export class MockWire implements EndpointLog {
  /** Stand-ins for a product that routes wrongly, and for an endpoint that loses its records. */
  mishap?: 'misroute' | 'forget';
  private readonly sockets = new Set<Socket>();
  private readonly log = new Map<string, { record: EndpointRecord; route: Action; sender: Origin }>();
  private readonly jsonl = new Map<string, string>();
  private opened = 0;

  constructor(private readonly router: MockRouter) {}

  client(path: string): Client {
    return {
      path,
      open: async (options) => this.open(path, options),
      takeJsonl: () => {
        const text = this.jsonl.get(path) ?? '';
        this.jsonl.delete(path);
        return text;
      },
      kill: async () => this.closeAll(({ application }) => application === path),
    };
  }

  async query(sha256s: readonly string[]): Promise<EndpointRecord[]> {
    return this.mishap === 'forget' ? [] : sha256s.flatMap((sha256) => this.log.get(sha256)?.record ?? []);
  }

  async push(inReplyTo: string, text: string, { port }: { port?: number } = {}): Promise<boolean> {
    const entry = this.log.get(inReplyTo);
    if (!entry) return false;
    const { record, route, sender } = entry;
    const isOpenTo = ({ protocol, localPort, options: { connected, to } }: Socket): boolean =>
      protocol === 'udp' &&
      localPort === (port ?? sender.localPort) &&
      (connected ? sameEndpoint(to, record.local) : familyOf(to) === record.family);
    const receiver = [...this.sockets].find((socket) =>
      route === 'DIRECT' && record.protocol === 'udp'
        ? isOpenTo(socket)
        : socket === sender && socket.established !== 'BLOCK',
    );
    receiver?.inbox.push({ sha256: sha256Of(text), remote: record.local });
    return record.protocol === 'udp' || receiver !== undefined;
  }

  /** Whether the payload reaches the endpoint. */
  carry(sender: Origin, to: Endpoint, { sha256, text }: Payload): boolean {
    const route = this.routeOf(sender, to);
    if (route === 'BLOCK') return false;
    const { protocol, localPort } = sender;
    const family = familyOf(to);
    const peer = { address: PEERS[route][family], port: localPort };
    const time = new Date().toISOString();
    const record: EndpointRecord = { version: 1, time, protocol, family, sha256, bytes: text.length, peer, local: to };
    this.log.set(sha256, { record, route, sender });
    return true;
  }

  freshPort(): number {
    return FIRST_EPHEMERAL_PORT + (this.opened++ % (65_536 - FIRST_EPHEMERAL_PORT));
  }

  breakProxiedConnections(): void {
    for (const socket of this.sockets) if (isProxied(socket.established)) socket.established = 'BLOCK';
  }

  closeAll(isMeant: (socket: Socket) => boolean = () => true): void {
    for (const socket of [...this.sockets].filter(isMeant)) {
      this.sockets.delete(socket);
      for (const key of socket.flows) this.router.verdicts.delete(key);
    }
  }

  private routeOf(origin: Origin, to: Endpoint): Action {
    const route = this.router.routeOf(origin, to);
    if (this.mishap !== 'misroute') return route;
    return route === 'DIRECT' ? 'PROXY' : 'DIRECT';
  }

  private open(application: string, options: OpenOptions): ClientSocket {
    const spare = this.freshPort();
    const { protocol, to: usual, localPort = spare } = options;
    const socket: Socket = { application, protocol, localPort, options, inbox: [], flows: new Set() };
    socket.flows.add(flowKey(socket, usual));
    if (protocol === 'tcp') socket.established = this.routeOf(socket, usual);
    this.sockets.add(socket);
    const head = { version: 1, pid: process.pid, socket: spare, protocol, family: familyOf(usual), localPort } as const;
    const say = (event: ClientRecord['event'], outcome: ClientRecord['outcome'], details = {}): ClientRecord => {
      const record = { ...head, time: new Date().toISOString(), event, outcome, ...details };
      this.jsonl.set(application, `${this.jsonl.get(application) ?? ''}${JSON.stringify(record)}\n`);
      return record;
    };
    return {
      opened: say('open', socket.established === 'BLOCK' ? 'refused' : 'ok'),
      send: async (payload, remote = usual, manner = {}) => {
        socket.flows.add(flowKey(socket, remote));
        if (socket.established && socket.established !== this.routeOf(socket, remote)) socket.established = 'BLOCK';
        const arrives = socket.established !== 'BLOCK' && this.carry(socket, remote, payload);
        if (arrives && !payload.text.startsWith('EPnone')) socket.inbox.push({ sha256: payload.sha256, remote });
        return say('send', arrives ? 'ok' : 'refused', { sha256: payload.sha256, remote, ...manner });
      },
      receive: async () => say('receive', socket.inbox.length > 0 ? 'ok' : 'timeout', socket.inbox.shift()),
      close: async () => {
        this.closeAll((each) => each === socket);
        return say('close', 'ok');
      },
    };
  }
}
