import { value } from 'everypath';
import type { Header, NetworkState, Packet } from '../../../../invariants/openflow/index.js';
import { checkedHeader } from '../controller/commands.js';
import { packetDiscovery } from '../controller/discovery.js';
import { unordered } from './checks.js';
import { ACTION_NAMES, type Context, type NetworkAction, type NetworkStep } from './context.js';
import { type Host, macOf, type Outgoing } from './hosts.js';
import { Switch } from './switch.js';

export function headerFrom(sender: Host, outgoing: Outgoing, hosts: readonly Host[]): Header {
  const target = hosts.find((host) => macOf(host) === outgoing.dst) ?? hosts.find(({ name }) => name === outgoing.dst);
  return checkedHeader({
    ...unordered(outgoing),
    src: outgoing.src ?? macOf(sender),
    dst: target ? macOf(target) : outgoing.dst,
    vlan: outgoing.vlan ?? sender.vlan,
    srcIp: outgoing.srcIp ?? sender.ip,
    dstIp: outgoing.dstIp ?? target?.ip,
  });
}

/** The port that a host has after its move. */
export function newPortOf({ topology }: Pick<Context, 'topology'>, name: string, sw: string): number {
  return topology.ports(sw).findLast((port) => topology.peer(sw, port).node === name) as number;
}

function moveAction(context: Context, name: string, sw: string): NetworkAction {
  const port = newPortOf(context, name, sw);
  return {
    name: ACTION_NAMES.move(name),
    when: (s) => s.switches[sw].down.has(port) && s.started,
    run: (s, step) => {
      const self = s.hosts[name];
      new Switch(context, self.switch, s, step).setPort(self.port, false);
      new Switch(context, sw, s, step).setPort(port, true);
      Object.assign(self, { switch: sw, port });
      s.rearranged = true;
      step.emit('client_move', name);
      step.emit('network_disturbed', { kind: 'move', host: name, switch: sw, port });
    },
  };
}

export function hostActions(context: Context, host: Host): NetworkAction[] {
  const { name, discovers, movesTo } = host;

  function send(s: NetworkState, step: NetworkStep, header: Header): void {
    const self = s.hosts[name];
    const packet = value({ ...header, id: `${name}.${++self.sent}`, hops: 0 });
    host.beforeSend?.(packet, self, step);
    step.emit('packet_sent', name, self.switch, packet);
    new Switch(context, self.switch, s, step).accept(packet, self.port);
  }

  const actions: NetworkAction[] = [];
  if (host.script?.length || host.receive) {
    actions.push({
      name: ACTION_NAMES.send(name),
      when: (s) => s.hosts[name].outbox[0] !== undefined && s.started,
      run: (s, step) => send(s, step, s.hosts[name].outbox.shift() as Header),
    });
  }
  if (discovers) {
    const headersFor = packetDiscovery(context, host, discovers.headers);
    actions.push({
      name: ACTION_NAMES.discover(name),
      when: (s) => s.hosts[name].sent < discovers.packets && s.started,
      run: (s, step) => send(s, step, step.choose(headersFor(s))),
    });
  }
  actions.push({
    name: ACTION_NAMES.receive(name),
    when: (s) => s.hosts[name].inbox[0] !== undefined,
    run: (s, step) => {
      const self = s.hosts[name];
      const packet = self.inbox.shift() as Packet;
      self.received++;
      step.emit('host_process_packet', name, packet);
      for (const answer of host.receive?.(packet, self, step) ?? [])
        self.outbox.push(headerFrom(host, answer, context.hosts));
    },
  });
  if (movesTo !== undefined) actions.push(moveAction(context, name, movesTo));
  return actions.map((action) => ({ ...action, process: name }));
}
