// All the steps together make too many states to search, let alone to run on a real router. So a path first picks a
// setup: a few sockets, some rules, and the kinds of step that can go wrong with them. The sizes add, and do not multiply.
import type { Route, RouterPart, RouterSocket } from 'everypath/invariants/router';
import { PARTS } from './router.lifecycles.js';
import { ACTIONS, type Application, type Destination, type Rule } from './router.rules.js';

export type Mode = 'connected' | 'unconnected' | 'receive-only';

export interface SocketPlan extends Omit<RouterSocket, 'generation'> {
  /** For UDP. */
  modes: readonly Mode[];
  /** Where each generation may open to. The last entry serves all later ones. */
  destinations: readonly (readonly Destination[])[];
}

export interface Setup {
  focus: string;
  rules: readonly Rule[];
  /** Each opens only after the one before it has, unless `anyOrder`. */
  sockets: readonly SocketPlan[];
  anyOrder?: true;
  /** How often each socket can be opened. */
  generations: number;
  /** The actions of the flows to A and to B, as in DIRECT->PROXY. */
  pair?: string;
  applications?: readonly Application[];
  /** The rules that can be added, by key, each with the actions that it can be given. */
  edits?: Readonly<Record<string, { rule: Omit<Rule, 'key' | 'action'>; actions: readonly Route[] }>>;
  parts?: readonly RouterPart[];
  also?: readonly ('receive' | 'expire' | 'flush' | 'profile' | 'arrange')[];
}

export const FOCUSES = ['ports', 'sharing', 'replies', 'applications', 'rules', 'profile', 'lifecycle'];

function socket(kind: string, destinations: Destination[][], modes: Mode[] = ['connected'], port = 'p0'): SocketPlan {
  const [, protocol, family] = /^(tcp|udp)([46])$/.exec(kind) ?? [];
  if (!protocol) throw new Error(`a socket is tcp4, tcp6, udp4 or udp6, not "${kind}"`);
  return { protocol: protocol as 'tcp' | 'udp', family: Number(family) as 4 | 6, port, modes, destinations };
}

/** DIRECT needs no rule, which leaves a bystander in each pair that has it. */
function pairOf(first: Route, second: Route): { pair: string; rules: Rule[] } {
  const rules: Rule[] = [
    { key: 'A', destination: 'A', action: first },
    { key: 'B', destination: 'B', action: second },
  ];
  return { pair: `${first}->${second}`, rules: rules.filter(({ action }) => action !== 'DIRECT') };
}

const PAIRS = ACTIONS.flatMap((first) =>
  ACTIONS.filter((second) => second !== first).map((second) => pairOf(first, second)),
);
const TWO_PROXIES = pairOf('PROXY', 'PROXY2');
/** What a router keeps of a flow besides its verdict shows when the next has the same one. */
const EVERY_PAIR = [...PAIRS, ...ACTIONS.map((action) => pairOf(action, action)), TWO_PROXIES];

export const DIFFERING_PAIRS: readonly string[] = PAIRS.map(({ pair }) => pair);
export const ACTION_PAIRS: readonly string[] = EVERY_PAIR.map(({ pair }) => pair);

const toA = (action: Route): Rule[] => [{ key: 'A', destination: 'A', action }];
const PROTOCOLS = ['tcp4', 'udp4'];
const SHARERS = ['udp4+tcp4', 'tcp4+udp4', 'tcp4+tcp6', 'udp6+udp4'].map((kinds) => kinds.split('+'));

export function smallSetups(): Setup[] {
  const ports = ['tcp4', 'udp4', 'tcp6', 'udp6'].flatMap((kind) =>
    EVERY_PAIR.map(
      (pair): Setup => ({ focus: 'ports', ...pair, sockets: [socket(kind, [['A'], ['B']])], generations: 2 }),
    ),
  );
  const sharing = SHARERS.flatMap(([first, second]) =>
    PAIRS.map(
      (pair): Setup => ({
        focus: 'sharing',
        ...pair,
        sockets: [socket(first, [['A']]), socket(second, [['B']])],
        generations: 1,
      }),
    ),
  );
  const replies = { focus: 'replies', generations: 1, also: ['receive'] } as const;
  const second = socket('udp4', [['A']], ['connected', 'receive-only'], 'p1');
  return [
    ...ports,
    ...sharing,
    ...[...PAIRS, pairOf('PROXY', 'PROXY'), TWO_PROXIES].map((pair) => ({
      ...replies,
      ...pair,
      sockets: [socket('udp4', [['A']], ['unconnected'])],
    })),
    ...(['DIRECT', 'PROXY'] as const).flatMap((action) => [
      { ...replies, rules: toA(action), sockets: [socket('udp4', [['A']]), second] },
      { ...replies, rules: toA(action), sockets: [socket('tcp4', [['A']])] },
    ]),
    ...PROTOCOLS.flatMap((kind): Setup[] => {
      const plan = socket(kind, [['A']]);
      const either = [socket(kind, [['A', 'B']])];
      const narrow = { rule: { destination: 'A' }, actions: ['DIRECT', 'PROXY'] } as const;
      const broad = { rule: { anyApplication: true, protocol: plan.protocol }, actions: ['BLOCK'] } as const;
      return [
        ...(['PROXY', 'BLOCK'] as const).map((action): Setup => {
          return { focus: 'applications', rules: toA(action), sockets: [plan], generations: 2, applications: [1, 2] };
        }),
        {
          focus: 'rules',
          rules: [],
          sockets: [plan],
          generations: 1,
          edits: { A: narrow, all: broad },
          also: ['flush', 'expire', 'arrange'],
        },
        ...PARTS.map((part) => ({
          focus: 'lifecycle',
          rules: toA('PROXY'),
          sockets: either,
          generations: 1,
          parts: [part],
        })),
      ];
    }),
    {
      focus: 'profile',
      rules: toA('BLOCK'),
      sockets: [socket('udp4', [['A']])],
      generations: 1,
      edits: { A: { rule: { destination: 'A' }, actions: ['BLOCK', 'PROXY'] } },
      also: ['profile'],
    },
  ];
}

/** Every step at once, on sockets that share one port. */
export function wideSetup(kinds: readonly string[]): Setup {
  return {
    focus: 'wide',
    rules: [],
    sockets: kinds.map((kind) => socket(kind, [['A', 'B']], ['connected', 'unconnected'])),
    anyOrder: true,
    generations: 2,
    applications: [1, 2],
    edits: {
      A: { rule: { destination: 'A' }, actions: ACTIONS },
      all: { rule: { anyApplication: true }, actions: ACTIONS },
    },
    parts: PARTS,
    also: ['receive', 'expire', 'flush', 'profile', 'arrange'],
  };
}

export const kindsOf = ({ sockets }: Setup): string =>
  sockets.map(({ protocol, family }) => protocol + family).join('+');

export const nameOf = (setup: Setup): string =>
  [setup.focus, kindsOf(setup), setup.pair ?? setup.rules[0]?.action, setup.parts?.join('+')].filter(Boolean).join(' ');
