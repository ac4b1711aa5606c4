import { watchCaptured } from '../../execute/outside/captured.js';
import type { Block } from '../block.js';
import type { TransitionCache } from '../transition-cache.js';
import { ACTION, OWNER, type TreeWalker, WALK_WORDS } from '../tree-walker.js';
import { DISABLED, LEAF_HIGH, LEAF_LOW, LEAF_WHERE, LEAF_WRITES, UNKNOWN, UNSETTLED } from '../trees.js';
import { IS_FALSE, type PlainState } from './plain-state.js';

const LEAST_SCRATCH_WORDS = 1 << 14;

/**
 * The cheapest way to run code whose tree keeps missing: many runs in a row on the plain state, with none of the
 * runner's bookkeeping. It is for actions and properties that have run there with no choice, emit or callback. A run
 * that does anything unusual is left to the runner, which will have something to say about it.
 */
export class BareRuns {
  /** The position in its batch of the state that ran last. */
  owner = 0;
  // By action, of the latest call: its misses, less those that are left to the runner to record, and its false guards.
  readonly #runs: Int32Array;
  readonly #disabled: Int32Array;

  constructor(
    readonly transitionCache: TransitionCache,
    readonly walker: TreeWalker,
  ) {
    this.#runs = new Int32Array(walker.actionCount);
    this.#disabled = new Int32Array(walker.actionCount);
  }

  /**
   * Runs the actions of the walks from `from` on that left their trees, and ends each walk in a leaf that lasts until the
   * next call. Gives the walk that it stopped at. `hitsOf` and `visits` are as the policy takes them.
   */
  endWalks(from: number, { states }: Block, first: number, visits: number, hitsOf: (action: number) => number): number {
    const { runner, policies, interpreter } = this.transitionCache;
    const { walker } = this;
    const runs = this.#runs;
    const left = walker.count - from;
    walker.settleHits();
    for (let action = 0; action < runs.length; action++)
      runs[action] = -Math.min(Math.max(Math.ceil(policies[action].bareAfter(visits, hitsOf(action))), 0), left);
    if (runs.every((count) => count === -left)) return walker.count;
    this.#disabled.fill(0);
    let reached = from;
    let isUsual = false;
    watchCaptured(runner.outside.captured);
    runner.enterBare();
    try {
      reached = this.#runAll(from, states, first);
    } finally {
      this.transitionCache.plainState?.end();
      isUsual = runner.leaveBare();
    }
    for (let action = 0; action < runs.length; action++) {
      if (runs[action] <= 0) continue;
      if (!isUsual) policies[action].isBare = false;
      else {
        interpreter.profile.runs[action] += runs[action];
        walker.discount(action, runs[action] - this.#disabled[action]);
      }
    }
    // Nothing says which run it was.
    if (!isUsual) for (let walk = from; walk < reached; walk++) walker.walks[walk * WALK_WORDS] = UNKNOWN;
    return reached;
  }

  #runAll(from: number, states: Int32Array, first: number): number {
    const { runner, trees, policies } = this.transitionCache;
    const plainState = this.transitionCache.plainState as PlainState;
    const { walks, count } = this.walker;
    const { width } = trees.layout;
    const leafWords = LEAF_WRITES + 1 + width * 2;
    const scratchWords = Math.max(LEAST_SCRATCH_WORDS, leafWords * 4);
    let at = trees.scratch(scratchWords);
    const last = at + scratchWords - leafWords;
    const { words } = trees;
    const { codes } = plainState;
    const { isWatched } = runner.outside;
    const runs = this.#runs;
    plainState.writeTo(words);
    for (let walk = from, loaded = -1; walk < count; walk++) {
      if (at >= last) return walk;
      const position = walk * WALK_WORDS;
      const action = walks[position + ACTION];
      if (walks[position] !== UNKNOWN || ++runs[action] <= 0) continue;
      const owner = walks[position + OWNER];
      if (owner !== loaded) plainState.forgetState();
      this.owner = loaded = owner;
      runner.nextBare(action);
      const start = at + LEAF_WRITES + 1;
      const end = plainState.runBare(codes[action], states, (first + owner) * width, start);
      if (isWatched) runner.checkOutside();
      if (end >= 0) {
        walks[position] = -at;
        words[at] = action;
        words[at + LEAF_HIGH] = words[at + LEAF_LOW] = 0;
        words[at + LEAF_WHERE] = UNSETTLED;
        words[at + LEAF_WRITES] = (end - start) >> 1;
        at = end;
      } else if (end === IS_FALSE) {
        walks[position] = DISABLED;
        this.#disabled[action]++;
      } else {
        policies[action].isBare = false;
        runs[action]--;
        return walk + 1;
      }
    }
    return count;
  }

  /** Whether a property holds. Gives nothing where the runner is needed. */
  holds(routine: number, states: Int32Array, base: number): boolean | undefined {
    const { runner, policies, interpreter } = this.transitionCache;
    const plainState = this.transitionCache.plainState as PlainState;
    watchCaptured(runner.outside.captured);
    plainState.forgetState();
    runner.enterBare();
    runner.nextBare(routine);
    const holds = plainState.testBare(plainState.codes[routine], states, base);
    const isUsual = runner.leaveBare() && holds !== undefined;
    runner.checkOutside();
    if (isUsual) interpreter.profile.runs[routine]++;
    else policies[routine].isBare = false;
    return isUsual ? holds : undefined;
  }
}
