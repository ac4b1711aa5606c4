// Shares no code with the pieces that configurations are built from, so that each checks the other.
import ipaddr from 'ipaddr.js';
import { type Range, showRange } from './addresses.js';
import { type Config, type Expose, REMOTE_VPC } from './config.js';

const ALL_PORTS = [1, 65535];

const hostBits = ({ prefix }: Range): number => (prefix.includes(':') ? 128 : 32) - ipaddr.parseCIDR(prefix)[1];
const portsIn = ({ ports }: Range): number => (ports === undefined ? 0 : 1 + ports[1] - ports[0]);

function* rangeProblems({ prefix, ports }: Range, { family }: Config): Generator<string> {
  const kind = family === 4 ? ipaddr.IPv4 : ipaddr.IPv6;
  if (!kind.isValidCIDR(prefix)) yield `${prefix} is not an IPv${family} prefix`;
  else if (kind.networkAddressFromCIDR(prefix).toString() !== kind.parseCIDR(prefix)[0].toString()) {
    yield `${prefix} has host bits set`;
  }
  if (ports && !(ports.every(Number.isInteger) && ports[0] >= 1 && ports[0] <= ports[1] && ports[1] <= 65535)) {
    yield `${ports.join('-')} is not a range of ports`;
  }
}

function overlap(one: Range, other: Range): boolean {
  const [[first, length], [second, otherLength]] = [ipaddr.parseCIDR(one.prefix), ipaddr.parseCIDR(other.prefix)];
  const [[low, high], [otherLow, otherHigh]] = [one.ports ?? ALL_PORTS, other.ports ?? ALL_PORTS];
  return low <= otherHigh && otherLow <= high && first.match(second, Math.min(length, otherLength));
}

function exposeProblem({ kind, vpc, inside, outside }: Expose): string | undefined {
  if (vpc === REMOTE_VPC) return 'it is in the remote VPC';
  if (overlap(inside, outside)) return 'its sides overlap';
  if (kind === 'masquerade')
    return outside.ports && !inside.ports ? undefined : 'it needs ports outside, and only there';
  if (kind === 'forward') {
    const matches = hostBits(inside) === hostBits(outside) && portsIn(inside) === portsIn(outside) && inside.ports;
    return matches ? undefined : 'its prefix lengths and its port counts must each match';
  }
  if (!inside.ports !== !outside.ports) return 'only one of its sides has ports';
  const [within, without] = [inside, outside].map((side) => 2 ** hostBits(side) * (portsIn(side) || 1));
  return within === without ? undefined : `it maps ${within} pairs to ${without}`;
}

function* clashes(one: Expose, other: Expose): Generator<string> {
  const sharePool =
    one.kind === 'masquerade' &&
    other.kind === 'masquerade' &&
    JSON.stringify(one.outside) === JSON.stringify(other.outside);
  // A server whose port is forwarded may also reach out through its network's masquerade.
  const isServer = one.vpc === other.vpc && [one.kind, other.kind].sort().join() === 'forward,masquerade';
  for (const mine of [one.inside, one.outside]) {
    for (const theirs of [other.inside, other.outside]) {
      const isPool = sharePool && mine === one.outside && theirs === other.outside;
      const isShared = isPool || (isServer && mine === one.inside && theirs === other.inside);
      if (!isShared && overlap(mine, theirs)) yield `${showRange(mine)} overlaps ${showRange(theirs)}`;
    }
  }
}

/** Why a configuration is not valid; empty if it is. */
export function validateConfig(config: Config): string[] {
  const { exposes, acl, routes, timeout } = config;
  const ranges = [
    ...exposes.flatMap(({ inside, outside }) => [inside, outside]),
    ...acl.flatMap(({ from, to }) => [from ?? [], to ?? []].flat()),
    ...routes,
  ];
  const problems = ranges.flatMap((range) => [...rangeProblems(range, config)]);
  if (problems.length > 0) return problems;
  exposes.forEach((expose, index) => {
    const problem = exposeProblem(expose);
    if (problem) problems.push(`the expose of ${expose.inside.prefix}: ${problem}`);
    for (const other of exposes.slice(0, index)) problems.push(...clashes(other, expose));
  });
  if (acl.some(({ protocol, from, to }) => !protocol && (from?.ports || to?.ports))) {
    problems.push('a rule names ports but no protocol');
  }
  if (new Set(routes.map(({ prefix }) => prefix)).size < routes.length) problems.push('a prefix has two routes');
  if (!Number.isInteger(timeout) || timeout < 1) problems.push('the timeout is not a whole number of ticks');
  return problems;
}
