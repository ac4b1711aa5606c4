import type { Interpreter, Transition } from '../../execute/interpreter.js';
import { ModelError } from '../../support/errors.js';
import type { Term } from '../../values/terms/term.js';
import type { Batch, Stage } from '../pipeline.js';

/** Hears of each state once, nearest first. */
export interface GraphListener {
  reached(state: Term, depth: number): void;
  /** A transition to a state that has not been reached by now leads beyond a limit. */
  expanded(state: Term, transitions: readonly Transition[], depth: number): void;
}

export const notDeterministic = (action?: string): ModelError =>
  new ModelError(
    `the model is not deterministic: ${action === undefined ? 'an action' : `"${action}"`} gave another result ` +
      'when it was run again. It may use Math.random, the clock or a variable outside the state',
    { action },
  );

/** Shows a listener the graph that an unreduced breadth-first search walks, on one thread. */
export class GraphObserver implements Stage {
  readonly needsEveryEdge = true;
  readonly #states: { state: Term; depth: number }[] = [];
  /** For each state of the batch. */
  #transitions: Transition[][] = [];

  constructor(
    readonly interpreter: Interpreter,
    readonly listener: GraphListener,
  ) {}

  seeded(_high: number, _low: number, initial: number): void {
    this.#reach(this.interpreter.starts[initial].state, 0);
  }

  /** The search keeps no choices, so the user's code runs again for them. */
  refine({ space, first, count, number, ends }: Batch): void {
    this.#transitions = this.#states.slice(number, number + count).map(({ state }, index) => {
      space.position = first + index;
      const transitions = this.interpreter.successors(state);
      if (transitions.length !== ends[index] - (ends[index - 1] ?? 0)) throw notDeterministic();
      return transitions;
    });
  }

  record({ number, space }: Batch, fresh: Int32Array, count: number): void {
    const { depth } = this.#states[number];
    const all = this.#transitions.flat();
    for (const index of fresh.subarray(0, count)) this.#reach(all[index].state, depth + 1);
    for (const [index, transitions] of this.#transitions.entries()) {
      if (space.cut[index] === 0) this.listener.expanded(this.#states[number + index].state, transitions, depth);
    }
  }

  #reach(state: Term, depth: number): void {
    this.#states.push({ state, depth });
    this.listener.reached(state, depth);
  }
}
