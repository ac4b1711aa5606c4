import type { Family } from '../addresses.js';
import type { AclRule } from '../config.js';
import type { Protocol } from '../headers.js';
import { MissingMarks, StageVerdict, SummaryRoundTrip, UnderlayGate } from '../properties/acl.js';
import { Continuity, NoLapse, Revocation } from '../properties/acl-updates.js';
import type { Rig, Script } from '../rig.js';
import { arrival, type Marks } from '../subject.js';
import { CLIENT_PORT, endpointIn, prefixIn } from './blocks.js';
import { checkSize, type Move, type Piece, type Suite, type SuiteOptions } from './suite.js';
import { updateMoves } from './updates.js';

export interface AclOptions extends Pick<SuiteOptions, 'slots'> {
  /** Draws no rule that denies, to show that the vacuity floors notice. */
  permitOnly?: boolean;
}

/** Unlike exposes, rules share their addresses, since overlap is what makes their order matter. */
const MATCHES: Record<string, (family: Family) => Omit<AclRule, 'action'>> = {
  any: () => ({}),
  tcp: () => ({ protocol: 'tcp' }),
  'from a host': (family) => ({ from: { prefix: prefixIn('inside', family, 0) } }),
  'from a prefix': (family) => ({ from: { prefix: prefixIn('inside', family, 0, 1) } }),
  'to a host': (family) => ({ to: { prefix: prefixIn('remote', family, 0) } }),
  'udp to ports': (family) => ({ protocol: 'udp', to: { prefix: prefixIn('remote', family, 0, 1), ports: [80, 81] } }),
};

const SPOILERS: Record<string, (marks: Marks) => unknown> = {
  'no source VPC': (marks) => delete marks.sourceVpc,
  'no destination VPC': (marks) => delete marks.destinationVpc,
  underlay: (marks) => Object.assign(marks, { overlay: false }),
  'unmarked underlay': (marks) =>
    Object.assign(marks, { overlay: false, sourceVpc: undefined, destinationVpc: undefined }),
};

function* probe(rig: Rig, source: number, target: number, service: string, marks: Marks): Script {
  const { family } = rig.config;
  const [protocol, port] = service.split('/');
  const from = endpointIn('inside', family, 0, source, CLIENT_PORT);
  const to = endpointIn('remote', family, 0, target, Number(port));
  yield* rig.send({ protocol: protocol as Protocol, from, to }, marks, { padded: source === 1 });
}

const piecesOf = (actions: readonly AclRule['action'][], matches: readonly string[]): Suite['pieces'] =>
  Object.fromEntries(
    actions.flatMap((action) =>
      matches.map((name): [string, Piece] => [
        `${action} ${name}`,
        ({ acl, family }) => acl.push({ action, ...MATCHES[name](family) }),
      ]),
    ),
  );

export function aclSuite({ slots = 2, permitOnly }: AclOptions = {}): Suite {
  return {
    name: 'acl',
    pieces: piecesOf(permitOnly ? ['permit'] : ['permit', 'deny'], Object.keys(MATCHES)),
    slots: checkSize('slots', slots),
    moves: [
      {
        name: 'probe',
        // On each side of every edge that a rule has.
        choices: [
          [0, 1, 2],
          [0, 1, 2],
          ['udp/79', 'udp/80', 'udp/81', 'udp/82', 'tcp/80'],
        ],
        run: (rig, source: number, target: number, service: string) =>
          probe(rig, source, target, service, arrival('acl', 1, 'outbound')),
      },
      {
        name: 'spoil',
        choices: [Object.keys(SPOILERS)],
        run(rig, how: string) {
          const marks = arrival('acl', 1, 'outbound');
          SPOILERS[how](marks);
          return probe(rig, 0, 0, 'udp/80', marks);
        },
      },
    ],
    properties: () =>
      [StageVerdict, SummaryRoundTrip, MissingMarks, UnderlayGate].map((Property) => new Property('acl')),
  };
}

/** Two flows and their replies, before, during and after an edit of the rules. */
export function aclUpdateSuite({
  slots = 2,
  updates = 1,
}: Pick<SuiteOptions, 'slots'> & { updates?: number } = {}): Suite {
  const name = 'acl update';
  const pieces = { ...piecesOf(['permit', 'deny'], ['from a host']), ...piecesOf(['deny'], ['any']) };
  const traffic = (move: string, direction: 'outbound' | 'inbound'): Move => ({
    name: move,
    choices: [[0, 1]],
    *run(rig, host: number) {
      const { family } = rig.config;
      const ends = [endpointIn('inside', family, 0, host, CLIENT_PORT), endpointIn('remote', family, 0, 0, 80)];
      const [from, to] = direction === 'outbound' ? ends : ends.reverse();
      yield* rig.send({ protocol: 'udp', from, to }, arrival('acl', 1, direction));
    },
  });
  return {
    name,
    pieces,
    slots,
    moves: [traffic('send', 'outbound'), traffic('reply', 'inbound'), ...updateMoves(pieces, slots, updates)],
    properties: () => [Revocation, NoLapse, Continuity].map((Property) => new Property(name)),
  };
}
