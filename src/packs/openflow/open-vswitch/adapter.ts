import type { Adapter, AdapterPath, AdapterStep } from 'everypath';
import { defineModel } from 'everypath';
import { initialStateOf } from 'everypath/packs';
import {
  type Command,
  describePacket,
  type NetworkState,
  NO_BUFFER,
  type Packet,
} from '../../../../invariants/openflow/index.js';
import { ACTION_NAMES, type Context } from '../network/context.js';
import { contextOf, type NetworkOptions, network } from '../network/network.js';
import { describeCommand, storyOf } from '../network/story.js';
import { type Events, RealNetwork } from './real-network.js';

/** The test points that show from outside a switch. */
const VISIBLE =
  /^(switch_sent_packet_on_port|switch_buffered_packet|switch_enqueue_command|host_process_packet|before_cnt_.*)$/;

function headerOf(packet: Packet): string {
  const { src, dst, srcIp, dstIp, srcPort, dstPort } = packet;
  const end = (...parts: unknown[]): string => parts.filter((part) => part !== undefined).join(' ');
  return describePacket({ ...packet, src: end(src, srcIp, srcPort), dst: end(dst, dstIp, dstPort) });
}

/** Sorted, since nothing orders what leaves by different ports. Later steps show the order within each queue. */
function visible(context: Context, events: Events): string[] {
  const story = storyOf(context) as Record<string, (...args: unknown[]) => string>;
  return events
    .filter(({ name }) => VISIBLE.test(name))
    .map(({ name, args }) => {
      const [sw, packet, detail] = args as [string, Packet, unknown];
      if (name === 'switch_sent_packet_on_port') return `${sw} port ${detail}: ${headerOf(packet)}`;
      if (name === 'switch_buffered_packet') return `${sw} packet-in, ${detail}: ${headerOf(packet)}`;
      if (name === 'switch_enqueue_command') return `${sw}: ${describeCommand(args[1] as Command)}`;
      return story[name](...args);
    })
    .sort();
}

/** A buffer whose packet-in the application has handled, and that no command names. */
function keptBuffer(steps: readonly AdapterStep[]): string | undefined {
  const kept = new Set<string>();
  for (const { name, args } of steps.flatMap(({ events }) => events)) {
    if (name === 'before_cnt_packet_in' && args[3] !== NO_BUFFER) kept.add(`${args[3]} in ${args[0]}`);
    if (name === 'switch_enqueue_command')
      kept.delete(`${(args[1] as Command & { buffer?: string }).buffer} in ${args[0]}`);
  }
  return [...kept][0];
}

function refusalOf(real: RealNetwork, { state, steps }: AdapterPath<NetworkState>): string | undefined {
  const { topology, hosts } = real.context;
  const nodes = [...topology.switches, ...hosts.map(({ name }) => name)].sort();
  const kept = state.switches && keptBuffer(steps);
  if (kept) return `it needs switch buffers, which Open vSwitch does not have: the application leaves packet ${kept}`;
  if (String(Object.keys({ ...state.switches, ...state.hosts }).sort()) !== String(nodes)) {
    return `it is not a path of this adapter's network, which has ${nodes.join(', ')}`;
  }
  for (const { action, choices, events } of steps) {
    const made = events.filter(
      ({ name }) => name === 'packet_sent' || (name === 'switch_reordered_command' && action !== ACTION_NAMES.start),
    );
    const isChosen = choices.length > made.length;
    if (!real.can(action) || isChosen)
      return `${action} has a fault or a choice that Open vSwitch cannot be made to take`;
    if (events.some(({ name }) => name === 'before_cnt_flow_removed'))
      return 'the adapter does not report removed rules';
    if (events.some(({ name, args }) => name === 'switch_dropped_packet' && args[2] === 'hop limit')) {
      return 'a packet reaches the hop limit, which a real switch does not have';
    }
  }
  return undefined;
}

/** Runs paths on Open vSwitch, under the application of the network that `build` gives for the model's parameters. */
export function openVSwitch<Parameters>(
  build: (params: Parameters) => NetworkOptions,
): Adapter<NetworkState, string[], string[]> {
  let real: RealNetwork;
  let ownState: () => NetworkState;
  const changedBy = ({ action }: AdapterStep): string[] =>
    real.context.topology.switches.filter((sw) =>
      [ACTION_NAMES.start, ACTION_NAMES.processCommand(sw), ACTION_NAMES.reorderCommand(sw)].includes(action),
    );
  const tableSize = (sw: string, count: number): string => `rules on ${sw}: ${count}`;
  return {
    setup: ({ params }) => {
      const options = build(params as Parameters);
      real = new RealNetwork(contextOf(options));
      ownState = initialStateOf(defineModel(network(options)));
    },
    refuse: (path) => refusalOf(real, path),
    // The application starts from its own fields, which need not be those of the model's.
    reset: (state) => real.reset({ ...state, controller: ownState().controller }),
    apply: async (step) => {
      const seen = visible(real.context, await real.perform(step));
      for (const sw of changedBy(step)) seen.push(tableSize(sw, await real.countRules(sw)));
      return seen;
    },
    observe: (seen) => seen,
    expect: ({ switches }, step) => [
      ...visible(real.context, step.events),
      ...changedBy(step).map((sw) => tableSize(sw, switches[sw].table.length)),
    ],
    teardown: () => real?.close(),
  };
}
