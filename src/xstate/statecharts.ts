// The machines of a model as plain data, for drawing. It does not load XState, so any model may be asked.
import type { AnyStateNode, AnyTransitionDefinition } from 'xstate';
import { isObject } from '../support/validate.js';
import type { Blueprint } from './chart/blueprint.js';
import type { Chart } from './chart/chart.js';
import { addressOf, allRecords, type SystemState } from './state/records.js';

export interface StateOutline {
  id: string;
  key: string;
  type: 'atomic' | 'compound' | 'parallel' | 'final' | 'history';
  isInitial: boolean;
  /** Its targets are ids. */
  transitions: { label: string; targets: string[] }[];
  children: StateOutline[];
}

/** One actor, or a machine that could be invoked and is not running. */
export interface Statechart {
  address: string;
  /** The address under which a result lists what its machine never reached. */
  listedAs?: string;
  status: string;
  root: StateOutline;
  /** The ids of the state nodes that it is in. */
  active: string[];
}

/** By the initial state of each system of actors. */
export const blueprints = new WeakMap<object, Blueprint>();

const OWN_EVENTS: [RegExp, string][] = [
  [/^xstate\.after\.([^.]*)\..*/s, 'after $1'],
  [/^xstate\.(done|error)\.(actor\.\d+|state)\..*/s, '$1'],
  [/^xstate\.(done|error)\.actor\./, '$1 '],
  [/^$/, 'always'],
];

/** XState's `not`, `and` and `or` keep their parts in `guards`. */
function guardName(guard: unknown): string {
  const { type, name, guards } = Object(guard);
  if (typeof guard === 'string' || type) return type ?? guard;
  return Array.isArray(guards) ? `${name}(${guards.map(guardName).join(', ')})` : name || 'guard';
}

function labelOf({ eventType = '', guard }: AnyTransitionDefinition): string {
  const event = OWN_EVENTS.reduce((text, [pattern, shorter]) => text.replace(pattern, shorter), eventType);
  return guard ? `${event} [${guardName(guard)}]` : event;
}

function outlineOf(node: AnyStateNode): StateOutline {
  const { id, key, type, parent } = node;
  const transitions = [...node.transitions.values(), node.always ?? []].flat();
  return {
    id,
    key,
    type,
    isInitial: parent?.type === 'compound' && parent.initial.target.includes(node),
    transitions: transitions.map((each) => ({
      label: labelOf(each),
      targets: (each.target ?? []).map(({ id }) => id),
    })),
    children: Object.values(node.states).map(outlineOf),
  };
}

function chartsOf(blueprint: Blueprint, state: SystemState): Statechart[] {
  const found = new Map<string, Statechart>();
  const addIdle = (address: string, sources: string[], ancestors: Chart[]): void => {
    const chart = blueprint.chartAt(sources);
    if (ancestors.includes(chart)) return;
    found.set(address, {
      address,
      listedAs: chart.address,
      status: 'not running',
      root: outlineOf(chart.machine.root),
      active: [],
    });
    for (const { id, src } of chart.nodes.flatMap((node) => node.invoke)) {
      const isRun = chart.childMachine(src as string) && blueprint.outcomeKey(id, src as string, true) === undefined;
      if (isRun) addIdle(addressOf(address, id), [...sources, src as string], [...ancestors, chart]);
    }
  };
  addIdle(blueprint.address, [], []);
  for (const [address, { value, source, status }] of allRecords(state, blueprint.address)) {
    if (value === null) continue;
    const chart = blueprint.chartAt(source);
    const active = chart.template(value)._nodes.map(({ id }) => id);
    found.set(address, { address, listedAs: chart.address, status, root: outlineOf(chart.machine.root), active });
  }
  return [...found.values()];
}

/** `state` is a plain copy of a state of the model that starts with `initial`. A component is one of its fields. */
export function statechartsIn(initial: unknown, state: unknown): Statechart[] {
  if (!isObject(initial) || !isObject(state)) return [];
  const fields = Object.entries(Object.getOwnPropertyDescriptors(initial));
  const parts = [[initial, state], ...fields.map(([field, { value }]) => [value, value && state[field]])];
  return parts.flatMap(([start, now]) => {
    const blueprint = blueprints.get(start);
    return blueprint && now ? chartsOf(blueprint, now) : [];
  });
}
