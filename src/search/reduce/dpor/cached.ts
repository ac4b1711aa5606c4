import { grown } from '../../../support/growth.js';
import type { Route } from '../../store/parent-links.js';
import type { ReductionContext, Round } from './context.js';
import { NO_PARENT, StateTable } from './state-table.js';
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
  readonly #table = new StateTable();
  readonly #sets: StubbornSets;
  readonly #width: number;
  /** The vectors of the level that is being expanded, and of the next one. */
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
    const { dependencies, space } = context.known;
    this.#sets = new StubbornSets(dependencies, context.expansion);
    this.#width = space.width;
    for (const { initial, vector, high, low } of context.begin()) {
      const base = this.#add(high, low, NO_PARENT, initial);
      if (base >= 0) this.#nextVectors.set(vector, base);
    }
  }

  get queued(): number {
    return this.#table.size - this.#current - 1;
  }

  route(): Route {
    return this.#table.routeTo(this.#current);
  }

  /** Whether a conflict came to light that an earlier stubborn set did not allow for. */
  isStale(): boolean {
    return this.#assumed !== undefined && this.#assumed !== this.context.known.dependencies.version;
  }

  step(): Round | undefined {
    const { context } = this;
    if (!context.cut && this.isStale()) {
      this.#repeatAt = Math.min(this.#repeatAt, this.#current * 2 + LEARNING_STATES);
      if (this.queued === 0 || this.#current >= this.#repeatAt) return new CachedRound(context);
    }
    if (this.queued === 0) return undefined;
    if (++this.#current === this.#levelEnd) this.#startLevel();
    this.#base = (this.#current - this.#levelStart) * this.#width;
    context.judgeState(this.#vectors, this.#base);
    // At the limit on states, those that were counted are still judged, but lead nowhere.
    if (!context.halted && !context.cut) this.#expand();
    return this;
  }

  #startLevel(): void {
    [this.#vectors, this.#nextVectors] = [this.#nextVectors, this.#vectors];
    this.#levelStart = this.#levelEnd;
    this.#levelEnd = this.#table.size;
    this.#level++;
  }

  #expand(): void {
    const { context } = this;
    context.expand(this.#vectors, this.#base);
    const { transitions, transitionCount } = context.expansion;
    if (!this.#hasMemoryFor(transitionCount)) context.halt('max-memory');
    const prunes = transitionCount > 1 && this.#sets.choose(this.#leadsOn);
    for (let ordinal = 0; ordinal < transitionCount && !context.halted; ordinal++) {
      if (prunes && !this.#sets.has(transitions[ordinal].routine)) context.figures.pruned++;
      else this.#take(ordinal);
    }
    if (!prunes || context.halted || context.cut) return;
    this.#assumed ??= context.known.dependencies.version;
    this.#table.link(this.#current, this.#successor(this.#seed));
    context.cutPath(this.#vectors, this.#base);
  }

  #hasMemoryFor(states: number): boolean {
    const outgrows = (this.#table.size + states - this.#levelEnd) * this.#width > this.#nextVectors.length;
    const bytes = this.#table.bytesToAdd(states) + (outgrows ? this.#nextVectors.byteLength * 2 : 0);
    return bytes < SMALL_ALLOCATION || this.context.budget.canAllocate(bytes);
  }

  /** Whether a state can link to where a transition leads. A self-loop, or the last step of a cycle, will not do. */
  readonly #leadsOn = (ordinal: number): boolean => {
    const successor = this.#successor(ordinal);
    if (successor >= 0 && this.#table.leadsBack(successor, this.#current)) return false;
    this.#seed = ordinal;
    return true;
  };

  /** The number of the state that a transition leads to, or -1 if it is new. It leaves the fingerprint in the cache. */
  #successor(ordinal: number): number {
    const { cache } = this.context.known;
    const table = this.#table;
    const run = this.context.expansion.transitions[ordinal];
    cache.follow(run, this.#vectors, this.#base, table.high(this.#current), table.low(this.#current));
    return table.find(cache.high, cache.low);
  }

  #take(ordinal: number): void {
    const { context } = this;
    const { cache } = context.known;
    const run = context.expansion.transitions[ordinal];
    const isNew = this.#successor(ordinal) < 0;
    const base = isNew ? this.#add(cache.high, cache.low, this.#current, ordinal) : this.#spareBase();
    if (base < 0) return;
    context.take(run, ordinal);
    if (isNew || context.judge.hooksPathEnd) cache.apply(run, this.#vectors, this.#base, this.#nextVectors, base);
    if (!isNew) context.cutPath(this.#nextVectors, base);
  }

  /** Where the next new state goes in `#nextVectors`. */
  #spareBase(): number {
    const base = (this.#table.size - this.#levelEnd) * this.#width;
    if (base + this.#width > this.#nextVectors.length) this.#nextVectors = grown(this.#nextVectors, base + this.#width);
    return base;
  }

  /** Gives the place for the new state's vector, or -1 if it is beyond the limit. */
  #add(high: number, low: number, parent: number, ordinal: number): number {
    const { context } = this;
    if (this.#table.size >= (context.budget.limits.maxStates ?? Infinity)) {
      context.cut = 'max-states';
      return -1;
    }
    const base = this.#spareBase();
    this.#table.add(high, low, parent, ordinal);
    context.figures.counts.states = this.#table.size;
    context.figures.counts.depth = this.#level + 1;
    return base;
  }
}
