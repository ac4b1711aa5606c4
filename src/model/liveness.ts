import { ModelError } from '../support/errors.js';
import { didYouMean } from '../support/spelling.js';
import { checkFields, LIST, oneOf, type Rule } from '../support/validate.js';
import type { Program } from './program.js';
import type { Action, Fairness, Spec } from './spec.js';

export const FAIRNESS: Rule = oneOf('weak', 'strong');

/** A liveness property: from some moment on, its goal is owed. `goal` and `premise` index the program's properties. */
export interface Liveness {
  name: string;
  kind: 'eventually' | 'alwaysEventually' | 'leadsTo';
  /** An index into the program's checks. */
  check: number;
  goal: number;
  premise?: number;
}

/** Actions that a fair path may not neglect together. */
export interface FairGroup {
  /** For messages. */
  name: string;
  kind: Fairness;
  /** Indices into the program's actions. */
  actions: number[];
}

export function livenessOf({ properties, checks }: Program): Liveness[] {
  return properties.flatMap((property, goal) => {
    const { name, kind } = property;
    if (kind !== 'eventually' && kind !== 'alwaysEventually' && kind !== 'leadsTo') return [];
    const premise = property.premise && properties.indexOf(property.premise);
    return { name, kind, check: checks.indexOf(property), goal, premise };
  });
}

export function fairGroupsOf({ actions, spec }: Program): FairGroup[] {
  const processOf = ({ name, process }: Action<unknown>): string => process ?? name;
  const byProcess = new Map<string, number[]>();
  actions.forEach((action, index) => {
    if (!byProcess.get(processOf(action))?.push(index)) byProcess.set(processOf(action), [index]);
  });
  const indices = new Map(actions.map(({ name }, index) => [name, index]));
  const kinds = new Map<string, Fairness>();
  for (const action of actions) {
    // Strong fairness implies weak, so a process that is given both is strong.
    if (action.fair && kinds.get(processOf(action)) !== 'strong') kinds.set(processOf(action), action.fair);
  }
  return [
    ...[...kinds].map(([name, kind]) => ({ name, kind, actions: byProcess.get(name) as number[] })),
    ...(spec.fairness ?? []).map(({ actions: names, kind }) => ({
      name: names.join(', '),
      kind,
      actions: [...new Set(names)].map((name) => indices.get(name) as number).sort((left, right) => left - right),
    })),
  ];
}

export function checkFairness({ fairness = [] }: Spec<unknown>, actions: ReadonlySet<string>): void {
  fairness.forEach((group, index) => {
    const what = `fairness group number ${index + 1}`;
    checkFields(what, group, { actions: LIST, kind: FAIRNESS }, ['actions', 'kind']);
    if (group.actions.length === 0) throw new ModelError(`${what} lists no actions`);
    for (const name of group.actions) {
      if (typeof name !== 'string') throw new ModelError(`${what}: "actions" must list the names of actions`);
      if (actions.has(name)) continue;
      throw new ModelError(`${what} names the unknown action "${name}"${didYouMean(name, actions)}`);
    }
  });
}
