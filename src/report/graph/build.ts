import { setImmediate } from 'node:timers/promises';
import { Interpreter } from '../../execute/interpreter.js';
import { watchingAmbient } from '../../execute/outside/ambient.js';
import type { Program } from '../../model/program.js';
import { emptyResult } from '../../run/results/results.js';
import { Driver, SLICE_MS } from '../../search/driver.js';
import { Budget, type Limits } from '../../search/limits.js';
import type { Counts, StopReason } from '../../search/result.js';
import { learningOrders } from '../../values/terms/orders.js';
import type { Term } from '../../values/terms/term.js';
import { violatedBy } from '../marks.js';
import { addNames, Collector } from './collector.js';
import { GRAPH_VERSION, type Graph, type GraphNode } from './types.js';

export interface GraphOptions extends Limits {
  groupBy: readonly string[];
  maxNodes: number;
}

/** Breadth-first search on whole states, since a graph needs every edge and not only the first to each state. */
class GraphSearch {
  readonly counts: Counts = { states: 0, transitions: 0, depth: 0, terminalStates: 0 };
  cut: StopReason | undefined = undefined;
  readonly #nodeOf = new Map<Term, GraphNode>();
  readonly #queue: { state: Term; node: GraphNode; depth: number }[] = [];
  #next = 0;

  constructor(
    readonly interpreter: Interpreter,
    readonly collector: Collector,
    readonly budget: Budget,
  ) {}

  async run(): Promise<void> {
    for (const { state, reports } of this.interpreter.starts) {
      const node = this.#reach(state, 0);
      if (!node) continue;
      node.initial = true;
      addNames(node.violates, violatedBy(this.interpreter, reports));
    }
    while (this.#next < this.#queue.length) {
      const exceeded = this.budget.exceeded(this.interpreter.store.size);
      if (exceeded) {
        this.cut = exceeded;
        for (const { node } of this.#queue.slice(this.#next)) node.cut = true;
        return;
      }
      await this.budget.runSlice(() => watchingAmbient(() => this.#runSlice()));
      // That leaves the state that it was expanding among those that are cut.
      if (this.budget.runaway) this.#next--;
      new Driver(this.budget).report({ counts: this.counts, queued: this.#queue.length - this.#next });
      await setImmediate();
    }
  }

  #runSlice(): void {
    const until = performance.now() + SLICE_MS;
    while (this.#next < this.#queue.length && performance.now() < until) this.#expandNext();
  }

  /** The node of a state, unless the state lies beyond a limit. */
  #reach(state: Term, depth: number): GraphNode | undefined {
    const known = this.#nodeOf.get(state);
    if (known) return known;
    const { maxStates = Infinity, maxDepth = Infinity } = this.budget.limits;
    if (depth > maxDepth || this.counts.states >= maxStates) {
      this.cut ??= depth > maxDepth ? 'max-depth' : 'max-states';
      return undefined;
    }
    const node = this.collector.addState(state);
    this.#nodeOf.set(state, node);
    this.#queue.push({ state, node, depth });
    this.counts.states++;
    this.counts.depth = depth;
    return node;
  }

  #expandNext(): void {
    const { interpreter, counts } = this;
    const { state, node, depth } = this.#queue[this.#next++];
    addNames(node.violates, violatedBy(interpreter, interpreter.violationsIn(state)));
    const transitions = interpreter.successors(state);
    if (transitions.length === 0) {
      node.terminal = true;
      counts.terminalStates++;
    }
    for (const transition of transitions) {
      const target = this.#reach(transition.state, depth + 1);
      node.cut ||= !target;
      if (!target) continue;
      this.collector.addTransition(node, target, transition);
      counts.transitions++;
    }
  }
}

export const buildGraph = (program: Program, options: GraphOptions): Promise<Graph> =>
  learningOrders(program.orders, () => searchGraph(program, options));

async function searchGraph(program: Program, options: GraphOptions): Promise<Graph> {
  const interpreter = new Interpreter(program);
  const collector = new Collector(interpreter, options.groupBy, options.maxNodes);
  const budget = new Budget(options);
  const search = new GraphSearch(interpreter, collector, budget);
  await search.run();
  for (const field of collector.fields) field.refuseIfUnseen();
  const { model, params } = emptyResult('pass', program);
  return {
    version: GRAPH_VERSION,
    model,
    params,
    groupBy: [...options.groupBy],
    ...search.counts,
    ...(search.cut && { incomplete: budget.describe(search.cut) }),
    nodes: collector.nodes,
    edges: collector.edges,
  };
}
