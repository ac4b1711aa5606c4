import type { AnyActorLogic, AnyMachineSnapshot, AnyStateMachine, AnyStateNode, StateValue } from 'xstate';
import { keepingLazy } from './lazy-context.js';
import { isMachine } from './machine.js';
import { sortedValue } from './records.js';

const INLINE_SOURCE = /^xstate\.invoke\.(\d+)\.(.*)/s;

/** Stands in for an actor that has outcomes and no implementation. It is never run. */
const UNIMPLEMENTED = {} as AnyActorLogic;

function matchesDescriptor(type: string, descriptor: string): boolean {
  if (descriptor === type || descriptor === '*') return true;
  return descriptor.endsWith('.*') && `${type}.`.startsWith(descriptor.slice(0, descriptor.indexOf('*')));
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

/** A private copy of one machine, with what can be worked out about it in advance. */
export class Chart {
  readonly machine: AnyStateMachine;
  readonly nodes: AnyStateNode[] = [];
  readonly #byId = new Map<string, AnyStateNode>();
  readonly #templates = new Map<string, AnyMachineSnapshot>();
  readonly #listeners = new Map<string, string[][]>();

  constructor(original: AnyStateMachine, outcomeKeys: readonly string[]) {
    const { actions, actors } = original.implementations;
    const lazyActions = Object.entries(actions).map(([name, action]) => [name, keepingLazy(action)]);
    const stubs = Object.fromEntries(outcomeKeys.map((key) => [key, UNIMPLEMENTED]));
    this.machine = original.provide({ actions: Object.fromEntries(lazyActions), actors: { ...stubs, ...actors } });
    this.#adopt(this.machine.root);
    for (const { src } of this.nodes.flatMap((node) => node.invoke)) {
      if (!INLINE_SOURCE.test(src as string)) this.machine.implementations.actors[src as string] ??= UNIMPLEMENTED;
    }
  }

  #adopt(node: AnyStateNode): void {
    this.nodes.push(node);
    this.#byId.set(node.id, node);
    node.entry = node.entry.map(keepingLazy);
    node.exit = node.exit.map(keepingLazy);
    for (const transition of [...node.transitions.values(), node.always ?? []].flat()) {
      transition.actions = transition.actions.map(keepingLazy);
    }
    for (const child of Object.values(node.states)) this.#adopt(child);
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

  /** The `on` keys that the outside world could send as they are. */
  eventTypes(): string[] {
    const keys = this.nodes.flatMap((node) => Object.keys(node.config.on ?? {}));
    return [...new Set(keys)].filter((key) => key !== '*' && !key.endsWith('.*') && !key.startsWith('xstate.'));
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
