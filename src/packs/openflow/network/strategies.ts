import { checkFields } from 'everypath/packs';
import type { Header, NetworkState } from '../../../../invariants/openflow/index.js';
import { COUNT } from './checks.js';
import { ACTION_NAMES, type Context } from './context.js';

type Strategy = (s: NetworkState, enabled: string[]) => string[];

/** For PKT-SEQ. Both count per host. */
export interface SendLimits {
  /** How many packets it may send; by default 8. */
  packets?: number;
  /** How many more than it has received; by default 2. */
  burst?: number;
}

const preferring = (enabled: string[], isPreferred: (action: string) => boolean): string[] =>
  enabled.some(isPreferred) ? enabled.filter(isPreferred) : enabled;

function packetSequence({ hosts }: Context, limits: SendLimits): Strategy {
  checkFields('"sendLimits"', limits, { packets: COUNT, burst: COUNT });
  const { packets = 8, burst = 2 } = limits;
  const senders = new Map(
    hosts.flatMap(({ name }) => [ACTION_NAMES.send, ACTION_NAMES.discover].map((of) => [of(name), name])),
  );
  return (s, enabled) =>
    enabled.filter((action) => {
      const sender = senders.get(action);
      if (sender === undefined) return true;
      const { sent, received } = s.hosts[sender];
      return sent < packets && sent - received < burst;
    });
}

function noDelay({ topology }: Context): Strategy {
  const control = new Set(
    topology.switches.flatMap((sw) => [
      ACTION_NAMES.handle(sw),
      ACTION_NAMES.processCommand(sw),
      ACTION_NAMES.reorderCommand(sw),
    ]),
  );
  return (_s, enabled) => preferring(enabled, (action) => control.has(action));
}

/** Of the steps that handle packets, only those of the least flow run. */
function flowIndependence({ topology, hosts, controller }: Context): Strategy {
  const handled = new Map<string, (s: NetworkState) => (Header | undefined)[]>();
  for (const { name } of hosts) {
    handled.set(ACTION_NAMES.send(name), (s) => [s.hosts[name].outbox[0]]);
    handled.set(ACTION_NAMES.receive(name), (s) => [s.hosts[name].inbox[0]]);
  }
  for (const sw of topology.switches) {
    handled.set(ACTION_NAMES.processPacket(sw), (s) => Object.values(s.switches[sw].ports).map((queue) => queue[0]));
    handled.set(ACTION_NAMES.handle(sw), (s) => {
      const [message] = s.switches[sw].messages;
      return message.type === 'packet_in' ? [message.packet] : [];
    });
    handled.set(ACTION_NAMES.processCommand(sw), (s) => {
      const { commands, buffers } = s.switches[sw];
      const { packet, buffer } = commands[0] as { packet?: Header; buffer?: string };
      return [buffer === undefined ? packet : buffers.get(buffer)?.packet];
    });
  }
  const refuseCommand = (): never => {
    throw new Error('flowOf must not send commands');
  };
  const flowOf = (s: NetworkState, header: Header): string => {
    if (!controller.has.flowOf) return String([header.src, header.dst].sort());
    return String(controller.run(s, refuseCommand, (app) => app.flowOf?.(header)));
  };
  return (s, enabled) => {
    const flows = enabled.map((action) =>
      (handled.get(action)?.(s) ?? []).flatMap((header) => (header ? flowOf(s, header) : [])),
    );
    const [least] = flows.flat().sort();
    return enabled.filter((_, index) => flows[index].length === 0 || flows[index].includes(least));
  };
}

/** A rule that releases no packet is installed only once nothing else can happen, so later commands overtake it. */
function unusual({ topology }: Context): Strategy {
  const switchOf = new Map(topology.switches.map((sw) => [ACTION_NAMES.processCommand(sw), sw]));
  return (s, enabled) =>
    preferring(enabled, (action) => {
      const sw = switchOf.get(action);
      const command = sw === undefined ? undefined : s.switches[sw].commands[0];
      return command?.type !== 'flow_add' || command.buffer !== undefined;
    });
}

export function strategiesOf(context: Context, limits: SendLimits = {}): Record<string, Strategy> {
  return {
    'PKT-SEQ': packetSequence(context, limits),
    'NO-DELAY': noDelay(context),
    'FLOW-IR': flowIndependence(context),
    UNUSUAL: unusual(context),
  };
}
