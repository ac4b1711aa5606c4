import type { Variables } from '../../lab/target/env.js';
import type { Rule } from '../../lab/target/rules.js';
import { stepsOf } from '../files/client-steps.js';
import { mistakeAt } from '../files/document.js';
import type { Scenario } from '../files/scenario.js';
import { type Assertion, parseAssertion, resolveAssertion } from './assertions.js';
import { type Move, MoveResolver } from './moves.js';
import { sameAddress } from './patterns.js';
import { indexOfMissingProxy, type Locate, resolveRules } from './rules.js';
import { resolved } from './variables.js';

const MAX_FLOWS = 20_000;

/** All that a scenario will do and check, with nothing left to look up. */
export interface Plan {
  rules: Rule[];
  moves: Move[];
  assertions: Assertion[];
}

export function flowsIn(move: Move): number {
  if (move.op === 'send') return move.sends.length * move.count;
  return move.op === 'curl' || move.op === 'resolve' ? 1 : 0;
}

/** A target's clients have one address of each family, so that is all that a scenario can ask for. */
function checkLocalAddress({ client: { local_ip, family = 4 } = {}, at }: Scenario, variables: Variables): void {
  const place = at('client', 'local_ip');
  const asked = resolved(local_ip ?? '', variables, place).trim();
  const own = [variables[`PB_VM_IPV${family}`] ?? '', family === 4 ? '0.0.0.0' : '::'];
  if (asked === '' || own.some((address) => sameAddress(address, asked))) return;
  throw mistakeAt(place, `would have no effect: the client sends only from PB_VM_IPV${family}`);
}

/** The runner checks that a socket is on the port that it asked for, so all must ask for the same. */
function checkSameTuple({ assertions = [], at }: Scenario, moves: Move[]): void {
  const index = assertions.findIndex((text) => text.trim().toLowerCase() === 'same_local_tuple');
  const ports = moves.flatMap((move) => (move.op === 'open' ? [move.port] : []));
  if (index < 0 || ports.length < 2 || ports.every((port) => port !== undefined && port === ports[0])) return;
  throw mistakeAt(at('assertions', index), 'would not be checked: the sockets are not opened on one local port');
}

export function planOf(scenario: Scenario, variables: Variables, applications: readonly string[]): Plan {
  const { rule_set = [], assertions = [], at } = scenario;
  const atRule: Locate = (...keys) => at('rule_set', ...keys);
  if (scenario.profile_expectation === 'invalid-missing-proxy-config') {
    if (indexOfMissingProxy(rule_set, variables, atRule) >= 0) return { rules: [], moves: [], assertions: [] };
    throw mistakeAt(at('profile_expectation'), 'no PROXY rule names a missing proxy');
  }
  const rules = resolveRules(rule_set, variables, atRule);
  const resolver = new MoveResolver(variables, applications);
  const atClient: Locate = (_part, field = '') =>
    field in (scenario.client ?? {}) ? at('client', field) : at('client');
  const moves = stepsOf(scenario).map((step, index) =>
    resolver.resolve(step, scenario.steps ? (...keys) => at('steps', index, ...keys) : atClient),
  );
  checkLocalAddress(scenario, variables);
  checkSameTuple(scenario, moves);
  const flows = moves.reduce((sum, move) => sum + flowsIn(move), 0);
  const readsRulesBack = moves.some(({ op }) => op === 'rules' || op === 'reload' || op === 'control');
  if (flows === 0 && !readsRulesBack) throw mistakeAt(at('steps'), 'sends nothing, so it checks nothing');
  if (flows > MAX_FLOWS) throw mistakeAt(at('steps'), `sends more than the limit of ${MAX_FLOWS} payloads`);
  return {
    rules,
    moves,
    assertions: assertions.flatMap((text, index) => {
      const assertion = parseAssertion(text, at('assertions', index));
      return assertion ? [resolveAssertion(assertion, flows, variables, at('assertions', index))] : [];
    }),
  };
}
