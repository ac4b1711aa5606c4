import type { Pausing } from '../driver.js';
import { OUTSIDE, StateNumbers } from '../store/state-numbers.js';
import { type Actions, actionArrayFor, type EdgeChunk, type EdgeLog } from './edge-log.js';

/** The fingerprint of an initial state, and its index among the model's. */
export type Initial = [high: number, low: number, index: number];

/** The numbering of a graph's targets, in which any thread can take part. */
export interface Numbering {
  table: Int32Array;
  chunks: { prints: Int32Array; firstEdge: number }[];
  targets: Int32Array;
  /** One word: the first chunk that nobody has taken. */
  next: Int32Array;
}

export function* numberTargets({ table, chunks, targets, next }: Numbering): Pausing<void> {
  const numbers = new StateNumbers(table);
  for (let at = Atomics.add(next, 0, 1); at < chunks.length; at = Atomics.add(next, 0, 1)) {
    numbers.lookUp(chunks[at].prints, targets, chunks[at].firstEdge);
    yield;
  }
}

function sizeOf(chunks: readonly EdgeChunk[]): [states: number, edges: number] {
  const sum = (name: 'ends' | 'actions'): number => chunks.reduce((total, chunk) => total + chunk[name].length, 0);
  return [sum('ends'), sum('actions')];
}

/**
 * The graph that a breadth-first search walked. The edges of state `s` are `firstEdges[s]` to `firstEdges[s + 1]`, in
 * the order of its transitions, self-loops included. A target of `expanded` or more is a state whose edges are unknown.
 */
export class StateGraph {
  readonly expanded: number;
  readonly firstEdges: Int32Array;
  readonly targets: Int32Array;
  readonly actions: Actions;
  /** By initial state that was expanded: its index among the model's. */
  readonly initials = new Map<number, number>();
  /** For some of the program's properties, whether the predicate holds in each state. */
  readonly truths = new Map<number, Uint8Array>();

  /** What the graph of a log takes, with `perState` more for its user. */
  static bytesFor({ chunks, actionCount, predicates }: EdgeLog, perState: number): number {
    const [states, edges] = sizeOf(chunks);
    const perEdge = 4 + actionArrayFor(actionCount).BYTES_PER_ELEMENT;
    return edges >= OUTSIDE ? Infinity : edges * perEdge + states * (4 + predicates.length + perState);
  }

  constructor({ chunks, actionCount, predicates }: EdgeLog) {
    const [states, edges] = sizeOf(chunks);
    const ActionArray = actionArrayFor(actionCount);
    this.expanded = states;
    this.firstEdges = new Int32Array(states + 1);
    this.targets = new Int32Array(new SharedArrayBuffer(edges * 4));
    this.actions = new ActionArray(new ArrayBuffer(edges * ActionArray.BYTES_PER_ELEMENT));
    for (const property of predicates) this.truths.set(property, new Uint8Array(states));
  }

  /** Takes in all but the targets, and gives the work that is left on those. */
  *fill(chunks: readonly EdgeChunk[], initials: readonly Initial[]): Pausing<Numbering> {
    const { firstEdges, targets } = this;
    const table = StateNumbers.sharedTable(this.expanded);
    const numbers = new StateNumbers(table);
    const numbering: Numbering = { table, chunks: [], targets, next: new Int32Array(new SharedArrayBuffer(4)) };
    const columns = [...this.truths.values()];
    for (const { sources, ends, targets: prints, actions, truths } of chunks) {
      const first = numbers.size;
      const firstEdge = firstEdges[first];
      numbers.addEach(sources);
      this.actions.set(actions, firstEdge);
      for (let at = 0; at < ends.length; at++) firstEdges[first + at + 1] = firstEdge + ends[at];
      columns.forEach((known, column) => {
        for (let at = 0; at < ends.length; at++) known[first + at] = truths[at * columns.length + column];
      });
      numbering.chunks.push({ prints, firstEdge });
      yield;
    }
    const state = new Int32Array(1);
    for (const [high, low, index] of initials) {
      numbers.lookUp(Int32Array.of(high, low), state, 0);
      if (state[0] !== OUTSIDE) this.initials.set(state[0], index);
    }
    return numbering;
  }
}
