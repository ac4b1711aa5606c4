// The router itself: what it remembers of flows, and the faults that it can be given.
import { ValueMap, value } from 'everypath';
import type { Route, RouterFlow, RouterPart, RouterSocket, Ruling } from 'everypath/invariants/router';

export const FAULTS = [
  'none',
  'portCache',
  'protocolCollision',
  'socketVerdict',
  'deadAssociation',
  'rulesLostOnRestart',
  'staleVerdict',
  'restartCutsAll',
  'replyShowsRelay',
  'replyToLatest',
] as const;

export type Fault = (typeof FAULTS)[number];

export interface Memory {
  verdicts: ValueMap<string, { action: Route; flow: RouterFlow }>;
  /** The route of each TCP socket's connection. BLOCK means that it has none, and never will again. */
  connections: ValueMap<string, Route>;
  hasLostRules: boolean;
  hasDeadAssociation: boolean;
  /** The UDP socket that used the relay last. Only one fault remembers it. */
  latest: RouterSocket | null;
}

export const emptyMemory = (): Memory => ({
  verdicts: new ValueMap(),
  connections: new ValueMap(),
  hasLostRules: false,
  hasDeadAssociation: false,
  latest: null,
});

export const slotOf = ({ protocol, family, port }: Omit<RouterSocket, 'generation'>): string =>
  `${protocol}${family}:${port}`;

export interface Passage {
  route: Route;
  /** False if the packet never left a socket whose connection is gone. */
  wasSent: boolean;
  /** The flow whose remembered verdict was used. */
  madeFor?: RouterFlow;
  /** The route of a connection that ended here. */
  cut?: Route;
}

export class Router {
  constructor(
    readonly memory: Memory,
    readonly fault: Fault,
    readonly isUp: (part: RouterPart) => boolean,
  ) {}

  #keyOf(flow: RouterFlow): string {
    const isBySocket = this.fault === 'portCache' || (this.fault === 'socketVerdict' && flow.protocol === 'udp');
    return isBySocket ? slotOf(flow) : `${slotOf(flow)}>${flow.destination}`;
  }

  #collision(flow: RouterFlow): { action: Route; flow: RouterFlow } | undefined {
    if (this.fault !== 'protocolCollision') return undefined;
    return [...this.memory.verdicts.values()].find(
      ({ action, flow: other }) => action === 'PROXY' && other.port === flow.port && other.protocol !== flow.protocol,
    );
  }

  #decide(flow: RouterFlow, ruling: Ruling): { action: Route; madeFor?: RouterFlow } {
    const { verdicts, hasLostRules } = this.memory;
    const known = this.#collision(flow) ?? verdicts.get(this.#keyOf(flow));
    if (!known) {
      const action = hasLostRules ? 'DIRECT' : (ruling ?? 'DIRECT');
      verdicts.set(this.#keyOf(flow), value({ action, flow }));
      return { action };
    }
    return { action: known.action, madeFor: known.flow };
  }

  #canProxy({ protocol }: RouterFlow): boolean {
    return this.isUp('service') && this.isUp('backend') && !(protocol === 'udp' && this.memory.hasDeadAssociation);
  }

  send(flow: RouterFlow, ruling: Ruling): Passage {
    const { connections } = this.memory;
    const connection = flow.protocol === 'tcp' ? connections.get(slotOf(flow)) : undefined;
    if (connection === 'BLOCK') return { route: 'BLOCK', wasSent: false };
    const { action, madeFor } = this.isUp('driver') ? this.#decide(flow, ruling) : { action: 'DIRECT' as const };
    const route = action === 'PROXY' && !this.#canProxy(flow) ? 'BLOCK' : action;
    if (connection && connection !== route) {
      connections.set(slotOf(flow), 'BLOCK');
      return { route: 'BLOCK', wasSent: false, cut: connection };
    }
    if (flow.protocol === 'tcp') connections.set(slotOf(flow), route);
    else if (route === 'PROXY' && this.fault === 'replyToLatest') {
      const { destination: _, ...socket } = flow;
      this.memory.latest = value(socket);
    }
    return { route, wasSent: true, madeFor };
  }

  /** Where the answer to a packet that went by `route` arrives, and where it seems to come from. */
  reply(flow: RouterFlow, route: Route): { receiver: RouterSocket; from: string } {
    const { destination, ...asker } = flow;
    const isRelayed = route === 'PROXY' && flow.protocol === 'udp';
    const latest = isRelayed ? this.memory.latest : null;
    return {
      receiver: latest ?? asker,
      from: isRelayed && this.fault === 'replyShowsRelay' ? 'elsewhere' : destination,
    };
  }

  close(slot: string): void {
    const { verdicts, connections, latest } = this.memory;
    connections.delete(slot);
    if (latest && slotOf(latest) === slot) this.memory.latest = null;
    if (this.fault === 'portCache') return;
    for (const [key, { flow }] of verdicts) if (slotOf(flow) === slot) verdicts.delete(key);
  }

  expire(flow: RouterFlow): void {
    this.memory.verdicts.delete(this.#keyOf(flow));
  }

  flush(): void {
    this.memory.verdicts.clear();
  }

  takeRules(flushes: boolean): void {
    this.memory.hasLostRules = false;
    if (flushes && this.fault !== 'staleVerdict') this.flush();
  }

  /** Returns the connections that this ends. */
  stopped(part: RouterPart): [slot: string, route: Route][] {
    if (part === 'driver') {
      this.flush();
      return [];
    }
    if (part === 'backend' && this.fault === 'deadAssociation') this.memory.hasDeadAssociation = true;
    const cutsAll = part === 'service' && this.fault === 'restartCutsAll';
    const cut = [...this.memory.connections].filter(
      ([, route]) => route === 'PROXY' || (cutsAll && route === 'DIRECT'),
    );
    for (const [slot] of cut) this.memory.connections.set(slot, 'BLOCK');
    return cut;
  }

  started(part: RouterPart): void {
    if (part !== 'service') return;
    this.memory.hasDeadAssociation = false;
    if (this.fault === 'rulesLostOnRestart') this.memory.hasLostRules = true;
  }
}
