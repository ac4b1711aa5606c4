// The router itself: what it remembers of flows, and the faults that it can be given.
import { ValueMap, value } from 'everypath';
import {
  isProxied,
  type Route,
  type RouterFlow,
  type RouterPart,
  type RouterSocket,
  type Ruling,
} from 'everypath/invariants/router';
import type { Application } from './router.rules.js';

export const FAULTS = [
  'none',
  'portCache',
  'protocolCollision',
  'socketVerdict',
  'deadAssociation',
  'rulesLostOnRestart',
  'wrongProxy',
  'killBlocksAll',
  'portOwner',
  'staleDestination',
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
  /** What one fault each remembers: the first application of each port, and its first destination through a proxy. */
  owners: ValueMap<string, Application>;
  relayed: ValueMap<string, string>;
  /** The service was killed, and the driver waits in vain for its verdicts. */
  isOrphaned: boolean;
}

export const emptyMemory = (): Memory => ({
  verdicts: new ValueMap(),
  connections: new ValueMap(),
  hasLostRules: false,
  hasDeadAssociation: false,
  latest: null,
  owners: new ValueMap(),
  relayed: new ValueMap(),
  isOrphaned: false,
});

export const slotOf = ({ protocol, family, port }: Omit<RouterSocket, 'generation'>): string =>
  `${protocol}${family}:${port}`;

export interface Passage {
  route: Route;
  /** False if the packet never left a socket whose connection is gone. */
  wasSent: boolean;
  /** Where it arrived, if it did. */
  destination?: string;
  /** The flow whose remembered verdict was used. */
  madeFor?: RouterFlow;
  /** The route of a connection that ended here. */
  cut?: Route;
}

function firstOf<Item>(firsts: ValueMap<string, Item>, slot: string, item: Item): Item {
  if (!firsts.has(slot)) firsts.set(slot, item);
  return firsts.get(slot) as Item;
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
      const named = this.fault === 'wrongProxy' && ruling === 'PROXY2' ? 'PROXY' : ruling;
      const action = hasLostRules ? 'DIRECT' : (named ?? 'DIRECT');
      verdicts.set(this.#keyOf(flow), value({ action, flow }));
      return { action };
    }
    return { action: known.action, madeFor: known.flow };
  }

  #canProxy({ protocol }: RouterFlow): boolean {
    return this.isUp('service') && this.isUp('backend') && !(protocol === 'udp' && this.memory.hasDeadAssociation);
  }

  /** The application whose rules are applied to a flow. */
  ownerOf(flow: RouterFlow, application: Application): Application {
    return this.fault === 'portOwner' ? firstOf(this.memory.owners, slotOf(flow), application) : application;
  }

  #destinationOf(flow: RouterFlow, route: Route): string | undefined {
    if (route === 'BLOCK') return undefined;
    const isStale = this.fault === 'staleDestination' && isProxied(route);
    return isStale ? firstOf(this.memory.relayed, slotOf(flow), flow.destination) : flow.destination;
  }

  send(flow: RouterFlow, ruling: Ruling): Passage {
    const { connections } = this.memory;
    const connection = flow.protocol === 'tcp' ? connections.get(slotOf(flow)) : undefined;
    if (connection === 'BLOCK') return { route: 'BLOCK', wasSent: false };
    const { action, madeFor } = this.isUp('driver') ? this.#decide(flow, ruling) : { action: 'DIRECT' as const };
    const isStuck = this.memory.isOrphaned && this.isUp('driver');
    const route = isStuck || (isProxied(action) && !this.#canProxy(flow)) ? 'BLOCK' : action;
    if (connection && connection !== route) {
      connections.set(slotOf(flow), 'BLOCK');
      return { route: 'BLOCK', wasSent: false, cut: connection };
    }
    if (flow.protocol === 'tcp') connections.set(slotOf(flow), route);
    else if (isProxied(route) && this.fault === 'replyToLatest') {
      const { destination: _, ...socket } = flow;
      this.memory.latest = value(socket);
    }
    return { route, wasSent: true, madeFor, destination: this.#destinationOf(flow, route) };
  }

  /** Where the answer to a packet that went by `route` arrives, and where it seems to come from. */
  reply(flow: RouterFlow, route: Route): { receiver: RouterSocket; from: string } {
    const { destination, ...asker } = flow;
    const isRelayed = isProxied(route) && flow.protocol === 'udp';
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
  stopped(part: RouterPart, wasKilled: boolean): [slot: string, route: Route][] {
    if (part === 'driver') {
      this.flush();
      return [];
    }
    if (part === 'backend' && this.fault === 'deadAssociation') this.memory.hasDeadAssociation = true;
    if (part === 'service' && wasKilled && this.fault === 'killBlocksAll') this.memory.isOrphaned = true;
    const cutsAll = part === 'service' && this.fault === 'restartCutsAll';
    const cut = [...this.memory.connections].filter(([, route]) => isProxied(route) || (cutsAll && route === 'DIRECT'));
    for (const [slot] of cut) this.memory.connections.set(slot, 'BLOCK');
    return cut;
  }

  started(part: RouterPart): void {
    if (part !== 'service') return;
    this.memory.hasDeadAssociation = false;
    this.memory.isOrphaned = false;
    if (this.fault === 'rulesLostOnRestart') this.memory.hasLostRules = true;
  }
}
