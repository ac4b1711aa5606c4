import { ANYTHING, checkFields } from 'everypath/packs';
import type {
  Command,
  Disposition,
  Header,
  Match,
  Packet,
  PacketAction,
  Reason,
  Removal,
  Rule,
  Version,
} from '../../../../invariants/openflow/protocol.js';
import { NO_BUFFER } from '../../../../invariants/openflow/protocol.js';
import { defined, shown, unordered } from '../network/checks.js';
import type { Topology } from '../network/topology.js';
import {
  checkedActions,
  checkedHeader,
  checkedMatch,
  checkedPriority,
  checkedRule,
  type Dialect,
  type RuleOptions,
  TABLE,
} from './commands.js';

/** What an application is attached to while a handler runs: the model, or real switches. */
export interface Channel extends Dialect {
  send(sw: string, command: Command): void;
  /** Makes a packet of a header, with a new id unless it has one. */
  stamp(header: Header): Packet;
}

/** Set while a handler runs. */
export const attached: { now?: { application: Application; channel: Channel } } = { now: undefined };

function channelOf(application: Application): Channel {
  const { now } = attached;
  if (now?.application !== application)
    throw new Error('an application reaches the network only from its handlers; set up in join(sw)');
  return now.channel;
}

function checkedBuffer(buffer: string): string {
  if (typeof buffer !== 'string') throw new Error(`a buffer is the id that packet_in was given, not ${shown(buffer)}`);
  if (buffer === NO_BUFFER) throw new Error('the switch has not kept that packet; send it with sendPacket');
  return buffer;
}

/** A controller application. Its fields are explored with the rest of the state. */
export abstract class Application {
  /** The switch keeps the packet under `buffer` until a command names that. In 1.3, `rule` sent it up. */
  abstract packet_in(
    sw: string,
    port: number,
    packet: Packet,
    buffer: string,
    reason: Reason,
    rule?: Rule,
  ): Disposition;
  join?(sw: string): void;
  timer?(): void;
  /** The answer to `requestStats`. */
  port_stats?(sw: string, port: number, bytes: number): void;
  port_status?(sw: string, port: number, up: boolean): void;
  /** A rule has expired. */
  flow_removed?(sw: string, rule: Rule, reason: Removal): void;
  /** The switch has obeyed all that came before a barrier. */
  barrier_reply?(sw: string, id?: number): void;
  /** The version of OpenFlow that it speaks, if the network's options are not to say. */
  speaks?(): Version;
  /** Groups packets for the FLOW-IR strategy. By default, a flow is all that passes between two addresses. */
  flowOf?(header: Header): string | number;

  get topology(): Topology {
    return channelOf(this).topology;
  }

  /** Replaces any rule with the same match and priority. With a buffer, its packet then follows the rule's actions. */
  installFlow(sw: string, rule: RuleOptions, buffer?: string): void {
    const release = buffer === undefined ? {} : { buffer: checkedBuffer(buffer) };
    channelOf(this).send(sw, { type: 'flow_add', rule: checkedRule(channelOf(this), sw, rule), ...release });
  }

  /** The switch obeys all earlier commands before any later one. Otherwise it may take them in any order. */
  barrier(sw: string, id?: number): void {
    channelOf(this).send(sw, defined({ type: 'barrier', id }));
  }

  /** Deletes every rule that `match` covers, in every table. With a priority, only a rule that has exactly both. */
  deleteFlows(
    sw: string,
    match: Match,
    priority?: number,
    only: { table?: number; outPort?: number | string } = {},
  ): void {
    checkFields('a deletion', unordered(only), { table: TABLE, outPort: ANYTHING });
    const strict = priority === undefined ? {} : { priority: checkedPriority(priority) };
    channelOf(this).send(sw, {
      type: 'flow_delete',
      match: checkedMatch(match),
      ...strict,
      ...defined({ table: only.table, outPort: only.outPort }),
    });
  }

  /** Frees a buffer, and runs the actions on its packet. With none, the packet is discarded. */
  releasePacket(sw: string, buffer: string, actions: readonly PacketAction[]): void {
    const checked = checkedActions(channelOf(this), sw, actions);
    channelOf(this).send(sw, { type: 'packet_out', buffer: checkedBuffer(buffer), actions: checked });
  }

  /** Sends a packet that no buffer holds, as if it had come in on `inPort`. */
  sendPacket(sw: string, header: Header, actions: readonly PacketAction[], inPort?: number): void {
    const channel = channelOf(this);
    if (inPort !== undefined) channelOf(this).topology.peer(sw, inPort);
    const packet = channel.stamp(checkedHeader(header));
    channel.send(
      sw,
      defined({ type: 'packet_out', packet, actions: checkedActions(channelOf(this), sw, actions), inPort }),
    );
  }

  /** Asks for the count of bytes sent on a port, which comes to `port_stats`. */
  requestStats(sw: string, port: number): void {
    channelOf(this).topology.peer(sw, port);
    if (!this.port_stats) throw new Error('requestStats needs a port_stats(sw, port, bytes) handler');
    channelOf(this).send(sw, { type: 'stats_request', port });
  }
}
