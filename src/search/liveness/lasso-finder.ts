import type { Pausing } from '../driver.js';
import type { Route } from '../store/parent-links.js';
import type { Fairness } from './fairness.js';
import type { StateGraph } from './graph.js';

const NODES_PER_TURN = 1 << 12;
const NOWHERE = -1;

/** What a liveness property asks of the states of a graph. */
export interface Obligation {
  goal: Uint8Array;
  /** Whether the goal becomes owed in this state, wherever a path has been before. */
  fallsDue(state: number): boolean;
}

/**
 * Builds a short counterexample: a shortest stem to a fair component, then a loop in it that goes each time to the
 * nearest place which settles a neglected group. A node is twice a state, plus one while the goal is owed.
 */
export class LassoFinder {
  static readonly BYTES_PER_STATE = 32;
  /** By node: the latest search that reached it, and how. */
  readonly #reachedIn: Int32Array;
  readonly #parents: Int32Array;
  readonly #parentEdges: Int32Array;
  readonly #queue: Int32Array;
  #searches = 0;

  constructor(
    readonly graph: StateGraph,
    readonly fairness: Fairness,
    /** As `FairComponents.labels`, with at least one component. */
    readonly components: Int32Array,
  ) {
    const nodes = graph.expanded * 2;
    this.#reachedIn = new Int32Array(nodes);
    this.#parents = new Int32Array(nodes);
    this.#parentEdges = new Int32Array(nodes);
    this.#queue = new Int32Array(nodes);
  }

  *find({ goal, fallsDue }: Obligation): Pausing<{ route: Route; loop: number }> {
    const { initials, firstEdges, targets } = this.graph;
    const enter = (from: number, state: number): number =>
      state * 2 + (goal[state] === 0 && (from % 2 === 1 || fallsDue(state)) ? 1 : 0);
    const isTrapped = (node: number): boolean => node % 2 === 1 && this.components[node >> 1] !== 0;
    const starts = [...initials.keys()].map((state) => enter(0, state));
    const trapped = starts.find(isTrapped);
    const stem = trapped === undefined ? yield* this.#nearest(starts, enter, isTrapped) : { start: trapped, edges: [] };

    const first = stem.start >> 1;
    const { edges, rests } = yield* this.#loopFrom(stem.edges.length > 0 ? targets[stem.edges.at(-1) ?? 0] : first);
    const all = stem.edges.concat(edges);
    const ordinals = all.map((edge, step) => edge - firstEdges[step === 0 ? first : targets[all[step - 1]]]);
    return {
      route: { initial: initials.get(first) as number, ordinals },
      loop: rests ? all.length : stem.edges.length,
    };
  }

  /** Edges that lead back to `entry`, or else to a state in which a fair path may rest. */
  *#loopFrom(entry: number): Pausing<{ edges: number[]; rests: boolean }> {
    const { fairness, components } = this;
    const stayInside = (_: number, state: number): number =>
      components[state] === components[entry] ? state * 2 + 1 : NOWHERE;
    const settles = (node: number, from: number, edge: number): boolean =>
      fairness.takesNeglected(from >> 1, edge) ||
      (this.#reachedIn[node] !== this.#searches && fairness.disablesNeglectedWeak(node >> 1));
    const edges: number[] = [];
    fairness.clear();
    fairness.visit(entry);
    for (let state = entry; !fairness.mayRest(state); ) {
      const isFair = fairness.review() === 'none';
      if (isFair && state === entry && edges.length > 0) return { edges, rests: false };
      const isEnd = isFair ? (node: number) => node >> 1 === entry : settles;
      for (const edge of (yield* this.#nearest([state * 2 + 1], stayInside, isEnd)).edges) {
        edges.push(edge);
        fairness.take(state, edge);
        state = this.graph.targets[edge];
        fairness.visit(state);
      }
    }
    return { edges, rests: true };
  }

  /** A shortest path of at least one edge, from one of `starts` to an edge and node that `isEnd` accepts. */
  *#nearest(
    starts: readonly number[],
    enter: (from: number, state: number) => number,
    isEnd: (node: number, from: number, edge: number) => boolean,
  ): Pausing<{ start: number; edges: number[] }> {
    const { firstEdges, targets, expanded } = this.graph;
    this.#searches++;
    let queued = 0;
    const reach = (node: number, parent: number, edge: number): void => {
      this.#reachedIn[node] = this.#searches;
      this.#parents[node] = parent;
      this.#parentEdges[node] = edge;
      this.#queue[queued++] = node;
    };
    for (const start of starts) reach(start, NOWHERE, 0);
    for (let head = 0; head < queued; head++) {
      const from = this.#queue[head];
      for (let edge = firstEdges[from >> 1]; edge < firstEdges[(from >> 1) + 1]; edge++) {
        const node = targets[edge] < expanded ? enter(from, targets[edge]) : NOWHERE;
        if (node === NOWHERE) continue;
        if (isEnd(node, from, edge)) return this.#pathThrough(from, edge);
        if (this.#reachedIn[node] !== this.#searches) reach(node, from, edge);
      }
      if (head % NODES_PER_TURN === 0) yield;
    }
    throw new Error('a fair component has no path that it was found to have');
  }

  #pathThrough(node: number, last: number): { start: number; edges: number[] } {
    const edges = [last];
    let start = node;
    for (; this.#parents[start] !== NOWHERE; start = this.#parents[start]) edges.push(this.#parentEdges[start]);
    return { start, edges: edges.reverse() };
  }
}
