import { setImmediate } from 'node:timers/promises';
import { Driver, SLICE_MS } from '../../search/driver.js';
import type { Budget } from '../../search/limits.js';
import type { Counts, StopReason } from '../../search/result.js';
import { type Edge, type ModelGraph, START } from './graph.js';

/** The part of a graph that is to be covered: all of it, unless a limit cut the exploration. */
export class Region {
  readonly counts: Counts = { states: 0, transitions: 0, depth: 0, terminalStates: 0 };
  cut: StopReason | undefined = undefined;
  /** The state whose user code is running, for when that throws. */
  current: number = START;
  readonly #edges = new Map<number, readonly Edge[]>();

  constructor(readonly graph: ModelGraph) {}

  readonly edgesFrom = (state: number): readonly Edge[] => this.#edges.get(state) ?? [];

  /** Every edge, the starts too, nearest first. */
  edges(): Edge[] {
    return [...this.#edges.values()].flat();
  }

  /** The graph must be unexpanded, so that its states get their numbers breadth first. */
  async explore(budget: Budget): Promise<void> {
    const { graph, counts } = this;
    const { maxDepth } = budget.limits;
    this.#keep(START, graph.edgesFrom(START), budget);
    let [level, levelEnd] = [0, counts.states];
    let breathed = performance.now();
    for (let state = 0; state < counts.states; state++) {
      if (state === levelEnd) [level, levelEnd] = [level + 1, counts.states];
      counts.depth = level;
      this.current = state;
      const edges = graph.edgesFrom(state);
      if (edges.length === 0) counts.terminalStates++;
      else if (level === maxDepth) this.cut = 'max-depth';
      else counts.transitions += this.#keep(state, edges, budget);
      if (performance.now() - breathed < SLICE_MS) continue;
      new Driver(budget).report({ counts, queued: counts.states - state });
      await setImmediate();
      breathed = performance.now();
      const exceeded = budget.exceeded(graph.interpreter.store.size);
      if (!exceeded || state + 1 === counts.states) continue;
      this.cut = exceeded;
      break;
    }
    this.current = START;
  }

  #keep(state: number, edges: readonly Edge[], { limits: { maxStates = Infinity } }: Budget): number {
    const kept = this.graph.states.length > maxStates ? edges.filter(({ to }) => to < maxStates) : edges;
    if (kept.length < edges.length) this.cut = 'max-states';
    this.#edges.set(state, kept);
    this.counts.states = Math.min(this.graph.states.length, maxStates);
    return kept.length;
  }
}
