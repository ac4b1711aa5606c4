import type { Pausing } from '../driver.js';
import type { Fairness } from './fairness.js';
import type { StateGraph } from './graph.js';

const UNSEEN = 0;
const DONE = 2 ** 31 - 1;
const EDGES_PER_TURN = 1 << 16;
const SHARE_WORTH_SORTING = 1 / 32;

/**
 * Finds where a fair path can stay for ever without meeting a goal: Tarjan's strongly connected components, on explicit
 * stacks. A component that neglects a weak group has no fair cycle at all. One that neglects only strong groups may
 * have one that avoids the states which enable them, so the rest of it is split again.
 */
export class FairComponents {
  static readonly BYTES_PER_STATE = 28;
  found = 0;
  /** By state: the number of its fair component, from one, or else zero. */
  readonly labels: Int32Array;
  /** By state: UNSEEN, DONE, or its position in `#open` plus one. */
  readonly #places: Int32Array;
  /** The states whose components are not yet known, in the order seen. */
  readonly #open: Int32Array;
  #openCount = 0;
  /** The current path, with three words a state: itself, its next edge, and the lowest place that it reaches. */
  readonly #path: Int32Array;
  #pathEnd = 0;
  /** The states to split again, in the next round. */
  #again: number[] = [];

  constructor(
    readonly graph: StateGraph,
    readonly fairness: Fairness,
    goal: Uint8Array,
  ) {
    const states = graph.expanded;
    this.labels = new Int32Array(states);
    this.#places = new Int32Array(states);
    this.#open = new Int32Array(states);
    this.#path = new Int32Array(states * 3);
    for (let state = 0; state < states; state++) this.#places[state] = goal[state] * DONE;
  }

  /** Labels the fair components that a state in which the goal falls due can reach without meeting it. */
  *search(fallsDue: (state: number) => boolean): Pausing<void> {
    yield* this.#round(this.graph.expanded, (state) => (fallsDue(state) ? state : -1));
    while (this.#again.length > 0) {
      const states = this.#again;
      this.#again = [];
      for (const state of states) this.#places[state] = UNSEEN;
      yield* this.#round(states.length, (index) => states[index]);
    }
  }

  /** `rootAt` gives a state to start from, or -1. */
  *#round(roots: number, rootAt: (index: number) => number): Pausing<void> {
    for (let index = 0; index < roots || this.#pathEnd > 0; ) {
      index = this.#turn(index, roots, rootAt);
      yield;
    }
  }

  /** Does a bounded amount of work, and gives the index of the next root. */
  #turn(firstRoot: number, roots: number, rootAt: (index: number) => number): number {
    const { firstEdges, targets, expanded } = this.graph;
    const places = this.#places;
    const path = this.#path;
    let index = firstRoot;
    for (let work = 0; work < EDGES_PER_TURN; work++) {
      if (this.#pathEnd === 0) {
        if (index === roots) break;
        const root = rootAt(index++);
        if (root < 0 || places[root] !== UNSEEN) continue;
        this.#enter(root);
      }
      const frame = this.#pathEnd - 3;
      const state = path[frame];
      const end = firstEdges[state + 1];
      let edge = path[frame + 1];
      let lowest = path[frame + 2];
      for (; edge < end; edge++, work++) {
        const place = targets[edge] < expanded ? places[targets[edge]] : DONE;
        if (place === UNSEEN) break;
        if (place < lowest) lowest = place;
      }
      if (edge < end) {
        path[frame + 1] = edge + 1;
        path[frame + 2] = lowest;
        this.#enter(targets[edge]);
        continue;
      }
      this.#pathEnd = frame;
      if (lowest === places[state]) this.#close(lowest - 1);
      else if (lowest < path[frame - 1]) path[frame - 1] = lowest;
    }
    return index;
  }

  #enter(state: number): void {
    this.#open[this.#openCount++] = state;
    this.#places[state] = this.#openCount;
    this.#path[this.#pathEnd++] = state;
    this.#path[this.#pathEnd++] = this.graph.firstEdges[state];
    this.#path[this.#pathEnd++] = this.#openCount;
  }

  /** The open states from position `from` on are a component. */
  #close(from: number): void {
    if (this.#openCount - from > 1 || this.#mayStayIn(this.#open[from])) this.#judge(from);
    while (this.#openCount > from) this.#places[this.#open[--this.#openCount]] = DONE;
  }

  #mayStayIn(state: number): boolean {
    const { firstEdges, targets } = this.graph;
    for (let edge = firstEdges[state]; edge < firstEdges[state + 1]; edge++) if (targets[edge] === state) return true;
    return this.fairness.stutter || firstEdges[state] === firstEdges[state + 1];
  }

  #judge(from: number): void {
    const { fairness } = this;
    const { firstEdges, targets, expanded } = this.graph;
    const open = this.#open;
    const end = this.#openCount;
    if (end - from > expanded * SHARE_WORTH_SORTING) this.#sort(from);
    fairness.clear();
    for (let at = from; at < end; at++) {
      if (!fairness.visit(open[at])) continue;
      for (let edge = firstEdges[open[at]]; edge < firstEdges[open[at] + 1]; edge++) {
        // Whatever a component leads to is closed before it, so an open target is within it.
        if (targets[edge] < expanded && this.#places[targets[edge]] !== DONE) fairness.take(open[at], edge);
      }
    }
    const neglect = fairness.review();
    if (neglect === 'none') {
      this.found++;
      for (let at = from; at < end; at++) this.labels[open[at]] = this.found;
    } else if (neglect === 'strong') {
      for (let at = from; at < end; at++) if (!fairness.enablesNeglected(open[at])) this.#again.push(open[at]);
    }
  }

  /** Lists a large component by number, so that its edges are read in the order in which they lie in memory. */
  #sort(from: number): void {
    const places = this.#places;
    for (let state = 0, at = from; at < this.#openCount; state++) {
      if (places[state] > from && places[state] !== DONE) this.#open[at++] = state;
    }
  }
}
