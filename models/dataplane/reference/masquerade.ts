// Three stages in order: the flow lookup, the flow filter and masquerade itself.
import { type ValueMap, ValueSet, value } from 'everypath';
import {
  type Config,
  contains,
  type Endpoint,
  type Expose,
  endpointAt,
  type Marks,
  type Packet,
  parsePacket,
  REMOTE_VPC,
  sizeOf,
} from 'everypath/invariants/dataplane';
import type { Fault } from './faults.js';
import { dropped, translated } from './packets.js';

interface Flow {
  vpc: number;
  origin: Endpoint;
  seenAs: Endpoint;
  idle: number;
}

export interface FlowState {
  /** By protocol and origin. */
  flows: ValueMap<string, Flow>;
  /** The allocator: the protocols and endpoints that are taken. */
  taken: ValueSet<string>;
  /** The allocator that an update has made ready. */
  nextTaken: ValueSet<string> | null;
  /** Flips with each update, which is enough to tell that a packet's lookup came before one. */
  generation: boolean;
}

type FlowMarks = Marks & { flow?: { key: string; generation: boolean } };

const keyOf = (protocol: string, { address, port }: Endpoint): string => `${protocol} ${address} ${port}`;
const claimOf = ([key, { seenAs }]: [string, Flow]): string => keyOf(key.split(' ')[0], seenAs);
const pools = ({ exposes }: Config): Expose[] => exposes.filter(({ kind }) => kind === 'masquerade');

const poolOf = (config: Config, vpc: number | undefined, origin: Endpoint): Expose | undefined =>
  pools(config).find((expose) => expose.vpc === vpc && contains(expose.inside, origin));

function survives({ vpc, origin, seenAs }: Flow, config: Config): boolean {
  const expose = poolOf(config, vpc, origin);
  return expose !== undefined && contains(expose.outside, seenAs);
}

export function prepareFlows(state: FlowState, next: Config): void {
  state.nextTaken = new ValueSet([...state.flows].filter(([, flow]) => survives(flow, next)).map(claimOf));
}

export function configureFlows(state: FlowState, config: Config, fault: Fault): void {
  for (const [key, flow] of state.flows) if (!survives(flow, config)) state.flows.delete(key);
  if (state.nextTaken) state.generation = !state.generation;
  // The old allocator may have served more flows since the copy was made.
  const isTrusted = fault === 'stale-allocator' && state.nextTaken;
  state.taken = new ValueSet(isTrusted ? state.nextTaken : [...state.flows].map(claimOf));
  state.nextTaken = null;
}

export function ageFlows(state: FlowState, { timeout }: Config, fault: Fault): void {
  if (fault === 'never-expires') return;
  for (const [key, flow] of state.flows) {
    if (++flow.idle < timeout && fault !== 'expires-early') continue;
    state.taken.delete(claimOf([key, flow]));
    state.flows.delete(key);
  }
}

function findFlow({ bytes, marks }: Packet, { flows }: FlowState): string | undefined {
  const { protocol, from, to, quoted } = parsePacket(bytes);
  if (marks.sourceVpc !== REMOTE_VPC) {
    return flows.get(keyOf(protocol, from))?.vpc === (marks.sourceVpc ?? null) ? keyOf(protocol, from) : undefined;
  }
  const claim = quoted ? keyOf(quoted.protocol, quoted.from) : keyOf(protocol, to);
  return [...flows].find((entry) => claimOf(entry) === claim)?.[0];
}

export function lookUpFlow(packet: Packet, state: FlowState): Packet {
  const key = packet.marks.destinationVpc === undefined ? findFlow(packet, state) : undefined;
  if (key === undefined) return packet;
  const marks: FlowMarks = { ...packet.marks, flow: { key, generation: state.generation } };
  return { ...packet, marks };
}

/** Decides the destination VPC: for a reply, by its flow, since two VPCs may share a prefix. */
function filterFlow(packet: Packet, config: Config, state: FlowState, fault: Fault): [Packet, string | undefined] {
  const { flow, ...marks } = packet.marks as FlowMarks;
  const isStale = flow !== undefined && flow.generation !== state.generation;
  const key = isStale ? findFlow(packet, state) : flow?.key;
  let destinationVpc = marks.sourceVpc === REMOTE_VPC ? state.flows.get(key ?? '')?.vpc : REMOTE_VPC;
  if (marks.sourceVpc === REMOTE_VPC && (fault === 'vpc-by-prefix' || (fault === 'stale-lookup' && isStale))) {
    const { to } = parsePacket(packet.bytes);
    destinationVpc = pools(config).find(({ outside }) => contains({ prefix: outside.prefix }, to))?.vpc;
  }
  return [{ ...packet, marks: { ...marks, destinationVpc } }, key];
}

function admitReply(packet: Packet, flow: Flow | undefined, fault: Fault): Packet {
  if (!flow) return dropped(packet, 'no flow');
  return translated(packet, { to: flow.origin, quoted: fault === 'quote-kept' ? undefined : { from: flow.origin } });
}

function allocate(packet: Packet, { vpc, outside }: Expose, state: FlowState, fault: Fault): Endpoint | undefined {
  const { protocol, from } = parsePacket(packet.bytes);
  const pool = Array.from({ length: sizeOf(outside) }, (_, index) => endpointAt(outside, index, 0));
  let seenAs = pool.find((endpoint) => !state.taken.has(keyOf(protocol, endpoint)));
  if (fault === 'allocation-outside') seenAs = endpointAt(outside, pool.length, 0);
  if (!seenAs) return undefined;
  const key = keyOf(protocol, from);
  const replaced = state.flows.get(key);
  if (replaced) state.taken.delete(claimOf([key, replaced]));
  state.taken.add(keyOf(protocol, seenAs));
  state.flows.set(key, { vpc, origin: value(from), seenAs: value(seenAs), idle: 0 });
  return seenAs;
}

export function masquerade(arrived: Packet, config: Config, state: FlowState, fault: Fault): Packet {
  const { asks, sourceVpc } = arrived.marks;
  const isAsked = asks.includes('masquerade') || (fault === 'asking-ignored' && asks.length === 0);
  if (!isAsked && fault !== 'refusal-leaves-flow') return arrived;
  const { protocol, from } = parsePacket(arrived.bytes);
  const expose = poolOf(config, sourceVpc, from);
  const [packet, key] = filterFlow(arrived, config, state, fault);
  const flow = state.flows.get(key ?? '');
  if (!isAsked && expose && !flow) allocate(packet, expose, state, fault);
  if (!isAsked || arrived.marks.translated) return arrived;
  if (sourceVpc === undefined) return dropped(packet, 'the source VPC is missing');
  if (sourceVpc === REMOTE_VPC) return admitReply(packet, flow, fault);
  if (!expose) return dropped(packet, 'the source is not exposed');
  if (flow) flow.idle = 0;
  const seenAs = flow && fault !== 'flows-ignored' ? flow.seenAs : allocate(packet, expose, state, fault);
  if (!seenAs) return fault === 'silent-exhaustion' ? packet : dropped(packet, 'the pool is exhausted');
  const port = protocol === 'echo' && fault === 'echo-id-kept' ? from.port : seenAs.port;
  return translated(packet, { from: { address: seenAs.address, port } });
}
