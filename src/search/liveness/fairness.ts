import { fairGroupsOf } from '../../model/liveness.js';
import type { Program } from '../../model/program.js';
import type { StateGraph } from './graph.js';

/** The worst kind of group that a loop neglects. Weak is worse, since no smaller loop can mend it. */
export type Neglect = 'none' | 'strong' | 'weak';

/**
 * A model's fairness, and what some states and edges of its graph still owe to it.
 * A set of groups is a row of `words` words, with one bit a group.
 */
export class Fairness {
  readonly words: number;
  readonly stutter: boolean;
  /** One row for each action. */
  readonly #groupsOf: Int32Array;
  readonly #strong: Int32Array;
  readonly #enabledInSome: Int32Array;
  readonly #enabledInAll: Int32Array;
  readonly #taken: Int32Array;
  /** As of the latest `review`. */
  readonly #neglected: Int32Array;

  constructor(
    program: Program,
    readonly graph: StateGraph,
  ) {
    const groups = fairGroupsOf(program);
    this.words = Math.ceil(groups.length / 32);
    this.stutter = program.spec.stutter ?? false;
    this.#groupsOf = new Int32Array(program.actions.length * this.words);
    this.#strong = new Int32Array(this.words);
    this.#enabledInSome = new Int32Array(this.words);
    this.#enabledInAll = new Int32Array(this.words);
    this.#taken = new Int32Array(this.words);
    this.#neglected = new Int32Array(this.words);
    groups.forEach(({ actions, kind }, group) => {
      const [word, bit] = [group >> 5, 1 << (group & 31)];
      for (const action of actions) this.#groupsOf[action * this.words + word] |= bit;
      if (kind === 'strong') this.#strong[word] |= bit;
    });
  }

  clear(): void {
    for (let word = 0; word < this.words; word++) {
      this.#enabledInSome[word] = this.#taken[word] = 0;
      this.#enabledInAll[word] = -1;
    }
  }

  /** True if the state enables a group that has taken no step yet. */
  visit(state: number): boolean {
    let untaken = 0;
    for (let word = 0; word < this.words; word++) {
      const enabled = this.#enabledIn(state, word);
      this.#enabledInSome[word] |= enabled;
      this.#enabledInAll[word] &= enabled;
      untaken |= enabled & ~this.#taken[word];
    }
    return untaken !== 0;
  }

  take(from: number, edge: number): void {
    for (let word = 0; word < this.words; word++) this.#taken[word] |= this.#groupsOfEdge(from, edge, word);
  }

  /** Works out the groups to which it is unfair to repeat, for ever, just what was visited and taken. */
  review(): Neglect {
    let neglect: Neglect = 'none';
    for (let word = 0; word < this.words; word++) {
      const weak = this.#enabledInAll[word] & ~this.#strong[word] & ~this.#taken[word];
      const strong = this.#enabledInSome[word] & this.#strong[word] & ~this.#taken[word];
      this.#neglected[word] = weak | strong;
      if (weak !== 0) neglect = 'weak';
      else if (strong !== 0 && neglect === 'none') neglect = 'strong';
    }
    return neglect;
  }

  enablesNeglected(state: number): boolean {
    for (let word = 0; word < this.words; word++) if (this.#enabledIn(state, word) & this.#neglected[word]) return true;
    return false;
  }

  disablesNeglectedWeak(state: number): boolean {
    return this.#neglected.some((groups, word) => groups & ~this.#strong[word] & ~this.#enabledIn(state, word));
  }

  takesNeglected(from: number, edge: number): boolean {
    return this.#neglected.some((groups, word) => groups & this.#groupsOfEdge(from, edge, word));
  }

  /** Whether a fair path may stay in a state for ever, taking no step. */
  mayRest(state: number): boolean {
    const { firstEdges } = this.graph;
    if (firstEdges[state] === firstEdges[state + 1]) return true;
    return this.stutter && this.#taken.every((_, word) => this.#enabledIn(state, word) === 0);
  }

  /** Under `stutter`, a step that changes nothing is a pause, and so belongs to no group. */
  #groupsOfEdge(from: number, edge: number, word: number): number {
    if (this.stutter && this.graph.targets[edge] === from) return 0;
    return this.#groupsOf[this.graph.actions[edge] * this.words + word];
  }

  #enabledIn(state: number, word: number): number {
    const { firstEdges } = this.graph;
    let enabled = 0;
    for (let edge = firstEdges[state], end = firstEdges[state + 1]; edge < end; edge++) {
      enabled |= this.#groupsOfEdge(state, edge, word);
    }
    return enabled;
  }
}
