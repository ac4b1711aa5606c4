import { addressAt, type Endpoint, endpointAt, type Range, sizeOf } from '../addresses.js';
import type { Expose } from '../config.js';
import type { Headers, Protocol } from '../headers.js';
import { type Exchange, Sweep } from '../points.js';
import {
  Frame,
  Injectivity,
  MappedAttribution,
  MappedContainment,
  MappedPermission,
  Marking,
  RoundTrip,
} from '../properties/mapping.js';
import type { Rig } from '../rig.js';
import { arrival, type Marks } from '../subject.js';
import { CLIENT_PORT, endpointIn, MOST_SLOTS, prefixIn, remoteEnd, vpcOf } from './blocks.js';
import { checkSize, type Piece, type Suite, type SuiteOptions, upTo } from './suite.js';

export interface MappingOptions extends SuiteOptions {
  /** The largest expose has 2 to this power of addresses or pairs. */
  bits?: number;
}

export const INSIDE_PORT = 1000;
export const OUTSIDE_PORT = 2000;

/** An expose whose sides have so many bits of address, and so many ports, if any. */
export function mapping(kind: Expose['kind'], inside: [number, number?], outside: [number, number?]): Piece {
  return ({ exposes, family }, slot) => {
    const side = (block: 'inside' | 'outside', [bits, ports]: [number, number?], first: number): Range => ({
      prefix: prefixIn(block, family, slot, bits),
      ...(ports && { ports: [first, first + ports - 1] }),
    });
    exposes.push({
      kind,
      vpc: vpcOf(slot),
      inside: side('inside', inside, INSIDE_PORT),
      outside: side('outside', outside, OUTSIDE_PORT),
    });
  };
}

type Spoiler = (probe: { endpoint: Endpoint; marks: Marks }, range: Range) => void;

/** Ways to turn a packet that is due a translation into one that is not. */
const SPOILERS: Record<string, Spoiler> = {
  'not asked': ({ marks }) => marks.asks.pop(),
  'already translated': ({ marks }) => Object.assign(marks, { translated: true }),
  'no source VPC': ({ marks }) => delete marks.sourceVpc,
  'no destination VPC': ({ marks }) => delete marks.destinationVpc,
  'another VPC': ({ marks }) => {
    marks[marks.asks.includes('forward') ? 'destinationVpc' : 'sourceVpc'] = 3;
  },
  'past the addresses': ({ endpoint }, { prefix }) => {
    endpoint.address = addressAt(prefix, sizeOf({ prefix }));
  },
  'past the ports': ({ endpoint }, { ports }) => {
    endpoint.port = ports ? ports[1] + 1 : endpoint.port + 1;
  },
  'before the ports': ({ endpoint }, { ports }) => {
    endpoint.port = ports ? ports[0] - 1 : endpoint.port - 1;
  },
};

function mappingSuite(name: string, pieces: Suite['pieces'], { slots = 2, astray, bits = 2 }: MappingOptions): Suite {
  checkSize('slots', slots);
  const protocols = ['udp', 'tcp'] as const;

  /** Indices wrap round, so that every probe fits every configuration. Forwarded ports are dialled from outside. */
  function resolve({ config }: Rig, slot: number, pair: number, protocol: Protocol, spoil?: Spoiler): [Headers, Marks] {
    const { kind, vpc, inside, outside } = config.exposes[slot % config.exposes.length];
    const range = kind === 'forward' ? outside : inside;
    const probe = {
      endpoint: astray
        ? endpointIn('astray', config.family, slot, pair, CLIENT_PORT)
        : endpointAt(range, pair % sizeOf(range), CLIENT_PORT),
      marks: arrival(kind, vpc, kind === 'forward' ? 'inbound' : 'outbound'),
    };
    spoil?.(probe, range);
    const ends = [probe.endpoint, remoteEnd(config.family)];
    const [from, to] = kind === 'forward' ? ends.reverse() : ends;
    return [{ protocol, from, to }, probe.marks];
  }

  return {
    name,
    pieces,
    slots,
    moves: [
      {
        name: 'probe',
        choices: [upTo(slots), upTo(2 ** bits), protocols],
        *run(rig, slot: number, pair: number, protocol: Protocol) {
          const [headers, marks] = resolve(rig, slot, pair, protocol);
          const answers = yield* rig.send(headers, marks);
          if (!answers.isChanged) return;
          const back = { ...marks, sourceVpc: marks.destinationVpc, destinationVpc: marks.sourceVpc };
          yield* rig.send({ protocol, from: answers.out.to, to: answers.out.from }, back, { answers, isAnswer: true });
        },
      },
      {
        name: 'sweep',
        choices: [protocols],
        *run(rig, protocol: Protocol) {
          const exchanges: Exchange[] = [];
          for (const [slot, { inside }] of rig.config.exposes.entries()) {
            for (const pair of upTo(sizeOf(inside)))
              exchanges.push(yield* rig.exchange(...resolve(rig, slot, pair, protocol)));
          }
          rig.emit('sources_swept', new Sweep(rig.setting, exchanges));
        },
      },
      {
        name: 'spoil',
        choices: [upTo(slots), Object.keys(SPOILERS)],
        *run(rig, slot: number, how: string) {
          yield* rig.send(...resolve(rig, slot, 0, 'udp', SPOILERS[how]));
        },
      },
    ],
    properties: () =>
      [RoundTrip, Injectivity, MappedContainment, Frame, MappedPermission, MappedAttribution, Marking].map(
        (Property) => new Property(name),
      ),
  };
}

const MOST_BITS = 8;
const bitsOf = ({ bits = 2 }: MappingOptions): number => checkSize('bits', bits, MOST_BITS);
const shape = (bits: number, ports: number): string => `${2 ** bits}x${ports}`;

/** Static NAT between prefixes of one size, with ports untouched. */
export function addressSuite(options: MappingOptions = {}): Suite {
  const pieces = upTo(bitsOf(options) + 1).map((bits) => [`prefix of ${2 ** bits}`, mapping('static', [bits], [bits])]);
  return mappingSuite('address', Object.fromEntries(pieces), options);
}

/** Static NAT whose two sides split the same number of pairs differently between addresses and ports. */
export function portSuite(options: MappingOptions = {}): Suite {
  const bits = bitsOf(options);
  const splits = upTo(bits + 1).map((each): [number, number] => [each, 2 ** (bits - each)]);
  const pieces = splits.flatMap((inside) =>
    splits
      .filter((outside) => outside !== inside)
      .map((outside) => [`${shape(...inside)} as ${shape(...outside)}`, mapping('static', inside, outside)]),
  );
  return mappingSuite('port', Object.fromEntries(pieces), options);
}

/** Each slot forwards another port of one address, to a host of its own. */
const sharedAddress: Piece = ({ exposes, family }, slot) => {
  const port = OUTSIDE_PORT + slot;
  exposes.push({
    kind: 'forward',
    vpc: vpcOf(0),
    inside: { prefix: prefixIn('inside', family, slot), ports: [INSIDE_PORT, INSIDE_PORT] },
    outside: { prefix: prefixIn('outside', family, MOST_SLOTS), ports: [port, port] },
  });
};

/** Port forwarding, where prefix lengths and port counts must each match. */
export function forwardSuite(options: MappingOptions = {}): Suite {
  const most = bitsOf(options);
  const sides = upTo(most + 1).flatMap((bits) =>
    upTo(most + 1 - bits).map((more): [number, number] => [bits, 2 ** more]),
  );
  const pieces = sides.map((side) => [shape(...side), mapping('forward', side, side)]);
  return mappingSuite('forward', { ...Object.fromEntries(pieces), 'port of a shared address': sharedAddress }, options);
}
