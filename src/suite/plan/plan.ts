import type { Variables } from '../../lab/target/env.js';
import type { Rule } from '../../lab/target/rules.js';
import { mistakeAt } from '../files/document.js';
import type { Scenario } from '../files/scenario.js';
import { type Assertion, parseAssertion, resolveAssertion } from './assertions.js';
import { stepsOf } from './client-steps.js';
import { type Move, MoveResolver } from './moves.js';
import { indexOfMissingProxy, type Locate, resolveRules } from './rules.js';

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

export function planOf(scenario: Scenario, variables: Variables, applications: readonly string[]): Plan {
  const { rule_set = [], assertions = [], at } = scenario;
  const atRule: Locate = (...keys) => at('rule_set', ...keys);
  if (scenario.profile_expectation === 'invalid-missing-proxy-config') {
    if (indexOfMissingProxy(rule_set, variables, atRule) >= 0) return { rules: [], moves: [], assertions: [] };
    throw mistakeAt(at('profile_expectation'), 'no PROXY rule names a missing proxy');
  }
  const rules = resolveRules(rule_set, variables, atRule);
  const resolver = new MoveResolver(variables, applications);
  // A compact entry holds its client's fields itself.
  const clientPath = at('client').path.at(-1) === 'client' ? ['client'] : [];
  const atClient: Locate = (_part, field = '') =>
    field in (scenario.client ?? {}) ? at(...clientPath, field) : at('client');
  const moves = stepsOf(scenario).map((step, index) =>
    resolver.resolve(step, scenario.steps ? (...keys) => at('steps', index, ...keys) : atClient),
  );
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
