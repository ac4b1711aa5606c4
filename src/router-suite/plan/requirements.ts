// What a scenario needs, and whether the target and the capability profile have it.
import { isIP } from 'node:net';
import { match } from 'ts-pattern';
import { type Capabilities, type Capability, capabilitiesWithout } from '../../lab/target/capabilities.js';
import { isProxied, type Rule } from '../../lab/target/rules.js';
import type { CapabilityProfile } from '../files/config.js';
import type { Move } from './moves.js';
import { flowsIn, type Plan } from './plan.js';

/** The PowerShell runner's names for a target's capabilities. */
const SYNONYMS = new Map<string, Capability>([
  ['socks5', 'proxy'],
  ['process_basename_rules', 'basename_selector'],
  ['process_full_path_rules', 'full_path_selector'],
  ['profile_persistence', 'profile'],
  ['driver_restart', 'driver_control'],
  ['real_apps', 'curl'],
]);
/** Narrower than a capability of the target, so that a profile can turn them off alone. */
const REFINEMENTS = new Map<string, Capability>([
  ['connected_udp', 'udp'],
  ['unconnected_udp', 'udp'],
  ['udp_fragmentation', 'udp'],
  ['failure_injection', 'backend_control'],
  ['performance', 'tcp'],
]);

export const CAPABILITY_NAMES = [...Object.keys(capabilitiesWithout()), ...SYNONYMS.keys(), ...REFINEMENTS.keys()];

const familyOf = (address: string): string => `ipv${isIP(address)}`;

function needsOfRule({ action, domains, application, enabled }: Rule): string[] {
  const selector = /[\\/]/.test(application) ? 'full_path_selector' : 'basename_selector';
  const needs = {
    proxy: isProxied(action),
    second_proxy: action === 'PROXY2',
    domain_rules: domains.length > 0,
    disabled_rules: !enabled,
  };
  return [selector, ...Object.entries(needs).flatMap(([name, isNeeded]) => (isNeeded ? [name] : []))];
}

function needsOfMove(move: Move): string[] {
  return match(move)
    .with({ op: 'rules' }, ({ rules, flush }) => [...rules.flatMap(needsOfRule), ...(flush ? [] : ['hot_update'])])
    .with({ op: 'flush' }, () => ['flush'])
    .with({ op: 'expire' }, () => ['expiry'])
    .with({ op: 'save' }, { op: 'reload' }, () => ['profile'])
    .with({ op: 'control', part: 'service', verb: 'stop' }, () => ['service_control', 'holds_when_stopped'])
    .with({ op: 'control' }, ({ part }) => [`${part}_control`])
    .with({ op: 'open', protocol: 'tcp' }, ({ to }) => [familyOf(to.address), 'tcp'])
    .with({ op: 'open' }, ({ to, connected }) => [familyOf(to.address), 'udp', `${connected ? '' : 'un'}connected_udp`])
    .with({ op: 'send', halfClose: true }, ({ expect }) =>
      expect.routes.some(isProxied) ? ['proxied_half_close'] : [],
    )
    .with({ op: 'receive', unsolicited: true }, () => ['unsolicited_udp'])
    .with({ op: 'curl' }, ({ family }) => [`ipv${family}`, 'tcp', 'curl'])
    .with({ op: 'resolve' }, ({ server, protocol }) => [familyOf(server), protocol, 'dns'])
    .otherwise(() => []);
}

/** Whether a socket sends both before and after a change of rules that is to decide open flows afresh. */
function reliesOnFlush(moves: readonly Move[]): boolean {
  const [senders, flushed] = [new Set<string>(), new Set<string>()];
  for (const move of moves) {
    if (move.op === 'rules' && move.flush) for (const socket of senders) flushed.add(socket);
    if (move.op === 'open') for (const set of [senders, flushed]) set.delete(move.socket);
    // A TCP connection is decided as it opens.
    if (move.op === 'open' && move.protocol === 'tcp') senders.add(move.socket);
    for (const { socket } of move.op === 'send' ? move.sends : []) {
      if (flushed.has(socket)) return true;
      senders.add(socket);
    }
  }
  return false;
}

export function needsOf({ rules, moves }: Plan): string[] {
  const onlyReadsBack = moves.length > 0 && moves.every((move) => flowsIn(move) === 0);
  const needs = [
    ...rules.flatMap(needsOfRule),
    ...moves.flatMap(needsOfMove),
    ...(reliesOnFlush(moves) ? ['flush'] : []),
  ];
  return [...new Set(onlyReadsBack ? [...needs, 'rule_readback'] : needs)];
}

/** A profile can take a capability away from a target, or declare one that no target knows, but never add one. */
export function whyLacking(name: string, target: Capabilities, profile?: CapabilityProfile): string | undefined {
  const canonical = (each: string): string => SYNONYMS.get(each) ?? each;
  const declared = Object.entries(profile?.capabilities ?? {}).filter(([each]) => canonical(each) === canonical(name));
  const [, disabled] = declared.find(([, { enabled }]) => !enabled) ?? [];
  if (disabled) return `${name} is turned off in the capability profile${disabled.reason && `: ${disabled.reason}`}`;
  const own = (REFINEMENTS.get(name) ?? canonical(name)) as Capability;
  if (Object.hasOwn(target, own))
    return target[own].enabled ? undefined : `the target lacks ${name}: ${target[own].reason}`;
  return declared.length > 0 ? undefined : `${name} is declared neither by the target nor in the capability profile`;
}
