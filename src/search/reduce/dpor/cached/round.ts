import { grown } from '../../../../support/growth.js';
import { ParentLinks, type Route } from '../../../store/parent-links.js';
import { OUTSIDE, StateNumbers } from '../../../store/state-numbers.js';
import type { ReductionContext, Round } from '../context.js';
import { StubbornSets } from './stubborn-sets.js';

/** A round that must be repeated first goes as far again, and this much more, to learn what else it can. */
const LEARNING_STATES = 256;
/** In bytes. Asking how much memory is in use costs more than it is worth below this. */
const SMALL_ALLOCATION = 1 << 20;

/**
 * Breadth-first search with state caching, which takes only a stubborn set of each state's transitions. The sets rest
 * on the conflicts seen so far, so the round counts only if it learns of none after it first prunes.
 */
export class CachedRound implements Round {
  readonly method = 'stubborn sets';
  readonly #numbers = new StateNumbers();
  readonly #parents = new ParentLinks();
  readonly #sets: StubbornSets;
  /**
   * The cycle proviso. A state that was expanded in part links to a state that it leads to; any other links to itself.
   * As long as the links close no cycle, every state leads to one expanded in full, so no action is put off for ever.
   */
  #links: Int32Array = new Int32Array(0);
  /** The words of a state: its slots, then its fingerprint. */
  readonly #stride: number;
  /** The states of the level that is being expanded, and of the next one. */
  #vectors: Int32Array = new Int32Array(0);
  #nextVectors: Int32Array = new Int32Array(0);
  #level = -1;
  #levelStart = 0;
  #levelEnd = 0;
  /** The state that is being expanded, and its place in `#vectors`. */
  #current = -1;
  #base = 0;
  /** The version of the dependencies when this round first pruned. */
  #assumed: number | undefined = undefined;
  #repeatAt = Infinity;
  /** The transition that the latest stubborn set grew from. */
  #seed = 0;

  constructor(readonly context: ReductionContext) {
    this.#sets = new StubbornSets(context.runs.dependencies, context.expansion);
    this.#stride = context.space.width + 2;
    for (const { initial, vector, high, low } of context.begin()) {
      const base = this.#add(high, low, ~initial, 0);
      if (base >= 0) this.#nextVectors.set(vector, base);
    }
  }

  get queued(): number {
    return this.#numbers.size - this.#current - 1;
  }

  route(): Route {
    return this.#parents.routeTo(this.#current);
  }

  /** Whether a conflict came to light that an earlier stubborn set did not allow for. */
  isStale(): boolean {
    return this.#assumed !== undefined && this.#assumed !== this.context.runs.dependencies.version;
  }

  step(): Round | undefined {
    const { context } = this;
    if (!context.limitReached && this.isStale()) {
      this.#repeatAt = Math.min(this.#repeatAt, this.#current * 2 + LEARNING_STATES);
      if (this.queued === 0 || this.#current >= this.#repeatAt) return new CachedRound(context);
    }
    if (this.queued === 0) return undefined;
    if (++this.#current === this.#levelEnd) this.#startLevel();
    this.#base = (this.#current - this.#levelStart) * this.#stride;
    context.judgeState(this.#vectors, this.#base);
    // At the limit on states, those that were counted are still judged, but lead nowhere.
    if (!context.halted && !context.limitReached) this.#expand();
    return this;
  }

  #startLevel(): void {
    [this.#vectors, this.#nextVectors] = [this.#nextVectors, this.#vectors];
    this.#levelStart = this.#levelEnd;
    this.#levelEnd = this.#numbers.size;
    this.#level++;
  }

  #expand(): void {
    const { context } = this;
    context.expand(this.#vectors, this.#base);
    const { transitions, transitionCount } = context.expansion;
    if (!this.#hasMemoryFor(transitionCount)) context.halt('max-memory');
    const prunes = transitionCount > 1 && this.#sets.choose(this.#leadsOn);
    for (let ordinal = 0; ordinal < transitionCount && !context.halted; ordinal++) {
      if (prunes && !this.#sets.has(transitions[ordinal].routine)) context.pruned++;
      else this.#take(ordinal);
    }
    if (!prunes || context.halted || context.limitReached) return;
    this.#assumed ??= context.runs.dependencies.version;
    this.#links[this.#current] = this.#successor(this.#seed);
    context.endPath(this.#vectors, this.#base);
  }

  #hasMemoryFor(states: number): boolean {
    const { size } = this.#numbers;
    let bytes = this.#numbers.bytesToAdd(states) + (size + states > this.#links.length ? size * 8 : 0);
    if ((size + states - this.#levelEnd) * this.#stride > this.#nextVectors.length)
      bytes += this.#nextVectors.byteLength * 2;
    return bytes < SMALL_ALLOCATION || this.context.budget.canAllocate(bytes);
  }

  /** Whether a state can link to where a transition leads. A self-loop, or the last step of a cycle, will not do. */
  readonly #leadsOn = (ordinal: number): boolean => {
    const successor = this.#successor(ordinal);
    if (successor !== OUTSIDE && this.leadsBack(successor)) return false;
    this.#seed = ordinal;
    return true;
  };

  /** Whether the links from a state end at the current one, which has none yet. */
  leadsBack(state: number): boolean {
    const links = this.#links;
    let at = state;
    // Halving the chain keeps later walks short.
    for (; links[at] !== at; at = links[at]) links[at] = links[links[at]];
    return at === this.#current;
  }

  /** The number of the state that a transition leads to, or OUTSIDE. It leaves the fingerprint in `runs`. */
  #successor(ordinal: number): number {
    const { runs, expansion } = this.context;
    const vectors = this.#vectors;
    const end = this.#base + this.#stride;
    runs.follow(expansion.transitions[ordinal], vectors, this.#base, vectors[end - 2], vectors[end - 1]);
    return this.#numbers.numberOf(runs.high, runs.low);
  }

  #take(ordinal: number): void {
    const { context } = this;
    const { runs } = context;
    const run = context.expansion.transitions[ordinal];
    const isNew = this.#successor(ordinal) === OUTSIDE;
    const base = isNew ? this.#add(runs.high, runs.low, this.#current, ordinal) : this.#spareBase();
    if (base < 0) return;
    context.take(run, ordinal);
    if (isNew || context.judge.hooksPathEnd) runs.apply(run, this.#vectors, this.#base, this.#nextVectors, base);
    if (!isNew) context.endPath(this.#nextVectors, base);
  }

  /** Where the next new state goes in `#nextVectors`. */
  #spareBase(): number {
    const base = (this.#numbers.size - this.#levelEnd) * this.#stride;
    if (base + this.#stride > this.#nextVectors.length)
      this.#nextVectors = grown(this.#nextVectors, base + this.#stride);
    return base;
  }

  /** Gives the place for the new state's vector, or -1 if it is beyond the limit. */
  #add(high: number, low: number, parent: number, ordinal: number): number {
    const { context } = this;
    if (this.#numbers.size >= (context.budget.limits.maxStates ?? Infinity)) {
      context.limitReached = 'max-states';
      return -1;
    }
    const base = this.#spareBase();
    const number = this.#numbers.size;
    this.#nextVectors[base + this.#stride - 2] = high;
    this.#nextVectors[base + this.#stride - 1] = low;
    if (number === this.#links.length) this.#links = grown(this.#links, number + 1);
    this.#links[number] = number;
    this.#numbers.add(high, low);
    this.#parents.add(parent, ordinal);
    context.counts.states = this.#numbers.size;
    context.counts.depth = this.#level + 1;
    return base;
  }
}
