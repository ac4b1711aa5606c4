// What the router's user does: rules, the profile, and starting and stopping its parts.
import { value } from 'everypath';
import type { RouterPart } from 'everypath/invariants/router';
import { LIFECYCLES, VERBS } from './router.lifecycles.js';
import { scenarioRule } from './router.operations.js';
import { type Rule, showRule } from './router.rules.js';
import type { Setup, SocketPlan } from './router.setups.js';
import { flowOf, isUp, type RouterAction, type RouterStep, rulingFor, type State, type World } from './router.world.js';

const isManageable = (s: State): boolean => s.setup !== null && isUp(s, 'service') && isUp(s, 'driver');

/** Ends each step of the user's. No promise is made for a reply that was asked for before it. */
function settle(s: State, step: RouterStep): void {
  for (const socket of Object.values(s.sockets)) socket.answerable = null;
  if (isManageable(s)) step.emit('rules_read', s.router.hasLostRules ? [] : s.rules.map(showRule));
}

function writeRules(world: World, s: State, step: RouterStep, rules: readonly Rule[], flush: boolean): void {
  s.rules = value(rules);
  world.perform(
    step,
    { do: { op: 'rules', rule_set: s.rules.map(scenarioRule), flush } },
    Object.values(s.sockets).some(({ open }) => open),
  );
  world.inRouters(s, (router) => router.takeRules(flush));
  step.emit('rules_written', s.rules.map(showRule));
  settle(s, step);
}

export const beginAction = (world: World): RouterAction => ({
  name: 'begin',
  when: (s) => s.setup === null,
  run: (s, step) => {
    s.setup = step.choose(world.setups.keys());
    writeRules(world, s, step, (world.setupOf(s) as Setup).rules, true);
  },
});

type Edits = NonNullable<Setup['edits']>;
type Change = (rules: readonly Rule[], step: RouterStep, edits: Edits) => Rule[];

const chooseRule = (rules: readonly Rule[], step: RouterStep): Rule => {
  const key = step.choose(rules.map((rule) => rule.key));
  return rules.find((rule) => rule.key === key) as Rule;
};

const replacing = (rules: readonly Rule[], changed: Rule): Rule[] =>
  rules.map((rule) => (rule.key === changed.key ? changed : rule));

const CHANGES: Record<string, Change> = {
  edit: (rules, step, edits) => {
    const rule = chooseRule(rules, step);
    return replacing(rules, {
      ...rule,
      action: step.choose(edits[rule.key].actions.filter((it) => it !== rule.action)),
    });
  },
  add: (rules, step, edits) => {
    const key = step.choose(Object.keys(edits).filter((each) => !rules.some((rule) => rule.key === each)));
    return [...rules, { ...edits[key].rule, key, action: step.choose(edits[key].actions) }];
  },
  // Disabling one rule shows all that disabling another would, in half the states.
  disable: (rules, step) => {
    const rule = chooseRule(
      rules.filter(({ destination, disabled }) => destination && !disabled),
      step,
    );
    return replacing(rules, { ...rule, disabled: true });
  },
  enable: (rules, step) => {
    const { disabled: _, ...rule } = chooseRule(
      rules.filter(({ disabled }) => disabled),
      step,
    );
    return replacing(rules, rule);
  },
  delete: (rules, step) => {
    const { key } = chooseRule(rules, step);
    return rules.filter((rule) => rule.key !== key);
  },
  reorder: (rules, step) => (rules.length > 1 ? rules.toReversed() : step.choose([])),
};

export function ruleActions(world: World): RouterAction[] {
  const changes = Object.entries(CHANGES).map(
    ([name, change]): RouterAction => ({
      name: `${name}Rule`,
      when: (s) => (name === 'edit' ? world.setupOf(s)?.edits : world.allows(s, 'arrange')) && isManageable(s),
      run: (s, step) =>
        writeRules(world, s, step, change(s.rules, step, world.setupOf(s)?.edits as Edits), !world.flowsSurvive),
    }),
  );
  return [
    ...changes,
    {
      name: 'flush',
      when: (s) => world.allows(s, 'flush') && isManageable(s),
      run: (s, step) => {
        world.perform(step, { do: { op: 'flush' } });
        world.inRouters(s, (router) => router.flush());
        step.emit('verdicts_flushed');
        settle(s, step);
      },
    },
    {
      name: 'saveProfile',
      when: (s) => world.allows(s, 'profile') && isManageable(s),
      run: (s, step) => {
        world.perform(step, { do: { op: 'save' } });
        s.saved = s.rules;
        step.emit('profile_saved');
        settle(s, step);
      },
    },
    {
      name: 'reloadProfile',
      when: (s) => s.saved !== null && isManageable(s),
      run: (s, step) => {
        world.perform(step, { do: { op: 'reload' } });
        s.rules = s.saved as readonly Rule[];
        world.inRouters(s, (router) => router.takeRules(true));
        step.emit('profile_reloaded');
        settle(s, step);
      },
    },
  ];
}

export function lifecycleActions(world: World, part: RouterPart): RouterAction[] {
  return VERBS.map((verb) => ({
    name: `${verb}(${part})`,
    process: part,
    when: (s) => world.setupOf(s)?.parts?.includes(part) && LIFECYCLES[part].snapshot(s).can({ type: verb }),
    run: (s, step) => {
      world.perform(step, { do: { op: 'control', part, verb } });
      const wasUp = isUp(s, part);
      LIFECYCLES[part].send(s, verb, step);
      for (const [slot, route] of wasUp
        ? world.inRouters(s, (router) => router.stopped(part, verb === 'kill')).actual
        : []) {
        const flow = flowOf(s, slot, world.sockets.get(slot) as SocketPlan);
        step.emit('connection_cut', flow, route, rulingFor(s, slot, flow));
      }
      if (isUp(s, part)) world.inRouters(s, (router) => router.started(part));
      settle(s, step);
    },
  }));
}
