// Keeps every state that the model can be in after the lines so far. One path through them all explains the log.
import type { Pausing } from '../../search/driver.js';
import type { Term } from '../../values/terms/term.js';
import type { ActionNames } from './names.js';
import type { Entry } from './read.js';
import { SinglePath } from './single-path.js';
import type { Stepper } from './stepper.js';

export interface Bounds {
  /** The most states that are tried for one line. */
  maxStates: number;
  /** The most hidden steps in a row. */
  maxHidden: number;
  /** Below `Infinity`, it looks only for a pass, and tries about this many states for a line. */
  beam: number;
  /** The size from which a state is stepped in place. Drafts check more of the rules for models. */
  inPlaceFrom: number;
}

/** Once a limit has dropped states, only a pass is left to find, so each line is given this share of `maxStates`. */
const SHARE_AFTER_DROP = 1 / 1000;
const LEAST_AFTER_DROP = 64;
/** A single path that ends sooner did not pay for its copies of the state. */
const SHORT_PATH = 8;
const LONGEST_WAIT = 256;

export class Follower {
  /** The first limit that dropped states, and at which line. */
  dropped: { limit: 'maxStates' | 'maxHidden' | 'beam'; line: number } | undefined = undefined;
  /** Those that need the fewest hidden steps come first. */
  #states: readonly Term[];
  #path: SinglePath | undefined = undefined;
  #wait = 0;
  #nextWait = 1;

  constructor(
    readonly stepper: Stepper,
    readonly names: ActionNames,
    readonly hidden: readonly number[],
    readonly bounds: Bounds,
  ) {
    this.#states = [...new Set(stepper.interpreter.starts.map(({ state }) => state))];
  }

  /** Gives nothing if the entry is explained, and else the states from which it was tried. */
  *follow(entry: Entry, line: number): Pausing<Term[] | undefined> {
    const { stepper, bounds } = this;
    const actions = this.names.named(entry.action);
    if (this.#followsInPlace(entry, actions, line)) return undefined;

    const key = entry.choices && JSON.stringify(entry.choices);
    const isLimited = this.dropped && this.dropped.limit !== 'beam';
    const enough = isLimited ? Math.max(LEAST_AFTER_DROP, bounds.maxStates * SHARE_AFTER_DROP) : bounds.beam;
    // Each with the number of hidden steps that lead to it. The loop also meets those that it adds.
    const before = new Map(this.#states.map((state) => [state, 0]));
    const judged = new Set<Term>();
    const after: Term[] = [];
    let tried = 0;
    for (const [state, steps] of before) {
      if (tried++ >= enough && after.length > 0) {
        this.dropped ??= { limit: 'beam', line };
        break;
      }
      for (const action of actions) {
        for (const next of stepper.successors(state, action, entry.choices, key)) {
          if (judged.has(next)) continue;
          judged.add(next);
          if (entry.state !== undefined && stepper.differenceIn(next, entry.state)) continue;
          if (after.length < bounds.maxStates) after.push(next);
          else this.dropped ??= { limit: 'maxStates', line };
        }
      }
      for (const action of this.hidden) {
        for (const next of stepper.successors(state, action)) {
          if (before.has(next)) continue;
          if (steps >= bounds.maxHidden) this.dropped ??= { limit: 'maxHidden', line };
          else if (before.size >= bounds.maxStates) this.dropped ??= { limit: 'maxStates', line };
          else before.set(next, steps + 1);
        }
      }
      yield;
    }
    if (after.length === 0) return [...before.keys()];
    this.#states = stepper.keepOnly(after);
    return undefined;
  }

  #followsInPlace(entry: Entry, actions: readonly number[], line: number): boolean {
    const { stepper, bounds } = this;
    const mayDrop = (): boolean => {
      if (bounds.beam < Infinity) this.dropped ??= { limit: 'beam', line };
      return bounds.beam < Infinity;
    };
    if (!this.#path) {
      const [state, other] = this.#states;
      if (this.#wait-- > 0 || stepper.sizeOf(state) < bounds.inPlaceFrom || (other && !mayDrop())) return false;
      this.#path = new SinglePath(stepper, this.hidden, state);
    }
    if (this.#path.follow(entry, actions, mayDrop)) return true;
    this.#nextWait = this.#path.length < SHORT_PATH ? Math.min(this.#nextWait * 2, LONGEST_WAIT) : 1;
    this.#wait = this.#nextWait - 1;
    this.#states = [this.#path.end()];
    this.#path = undefined;
    return false;
  }
}
