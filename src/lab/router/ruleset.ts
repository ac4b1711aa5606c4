// The lab router's nft scripts. A flow's first packet goes through the chain `rules`, and its verdict is kept in a set.
import { isIP } from 'node:net';
import type { ClosedSocket } from '../client/probe-client.js';
import type { Family, Protocol } from '../client/types.js';
import { TargetError } from '../target/errors.js';
import type { Action, Rule } from '../target/rules.js';
import { NETWORK } from '../world/plan.js';
import { nftMatchesOf } from './matches.js';

export const FAULTS = [
  'portCache',
  'protocolCollision',
  'socketVerdict',
  'deadAssociation',
  'rulesLostOnRestart',
  'wrongProxy',
  'killBlocksAll',
] as const;
export type Fault = (typeof FAULTS)[number];

/** For each proxy, the mark of its packets and the port at which the service takes them. */
export const RELAYS = [
  { action: 'PROXY', mark: 1, port: 12_400 },
  { action: 'PROXY2', mark: 2, port: 12_401 },
] as const;
/**
 * The service keeps a socket for a UDP flow after it ends, which would take the next flow between the same ports too.
 * So the second proxy's packets reach it under these addresses, in place of the client's.
 */
export const ALIASES = { 4: '192.0.2.101', 6: '2001:db8:5::1' } as const;
const IP = [
  [4, 'ip'],
  [6, 'ip6'],
] as const;
const TABLE = 'inet router';
const ACTIONS: readonly Action[] = ['DIRECT', 'BLOCK', 'PROXY', 'PROXY2'];
const PROTOCOLS: readonly Protocol[] = ['tcp', 'udp'];
const KINDS = PROTOCOLS.flatMap((protocol) => ([4, 6] as Family[]).map((family) => ({ protocol, family })));
const COMMENT_CHARACTERS = 120;

type Kind = (typeof KINDS)[number];

const setName = (action: Action, { protocol, family }: Kind): string => `${action}_${protocol}${family}`;
const only = ({ protocol, family }: Kind): string => `meta nfproto ipv${family} meta l4proto ${protocol}`;
const refill = (chain: string, rules: string[]): string =>
  [`flush chain ${TABLE} ${chain}`, ...rules.map((rule) => `add rule ${TABLE} ${chain} ${rule}`)].join('\n');
/** Adding first makes the deletion succeed whether or not the element was there. */
const remove = (set: string, element: string): string[] =>
  ['add', 'delete'].map((verb) => `${verb} element ${TABLE} ${set} { ${element} }`);

export const REMOVE_TABLE = `add table ${TABLE}\ndelete table ${TABLE}`;

export class Ruleset {
  constructor(readonly faults: ReadonlySet<Fault>) {}

  table(): string {
    const sets = KINDS.flatMap((kind) => {
      const type = this.#isKeyedByPort(kind) ? 'inet_service' : `inet_service . ipv${kind.family}_addr . inet_service`;
      return ACTIONS.map((action) => `set ${setName(action, kind)} { type ${type}; size 65535; flags dynamic; }`);
    });
    const chain = (name: string, rules: string[]): string => `chain ${name} {\n${rules.join('\n')}\n}`;
    const remember = (action: Action): string =>
      chain(`remember_${action}`, [
        ...KINDS.map((kind) => `${only(kind)} add @${setName(action, kind)} { ${this.#key(kind)} }`),
        ...(action === 'PROXY' ? this.#ifCollides((own) => `meta l4proto ${own} add @held_${own} { th sport }`) : []),
        `goto ${action}`,
      ]);
    const eachSet = (kinds: Kind[], rule: (set: string, kind: Kind, action: Action) => string): string[] =>
      kinds.flatMap((kind) => ACTIONS.map((action) => `${only(kind)} ${rule(setName(action, kind), kind, action)}`));
    const newGenerations = this.faults.has('portCache') ? [] : KINDS.filter(({ protocol }) => protocol === 'tcp');
    return [
      `table ${TABLE} {`,
      ...sets,
      ...PROTOCOLS.map((protocol) => `set held_${protocol} { type inet_service; size 65535; flags dynamic; }`),
      chain('DIRECT', ['accept']),
      // A dropped datagram fails its send at once, so nothing has to wait to learn of a refusal.
      chain('BLOCK', ['meta l4proto tcp reject with tcp reset', 'drop']),
      ...RELAYS.map(({ action }) => chain(action, [])),
      chain('outage', []),
      ...ACTIONS.map(remember),
      chain('profile', []),
      chain('rules', []),
      chain('outgoing', [
        'type route hook output priority -150',
        ...IP.map(([family, ip]) => `${ip} daddr ${ALIASES[family]} ${ip} daddr set ${NETWORK.client[family]} accept`),
        'oifname != "endpoint" accept',
        'meta l4proto != { tcp, udp } accept',
        'jump outage',
        ...eachSet(
          newGenerations,
          (set, kind) => `tcp flags & (syn | ack) == syn delete @${set} { ${this.#key(kind)} }`,
        ),
        ...eachSet(KINDS, (set, kind, action) => `${this.#key(kind)} @${set} goto ${action}`),
        ...this.#ifCollides(
          (own, other) => `meta skuid > 0 meta l4proto ${own} th sport @held_${other} goto remember_PROXY`,
        ),
        'meta skuid > 0 goto rules',
      ]),
      chain('to_service', [
        'type filter hook prerouting priority -150',
        ...RELAYS.flatMap(({ mark, port }) =>
          ['ip to 127.0.0.1', 'ip6 to [::1]'].map(
            (to) => `meta mark ${mark} meta l4proto { tcp, udp } tproxy ${to}:${port} accept`,
          ),
        ),
      ]),
      '}',
    ].join('\n');
  }

  /** The chain `profile` holds the rules as they were written, since a wildcard cannot be read back from its matches. */
  rules(rules: readonly Rule[]): string {
    const wrong = rules.find(
      ({ action, protocol }) => !ACTIONS.includes(action) || !['TCP', 'UDP', 'BOTH'].includes(protocol),
    );
    if (wrong) throw new TargetError('usage', `rule ${JSON.stringify(wrong.key)} has an unknown action or protocol`);
    const decisions = rules.flatMap((rule) =>
      nftMatchesOf(rule).map((match) => `${match} goto remember_${rule.action}`),
    );
    const written = Buffer.from(JSON.stringify(rules)).toString('base64url');
    const pieces = written.match(new RegExp(`.{1,${COMMENT_CHARACTERS}}`, 'g')) ?? [];
    const profile = pieces.map((piece) => `continue comment "${piece}"`);
    return `${refill('rules', [...decisions, 'goto remember_DIRECT'])}\n${refill('profile', profile)}`;
  }

  /** What the service cannot carry is refused, and never sent direct. */
  carry(protocols: readonly Protocol[], isServiceKilled: boolean): string {
    const relays = RELAYS.map(({ action, mark }) => {
      const used = this.faults.has('wrongProxy') ? RELAYS[0].mark : mark;
      const renamings =
        used === RELAYS[0].mark
          ? ['']
          : IP.map(([family, ip]) => `meta nfproto ipv${family} ${ip} saddr set ${ALIASES[family]}`);
      const carried = protocols.flatMap((protocol) =>
        renamings.map((renaming) => `meta l4proto ${protocol} ${renaming} meta mark set ${used} accept`),
      );
      return refill(action, [...carried, 'goto BLOCK']);
    });
    const blocksAll = isServiceKilled && this.faults.has('killBlocksAll');
    return [...relays, refill('outage', blocksAll ? ['meta skuid > 0 goto BLOCK'] : [])].join('\n');
  }

  flush(): string {
    const sets = [...KINDS.flatMap((kind) => ACTIONS.map((action) => setName(action, kind))), 'held_tcp', 'held_udp'];
    return sets.map((set) => `flush set ${TABLE} ${set}`).join('\n');
  }

  forget({ protocol, localPort, destinations }: ClosedSocket): string {
    if (
      !PROTOCOLS.includes(protocol) ||
      !destinations.every(({ address }) => isIP(address) && !address.includes('%'))
    ) {
      throw new TargetError('usage', 'a flow has the protocol tcp or udp, and goes to an IP address');
    }
    const entries = destinations.flatMap(({ address, port }) => {
      const kind = { protocol, family: isIP(address) as Family };
      const element = this.#isKeyedByPort(kind)
        ? `${Number(localPort)}`
        : `${Number(localPort)} . ${address} . ${Number(port)}`;
      return ACTIONS.flatMap((action) => remove(setName(action, kind), element));
    });
    return [...entries, ...remove(`held_${protocol}`, `${Number(localPort)}`)].join('\n');
  }

  #isKeyedByPort({ protocol }: Kind): boolean {
    return this.faults.has('portCache') || (protocol === 'udp' && this.faults.has('socketVerdict'));
  }

  #key(kind: Kind): string {
    return this.#isKeyedByPort(kind) ? 'th sport' : `th sport . ${kind.family === 4 ? 'ip' : 'ip6'} daddr . th dport`;
  }

  #ifCollides(rule: (own: Protocol, other: Protocol) => string): string[] {
    return this.faults.has('protocolCollision') ? [rule('tcp', 'udp'), rule('udp', 'tcp')] : [];
  }
}

/** A listing of the whole ruleset, less the verdicts that traffic keeps adding to it. */
export const withoutVerdicts = (listing: string): string => listing.replace(/\s*elements = \{[^}]*\}/g, '').trim();

export function rulesIn(listing: string): Rule[] {
  const pieces = [...listing.matchAll(/continue comment "([\w-]+)"/g)].map(([, piece]) => piece);
  return JSON.parse(Buffer.from(pieces.join(''), 'base64url').toString());
}
