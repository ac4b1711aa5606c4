import { grown } from '../../../support/growth.js';
import type { Route } from '../../store/parent-links.js';

const [HIGH, LOW, PARENT, ORDINAL, LINK, STATE_WORDS] = [0, 1, 2, 3, 4, 5];
const FIRST_CAPACITY = 64;
export const NO_PARENT = -1;

/**
 * Numbers states in the order found. Each has five words: its fingerprint, its parent, which of the parent's
 * transitions led to it (or which initial state it is), and a link.
 *
 * A state that was expanded in part links to a state that it leads to; any other links to itself. As long as the links
 * close no cycle, every state leads to one that is expanded in full, so no action is put off for ever.
 */
export class StateTable {
  size = 0;
  #words: Int32Array = new Int32Array(FIRST_CAPACITY * STATE_WORDS);
  /** Open-addressed, two words an entry: a state's number plus one, and the high word of its fingerprint. */
  #index = new Int32Array(FIRST_CAPACITY * 4);

  /** The bytes that would be allocated on the way to `more` more states. */
  bytesToAdd(more: number): number {
    const isFull = (this.size + more) * STATE_WORDS > this.#words.length;
    return isFull ? (this.#words.byteLength + this.#index.byteLength) * 2 : 0;
  }

  high(state: number): number {
    return this.#words[state * STATE_WORDS + HIGH];
  }

  low(state: number): number {
    return this.#words[state * STATE_WORDS + LOW];
  }

  /** A state's number, or -1. */
  find(high: number, low: number): number {
    return this.#index[this.#entry(high, low)] - 1;
  }

  add(high: number, low: number, parent: number, ordinal: number): void {
    if (this.size * STATE_WORDS === this.#words.length) this.#grow();
    const words = this.#words;
    const at = this.size * STATE_WORDS;
    words[at + HIGH] = high;
    words[at + LOW] = low;
    words[at + PARENT] = parent;
    words[at + ORDINAL] = ordinal;
    words[at + LINK] = this.size;
    this.#enter(this.size++);
  }

  link(state: number, successor: number): void {
    this.#words[state * STATE_WORDS + LINK] = successor;
  }

  /** Whether the links from `successor` end at `state`, which has none yet. */
  leadsBack(successor: number, state: number): boolean {
    const words = this.#words;
    let at = successor * STATE_WORDS + LINK;
    while (words[at] * STATE_WORDS + LINK !== at) {
      // Halving the chain keeps later walks short.
      words[at] = words[words[at] * STATE_WORDS + LINK];
      at = words[at] * STATE_WORDS + LINK;
    }
    return words[at] === state;
  }

  routeTo(state: number): Route {
    const ordinals: number[] = [];
    for (let at = state; at !== NO_PARENT; at = this.#words[at * STATE_WORDS + PARENT]) {
      ordinals.push(this.#words[at * STATE_WORDS + ORDINAL]);
    }
    return { initial: ordinals.pop() as number, ordinals: ordinals.reverse() };
  }

  #entry(high: number, low: number): number {
    const index = this.#index;
    const mask = index.length - 1;
    let entry = (low << 1) & mask;
    while (index[entry] !== 0 && (index[entry + 1] !== high || this.low(index[entry] - 1) !== low)) {
      entry = (entry + 2) & mask;
    }
    return entry;
  }

  #enter(state: number): void {
    const entry = this.#entry(this.high(state), this.low(state));
    this.#index[entry] = state + 1;
    this.#index[entry + 1] = this.high(state);
  }

  #grow(): void {
    this.#words = grown(this.#words, this.#words.length * 2);
    this.#index = new Int32Array(this.#index.length * 2);
    for (let state = 0; state < this.size; state++) this.#enter(state);
  }
}
