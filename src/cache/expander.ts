import { type Derivations, isFork } from '../execute/slots/derivations.js';
import type { Visits } from './audit-schedule.js';
import { EFFECTS, HIGH, LOW, RECORD_WORDS, type Successors, WRITES } from './successors.js';
import type { TransitionCache } from './transition-cache.js';
import type { TreeWalker } from './tree-walker.js';
import { DISABLED, LEAF_WRITES, type Trees, UNKNOWN } from './trees.js';

/** Expands one action of one state at a time, with user code where the tree has no answer. */
export class Expander {
  readonly #trees: Trees;
  readonly #derivations: Derivations;
  /** By action, besides those that the walker counts. */
  readonly #hits: Float64Array;
  // The state that is being expanded.
  #states: Int32Array = new Int32Array(0);
  #base = 0;
  #high = 0;
  #low = 0;
  #owner = 0;
  readonly #picks: number[] = [];

  constructor(
    readonly transitionCache: TransitionCache,
    readonly walker: TreeWalker,
    readonly visits: Visits,
  ) {
    this.#trees = transitionCache.trees;
    this.#derivations = transitionCache.derivations;
    this.#hits = new Float64Array(walker.actionCount);
  }

  /** `owner` is the state's position in its batch. */
  enter(states: Int32Array, base: number, high: number, low: number, owner: number): void {
    this.transitionCache.leaveState();
    this.#states = states;
    this.#base = base;
    this.#high = high;
    this.#low = low;
    this.#owner = owner;
    if (this.#picks.length > 0) this.#picks.length = 0;
  }

  /** Appends an action's transitions. */
  expand(action: number, out: Successors): void {
    const link = this.#trees.descend(this.#trees.roots[action], this.#states, this.#base);
    if (link !== DISABLED) this.#follow(action, link, out);
  }

  readonly hitsOf = (action: number): number => this.#hits[action] + this.walker.hitsOf(action);

  #follow(action: number, link: number, out: Successors): void {
    if (link < 0) {
      this.#hits[action]++;
      this.#append(this.#trees.words[-link], this.#trees.words, LEAF_WRITES - link, out);
    } else if (link === UNKNOWN) this.#runBranches(action, out);
    else this.#fork(action, link, out);
  }

  #fork(action: number, node: number, out: Successors): void {
    const test = this.#trees.words[node];
    const members = isFork(test) ? this.#derivations.branchesOf(test, this.#states, this.#base) : undefined;
    if (isFork(test) && !members) this.#runBranches(action, out);
    for (let pick = 0, options = isFork(test) ? (members?.length ?? 0) : -test; pick < options; pick++) {
      const link = this.#trees.descend(this.#trees.child(node, members?.[pick] ?? pick), this.#states, this.#base);
      if (link === DISABLED) continue;
      this.#picks.push(pick);
      this.#follow(action, link, out);
      this.#picks.pop();
    }
  }

  /** Runs user code for every branch that starts with the current picks. */
  #runBranches(action: number, out: Successors): void {
    const { transitionCache } = this;
    const fixed = this.#picks.length;
    for (let picks: number[] | undefined = this.#picks; picks; picks = transitionCache.runner.nextPicks(fixed)) {
      if (transitionCache.run(action, this.#states, this.#base, picks, this.visits.ofActions, this.hitsOf(action))) {
        this.#append(transitionCache.leaf[0], transitionCache.leaf, 1, out);
      }
    }
  }

  #append(effects: number, words: Int32Array, start: number, out: Successors): void {
    const count = words[start];
    out.reserve(count);
    const { records, writes } = out;
    const states = this.#states;
    const base = this.#base;
    let high = this.#high;
    let low = this.#low;
    const first = out.writesEnd;
    let end = first + 1;
    for (let at = start + 1, stop = at + count * 2; at < stop; at += 2) {
      const slot = words[at];
      const old = states[base + slot];
      const written = words[at + 1];
      const id = written >= 0 ? written : this.#derivations.apply(~written, old);
      if (id === old) continue;
      const { keys } = this.#trees.layout;
      const oldKey = keys[slot] + old * 2;
      const newKey = keys[slot] + id * 2;
      high ^= keys[oldKey] ^ keys[newKey];
      low ^= keys[oldKey + 1] ^ keys[newKey + 1];
      writes[end++] = slot;
      writes[end++] = id;
    }
    out.owners[out.count] = this.#owner;
    const record = out.count++ * RECORD_WORDS;
    records[record + EFFECTS] = effects;
    records[record + HIGH] = high;
    records[record + LOW] = low;
    records[record + WRITES] = end > first + 1 ? first : 0;
    writes[first] = (end - first) >> 1;
    out.writesEnd = end;
  }
}
