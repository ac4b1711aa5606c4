import type { StateSpace } from '../../cache/state-space.js';
import { DISABLED, LEAF_WRITES, UNKNOWN } from '../../cache/trees.js';
import { isFork } from '../../execute/slots/derivations.js';
import { Deck, type Rng } from './rng.js';

const NO_PICKS: readonly number[] = [];
const ALL = 1 << 29;
const WITNESSES_PER_ACTION = 8;
const LONGEST_AUDIT_GAP = 8192;
/** So many visits earn a recording, and the trees refuse one that differs from an earlier one. */
const ENOUGH_TO_RECORD = Number.MAX_SAFE_INTEGER;

interface Witness {
  readonly vector: Int32Array;
  readonly picks: readonly number[];
}

/**
 * Finds one random transition of a state, and runs no more branches than that takes.
 *
 * The trees and the user's code ask for the same choices in the same order, so what is drawn does not depend on what
 * was learnt. Nor do errors: the audits repeat only branches that were drawn.
 */
export class Sampler {
  /** The latest transition found, until the space is used again. */
  action = -1;
  effects = -1;
  readonly picks: number[] = [];
  #words: Int32Array = new Int32Array(0);
  #writes = 0;
  readonly #actions = new Deck();
  /** By depth, the values that each `choose` of the branch has yet to try. */
  readonly #choices: Deck[] = [];
  readonly #rngUsed: number[] = [];
  /** How many picks were made before the run that is under way. */
  #settled = ALL;
  #rng = undefined as unknown as Rng;
  // By action.
  readonly #visits: Float64Array;
  readonly #hits: Float64Array;
  readonly #auditAt: Float64Array;
  readonly #witnesses: Witness[][];

  constructor(readonly space: StateSpace) {
    const { actions } = space.interpreter.program;
    this.#visits = new Float64Array(actions.length);
    this.#hits = new Float64Array(actions.length);
    this.#auditAt = new Float64Array(actions.length).fill(space.tuning.audit === false ? Infinity : 0);
    this.#witnesses = actions.map(() => []);
  }

  /** Each enabled action is as likely as any other. False in a terminal state. */
  findAny(vector: Int32Array, rng: Rng): boolean {
    this.#enter(rng);
    for (this.#actions.reset(this.#visits.length); this.#actions.left > 0; ) {
      if (this.#findBranch(this.#actions.draw(rng), vector)) return true;
    }
    return false;
  }

  /** False if the action is not enabled. */
  find(action: number, vector: Int32Array, rng: Rng): boolean {
    this.#enter(rng);
    return this.#findBranch(action, vector);
  }

  /** Turns the source of the latest transition into its successor. */
  applyTo(vector: Int32Array): void {
    const words = this.#words;
    const { derivations } = this.space.transitionCache;
    for (let at = this.#writes + 1, end = at + words[this.#writes] * 2; at < end; at += 2) {
      const slot = words[at];
      const written = words[at + 1];
      vector[slot] = written >= 0 ? written : derivations.apply(~written, vector[slot]);
    }
  }

  /** Repeats the first runs, when any variable outside the state has had time to change. */
  finalAudit(): void {
    const { transitionCache, interpreter } = this.space;
    const { routines, outside } = interpreter.runner;
    const invariants = interpreter.program.properties.flatMap(({ kind }, index) => (kind === 'always' ? index : []));
    this.#witnesses.forEach((witnesses, action) => {
      for (const { vector, picks } of witnesses) {
        transitionCache.leaveState();
        transitionCache.run(action, vector, 0, picks, ENOUGH_TO_RECORD, 0);
        if (action === 0)
          for (const property of invariants) transitionCache.audit(routines.ofProperty(property), vector, 0);
      }
    });
    outside.checkAll();
    transitionCache.refuseIrregularities();
  }

  #enter(rng: Rng): void {
    this.space.trimTrees();
    this.space.transitionCache.leaveState();
    this.#rng = rng;
  }

  /** Goes depth first through the choices, each in a random order, to the first branch that completes. */
  #findBranch(action: number, vector: Int32Array): boolean {
    const { picks } = this;
    this.action = action;
    while (picks.length > 0) picks.pop();
    for (;;) {
      if (this.#visits[action]++ >= this.#auditAt[action]) this.#audit(action, vector);
      if (this.#tryBranch(action, vector)) return true;
      while (picks.length > 0 && this.#choices[picks.length - 1].left === 0) picks.pop();
      if (picks.length === 0) return false;
      picks[picks.length - 1] = this.#choices[picks.length - 1].draw(this.#rng);
    }
  }

  readonly #pick = (depth: number, options: number): number => {
    if (depth < this.picks.length && this.#choices[depth].size !== options) this.#takeBack(depth);
    if (depth === this.picks.length) {
      this.#rngUsed[depth] = this.#rng.used;
      this.#choices[depth] ??= new Deck();
      this.#choices[depth].reset(options);
      this.picks.push(this.#choices[depth].draw(this.#rng));
    }
    return this.picks[depth];
  };

  /** A run that the plain state gave up may have made choices that the real one does not. */
  #takeBack(depth: number): void {
    if (depth < this.#settled || depth >= this.picks.length) return;
    this.picks.length = depth;
    this.#rng.used = this.#rngUsed[depth];
  }

  #tryBranch(action: number, vector: Int32Array): boolean {
    const { transitionCache } = this.space;
    const { trees, derivations } = transitionCache;
    let link = trees.descend(trees.roots[action], vector, 0);
    for (let depth = 0; link > 0; link = trees.descend(link, vector, 0)) {
      const test = trees.words[link];
      const members = isFork(test) ? derivations.branchesOf(test, vector, 0) : undefined;
      if (!isFork(test)) link = trees.child(link, this.#pick(depth++, -test));
      else if (members?.length) link = trees.child(link, members[this.#pick(depth++, members.length)]);
      else link = members ? DISABLED : UNKNOWN;
    }
    if (link === DISABLED) return false;
    if (link !== UNKNOWN) {
      this.#hits[action]++;
      return this.#keep(trees.words[-link], trees.words, LEAF_WRITES - link);
    }
    return (
      this.#run(action, vector, this.#visits[action]) && this.#keep(transitionCache.leaf[0], transitionCache.leaf, 1)
    );
  }

  #keep(effects: number, words: Int32Array, writes: number): true {
    this.effects = effects;
    this.#words = words;
    this.#writes = writes;
    return true;
  }

  #run(action: number, vector: Int32Array, visits: number): boolean {
    const { transitionCache } = this.space;
    transitionCache.runner.chooser = this.#pick;
    this.#settled = this.picks.length;
    try {
      const completed = transitionCache.run(action, vector, 0, NO_PICKS, visits, this.#hits[action]);
      this.#takeBack(transitionCache.runner.picks.length);
      return completed;
    } finally {
      this.#settled = ALL;
      transitionCache.runner.chooser = undefined;
    }
  }

  /** Every early visit is audited, and ever fewer of the later ones. */
  #audit(action: number, vector: Int32Array): void {
    const visits = this.#visits[action];
    this.#auditAt[action] = visits + Math.min(Math.floor(visits / 8), LONGEST_AUDIT_GAP);
    // The tree may not know this branch yet, and then only the second run has something to differ from.
    for (let run = 0; run < 2; run++) this.#run(action, vector, ENOUGH_TO_RECORD);
    const witnesses = this.#witnesses[action];
    if (witnesses.length < WITNESSES_PER_ACTION) witnesses.push({ vector: vector.slice(), picks: [...this.picks] });
  }
}
