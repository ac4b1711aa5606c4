import type {
  AnyActorLogic,
  AnyMachineSnapshot,
  AnyStateMachine,
  AnyStateNode,
  AnyTransitionDefinition,
  StateValue,
} from 'xstate';
import { CHART_LABEL, type ChartPart, type ChartTransition, showTransition } from '../../model/chart-parts.js';
import { callTracked, NOWHERE } from '../ignore/tracking.js';
import { isMachine } from '../machine.js';
import { sortedValue } from '../state/records.js';
import type { MachineOptions } from '../types.js';
import { adapted, ignoring, marking } from './actions.js';
import { matchesDescriptor } from './events.js';

const INLINE_SOURCE = /^xstate\.invoke\.(\d+)\.(.*)/s;

/** Stands in for an actor that has outcomes and no implementation. It is never run. */
const UNIMPLEMENTED = {} as AnyActorLogic;

function describe({ source, eventType, target = [], guard }: AnyTransitionDefinition): ChartTransition {
  const { type, name } = Object(guard);
  const guardName = typeof guard === 'string' ? guard : (type ?? (name || 'guard'));
  const targets = target.map(({ id }) => id);
  return { source: source.id, event: eventType || 'always', ...(guard && { guard: guardName }), targets };
}

/** A record has its keys sorted, but XState visits regions in the order of a value's keys. */
function inDocumentOrder(node: AnyStateNode, value: StateValue): StateValue {
  if (typeof value === 'string') return value;
  const present = Object.entries(node.states).filter(([key]) => Object.hasOwn(value, key));
  return Object.fromEntries(present.map(([key, child]) => [key, inDocumentOrder(child, value[key] as StateValue)]));
}

function isActive(path: readonly string[], rootValue: StateValue): boolean {
  let value: StateValue | undefined = rootValue;
  for (const key of path) {
    if (typeof value === 'string') value = value === key ? {} : undefined;
    else value = value[key];
    if (value === undefined) return false;
  }
  return true;
}

function eventlessOwner(node: AnyStateNode | undefined): AnyStateNode | undefined {
  return node === undefined || node.always ? node : eventlessOwner(node.parent);
}

/** One with neither forbids its event. */
export const hasEffect = ({ target, actions }: AnyTransitionDefinition): boolean =>
  target !== undefined || actions.length > 0;

/** A private copy of one machine, with what can be worked out about it in advance. */
export class Chart {
  readonly machine: AnyStateMachine;
  readonly nodes: AnyStateNode[] = [];
  readonly tags = new Set<string>();
  readonly parts: Omit<ChartPart, 'isInitial'>[] = [];
  readonly #labels = new Set<string>();
  readonly #byId = new Map<string, AnyStateNode>();
  readonly #templates = new Map<string, AnyMachineSnapshot>();
  readonly #listeners = new Map<string, string[][]>();

  constructor(
    original: AnyStateMachine,
    readonly options: MachineOptions,
    /** That of its first actor. A machine that is not known in advance has none, and is not listed in `parts`. */
    readonly address?: string,
  ) {
    const { actions, actors } = original.implementations;
    const { outcomes = {}, ignore = [] } = options;
    const named = Object.entries(actions).map(([name, action]) => [name, adapted(action, options, name)]);
    const stubs = Object.fromEntries(Object.keys(outcomes).map((key) => [key, UNIMPLEMENTED]));
    this.machine = original.provide({ actions: Object.fromEntries(named), actors: { ...stubs, ...actors } });
    const { config, root } = this.machine;
    const { context } = config;
    if (typeof context === 'function') {
      this.machine.config = { ...config, context: (args: unknown) => callTracked(context, [args]) };
    }
    this.#adopt(root);
    if (ignore.length > 0) root.entry.unshift(ignoring(ignore));
    for (const { src } of this.nodes.flatMap((node) => node.invoke)) {
      if (!INLINE_SOURCE.test(src as string)) this.machine.implementations.actors[src as string] ??= UNIMPLEMENTED;
    }
  }

  #adopt(node: AnyStateNode): void {
    const adapt = <Action>(actions: readonly Action[]): Action[] => actions.map((it) => adapted(it, this.options));
    this.nodes.push(node);
    this.#byId.set(node.id, node);
    for (const tag of node.tags) this.tags.add(tag);
    node.entry = adapt(node.entry);
    node.exit = adapt(node.exit);
    if (node.type === 'compound') node.initial.actions = adapt(node.initial.actions);
    for (const invoke of node.invoke) {
      const { id, src, input } = invoke;
      const outcomes = this.options.outcomes?.[id] ?? this.options.outcomes?.[src as string];
      // An actor with a list of outcomes never gets its input.
      if (Array.isArray(outcomes) && typeof input === 'function')
        invoke.input = (args: unknown) => callTracked(input as () => unknown, [args], NOWHERE);
    }
    if (node.type !== 'history' && node.parent) this.#mark(node.entry, node.id, { state: node.id });
    for (const each of [...node.transitions.values(), node.always ?? []].flat().filter(hasEffect)) {
      const [actions, transition] = [adapt(each.actions), describe(each)];
      each.actions = actions;
      this.#mark(actions, showTransition(transition), { transition });
    }
    for (const child of Object.values(node.states)) this.#adopt(child);
  }

  #mark<Action>(actions: Action[], name: string, part: Pick<ChartPart, 'state' | 'transition'>): void {
    const { address, parts, machine } = this;
    if (address === undefined) return;
    const first = `${CHART_LABEL}${address}: ${name}`;
    let label = first;
    for (let copy = 2; this.#labels.has(label); copy++) label = `${first} (${copy})`;
    this.#labels.add(label);
    parts.push({ label, machine: machine.id, address, ...part });
    actions.unshift(marking(label));
  }

  node(id: string): AnyStateNode {
    return this.#byId.get(id) as AnyStateNode;
  }

  /** The machine behind a source name, if it is one. */
  childMachine(source: string): AnyStateMachine | undefined {
    const inline = INLINE_SOURCE.exec(source);
    const logic = inline
      ? [this.node(inline[2]).config.invoke].flat()[Number(inline[1])]?.src
      : this.machine.implementations.actors[source];
    return isMachine(logic) ? logic : undefined;
  }

  /** The `on` keys that are not XState's own. */
  get descriptors(): string[] {
    const keys = this.nodes.flatMap((node) => Object.keys(node.config.on ?? {}));
    return [...new Set(keys)].filter((key) => !key.startsWith('xstate.'));
  }

  /** Whether any state has a transition for this type of event. */
  handles(type: string): boolean {
    return this.nodes.some((node) => [...node.transitions.keys()].some((key) => matchesDescriptor(type, key)));
  }

  /** False if no active state could react to this type of event. It reads only the regions that could. */
  listensTo(type: string, state: { value: StateValue | null }): boolean {
    let paths = this.#listeners.get(type);
    if (!paths) {
      const listens = (node: AnyStateNode): boolean =>
        node.always !== undefined || [...node.transitions.keys()].some((key) => matchesDescriptor(type, key));
      paths = this.nodes.filter(listens).map((node) => node.path);
      this.#listeners.set(type, paths);
    }
    return paths.some((path) => path.length === 0 || isActive(path, state.value as StateValue));
  }

  /** XState's own test, which on a view reads only the regions that `sought` names. */
  matches(value: StateValue, sought: StateValue): boolean {
    return this.template({}).matches.call({ value }, sought);
  }

  /** A snapshot in these states, with no context. It is shared, so copy it. */
  template(stored: StateValue): AnyMachineSnapshot {
    const value = sortedValue(stored);
    const key = JSON.stringify(value);
    let template = this.#templates.get(key);
    if (!template) {
      template = this.machine.resolveState({ value: inDocumentOrder(this.machine.root, value), context: {} });
      template._nodes.sort((left, right) => left.order - right.order);
      this.#templates.set(key, template);
    }
    return template;
  }

  /**
   * XState tries the `always` of parallel regions in the order in which their states were entered. This is that order,
   * or nothing where it is the document's or cannot matter.
   */
  entryOrder({ _nodes: nodes }: AnyMachineSnapshot): string[] {
    const leaves = nodes.filter((node) => (node.type === 'atomic' || node.type === 'final') && eventlessOwner(node));
    if (leaves.every((node, index) => index === 0 || leaves[index - 1].order < node.order)) return [];
    return new Set(leaves.map(eventlessOwner)).size > 1 ? leaves.map((node) => node.id) : [];
  }
}
