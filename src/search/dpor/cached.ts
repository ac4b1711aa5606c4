import { grown } from '../../support/growth.js';
import type { Route } from '../parent-links.js';
import { NO_PARENT, StateTable } from './state-table.js';
import { StubbornSets } from './stubborn-sets.js';
import type { Round, Survey } from './survey.js';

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

  constructor(readonly survey: Survey) {
    const { dependencies, space } = survey.known;
    this.#sets = new StubbornSets(dependencies, survey.expansion);
    this.#width = space.width;
    for (const { initial, vector, high, low } of survey.begin()) {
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
    return this.#assumed !== undefined && this.#assumed !== this.survey.known.dependencies.version;
  }

  step(): Round | undefined {
    const { survey } = this;
    if (!survey.cut && this.isStale()) {
      this.#repeatAt = Math.min(this.#repeatAt, this.#current * 2 + LEARNING_STATES);
      if (this.queued === 0 || this.#current >= this.#repeatAt) return new CachedRound(survey);
    }
    if (this.queued === 0) return undefined;
    if (++this.#current === this.#levelEnd) this.#startLevel();
    this.#base = (this.#current - this.#levelStart) * this.#width;
    survey.judgeState(this.#vectors, this.#base);
    // At the limit on states, those that were counted are still judged, but lead nowhere.
    if (!survey.halted && !survey.cut) this.#expand();
    return this;
  }

  #startLevel(): void {
    [this.#vectors, this.#nextVectors] = [this.#nextVectors, this.#vectors];
    this.#levelStart = this.#levelEnd;
    this.#levelEnd = this.#table.size;
    this.#level++;
  }

  #expand(): void {
    const { survey } = this;
    survey.expand(this.#vectors, this.#base);
    const { transitions, transitionCount } = survey.expansion;
    if (!this.#hasMemoryFor(transitionCount)) survey.halt('max-memory');
    const prunes = transitionCount > 1 && this.#sets.choose(this.#leadsOn);
    for (let ordinal = 0; ordinal < transitionCount && !survey.halted; ordinal++) {
      if (prunes && !this.#sets.has(transitions[ordinal].routine)) survey.figures.pruned++;
      else this.#take(ordinal);
    }
    if (!prunes || survey.halted || survey.cut) return;
    this.#assumed ??= survey.known.dependencies.version;
    this.#table.link(this.#current, this.#successor(this.#seed));
    survey.cutPath(this.#vectors, this.#base);
  }

  #hasMemoryFor(states: number): boolean {
    const outgrows = (this.#table.size + states - this.#levelEnd) * this.#width > this.#nextVectors.length;
    const bytes = this.#table.bytesToAdd(states) + (outgrows ? this.#nextVectors.byteLength * 2 : 0);
    return bytes < SMALL_ALLOCATION || this.survey.budget.canAllocate(bytes);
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
    const { cache } = this.survey.known;
    const table = this.#table;
    const run = this.survey.expansion.transitions[ordinal];
    cache.follow(run, this.#vectors, this.#base, table.high(this.#current), table.low(this.#current));
    return table.find(cache.high, cache.low);
  }

  #take(ordinal: number): void {
    const { survey } = this;
    const { cache } = survey.known;
    const run = survey.expansion.transitions[ordinal];
    const isNew = this.#successor(ordinal) < 0;
    const base = isNew ? this.#add(cache.high, cache.low, this.#current, ordinal) : this.#spareBase();
    if (base < 0) return;
    survey.take(run, ordinal);
    if (isNew || survey.judge.hooksPathEnd) cache.apply(run, this.#vectors, this.#base, this.#nextVectors, base);
    if (!isNew) survey.cutPath(this.#nextVectors, base);
  }

  /** Where the next new state goes in `#nextVectors`. */
  #spareBase(): number {
    const base = (this.#table.size - this.#levelEnd) * this.#width;
    if (base + this.#width > this.#nextVectors.length) this.#nextVectors = grown(this.#nextVectors, base + this.#width);
    return base;
  }

  /** Gives the place for the new state's vector, or -1 if it is beyond the limit. */
  #add(high: number, low: number, parent: number, ordinal: number): number {
    const { survey } = this;
    if (this.#table.size >= (survey.budget.limits.maxStates ?? Infinity)) {
      survey.cut = 'max-states';
      return -1;
    }
    const base = this.#spareBase();
    this.#table.add(high, low, parent, ordinal);
    survey.figures.counts.states = this.#table.size;
    survey.figures.counts.depth = this.#level + 1;
    return base;
  }
}
