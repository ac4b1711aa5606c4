// A router on paper. It decides by the rules alone, and never sees what a scenario expects.
import type { Protocol } from '../../lab/client/types.js';
import { type Action, isProxied, type Rule } from '../../lab/target/rules.js';
import type { Network, Part } from '../../lab/target/target.js';
import { fits } from '../../lab/target/wildcards.js';
import type { Endpoint } from '../../lab/udp.js';
import { hostMatcher, portMatcher, showEndpoint } from '../plan/patterns.js';
import { basenameOf } from '../plan/variables.js';

export interface Origin {
  application: string;
  protocol: Protocol;
  localPort: number;
}

type Sender = Omit<Origin, 'localPort'>;

export const flowKey = ({ protocol, localPort }: Omit<Origin, 'application'>, to: Endpoint): string =>
  `${protocol} ${localPort} ${showEndpoint(to)}`;

export class MockRouter {
  rules: readonly Rule[] = [];
  readonly stopped = new Set<Part>();
  readonly verdicts = new Map<string, Action>();

  constructor(private readonly destinations: Network['destinations']) {}

  routeOf(origin: Origin, to: Endpoint): Action {
    if (this.stopped.has('driver')) return 'DIRECT';
    const key = flowKey(origin, to);
    const verdict = this.verdicts.get(key) ?? this.matching(origin, to)[0]?.action ?? 'DIRECT';
    this.verdicts.set(key, verdict);
    return isProxied(verdict) && this.stopped.size > 0 ? 'BLOCK' : verdict;
  }

  matching(sender: Sender, to: Endpoint): Rule[] {
    return this.rules.filter((rule) => this.matches(rule, sender, to));
  }

  private matches(rule: Rule, { application, protocol }: Sender, { address, port }: Endpoint): boolean {
    const anyOf = (patterns: string[], test: (pattern: string) => unknown): boolean =>
      patterns.length === 0 || patterns.some(test);
    const { domain = '' } = this.destinations.find((each) => each[4] === address || each[6] === address) ?? {};
    return (
      rule.enabled &&
      ['BOTH', protocol.toUpperCase()].includes(rule.protocol) &&
      fits(rule.application, /[\\/]/.test(rule.application) ? application : basenameOf(application)) &&
      anyOf(rule.hosts, (host) => hostMatcher(host)?.(address)) &&
      anyOf(rule.ports, (ports) => portMatcher(ports)?.(port)) &&
      anyOf(rule.domains, (pattern) => fits(pattern.toLowerCase(), domain))
    );
  }
}
