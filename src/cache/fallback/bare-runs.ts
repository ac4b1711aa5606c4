import { watchCaptured } from '../../execute/outside/captured.js';
import type { Block } from '../block.js';
import type { TransitionCache } from '../transition-cache.js';
import { ACTION, OWNER, type TreeWalker, WALK_WORDS } from '../tree-walker.js';
import { DISABLED, LEAF_HIGH, LEAF_LOW, LEAF_WHERE, LEAF_WRITES, UNKNOWN, UNSETTLED } from '../trees.js';
import type { PlainState } from './plain-state.js';

const LEAST_SCRATCH_WORDS = 1 << 14;

/**
 * The cheapest way to run code whose tree keeps missing: many runs in a row on the plain state, with none of the
 * runner's bookkeeping. It is for actions and properties that have run there with no choice, emit or callback. A run
 * that does anything unusual is left to the runner, which will have something to say about it.
 */
export class BareRuns {
  /** The position in its batch of the state that ran last. */
  owner = 0;
  /** By action: how many of its misses to leave to the runner, which records them. */
  readonly #skips: Float64Array;

  constructor(
    readonly transitionCache: TransitionCache,
    readonly walker: TreeWalker,
  ) {
    this.#skips = new Float64Array(walker.actionCount);
  }

  /**
   * Runs the actions of the walks from `from` on that left their trees, and ends each walk in a leaf that lasts until the
   * next call. Gives the walk that it stopped at. `hitsOf` and `visits` are as the policy takes them.
   */
  endWalks(from: number, { states }: Block, first: number, visits: number, hitsOf: (action: number) => number): number {
    const { transitionCache, walker } = this;
    const { runner, trees, policies } = transitionCache;
    const { walks, count } = walker;
    const skips = this.#skips;
    for (let action = 0; action < skips.length; action++)
      skips[action] = policies[action].bareAfter(visits, hitsOf(action));
    if (skips.every((skip) => skip >= count - from)) return count;
    const plainState = transitionCache.plainState as PlainState;
    const { leaf, codes } = plainState;
    const { width } = trees.layout;
    const scratchWords = Math.max(LEAST_SCRATCH_WORDS, leaf.length * 4);
    const start = trees.scratch(scratchWords);
    const { words } = trees;
    const last = start + scratchWords - LEAF_WRITES - leaf.length;
    const runs = transitionCache.interpreter.profile.runs;
    watchCaptured(runner.outside.captured);
    let walk = from;
    for (let at = start, loaded = -1; walk < count && at < last; walk++) {
      const action = walks[walk * WALK_WORDS + ACTION];
      if (walks[walk * WALK_WORDS] !== UNKNOWN || skips[action]-- > 0) continue;
      const owner = walks[walk * WALK_WORDS + OWNER];
      if (owner !== loaded) plainState.forgetState();
      this.owner = loaded = owner;
      runner.enterBare(action);
      const completed = plainState.runBare(codes[action], states, (first + owner) * width);
      if (!runner.leaveBare() || completed === undefined) {
        policies[action].isBare = false;
        skips[action] = Infinity;
        // What it changed outside the state must not be blamed on the next action.
        runner.checkOutside();
        continue;
      }
      runner.checkOutside();
      runs[action]++;
      walker.end(walk, completed ? -at : DISABLED);
      if (!completed) continue;
      words[at] = action;
      words[at + LEAF_HIGH] = words[at + LEAF_LOW] = 0;
      words[at + LEAF_WHERE] = UNSETTLED;
      at += LEAF_WRITES;
      for (let word = 1, end = leaf[1] * 2 + 2; word < end; word++) words[at++] = leaf[word];
    }
    return walk;
  }

  /** Whether a property holds. Gives nothing where the runner is needed. */
  holds(routine: number, states: Int32Array, base: number): boolean | undefined {
    const { runner, policies, interpreter } = this.transitionCache;
    const plainState = this.transitionCache.plainState as PlainState;
    watchCaptured(runner.outside.captured);
    plainState.forgetState();
    runner.enterBare(routine);
    const holds = plainState.testBare(plainState.codes[routine], states, base);
    const isUsual = runner.leaveBare() && holds !== undefined;
    runner.checkOutside();
    if (isUsual) interpreter.profile.runs[routine]++;
    else policies[routine].isBare = false;
    return isUsual ? holds : undefined;
  }
}
