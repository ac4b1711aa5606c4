// Rules in the words of ProxyBridge's two command lines. What they cannot say is refused, never bent.
import ipaddr from 'ipaddr.js';
import { TargetError } from '../target/errors.js';
import type { Rule } from '../target/rules.js';

/** Beyond these, the command lines cut text short or give up. */
const LIMITS = { rules: 100, field: 255, flag: 511 };
const PROXY_ID = 1;

export interface Socks {
  host: string;
  port: number;
  username?: string;
  password?: string;
}

function refuse(rule: Rule, what: string): never {
  throw new TargetError('unsupported', `ProxyBridge cannot take the rule "${rule.key}": ${what}`);
}

/** The first and last address of a network or a range; undefined for anything else. */
function spanOf(host: string): [number[], number[]] | undefined {
  if (ipaddr.IPv4.isValidCIDR(host)) {
    return [ipaddr.IPv4.networkAddressFromCIDR(host).octets, ipaddr.IPv4.broadcastAddressFromCIDR(host).octets];
  }
  const ends = host.split('-');
  if (ends.length !== 2 || !ends.every((end) => ipaddr.IPv4.isValidFourPartDecimal(end))) return undefined;
  return [ipaddr.IPv4.parse(ends[0]).octets, ipaddr.IPv4.parse(ends[1]).octets];
}

/** On Linux each octet is matched alone, so a span may take several patterns. */
function octetPatterns([low, ...lows]: number[], [high, ...highs]: number[]): string[] {
  const between = (from: number, to: number): string =>
    from === to ? String(from) : from === 0 && to === 255 ? '*' : `${from}-${to}`;
  if (lows.length === 0) return [between(low, high)];
  const under = (octet: string, first: number[], last: number[]): string[] =>
    octetPatterns(first, last).map((rest) => `${octet}.${rest}`);
  if (low === high) return under(String(low), lows, highs);
  const [bottom, top] = [lows.map(() => 0), lows.map(() => 255)];
  const from = lows.every((octet) => octet === 0) ? low : low + 1;
  const to = highs.every((octet) => octet === 255) ? high : high - 1;
  return [
    ...(from > low ? under(String(low), lows, top) : []),
    ...(from <= to ? under(between(from, to), bottom, top) : []),
    ...(to < high ? under(String(high), bottom, highs) : []),
  ];
}

function listed(rule: Rule, items: readonly string[]): string {
  if (items.some((item) => /[;,\p{Cc}]/u.test(item))) refuse(rule, 'a semicolon or a comma would split a name');
  const text = items.join(';') || '*';
  return Buffer.byteLength(text) > LIMITS.field ? refuse(rule, `a field is over ${LIMITS.field} bytes`) : text;
}

function applicationOf(rule: Rule): string {
  if (!/^(\*?[^*]*|[^*]*\*)$/.test(rule.application)) refuse(rule, 'a * may only start or end an application');
  return listed(rule, [rule.application]);
}

/** A rule that is all wildcards is tried last wherever it stands, unless it spells its ports out. */
const portsOf = (rule: Rule): string =>
  listed(rule, rule.ports.length === 0 && rule.application === '*' ? ['1-65535'] : rule.ports);

function withinLimit(rules: readonly Rule[]): readonly Rule[] {
  for (const rule of rules) if (rule.action === 'PROXY2') refuse(rule, 'it has one proxy');
  if (rules.length <= LIMITS.rules) return rules;
  throw new TargetError('unsupported', `ProxyBridge takes ${LIMITS.rules} rules at most, not ${rules.length}`);
}

function linuxRule(rule: Rule): string {
  if (rule.domains.length > 0) refuse(rule, 'on Linux it has no domain rules');
  const hosts = rule.hosts.flatMap((host) => {
    const span = spanOf(host);
    return span ? octetPatterns(...span) : [host];
  });
  const fields = [applicationOf(rule), listed(rule, hosts), portsOf(rule), rule.protocol, rule.action];
  if (fields.some((field) => field.includes(':')))
    refuse(rule, 'on Linux no field may hold a colon, or an IPv6 address');
  const flag = fields.join(':');
  return Buffer.byteLength(flag) > LIMITS.flag ? refuse(rule, `it is over ${LIMITS.flag} bytes`) : flag;
}

/** On Linux the last rule that matches wins, and there are no disabled ones. */
export function linuxFlags(rules: readonly Rule[], { host, port }: Socks): string[] {
  const inForce = withinLimit(rules.filter(({ enabled }) => enabled));
  const flags = inForce.toReversed().flatMap((rule) => ['--rule', linuxRule(rule)]);
  return ['--proxy', `socks5://${host}:${port}`, '--dns-via-proxy', 'true', '--verbose', '3', ...flags];
}

/** The Windows command line refuses a profile with no rules. */
const NO_RULE: Rule = {
  key: 'none',
  application: '*',
  hosts: [],
  ports: [],
  domains: [],
  protocol: 'BOTH',
  action: 'DIRECT',
  enabled: true,
};

/** The content of a `.pbprofile`. The first rule that matches wins. */
export function windowsProfile(rules: readonly Rule[], { host, port, username = '', password = '' }: Socks): object {
  const asRange = (given: string): string =>
    spanOf(given)
      ?.map((octets) => octets.join('.'))
      .join('-') ?? given;
  return {
    Version: '1.0',
    LocalhostViaProxy: false,
    IsTrafficLoggingEnabled: true,
    ProxyConfigs: [
      { Id: PROXY_ID, Type: 'SOCKS5', Host: host, Port: String(port), Username: username, Password: password },
    ],
    ProxyRules: withinLimit(rules.length > 0 ? rules : [NO_RULE]).map((rule) => ({
      ProcessName: applicationOf(rule),
      TargetHosts: listed(rule, rule.hosts.map(asRange)),
      TargetPorts: portsOf(rule),
      TargetDomains: listed(rule, rule.domains),
      Protocol: rule.protocol,
      Action: rule.action,
      IsEnabled: rule.enabled,
      ProxyConfigId: rule.action === 'PROXY' ? PROXY_ID : 0,
    })),
  };
}
