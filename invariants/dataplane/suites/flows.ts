import { type Endpoint, endpointAt, showEndpoint, sizeOf } from '../addresses.js';
import { REMOTE_VPC } from '../config.js';
import type { Headers } from '../headers.js';
import {
  ErrorDelivery,
  Exclusivity,
  Expiry,
  FlowAttribution,
  FlowPermission,
  Isolation,
  PoolContainment,
  Reversibility,
  Stability,
  withClock,
} from '../properties/flows.js';
import type { DataplaneProperty } from '../properties/property.js';
import type { Rig } from '../rig.js';
import { arrival, type Marks } from '../subject.js';
import { CLIENT_PORT, endpointIn, MOST_SLOTS, prefixIn, remoteEnd, vpcOf } from './blocks.js';
import { OUTSIDE_PORT } from './mapping.js';
import { checkSize, type Move, type Piece, type Suite, type SuiteOptions, upTo } from './suite.js';
import { updateMoves } from './updates.js';

export interface FlowOptions extends SuiteOptions {
  flows?: number;
  /** Gives packets their destination mark on arrival, which keeps the flow lookup from seeing them. */
  markUpFront?: boolean;
}

/** A pool of so many bits of address and so many ports; in `block`, if it is not to be the slot's own. */
const pool =
  (bits: number, ports: number, block?: number): Piece =>
  ({ exposes, family }, slot) => {
    exposes.push({
      kind: 'masquerade',
      vpc: vpcOf(slot),
      inside: { prefix: prefixIn('inside', family, slot, 8) },
      outside: {
        prefix: prefixIn('outside', family, block ?? slot, bits),
        ports: [OUTSIDE_PORT, OUTSIDE_PORT + ports - 1],
      },
    });
  };

const SMALL_POOLS = { 'pool of 1': pool(0, 1), 'pool of 2': pool(0, 2) };
const SHARED_POOL = { 'shared pool of 2': pool(0, 2, MOST_SLOTS) };

const SPOILERS: Record<string, (marks: Marks) => unknown> = {
  'not asked': (marks) => marks.asks.pop(),
  'already translated': (marks) => Object.assign(marks, { translated: true }),
  'no source VPC': (marks) => delete marks.sourceVpc,
  'another VPC': (marks) => Object.assign(marks, { sourceVpc: 3 }),
};

/** Every flow has the same far end, so that only its translation can tell its replies from another's. */
const farEnd = ({ config, memory }: Rig): Endpoint => remoteEnd(config.family, memory.protocol === 'echo' ? 0 : 443);

/** Every endpoint that a flow may have been given. */
function poolEndpoints({ config }: Rig): Endpoint[] {
  const all = config.exposes.flatMap(({ outside }) =>
    upTo(sizeOf(outside)).map((index) => endpointAt(outside, index, 0)),
  );
  return [...new Map(all.map((endpoint) => [showEndpoint(endpoint), endpoint])).values()];
}

const replyTo = (rig: Rig, to: Endpoint): Headers => ({ protocol: rig.memory.protocol, from: farEnd(rig), to });
const inbound = (): Marks => arrival('masquerade', 0, 'inbound');

function trafficOf({ flows = 3, astray, markUpFront }: FlowOptions): Record<'send' | 'spoil' | 'reply', Move> {
  checkSize('flows', flows);

  /** Flows take turns among the slots. Within one, the second shares the first's port and the third its address. */
  function resolve(rig: Rig, flow: number): [Headers, Marks] {
    const slots = Math.max(1, rig.memory.pieces.length);
    const [slot, rank] = [flow % slots, Math.floor(flow / slots)];
    const from = endpointIn(
      astray ? 'astray' : 'inside',
      rig.config.family,
      slot,
      1 + (rank % 2),
      CLIENT_PORT + (rank >> 1),
    );
    const marks = {
      ...arrival('masquerade', vpcOf(slot), 'outbound'),
      ...(markUpFront && { destinationVpc: REMOTE_VPC }),
    };
    return [{ protocol: rig.memory.protocol, from, to: farEnd(rig) }, marks];
  }

  return {
    send: {
      name: 'send',
      choices: [upTo(flows)],
      *run(rig, flow: number) {
        yield* rig.send(...resolve(rig, flow));
      },
    },
    spoil: {
      name: 'spoil',
      choices: [upTo(flows), Object.keys(SPOILERS)],
      *run(rig, flow: number, how: string) {
        const [headers, marks] = resolve(rig, flow);
        SPOILERS[how](marks);
        yield* rig.send(headers, marks);
      },
    },
    // Replies go to the whole pool, so that the rig need not know any translation, and a flow left behind shows.
    reply: {
      name: 'reply',
      *run(rig) {
        for (const to of poolEndpoints(rig)) yield* rig.send(replyTo(rig, to), inbound(), { isAnswer: true });
      },
    },
  };
}

function flowSuite(
  name: string,
  { slots = 2 }: FlowOptions,
  parts: Pick<Suite, 'pieces' | 'moves' | 'protocols'>,
  ...more: (new (
    suite: string,
  ) => DataplaneProperty)[]
): Suite {
  const classes = [Reversibility, Stability, Exclusivity, PoolContainment, FlowPermission, FlowAttribution, Isolation];
  const properties = (): DataplaneProperty[] => [...classes, ...more].map((Property) => new Property(name));
  return { name, slots: checkSize('slots', slots), ...parts, properties };
}

export function masqueradeSuite(options: FlowOptions = {}): Suite {
  const pieces = { ...SMALL_POOLS, 'pool of 2x3': pool(1, 3), ...SHARED_POOL };
  return flowSuite('masquerade', options, {
    pieces,
    protocols: ['udp', 'tcp'],
    moves: Object.values(trafficOf(options)),
  });
}

/** Echoes, whose identifier serves as a port, and errors about echoes and UDP. */
export function icmpSuite(options: FlowOptions = {}): Suite {
  const { send, reply } = trafficOf(options);
  const complain: Move = {
    name: 'complain',
    *run(rig) {
      for (const from of poolEndpoints(rig)) {
        const quoted = { protocol: rig.memory.protocol, from, to: farEnd(rig) };
        const ends = { from: { ...quoted.to, port: 0 }, to: { ...from, port: 0 } };
        yield* rig.send({ protocol: 'icmp-error', ...ends, quoted }, inbound());
      }
    },
  };
  const pieces = { ...SMALL_POOLS, ...SHARED_POOL };
  return flowSuite(
    'icmp',
    options,
    { pieces, protocols: ['echo', 'udp'], moves: [send, reply, complain] },
    ErrorDelivery,
  );
}

export function expirySuite(options: FlowOptions = {}): Suite {
  const { send, reply } = trafficOf(options);
  const tick: Move = { name: 'tick', run: (rig) => rig.tick() };
  const parts = { pieces: SMALL_POOLS, moves: [send, reply, tick] };
  const suite = flowSuite('expiry', { ...options, slots: options.slots ?? 1 }, parts, Expiry);
  return { ...suite, properties: () => suite.properties().map(withClock) };
}

/** Packets in the middle of an update, and an update in the middle of a reply. */
export function updateSuite(options: FlowOptions & { updates?: number } = {}): Suite {
  const { slots = 2, updates = 1, flows = 2 } = options;
  const { send, reply } = trafficOf({ ...options, flows });
  const pieces = { 'pool of 1': SMALL_POOLS['pool of 1'], ...SHARED_POOL };
  const moves: Move[] = [
    send,
    reply,
    ...updateMoves(pieces, slots, updates),
    {
      name: 'look up reply',
      // Holding a packet matters only while an update is about to take effect.
      when: ({ memory }) => !memory.held && memory.pending !== null && memory.pieces.length > 0,
      choices: [upTo(2)],
      run(rig, index: number) {
        const endpoints = poolEndpoints(rig);
        return rig.hold(replyTo(rig, endpoints[index % endpoints.length]), inbound());
      },
    },
    { name: 'filter reply', when: ({ memory }) => memory.held !== null, run: (rig) => rig.release() },
  ];
  return flowSuite('update', options, { pieces, moves });
}
