import { CONTROLLER } from '../../../../invariants/openflow/protocol.js';
import { shown } from './checks.js';

/** Each switch with its neighbours, in the order of its ports, which count from 1. A link is listed at both ends. */
export type Layout = Readonly<Record<string, readonly string[]>>;

export interface Endpoint {
  node: string;
  /** 0 at a host. */
  port: number;
}

const switchName = (index: number): string => `s${index + 1}`;

/** Switches `s1`, `s2`, … in a row, each with the hosts given. Its hosts take its first ports. */
export function line(...hosts: readonly (readonly string[])[]): Layout {
  const neighbours = (index: number): string[] => [index - 1, index + 1].filter((at) => at in hosts).map(switchName);
  return Object.fromEntries(hosts.map((own, index) => [switchName(index), [...own, ...neighbours(index)]]));
}

/** A line of three or more whose ends are joined. */
export function ring(...hosts: readonly (readonly string[])[]): Layout {
  if (hosts.length < 3) throw new Error('a ring needs at least three switches');
  const layout = line(...hosts);
  const last = switchName(hosts.length - 1);
  return { ...layout, s1: [...layout.s1, last], [last]: [...layout[last], 's1'] };
}

/** The cabling of a network. It does not change when a host moves or a link fails. */
export class Topology {
  readonly switches: readonly string[];
  readonly #peers = new Map<string, Endpoint[]>();

  /** A host that `movesTo` a switch gets a further port there. */
  constructor(layout: Layout, hosts: readonly { name: string; movesTo?: string }[]) {
    this.switches = Object.keys(layout ?? {});
    checkNames(
      layout,
      this.switches,
      hosts.map(({ name }) => name),
    );
    for (const sw of this.switches)
      this.#peers.set(
        sw,
        layout[sw].map((_, index) => farEnd(layout, sw, index)),
      );
    for (const { name, movesTo } of hosts) {
      if (movesTo !== undefined) this.#peersOf(movesTo).push({ node: name, port: 0 });
    }
  }

  ports(sw: string): number[] {
    return this.#peersOf(sw).map((_, index) => index + 1);
  }

  peer(sw: string, port: number): Endpoint {
    const peer = Number.isInteger(port) ? this.#peersOf(sw)[port - 1] : undefined;
    if (!peer) throw new Error(`${sw} has no port ${shown(port)}; its ports are ${this.ports(sw).join(', ')}`);
    return peer;
  }

  /** The first port of `sw` that leads straight to `node`. */
  portTo(sw: string, node: string): number {
    const port = this.#peersOf(sw).findIndex((peer) => peer.node === node) + 1;
    if (port === 0) throw new Error(`${sw} has no link to ${shown(node)}`);
    return port;
  }

  /** The ports of `sw` that lead to other switches. */
  linkPorts(sw: string): number[] {
    return this.ports(sw).filter((port) => this.peer(sw, port).port !== 0);
  }

  /** The ports of `sw` that lead to hosts or lie on one spanning tree, the same for all switches. */
  treePorts(sw: string): number[] {
    const reached = new Set<string>();
    const onTree = new Set<number>();
    for (const root of this.switches) {
      const queue = reached.has(root) ? [] : [root];
      reached.add(root);
      for (const from of queue) {
        for (const port of this.linkPorts(from)) {
          const peer = this.peer(from, port);
          if (reached.has(peer.node)) continue;
          reached.add(peer.node);
          queue.push(peer.node);
          if (from === sw) onTree.add(port);
          if (peer.node === sw) onTree.add(peer.port);
        }
      }
    }
    return this.ports(sw).filter((port) => onTree.has(port) || this.peer(sw, port).port === 0);
  }

  #peersOf(sw: string): Endpoint[] {
    const peers = this.#peers.get(sw);
    if (!peers) throw new Error(`there is no switch ${shown(sw)}; the switches are ${this.switches.join(', ')}`);
    return peers;
  }
}

const portsNaming = (neighbours: readonly string[], node: string): number[] =>
  neighbours.flatMap((each, index) => (each === node ? index + 1 : []));

/** Parallel links pair up in order. */
function farEnd(layout: Layout, sw: string, index: number): Endpoint {
  const node = layout[sw][index];
  if (!Object.hasOwn(layout, node)) return { node, port: 0 };
  if (node === sw) throw new Error(`the topology links ${sw} to itself`);
  const port = portsNaming(layout[node], sw)[portsNaming(layout[sw], node).indexOf(index + 1)];
  if (port === undefined) throw new Error(`the topology has a link from ${sw} to ${node} that ${node} does not list`);
  return { node, port };
}

function checkNames(layout: Layout, switches: readonly string[], hosts: readonly string[]): void {
  if (switches.length === 0 || Array.isArray(layout) || !switches.every((sw) => Array.isArray(layout[sw]))) {
    throw new Error(`the topology must list each switch's neighbours, as { s1: ['A', 'B'] }, not ${shown(layout)}`);
  }
  const nodes = [...switches, ...hosts];
  for (const [index, name] of nodes.entries()) {
    if (typeof name !== 'string' || name === '' || name === CONTROLLER || name in Object.prototype) {
      throw new Error(`${shown(name)} cannot be the name of a host or a switch`);
    }
    if (nodes.indexOf(name) !== index) throw new Error(`two nodes are named ${name}`);
  }
  const plugged = Object.values(layout).flat();
  for (const name of plugged) {
    if (!nodes.includes(name)) throw new Error(`the topology names ${shown(name)}, which is no switch and no host`);
  }
  for (const host of hosts) {
    const { length } = portsNaming(plugged, host);
    if (length !== 1) throw new Error(`host ${host} must be in the topology once, and is there ${length} times`);
  }
}
