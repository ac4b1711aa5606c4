// What a scenario has done before each flow, as the traits by which failures are grouped.
import { isIP } from 'node:net';
import type { Protocol } from '../../lab/client/types.js';
import type { Rule } from '../../lab/target/rules.js';
import type { Network, Part } from '../../lab/target/target.js';
import type { Endpoint } from '../../lab/udp.js';
import { MockRouter } from '../mock/router.js';
import type { Expectation, Move, MoveOf } from '../plan/moves.js';
import { isAddress, sameEndpoint } from '../plan/patterns.js';
import { type Traits, traitsOf } from '../symptoms.js';

/** The most that one packet carries on any usual path, with a proxy's header. */
const ONE_PACKET_BYTES = 1400;
const MANY_SOCKETS = 3;

interface Sent {
  opening: MoveOf<'open'>;
  localPort: number | undefined;
  to: Endpoint;
  owed: string;
}

function traitsOfRule({ application, hosts, ports, domains, enabled }: Rule): Traits {
  return traitsOf({
    fullPath: /[\\/]/.test(application),
    wildcardApplication: application.includes('*'),
    severalHosts: hosts.length > 1 || !hosts.every(isAddress),
    severalPorts: ports.length > 1 || ports.some((port) => port.includes('-')),
    domainRule: domains.length > 0,
    disabledRule: !enabled,
  });
}

export class History {
  private readonly router: MockRouter;
  private readonly sent: Sent[] = [];
  private readonly outages = new Map<Part, 'killed' | 'stopped' | 'restarted'>();
  private readonly changes = { rulesChanged: false, applicationKilled: false };

  constructor(rules: readonly Rule[], { destinations }: Network) {
    this.router = new MockRouter(destinations);
    this.router.rules = rules;
  }

  note(move: Move): void {
    if (move.op === 'rules') this.router.rules = move.rules;
    this.changes.rulesChanged ||= move.op === 'rules' || move.op === 'reload';
    this.changes.applicationKilled ||= move.op === 'kill';
    if (move.op === 'control')
      this.outages.set(move.part, move.verb === 'kill' ? 'killed' : move.verb === 'stop' ? 'stopped' : 'restarted');
  }

  /** The traits of any flow. */
  ofFlow(application: string, protocol: Protocol, to: Endpoint, { routes }: Expectation, bytes = 0): Traits {
    const matching = isIP(to.address) ? this.router.matching({ application, protocol }, to) : undefined;
    return [
      ...traitsOf({
        protocol: protocol.toUpperCase(),
        family: String(isIP(to.address) || 4),
        owed: routes.join(' or '),
        unnamed: matching?.length === 0 && !this.changes.rulesChanged,
        overlappingRules: (matching?.length ?? 0) > 1,
        large: bytes > ONE_PACKET_BYTES,
        ...this.changes,
      }),
      ...this.router.rules.flatMap(traitsOfRule),
      ...[...this.outages].flatMap(([part, outage]) => traitsOf({ [outage]: part })),
    ];
  }

  /** The traits of a socket's flow, which becomes part of the history. */
  ofSending(opening: MoveOf<'open'>, localPort: number | undefined, to: Endpoint, sending: MoveOf<'send'>): Traits {
    const { application, protocol } = opening;
    const { expect, size, sends, halfClose } = sending;
    const isThis = (each: Sent): boolean => each.opening === opening && sameEndpoint(each.to, to);
    const neighbours = this.sent.filter((each) => localPort && each.localPort === localPort && !isThis(each));
    if (!this.sent.some(isThis)) this.sent.push({ opening, localPort, to, owed: expect.routes.join(' or ') });
    const ofPort = neighbours.flatMap((earlier) => {
      const isAlike = earlier.opening.protocol === protocol && isIP(earlier.to.address) === isIP(to.address);
      const otherApplication = earlier.opening.application !== application;
      return traitsOf({ [isAlike ? 'reusedPort' : 'sharedPort']: earlier.owed, otherApplication });
    });
    const own = traitsOf({ manyAtOnce: sends.length >= MANY_SOCKETS, halfClosed: halfClose });
    return [...new Set([...this.ofFlow(application, protocol, to, expect, size), ...ofPort, ...own])];
  }
}
