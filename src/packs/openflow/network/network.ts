import { type Invariant, ValueMap, value } from 'everypath';
import { ANYTHING, BOOLEAN, checkFields, LIST, OBJECT, type Rule, TEXT, wholeNumber } from 'everypath/packs';
import {
  BROADCAST,
  type Budget,
  type HostState,
  MobileNoDrop,
  type NetworkState,
  NoDrop,
  NoForgottenPackets,
  ReturnContinueStop,
  type SwitchState,
  type Version,
} from '../../../../invariants/openflow/index.js';
import type { Application } from '../controller/application.js';
import { controllerOf } from '../controller/controller.js';
import { controllerActions } from '../controller/controller-actions.js';
import { alike, COUNT, shown } from './checks.js';
import type { Context, NetworkSpec } from './context.js';
import { FAULT_KINDS, type Faults, faultActions, timeOutAction } from './faults.js';
import { headerFrom, hostActions, newPortOf } from './host-actions.js';
import { HOST_FIELDS, type Host, macOf } from './hosts.js';
import { storyOf } from './story.js';
import { type SendLimits, strategiesOf } from './strategies.js';
import { switchActions } from './switch.js';
import { type Layout, Topology } from './topology.js';

export interface NetworkOptions extends Pick<NetworkSpec, 'name' | 'invariants' | 'mutants' | 'floors'> {
  application: Application;
  topology: Layout;
  hosts: readonly Host[];
  /** Default invariants to leave out. */
  without?: readonly ('NoDrop' | 'NoForgottenPackets' | 'ReturnContinueStop')[];
  /** By default 1.0, unless the application says otherwise. */
  version?: Version;
  /** False has each switch obey its commands in order, which the specification does not promise. */
  reorderCommands?: boolean;
  /** How many rules that have a timeout may time out on one path; by default 2. */
  timeouts?: number;
  faults?: Faults;
  /** How often the application's `timer` fires; by default once, if it has one. */
  timers?: number;
  /** How many requests for statistics are answered (by default 2), and the values that a counter may have. */
  stats?: { replies?: number; counters?: readonly number[] };
  /** Lets hosts begin before the switches have joined. */
  lateJoin?: boolean;
  /** A packet that has crossed this many links is dropped at the next. By default, four per link and four more. */
  maxHops?: number;
  /** False keeps rules in the order of their installation, which only adds states. */
  canonicalTables?: boolean;
  sendLimits?: SendLimits;
}

const OPTIONS: Record<keyof NetworkOptions, Rule> = {
  name: TEXT,
  application: ANYTHING,
  topology: ANYTHING,
  hosts: ['a list of hosts', (hosts) => Array.isArray(hosts) && hosts.length > 0],
  invariants: ANYTHING,
  without: ANYTHING,
  mutants: OBJECT,
  floors: LIST,
  version: ["'1.0' or '1.3'", (version) => version === '1.0' || version === '1.3'],
  reorderCommands: BOOLEAN,
  timeouts: COUNT,
  faults: OBJECT,
  timers: COUNT,
  stats: OBJECT,
  lateJoin: BOOLEAN,
  maxHops: wholeNumber(0, 100_000),
  canonicalTables: BOOLEAN,
  sendLimits: OBJECT,
};
const NUMBERS: Rule = [
  'a list of numbers',
  (list) => Array.isArray(list) && list.length > 0 && list.every(Number.isFinite),
];

const COUNTERS = [0, ...Array.from({ length: 13 }, (_, power) => 10 ** power)];

function checkHosts(hosts: readonly Host[]): void {
  const taken = new Set([BROADCAST]);
  for (const host of hosts) {
    checkFields('a host', host, HOST_FIELDS);
    if (taken.has(macOf(host))) throw new Error(`host ${host.name} has the address ${macOf(host)}, which is taken`);
    taken.add(macOf(host));
  }
}

/** Held by an action, the memory would be a constant, and not a part of the initial state. */
const withoutMemory = (host: Host): Host =>
  Object.assign(Object.create(Object.getPrototypeOf(host)), host, { memory: undefined });

export function contextOf(options: NetworkOptions): Context {
  checkFields('the network', options, OPTIONS, ['hosts']);
  const { hosts, stats = {}, canonicalTables = true } = options;
  checkHosts(hosts);
  checkFields('"stats"', stats, { replies: COUNT, counters: NUMBERS });
  const topology = new Topology(options.topology, hosts);
  const linkEnds = topology.switches.flatMap((sw) => topology.linkPorts(sw)).length;
  const spoken = options.application?.speaks?.();
  const { version = spoken ?? '1.0' } = options;
  if (spoken && spoken !== version) throw new Error(`the application speaks OpenFlow ${spoken}, not ${version}`);
  const hasIps = hosts.some(({ ip, script }) => ip !== undefined || script?.some((each) => each.srcIp ?? each.dstIp));
  return {
    topology,
    version,
    reordersCommands: options.reorderCommands ?? true,
    hosts: hosts.map(withoutMemory),
    controller: controllerOf(options.application, { topology, version, hasIps }),
    canonicalTables,
    maxHops: options.maxHops ?? 2 * linkEnds + 4,
    counters: stats.counters ?? COUNTERS,
  };
}

function budgetOf({ application, faults = {}, timers, stats, timeouts = 2 }: NetworkOptions): Budget {
  checkFields('"faults"', faults, alike(FAULT_KINDS, COUNT));
  if (timers && !application.timer) throw new Error('"timers" needs an application with a timer() handler');
  const budget = {
    ...Object.fromEntries(FAULT_KINDS.map((kind) => [kind, faults[kind] ?? 0])),
    timers: timers ?? (application.timer ? 1 : 0),
    stats: stats?.replies ?? 2,
    timeouts,
  };
  return budget as Budget;
}

function initialState(context: Context, options: NetworkOptions): NetworkState {
  const { topology, controller } = context;
  const { hosts } = options;
  const joins = controller.application.join !== undefined;
  const switchState = (sw: string): SwitchState => ({
    ports: Object.fromEntries(topology.ports(sw).map((port) => [port, []])),
    down: new Set(hosts.filter(({ movesTo }) => movesTo === sw).map(({ name }) => newPortOf(context, name, sw))),
    table: value([]),
    buffers: new ValueMap(),
    commands: [],
    messages: joins && options.lateJoin ? [value({ type: 'join' })] : [],
  });
  const hostState = (host: Host): HostState => {
    const sw = topology.switches.find((each) => options.topology[each].includes(host.name)) as string;
    const outbox = (host.script ?? []).map((outgoing) => headerFrom(host, outgoing, hosts));
    const port = topology.portTo(sw, host.name);
    return {
      mac: macOf(host),
      ip: host.ip,
      ...(host.vlan !== undefined && { vlan: host.vlan }),
      switch: sw,
      port,
      inbox: [],
      outbox,
      sent: 0,
      received: 0,
      memory: host.memory,
    };
  };
  return {
    ...controller.initialState(),
    switches: Object.fromEntries(topology.switches.map((sw) => [sw, switchState(sw)])),
    hosts: Object.fromEntries(hosts.map((host) => [host.name, hostState(host)])),
    budget: budgetOf(options),
    started: !joins || Boolean(options.lateJoin),
    rearranged: false,
  };
}

/** A listed invariant takes the place of the default with its name. */
function defaultInvariants({ hosts, faults, without = [], invariants = [] }: NetworkOptions): Invariant[] {
  const changes = hosts.some(({ movesTo }) => movesTo !== undefined) || faults?.drop || faults?.failLink;
  const defaults = [new NoForgottenPackets(), changes ? new MobileNoDrop() : new NoDrop(), new ReturnContinueStop()];
  const names = defaults.map(({ name }) => name);
  if (!Array.isArray(without) || !without.every((name) => names.includes(name))) {
    throw new Error(`"without" may list ${names.join(', ')}, not ${shown(without)}`);
  }
  const listed = ([invariants] as unknown[]).flat(Infinity).map((each) => (each as Invariant | undefined)?.name);
  return defaults.filter(({ name }) => ![...without, ...listed].includes(name));
}

/** The model of an application that controls a network, for `defineModel`. */
export function network(options: NetworkOptions): NetworkSpec {
  const context = contextOf(options);
  const state = initialState(context, options);
  const { switches } = context.topology;
  return {
    name: options.name ?? options.application.constructor.name,
    state,
    actions: [
      context.hosts.map((host) => hostActions(context, host)),
      switches.map((sw) => switchActions(context, sw)),
      controllerActions(context, !state.started, state.budget.timers > 0),
      state.budget.timeouts > 0 ? switches.map((sw) => timeOutAction(context, sw)) : [],
      switches.map((sw) => faultActions(context, options.faults ?? {}, sw)),
    ],
    invariants: [defaultInvariants(options), options.invariants ?? []],
    strategies: strategiesOf(context, options.sendLimits),
    narrate: storyOf(context),
    mutants: options.mutants,
    floors: options.floors,
  };
}
