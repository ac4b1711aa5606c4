import type { Kernel } from '../execute/kernel.js';
import type { Derivations } from '../execute/slots/derivations.js';
import { buildGates } from './guard-index.js';
import type { Successors } from './successors.js';
import { DISABLED, type Trees, UNKNOWN } from './trees.js';
import { MAX_BATCH } from './workspace.js';

/** As in kernel/walks.ts and kernel/transitions.ts. */
export const WALK_WORDS = 4;
export const ACTION = 2;
export const OWNER = 3;
export const MAX_PENDING_BRANCHES = 1024;
/** So many walks at once still fit in the processor's nearest cache. */
export const WALKS_AT_ONCE = 1024;
/** Trees that finish less than one walk in so many are not walked for the next few starts. */
const FUTILE_BELOW = 16;
const RESTS = 7;
const ANY_LEAF = DISABLED - 1;

/** A property, and the answer of it that needs no report. */
export interface Expectation {
  routine: number;
  holds: boolean;
}

/** Has the kernel walk the trees for many states at once. What they cannot answer is left to `Expander`. */
export class TreeWalker {
  /** How many walks the latest `start` made. Each is one action in one state. */
  count = 0;
  /** Positions among the states that `findDoubtful` was given. */
  readonly doubtful: Int32Array;
  /** By position in the batch: 1 for a state that is not to be expanded. */
  readonly cut: Uint8Array;
  readonly #kernel: Kernel;
  readonly walks: Int32Array;
  readonly #counts: Int32Array;
  /** By action, two words each: how often its tree gave a transition here. */
  readonly #hits: Int32Array;
  /** By action: the hits of other kernels, less those that were no tree's. */
  readonly #otherHits: Float64Array;
  readonly #discounts: Float64Array;
  #hasDiscounts = false;
  #guardIndex: Int32Array;
  #gatesAtChange = -1;
  #expected: Int32Array | undefined = undefined;
  readonly #noRoots: Int32Array;
  /** How many of the latest walks the kernel finished, and how many more starts leave the trees alone. */
  #finished = 0;
  #rests = 0;

  constructor(
    readonly trees: Trees,
    readonly derivations: Derivations,
    readonly actionCount: number,
    walksAtOnce = WALKS_AT_ONCE,
  ) {
    const { arena } = trees.layout;
    const capacity = Math.max(walksAtOnce + actionCount, MAX_BATCH);
    this.#kernel = arena.kernel;
    this.walks = arena.words(capacity * WALK_WORDS);
    this.doubtful = arena.words(MAX_BATCH);
    const { buffer, byteOffset } = arena.words(MAX_BATCH / 4);
    this.cut = new Uint8Array(buffer, byteOffset, MAX_BATCH);
    this.#counts = arena.words(2);
    this.#hits = arena.words(actionCount * 2);
    this.#discounts = new Float64Array(actionCount);
    this.#otherHits = new Float64Array(actionCount);
    this.#guardIndex = arena.words(0);
    this.#noRoots = arena.words(actionCount);
    const [active, aside] = [arena.words(capacity), arena.words(capacity)];
    this.#kernel.bindWalks(this.walks.byteOffset, active.byteOffset, aside.byteOffset, walksAtOnce, byteOffset);
    const pending = arena.words(MAX_PENDING_BRANCHES);
    this.#kernel.bindEmitter(this.#hits.byteOffset, pending.byteOffset, this.#counts.byteOffset);
  }

  /** Walks the actions of states `first` to `limit` of those at an address. Gives the state at which room ran out. */
  start(states: number, first: number, limit: number): number {
    const { trees, actionCount } = this;
    this.#updateGates();
    const isFutile = this.#finished * FUTILE_BELOW < this.count;
    this.#rests = this.#rests > 0 ? this.#rests - 1 : isFutile ? RESTS : 0;
    this.#finished = 0;
    const roots = (this.#rests > 0 ? this.#noRoots : trees.roots).byteOffset;
    const reached = this.#kernel.walkActions(states, first, limit, roots, actionCount, this.#guardIndex.byteOffset);
    this.count = this.#kernel.walkCount();
    return reached;
  }

  /** Adds the transitions of the walks from `first` on, and gives the first walk that it cannot finish, or `count`. */
  emit(first: number, fingerprints: number, out: Successors, ends: Int32Array): number {
    const counts = this.#counts;
    counts[0] = out.count;
    counts[1] = out.writesEnd;
    const stuck = this.#kernel.emit(first, fingerprints, ends.byteOffset);
    this.#finished += stuck - first;
    out.count = counts[0];
    out.writesEnd = counts[1];
    return stuck;
  }

  /** Lists those of up to a batch of states for which a property's tree may not say `expected`, and gives their number. */
  findDoubtful(routine: number, expected: boolean, states: Int32Array, first: number, count: number): number {
    const { arena, width } = this.trees.layout;
    const root = this.trees.roots[routine];
    if (!arena.holds(states)) {
      for (let at = 0; at < count; at++) {
        this.doubtful[at] = at;
        this.walks[at * WALK_WORDS] = root;
      }
      return count;
    }
    return this.#kernel.walkProperty(
      arena.addressOf(states, first * width),
      count,
      root,
      expected,
      this.doubtful.byteOffset,
    );
  }

  /** So many walks of an action were given their ends by user code. The kernel is about to count them as hits. */
  discount(action: number, walks: number): void {
    this.#discounts[action] += walks;
    this.#finished -= walks;
    this.#hasDiscounts = true;
  }

  /** Call it once the kernel has finished the walks that were discounted. */
  settleHits(): void {
    if (!this.#hasDiscounts) return;
    for (let action = 0; action < this.actionCount; action++) this.#otherHits[action] -= this.#discounts[action];
    this.#discounts.fill(0);
    this.#hasDiscounts = false;
  }

  /** Whether a walk went where its tree knows nothing. */
  leftTree(walk: number): boolean {
    return this.walks[walk * WALK_WORDS] === UNKNOWN;
  }

  /** Whether a walk ended where its guard or property is false. */
  foundFalse(walk: number): boolean {
    return this.walks[walk * WALK_WORDS] === DISABLED;
  }

  actionOf(walk: number): number {
    return this.walks[walk * WALK_WORDS + ACTION];
  }

  /** The position of the walk's state in the batch. */
  ownerOf(walk: number): number {
    return this.walks[walk * WALK_WORDS + OWNER];
  }

  hitsOf(action: number): number {
    return (this.#hits[action * 2] >>> 0) + this.#hits[action * 2 + 1] * 2 ** 32 + this.#otherHits[action];
  }

  /** Adds the hits that another kernel has counted, which then starts anew. */
  takeHits(counted: Int32Array): void {
    for (let action = 0; action < this.actionCount; action++) this.#otherHits[action] += counted[action * 2] >>> 0;
    counted.fill(0);
  }

  /** Writes what another kernel needs to walk these trees, for as long as they do not change. */
  publish(
    brief: Int32Array,
    expectations: readonly Expectation[],
    constraint: number | undefined,
    judgesTerminal: boolean,
  ): void {
    const { roots, layout } = this.trees;
    this.#updateGates();
    this.#expected ??= layout.arena.words(roots.length * 2);
    this.#expected.set(expectations.flatMap(({ routine, holds }) => [roots[routine], Number(holds)]));
    this.#kernel.publish(
      brief.byteOffset,
      roots.byteOffset,
      this.actionCount,
      this.#guardIndex.byteOffset,
      this.#expected.byteOffset,
      expectations.length,
      constraint === undefined ? ANY_LEAF : roots[constraint],
      judgesTerminal,
    );
  }

  #updateGates(): void {
    const { trees, actionCount } = this;
    if (this.#gatesAtChange !== trees.rootChanges) {
      const guardIndex = buildGates(trees, this.derivations, actionCount);
      if (guardIndex.length > this.#guardIndex.length)
        this.#guardIndex = trees.layout.arena.grown(this.#guardIndex, guardIndex.length);
      this.#guardIndex.set(guardIndex);
      this.#gatesAtChange = trees.rootChanges;
    }
  }
}
