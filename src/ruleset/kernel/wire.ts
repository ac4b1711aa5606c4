// Sends probes through the router one at a time, and reads from nftables' own trace what became of each.
import { nextProcessor } from '../../lab/agent/agent.js';
import { Channel } from '../../lab/agent/channel.js';
import type { LabNode } from '../../lab/node.js';
import { OBSERVER, partsOf, type Rule, type Ruleset, ruleKey, statementsOf } from '../rules/listing.js';
import { has } from '../rules/ranges.js';
import { LOOPBACK } from '../rules/region.js';
import type { Flow, Tuple } from '../traffic/flow.js';
import type { Network } from '../traffic/network.js';
import {
  addressRequest,
  deviceAddress,
  frameOf,
  ipPacket,
  type Route,
  readTuple,
  routeRequest,
  type Segment,
  socketAddress,
} from './packets.js';

// Node has neither packet nor netlink sockets. A request is `socket,bytes,address`, and each probe gets a line of
// events. The relay stays on one processor, so once a marker that follows a probe has come, the probe has been dealt
// with. Attributes are numbered as in linux/netfilter/nf_tables.h.
const RELAY = String.raw`
my ($marker_in, $marker_out) = @ARGV;
sub opened { socket(my $socket, $_[0], 3, $_[1]) or die "socket: $!\n"; $socket }
my %sockets = (frame => opened(17, 0), route => opened(16, 0), 4 => opened(2, 255));
socket($sockets{6}, 10, 3, 255);
my ($trace, $marker) = (opened(16, 12), opened(17, 0));
setsockopt($trace, 1, 33, 1 << 24) or setsockopt($trace, 1, 8, 1 << 24);
bind($trace, pack("S S L L", 16, 0, 0, 1 << 8)) && bind($marker, pack("S n l x12", 17, 0x88b5, $marker_in)) or die "bind: $!\n";
my @marker = (pack("x12 n x46", 0x88b5), pack("S n l x12", 17, 0x88b5, $marker_out));
while (<STDIN>) {
  my ($tag, @requests) = split;
  my ($answer, $bytes);
  for (@requests) {
    my ($kind, $request, $address) = split /,/;
    if ($kind eq "route") {
      send($sockets{route}, pack("H*", $request), 0) && defined recv($sockets{route}, $bytes, 8192, 0) or die "$!\n";
      my $errno = -unpack("x16 l", $bytes);
      die "a route was refused with errno $errno\n" if $errno;
      next;
    }
    send($sockets{$kind}, pack("H*", $request), 0, pack("H*", $address));
    send($marker, $marker[0], 0, $marker[1]) && defined recv($marker, $bytes, 64, 0) or die "marker: $!\n";
    while (defined recv($trace, $bytes, 8192, 64)) {
      my ($at, @field) = (20);
      while ($at < length $bytes) {
        my ($size, $type) = unpack("S S", substr($bytes, $at, 4));
        $field[$type & 255] = substr($bytes, $at + 4, $size - 4);
        $at += ($size + 3) & ~3;
      }
      my ($type, $table, $chain) = (unpack("N", $field[4]), unpack("Z*", $field[1]), unpack("Z*", $field[2]));
      my $code = unpack("N", $type == 1 ? $field[16] : substr($field[5], 4)) & 255;
      if ($table eq "${OBSERVER}" && $code != 0) {
        next if $chain !~ /^(taken|sent)$/ || !$field[8];
        $answer .= join(",", $chain, unpack("N", $field[12]) + 0, unpack("H*", $field[8]), unpack("H*", $field[9])) . " ";
      } elsif ($type == 3 || ($type == 1 && $code == 0)) {
        $answer .= join(",", $code ? "on" : "drop", ord(substr($bytes, 16)), $table, $chain, unpack("Q>", $field[3]) + 0) . " ";
      }
    }
    die "trace: $!\n" if $! != 11;
    $answer .= "\n";
  }
  $| = 1;
  print "$answer$tag\n";
}`;

const TABLE_FAMILIES: Record<string, string> = { 1: 'inet', 2: 'ip', 5: 'netdev', 7: 'bridge', 10: 'ip6' };
const PROBES_PER_REQUEST = 500;
const LOOPBACK_INDEX = 1;

export interface Shot {
  flow: Flow;
  /** The interface on which it arrives, or `LOOPBACK` if the router sends it. */
  from: bigint;
  tuple: Tuple;
  /** Probes in different zones never share a conntrack entry. */
  zone: number;
  segment: Segment;
}

export interface Delivery extends Tuple {
  /** The interface by which it left, or `LOOPBACK` if the router took it. */
  at: bigint;
}

export interface Outcome {
  delivery?: Delivery;
  /** The rules that matched. */
  rules: Rule[];
  /** The rule that dropped it, or the name of the chain whose policy did. */
  droppedBy?: Rule | string;
}

/** The kernel's numbers for the two ends of a veth pair. Probes are sent on the far one. */
export interface Link {
  near: number;
  far: number;
}

export class Wire {
  readonly #channel: Channel;
  /** In IPv6, `fib daddr . iif type` looks at a device's addresses, and not at its routes. */
  readonly #needsAddresses: boolean;
  #routes: Route[] = [];
  #routed: Flow | undefined;

  constructor(
    node: LabNode,
    private readonly network: Network,
    /** By the number of the interface. */
    private readonly links: readonly Link[],
    marker: Link,
  ) {
    this.#needsAddresses = [...partsOf(statementsOf(network.rulesets))].some(({ fib }) => fib?.result === 'type');
    const pinned = ['taskset', '--cpu-list', String(nextProcessor())];
    const relay = node.spawn([...pinned, 'perl', '-e', RELAY, String(marker.near), String(marker.far)]);
    this.#channel = new Channel('the sender of probes', relay);
  }

  async send(shots: readonly Shot[], ruleset: Ruleset, signal?: AbortSignal): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    for (let at = 0; at < shots.length; at += PROBES_PER_REQUEST) {
      signal?.throwIfAborted();
      const requests = shots.slice(at, at + PROBES_PER_REQUEST).flatMap((shot) => this.#requests(shot));
      const answer = await this.#channel.ask((tag) => `${tag} ${requests.join(' ')}`);
      for (const line of answer.split('\n').slice(0, -1)) outcomes.push(this.#read(line, ruleset));
    }
    return outcomes;
  }

  #device(side: bigint): number {
    return side === LOOPBACK ? LOOPBACK_INDEX : this.links[Number(side)].near;
  }

  /** Each flow has the routing table to itself. */
  #reroute(flow: Flow): string[] {
    const { family, src, dst } = flow;
    const device = this.#device(flow.in);
    const hosts: Route[] = [{ family, address: src, device, isLocal: flow.in === LOOPBACK }];
    if (flow.local && dst !== src) hosts.push({ family, address: dst, device, isLocal: true });
    const old = this.#routes;
    this.#routes = hosts.filter(({ address = 0n }) => !has(this.network.sites[family].own, address));
    this.#routes.push({ family, device: this.#device(flow.out) });
    this.#routed = flow;
    const requestsTo = (verb: 'add' | 'delete', route: Route): Buffer[] => [
      routeRequest(verb, route),
      ...(this.#needsAddresses && route.isLocal && route.family === 6 ? [addressRequest(verb, route)] : []),
    ];
    const requests = [
      ...old.flatMap((route) => requestsTo('delete', route)),
      ...this.#routes.flatMap((route) => requestsTo('add', route)),
    ];
    return requests.map((request) => `route,${request.toString('hex')}`);
  }

  #requests({ flow, from, tuple, zone, segment }: Shot): string[] {
    const packet = ipPacket(flow, tuple, zone, segment);
    const scope = this.#device(flow.in === LOOPBACK ? flow.out : flow.in);
    const [socket, bytes, address] =
      from === LOOPBACK
        ? [flow.family, packet, socketAddress(flow.family, tuple.dst, scope)]
        : ['frame', frameOf(flow.family, packet), deviceAddress(this.links[Number(from)].far)];
    const routes = flow === this.#routed ? [] : this.#reroute(flow);
    return [...routes, `${socket},${bytes.toString('hex')},${address.toString('hex')}`];
  }

  #read(line: string, { rules }: Ruleset): Outcome {
    const outcome: Outcome = { rules: [] };
    for (const event of line.split(' ')) {
      const [kind, number, first, second, handle] = event.split(',');
      if (kind === 'taken' || (kind === 'sent' && Number(number) !== LOOPBACK_INDEX)) {
        const at = kind === 'taken' ? 0 : this.links.findIndex(({ near }) => near === Number(number));
        outcome.delivery = { ...readTuple(first, second), at: BigInt(at) };
      } else if ((kind === 'on' || kind === 'drop') && first !== OBSERVER) {
        const table = `${TABLE_FAMILIES[number]} ${first}`;
        const rule = rules.get(ruleKey(table, Number(handle)));
        if (rule) outcome.rules.push(rule);
        if (kind === 'drop') Object.assign(outcome, { droppedBy: rule ?? `${table} ${second}`, delivery: undefined });
      }
    }
    return outcome;
  }
}
