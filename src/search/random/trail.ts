import type { Interpreter } from '../../execute/interpreter.js';
import { ModelError } from '../../support/errors.js';
import type { Route } from '../store/parent-links.js';

/** No state has this transition, so a route that ends in it is found not to repeat. */
const MISSING = Number.MAX_SAFE_INTEGER;

/** The steps of one walk. */
export class Trail {
  length = 0;
  /** For each step: its action, the number of its choices, and their picks. */
  readonly #words: number[] = [];

  constructor(readonly initial: number) {}

  add(action: number, picks: readonly number[]): void {
    this.#words.push(action, picks.length);
    for (const pick of picks) this.#words.push(pick);
    this.length++;
  }

  /**
   * A route numbers each step among all the transitions of its state, so this runs branches that the walk did not.
   * If one of them is broken, the route ends at that state.
   */
  toRoute(interpreter: Interpreter): { route: Route; error?: ModelError } {
    const words = this.#words;
    const route: Route = { initial: this.initial, ordinals: [] };
    let { state } = interpreter.starts[this.initial];
    try {
      for (let at = 0; at < words.length; at += 2 + words[at + 1]) {
        let earlier = 0;
        for (let action = 0; action < words[at]; action++) earlier += interpreter.branches(state, action).length;
        const taken = String(words.slice(at + 2, at + 2 + words[at + 1]));
        const branches = interpreter.branches(state, words[at]);
        const index = branches.findIndex(({ picks }) => String(picks) === taken);
        route.ordinals.push(index < 0 ? MISSING : earlier + index);
        if (index < 0) break;
        state = branches[index].state;
      }
    } catch (error) {
      if (error instanceof ModelError) return { route, error };
      throw error;
    }
    return { route };
  }
}
