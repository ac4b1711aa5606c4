import type { Interpreter, Transition } from '../../execute/interpreter.js';
import type { GraphListener } from '../../search/observe/graph-observer.js';
import { UserError } from '../../support/errors.js';
import { grouped } from '../../trace/text.js';
import { termToJson, valueToJson } from '../../values/json.js';
import type { Term } from '../../values/terms/term.js';
import { violatedBy } from '../marks.js';
import { Field } from './fields.js';
import type { Graph, GraphEdge, GraphNode } from './types.js';

function addNames(names: string[], more: readonly string[]): void {
  for (const name of more) if (!names.includes(name)) names.push(name);
}

/** Turns the states and transitions of a search into nodes and edges, and refuses too many nodes at once. */
export class Collector implements GraphListener {
  readonly fields: Field[];
  readonly #nodeOf = new Map<Term, GraphNode>();
  readonly #unexpanded = new Set<Term>();
  readonly #nodes = new Map<Term, GraphNode>();
  readonly #edges = new Map<string | number, GraphEdge>();

  constructor(
    readonly interpreter: Interpreter,
    groupBy: readonly string[],
    readonly maxNodes: number,
  ) {
    this.fields = groupBy.map((name) => new Field(name, interpreter.store));
  }

  reached(state: Term, depth: number): void {
    const picture = this.interpreter.pictureOf(state);
    const values = this.fields.map((field) => field.read(picture.items[0]));
    const key = values.length > 0 ? this.interpreter.store.sequence('array', values) : state;
    let node = this.#nodes.get(key);
    if (!node) {
      if (this.#nodes.size >= this.maxNodes) throw this.#tooLarge(picture);
      const marks = { count: 0, initial: false, terminal: false, cut: false, violates: [] };
      node = { id: this.#nodes.size, ...this.#content(picture, values), ...marks };
      this.#nodes.set(key, node);
    }
    node.count++;
    this.#nodeOf.set(state, node);
    this.#unexpanded.add(state);
    for (const start of depth === 0 ? this.interpreter.starts : []) {
      if (start.state !== state) continue;
      node.initial = true;
      addNames(node.violates, violatedBy(this.interpreter, start.reports));
    }
  }

  expanded(state: Term, transitions: readonly Transition[]): void {
    const node = this.nodeOf(state);
    addNames(node.violates, violatedBy(this.interpreter, this.interpreter.violationsIn(state)));
    node.terminal ||= transitions.length === 0;
    for (const transition of transitions) {
      const target = this.#nodeOf.get(transition.state);
      if (target) this.#addTransition(node, target, transition);
      else node.cut = true;
    }
    this.#unexpanded.delete(state);
  }

  /** For a state that has been reached. */
  nodeOf(state: Term): GraphNode {
    return this.#nodeOf.get(state) as GraphNode;
  }

  finish(): Pick<Graph, 'nodes' | 'edges'> {
    for (const field of this.fields) field.refuseIfUnseen();
    for (const state of this.#unexpanded) this.nodeOf(state).cut = true;
    return { nodes: [...this.#nodes.values()], edges: [...this.#edges.values()] };
  }

  #addTransition({ id: from }: GraphNode, target: GraphNode, { action, choices, reports }: Transition): void {
    const isGrouped = this.fields.length > 0;
    const key = isGrouped ? `${from} ${target.id} ${action}` : this.#edges.size;
    let edge = this.#edges.get(key);
    if (!edge) {
      const { name } = this.interpreter.program.actions[action];
      const chosen = isGrouped ? {} : { choices: choices.map(valueToJson) };
      edge = { from, to: target.id, action: name, ...chosen, count: 0, violates: [] };
      this.#edges.set(key, edge);
    }
    edge.count++;
    if (reports.length === 0) return;
    for (const { violates } of [edge, target]) addNames(violates, violatedBy(this.interpreter, reports));
  }

  #content({ items: [model, ...memories] }: Term, values: Term[]): Pick<GraphNode, 'state' | 'invariants'> {
    if (values.length > 0) {
      return { state: Object.fromEntries(this.fields.map(({ name }, index) => [name, termToJson(values[index])])) };
    }
    const kept = this.interpreter.program.invariants.flatMap(({ name }, index) =>
      memories[index] === this.interpreter.store.primitive(undefined) ? [] : [[name, termToJson(memories[index])]],
    );
    return { state: termToJson(model), ...(kept.length > 0 && { invariants: Object.fromEntries(kept) }) };
  }

  #tooLarge({ items: [model] }: Term): UserError {
    const names = model.kind === 'record' ? model.keys.slice(0, 12).map(({ value }) => value) : [];
    const among = names.length > 0 ? ` (the state has ${names.join(', ')})` : '';
    const advice =
      this.fields.length > 0 ? 'Give --group-by fewer fields' : `Group states with --group-by FIELD${among}`;
    return new UserError(
      `the graph has more than ${grouped(this.maxNodes)} nodes, which is too large to read. ` +
        `${advice}, draw a part with --max-depth, or raise --max-nodes`,
    );
  }
}
