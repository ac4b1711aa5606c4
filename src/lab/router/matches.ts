// Turns a rule into nft expressions. Only parsed addresses and numbers get into them, never a rule's own text.
import { isIP } from 'node:net';
import { basename } from 'node:path';
import ipaddr from 'ipaddr.js';
import { TargetError } from '../target/errors.js';
import type { Rule } from '../target/rules.js';
import { fits } from '../target/wildcards.js';
import { NETWORK, USER_IDS } from '../world/plan.js';

const MOST_EXPRESSIONS = 4096;

function parsed(text: string): { family: 'ip' | 'ip6'; address: string } | undefined {
  if (!isIP(text) || text.includes('%')) return undefined;
  return { family: isIP(text) === 4 ? 'ip' : 'ip6', address: ipaddr.parse(text).toString() };
}

function hostExpression(host: string): string | undefined {
  if (host === '*') return '';
  if (/^(\d+|\*)(\.(\d+|\*)){3}$/.test(host) && host.includes('*')) {
    const mask = host.replace(/\d+/g, '255').replaceAll('*', '0');
    const base = parsed(host.replaceAll('*', '0'));
    return base && `ip daddr & ${mask} == ${base.address}`;
  }
  const [, start = '', joint, rest] = /^([^/-]+)(?:([/-])(.+))?$/.exec(host) ?? [];
  const first = parsed(start);
  if (!first) return undefined;
  const { family, address } = first;
  if (!joint) return `${family} daddr ${address}`;
  if (joint === '/') return ipaddr.isValidCIDR(host) ? `${family} daddr ${address}/${Number(rest)}` : undefined;
  const last = parsed(rest);
  return last?.family === family ? `${family} daddr >= ${address} ${family} daddr <= ${last.address}` : undefined;
}

function portExpression(ports: string): string | undefined {
  if (ports === '*') return '';
  const [, from, to = from] = /^(\d+)(?:-(\d+))?$/.exec(ports) ?? [];
  const isRange = Number(from) <= Number(to) && Number(to) <= 65_535;
  return isRange ? `th dport >= ${Number(from)} th dport <= ${Number(to)}` : undefined;
}

/** A domain stands for the addresses that the lab's resolver gives for it. */
function domainExpressions(patterns: readonly string[]): string[] {
  const named = NETWORK.destinations.filter(({ domain }) => patterns.some((each) => fits(each.toLowerCase(), domain)));
  return named.flatMap((destination) => [`ip daddr ${destination[4]}`, `ip6 daddr ${destination[6]}`]);
}

/** nft expressions, of which a packet from the lab's client matches at least one exactly when it matches the rule. */
export function nftMatchesOf(rule: Rule): string[] {
  const each = (what: string, texts: readonly string[], convert: (text: string) => string | undefined): string[] =>
    (texts.length > 0 ? texts : ['*']).map((text) => {
      const expression = convert(text);
      if (expression !== undefined) return expression;
      throw new TargetError('usage', `rule ${JSON.stringify(rule.key)}: ${JSON.stringify(text)} is not ${what}`);
    });
  const hosts = each('an address, prefix or range', rule.hosts, hostExpression);
  const ports = each('a port or a range of ports', rule.ports, portExpression);
  const domains = rule.domains.length > 0 ? domainExpressions(rule.domains) : [''];
  if (hosts.length * ports.length > MOST_EXPRESSIONS) {
    throw new TargetError(
      'usage',
      `rule ${JSON.stringify(rule.key)} has more than ${MOST_EXPRESSIONS} pairs of a host and a port`,
    );
  }
  const isPath = /[\\/]/.test(rule.application);
  const users = [...USER_IDS].filter(([path]) => fits(rule.application, isPath ? path : basename(path)));
  if (!rule.enabled || users.length === 0) return [];
  const protocol = { TCP: 'tcp', UDP: 'udp', BOTH: '{ tcp, udp }' }[rule.protocol];
  const who = `meta skuid { ${users.map(([, id]) => id).join(', ')} } meta l4proto ${protocol}`;
  const isOneFamily = (host: string, domain: string): boolean =>
    !host || !domain || host.split(' ')[0] === domain.split(' ')[0];
  const places = hosts.flatMap((host) =>
    domains.filter((domain) => isOneFamily(host, domain)).map((domain) => `${host} ${domain}`),
  );
  return places.flatMap((place) => ports.map((port) => `${who} ${place} ${port}`));
}
