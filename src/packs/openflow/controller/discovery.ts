// NICE finds one input per path through a handler with a solver. Here inputs are finite, so each is simply tried.
import { value } from 'everypath';
import { Trial } from 'everypath/packs';
import type { Header, NetworkState, Packet } from '../../../../invariants/openflow/index.js';
import type { Context } from '../network/context.js';
import { asMatch, covers, lookUp } from '../network/flow-table.js';
import { type HeaderDomains, type Host, macOf } from '../network/hosts.js';
import type { Application } from './application.js';
import { candidateHeaders } from './candidates.js';
import type { ControllerState, Send } from './controller.js';

/** All that a handler does on trial, as a value: its commands, its changes, and its result or its failure. */
function behaviourOf(context: Context, trial: Trial, handle: (app: Application) => unknown, packet?: Packet): unknown {
  const sent: unknown[] = [];
  const send: Send = (sw, command) => {
    const isPassedOn = 'packet' in command && command.packet === packet;
    sent.push(sw, isPassedOn ? { ...command, packet: 'the same' } : command);
    // The packet may meet this rule further on, at any port.
    if (packet && command.type === 'flow_add') {
      sent.push(covers(command.rule.match, asMatch(packet, command.rule.match.inPort)));
    }
  };
  try {
    let result: unknown;
    const outcome = trial.run(({ controller }: ControllerState) => {
      result = context.controller.run({ controller, crafted: 0 }, send, handle);
    });
    return value([sent, outcome, String(result)]);
  } catch (error) {
    return String(error);
  }
}

function classesOf<Item>(items: readonly Item[], behaviour: (item: Item, index: number) => unknown): Item[][] {
  const classes = new Map<unknown, Item[]>();
  for (const [index, item] of items.entries()) {
    const key = behaviour(item, index);
    if (!classes.get(key)?.push(item)) classes.set(key, [item]);
  }
  return [...classes.values()];
}

/** The first, and one with each value that the user listed: an invariant may care where the application does not. */
function representatives(alike: readonly Header[], domains: HeaderDomains): Header[] {
  const listed = Object.entries(domains).flatMap(([field, values]) =>
    values.flatMap((each) => alike.find((header) => header[field as keyof Header] === each) ?? []),
  );
  return [...new Set([alike[0], ...listed])];
}

/**
 * One header for each class. Two are alike if they are for the same host, and if both the application and the
 * installed rules treat them alike wherever they might come in: at the sender's port, and over every link.
 */
export function packetDiscovery(context: Context, sender: Host, domains: HeaderDomains): (s: NetworkState) => Header[] {
  const { topology, hosts } = context;
  const candidates = candidateHeaders(sender, hosts, domains);
  const links = topology.switches.flatMap((sw) => topology.linkPorts(sw).map((port) => ({ sw, port })));
  type Entry = (typeof links)[number];

  /** For each candidate, the first that the application treats like it. */
  function byHandler(trial: Trial, entries: readonly Entry[]): number[] {
    const firsts = new Map<unknown, number>();
    return candidates.map((header, index) => {
      const packet = value({ ...header, id: 'candidate', hops: 0 });
      const behaviours = entries.map(({ sw, port }) =>
        behaviourOf(context, trial, (app) => app.packet_in(sw, port, packet, packet.id, 'no_match'), packet),
      );
      const key = value([behaviours, hosts.findIndex((host) => host !== sender && macOf(host) === header.dst)]);
      if (!firsts.has(key)) firsts.set(key, index);
      return firsts.get(key) as number;
    });
  }

  return (s) => {
    const self = s.hosts[sender.name];
    const entries = [{ sw: self.switch, port: self.port }, ...links];
    const tables = Object.fromEntries(topology.switches.map((sw) => [sw, s.switches[sw].table]));
    const trial = Trial.of(s, 'controller');
    return trial.remember([sender.name, entries, tables], () => {
      const handled = trial.remember([sender.name, entries], () => byHandler(trial, entries));
      const matched = (header: Header): unknown =>
        entries.map(({ sw, port }) => [
          lookUp(tables[sw], header, port),
          // An earlier table may rewrite the packet, so every later rule that tells two headers apart counts.
          tables[sw]
            .filter(({ table }) => table)
            .map(({ match }) =>
              Object.entries(match).map((field) => covers(Object.fromEntries([field]), asMatch(header, port))),
            ),
        ]);
      const classes = classesOf(candidates, (header, index) => value([handled[index], matched(header)]));
      return classes.flatMap((alike) => representatives(alike, domains));
    });
  };
}

/** The least and the greatest counter of each class: an invariant may draw its line elsewhere than the application. */
export function counterDiscovery(context: Context): (s: NetworkState, sw: string, port: number) => number[] {
  return (s, sw, port) => {
    const trial = Trial.of(s, 'controller');
    return trial.remember([sw, port], () =>
      classesOf(context.counters, (bytes) =>
        behaviourOf(context, trial, (app) => app.port_stats?.(sw, port, bytes)),
      ).flatMap((values) => [...new Set([Math.min(...values), Math.max(...values)])]),
    );
  };
}
