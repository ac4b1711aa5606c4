// What each step does to a real router, in the words of a scenario file. The adapter performs the same operations.
import { isProxied, type Route, type RouterPart } from 'everypath/invariants/router';
import type { Capability } from 'everypath/lab';
import type { Verb } from './router.lifecycles.js';
import type { Application, Destination, Rule } from './router.rules.js';

export interface ScenarioRule {
  rule_key: string;
  action: Route;
  application?: '*';
  ports?: string[];
  protocol?: 'TCP' | 'UDP';
  enabled?: false;
}

export interface Opening {
  op: 'open';
  socket: string;
  protocol: 'TCP' | 'UDP';
  family: 4 | 6;
  application: Application;
  port: string;
  socket_mode: 'connected' | 'unconnected';
  remote_port: string;
}

export type Operation =
  | { op: 'rules'; rule_set: ScenarioRule[]; flush: boolean }
  | { op: 'flush' | 'save' | 'reload' }
  | { op: 'expire'; socket: string }
  | { op: 'control'; part: RouterPart; verb: Verb }
  | Opening
  | { op: 'send'; socket: string; remote_port: string }
  | { op: 'receive'; socket: string; reply_to?: string; unsolicited?: true }
  | { op: 'close'; socket: string; close_mode: 'graceful' | 'abortive' };

/** `expect` is what a router with no fault does. */
export interface ScenarioStep {
  do: Operation;
  expect?: { route: Route };
}

export const DESTINATIONS: readonly Destination[] = ['A', 'B'];

export const portOf = (destination: Destination): string => `\${PB_ENDPOINT_${destination}_PORT}`;

export function scenarioRule({ key, action, destination, protocol, anyApplication, disabled }: Rule): ScenarioRule {
  return {
    rule_key: key,
    action,
    ...(anyApplication && { application: '*' }),
    ...(destination && { ports: [portOf(destination)] }),
    ...(protocol && { protocol: protocol === 'tcp' ? 'TCP' : 'UDP' }),
    ...(disabled && { enabled: false }),
  };
}

/** What a target must be able to do for this operation. */
export function needsOf(operation: Operation, hasOpenFlows: boolean): Capability[] {
  switch (operation.op) {
    case 'rules': {
      const { rule_set, flush } = operation;
      const needs: Partial<Record<Capability, boolean>> = {
        basename_selector: true,
        hot_update: !flush,
        flush: flush && hasOpenFlows,
        proxy: rule_set.some(({ action }) => isProxied(action)),
        second_proxy: rule_set.some(({ action }) => action === 'PROXY2'),
        disabled_rules: rule_set.some(({ enabled }) => enabled === false),
      };
      return DROPPABLE.filter((capability) => needs[capability]);
    }
    case 'flush':
      return ['flush'];
    case 'expire':
      return ['expiry'];
    case 'save':
    case 'reload':
      return ['profile'];
    case 'control':
      return operation.part === 'service' && operation.verb === 'stop'
        ? ['service_control', 'holds_when_stopped']
        : [`${operation.part}_control`];
    case 'open':
      return [operation.protocol === 'TCP' ? 'tcp' : 'udp', `ipv${operation.family}`];
    case 'receive':
      return operation.unsolicited ? ['unsolicited_udp'] : [];
    default:
      return [];
  }
}

/** Those that `needsOf` can name. */
export const DROPPABLE: readonly Capability[] = [
  'tcp',
  'udp',
  'ipv4',
  'ipv6',
  'proxy',
  'second_proxy',
  'basename_selector',
  'disabled_rules',
  'hot_update',
  'flush',
  'expiry',
  'profile',
  'service_control',
  'holds_when_stopped',
  'driver_control',
  'backend_control',
  'unsolicited_udp',
];
