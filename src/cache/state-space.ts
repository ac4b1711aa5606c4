import type { Interpreter } from '../execute/interpreter.js';
import { Layout } from '../execute/slots/layout.js';
import { firstSplit, type ShapeChanged } from '../execute/slots/shape.js';
import { ALL_ACTIONS, Visits } from './audit-schedule.js';
import type { Block } from './block.js';
import { Crowding } from './crowding.js';
import { Expander } from './expander.js';
import { BareRuns } from './fallback/bare-runs.js';
import { EffectsTable } from './run-effects.js';
import type { Successors } from './successors.js';
import { TransitionCache } from './transition-cache.js';
import { type Expectation, TreeWalker } from './tree-walker.js';
import { DISABLED, type Trees, UNKNOWN } from './trees.js';
import { DEFAULT_TREE_WORDS, type Tuning } from './tuning.js';
import { Workspace } from './workspace.js';

const NO_PICKS: readonly number[] = [];

/** What one thread has learnt that spares another the time. */
export interface Experience {
  visits: number[];
  /** The routines whose trees hardly ever hit, each with the runs that were recorded to find that out. */
  futile: [routine: number, recorded: number][];
}

const FUTILE_RUNS_PER_HIT = 16;

/**
 * The transition relation on state vectors, which every search is built on. A state is `width` words of an array,
 * from `base`. Answers come from the trees where they can, and from user code where they must.
 *
 * Any method may throw `ModelError`, or `ShapeChanged`, after which the search goes on in `widened`.
 */
export class StateSpace {
  readonly width: number;
  readonly transitionCache: TransitionCache;
  /** The state of its block that `expandAll` or `findUnexpected` has reached, for when they throw. */
  position = 0;
  readonly #walker: TreeWalker;
  readonly #trees: Trees;
  readonly #expander: Expander;
  readonly #bareRuns: BareRuns;
  readonly #visits: Visits;
  readonly #crowding: Crowding;
  readonly #actionCount: number;
  readonly #treeWords: number;
  /** By routine that is no action. */
  readonly #hits: Float64Array;
  #workspace: Workspace | undefined = undefined;

  static of(
    interpreter: Interpreter,
    tuning: Tuning = {},
    effectsTable = new EffectsTable(interpreter.runner.routines.count),
  ): StateSpace {
    const states = interpreter.starts.map(({ state }) => state);
    const layout = new Layout(interpreter.store, firstSplit(states, interpreter.paths, interpreter.orders.root));
    return new StateSpace(interpreter, layout, effectsTable, tuning);
  }

  private constructor(
    readonly interpreter: Interpreter,
    readonly layout: Layout,
    readonly effectsTable: EffectsTable,
    readonly tuning: Tuning,
  ) {
    const { routines } = interpreter.runner;
    this.width = layout.width;
    this.transitionCache = new TransitionCache(interpreter, layout, effectsTable, tuning);
    this.#trees = this.transitionCache.trees;
    this.#actionCount = routines.actionCount;
    this.#treeWords = tuning.treeWords ?? DEFAULT_TREE_WORDS;
    this.#crowding = new Crowding(this.transitionCache.derivations, tuning);
    this.#visits = new Visits(routines.count);
    this.#hits = new Float64Array(routines.count);
    this.#walker = new TreeWalker(
      this.#trees,
      this.transitionCache.derivations,
      routines.actionCount,
      tuning.walksAtOnce,
    );
    this.#bareRuns = new BareRuns(this.transitionCache, this.#walker);
    this.#expander = new Expander(this.transitionCache, this.#walker, this.#visits);
  }

  get workspace(): Workspace {
    this.#workspace ??= new Workspace(this.layout, this.tuning.blockWords);
    return this.#workspace;
  }

  get experience(): Experience {
    const futile = this.transitionCache.policies.flatMap(({ hasRunPlain, recorded }, routine): Experience['futile'] => {
      const hits = routine < this.#actionCount ? this.#expander.hitsOf(routine) : this.#hits[routine];
      return hasRunPlain && hits * FUTILE_RUNS_PER_HIT < this.interpreter.profile.runs[routine]
        ? [[routine, recorded]]
        : [];
    });
    return { visits: this.#visits.counts, futile };
  }

  learnFrom({ visits, futile }: Experience): void {
    this.#visits.resume(visits);
    for (const [routine, recorded] of futile) this.transitionCache.policies[routine].recorded = recorded;
  }

  /** The same space under a coarser split. Fingerprints and effects stay valid; vectors must be encoded again. */
  widened(change: ShapeChanged): StateSpace {
    this.transitionCache.refuseIrregularities();
    return new StateSpace(this.interpreter, this.layout.widened(change), this.effectsTable, this.tuning);
  }

  /** By position in the batch: 1 for a state that `markCut` found outside the constraint. */
  get cut(): Uint8Array {
    return this.#walker.cut;
  }

  /** Finds the states that `expandAll` is to leave alone, and gives their number. */
  markCut(states: Int32Array, first: number, limit: number): number {
    const { constraint } = this.interpreter.runner.routines;
    if (constraint === undefined) return 0;
    const { cut, doubtful } = this.#walker;
    const count = this.#findDoubtful(constraint, true, states, first, limit);
    let marked = 0;
    cut.fill(0);
    for (let index = 0; index < count; index++) {
      if (this.#holdsAt(constraint, states, first, doubtful[index])) continue;
      cut[doubtful[index]] = 1;
      marked++;
    }
    this.#visit(constraint, states, first, limit);
    return marked;
  }

  /** Whether one state is outside the constraint. */
  isCut(states: Int32Array, base: number): boolean {
    const { constraint } = this.interpreter.runner.routines;
    return constraint !== undefined && this.evaluate(constraint, states, base) < 0;
  }

  /** Expands states `first` to `limit` of one of the workspace's blocks, into its `successors` and `ends`. */
  expandAll(block: Block, first: number, limit: number): void {
    const { successors: out, ends } = this.workspace;
    const walker = this.#walker;
    const { arena } = this.layout;
    const states = arena.addressOf(block.states, first * this.width);
    const fingerprints = arena.addressOf(block.fingerprints, first * 2);
    this.#crowding.splitCrowded();
    this.trimTrees();
    out.clear();
    ends.fill(0, 0, limit - first);
    for (let done = 0; done < limit - first; ) {
      done = walker.start(states, done, limit - first);
      // Walks below `tried` have had their chance of a bare run.
      for (let walk = walker.emit(0, fingerprints, out, ends), tried = 0; walk < walker.count; ) {
        if (walk >= tried) tried = this.#runBare(walk, block, first);
        else walk = this.#finishWalks(walk, tried, block, first);
        walk = walker.emit(walk, fingerprints, out, ends);
      }
    }
    walker.settleHits();
    arena.kernel.fillEnds(ends.byteOffset, limit - first);
    this.#visit(ALL_ACTIONS, block.states, first, limit);
    out.leaves = this.#trees.words;
  }

  /** Lets other kernels judge and expand states, until any other method here is called. */
  publish(brief: Int32Array, expectations: readonly Expectation[], judgesTerminal: boolean): void {
    this.#walker.publish(brief, expectations, this.interpreter.runner.routines.constraint, judgesTerminal);
  }

  takeHits(counted: Int32Array): void {
    this.#walker.takeHits(counted);
  }

  /** Counts states that other kernels expanded, and judged by these properties. True if an audit is now due. */
  countVisits(properties: readonly number[], states: number): boolean {
    const { constraint = [] } = this.interpreter.runner.routines;
    let isDue = this.#visits.countUnaudited(ALL_ACTIONS, states);
    for (const routine of properties.concat(constraint)) {
      this.#hits[routine] += states;
      isDue = this.#visits.countUnaudited(routine, states) || isDue;
    }
    return isDue;
  }

  /** Appends the transitions of a state with the given fingerprint, by action and then by choice. */
  expand(states: Int32Array, base: number, high: number, low: number, out: Successors): void {
    this.trimTrees();
    this.#expander.enter(states, base, high, low, 0);
    for (let action = 0; action < this.#actionCount; action++) this.#expander.expand(action, out);
    this.visit(ALL_ACTIONS, states, base);
  }

  /** Drops the trees if they are too large, so call it only while nothing points into them. */
  trimTrees(): void {
    if (this.#trees.wordsInUse > this.#treeWords) this.#trees.clear();
  }

  #runBare(stuck: number, block: Block, first: number): number {
    if (!this.transitionCache.plainState) return this.#walker.count;
    try {
      return this.#bareRuns.endWalks(stuck, block, first, this.#visits.ofActions, this.#expander.hitsOf);
    } finally {
      this.position = first + this.#bareRuns.owner;
    }
  }

  /** Finishes a walk that the kernel could not, and those up to `limit` that left their trees too. Gives the next walk. */
  #finishWalks(stuck: number, limit: number, { states, fingerprints }: Block, first: number): number {
    const { successors: out, ends } = this.workspace;
    const walker = this.#walker;
    const expander = this.#expander;
    let walk = stuck;
    let entered = -1;
    do {
      const owner = walker.ownerOf(walk);
      if (owner !== entered) {
        entered = owner;
        const at = first + owner;
        this.position = at;
        expander.enter(states, at * this.width, fingerprints[at * 2], fingerprints[at * 2 + 1], owner);
      }
      expander.expand(walker.actionOf(walk), out);
      ends[owner] = out.count;
    } while (++walk < limit && walker.leftTree(walk));
    return walk;
  }

  /** Runs a property or `path_end`, and gives its effects, or -1 for a property that is false. */
  evaluate(routine: number, states: Int32Array, base: number): number {
    const effects = this.#effectsOf(routine, states, base, false);
    this.visit(routine, states, base);
    return effects;
  }

  /** The first of states `first` to `limit` in which a property is not `expected`, or else `limit`. */
  findUnexpected(routine: number, expected: boolean, states: Int32Array, first: number, limit: number): number {
    const { doubtful } = this.#walker;
    const count = this.#findDoubtful(routine, expected, states, first, limit);
    let found = limit;
    // An `always` runs on every state, so that none can hide a throw; a `sometimes` is done with at its first witness.
    for (let index = 0; index < count && (expected || found === limit); index++) {
      if (this.#holdsAt(routine, states, first, doubtful[index]) !== expected) found = Math.min(found, this.position);
    }
    this.#visit(routine, states, first, expected ? limit : Math.min(limit, found + 1));
    return found;
  }

  #findDoubtful(routine: number, expected: boolean, states: Int32Array, first: number, limit: number): number {
    const count = this.#walker.findDoubtful(routine, expected, states, first, limit - first);
    this.#hits[routine] += limit - first - count;
    return count;
  }

  #holdsAt(routine: number, states: Int32Array, first: number, index: number): boolean {
    this.position = first + index;
    if (this.#walker.foundFalse(index)) {
      this.#hits[routine]++;
      return false;
    }
    return this.#effectsOf(routine, states, this.position * this.width, this.#walker.leftTree(index)) >= 0;
  }

  #effectsOf(routine: number, states: Int32Array, base: number, leftTree: boolean): number {
    const { transitionCache } = this;
    const visits = this.#visits.of(routine);
    if (leftTree && transitionCache.policies[routine].bareAfter(visits, this.#hits[routine]) <= 0) {
      const holds = this.#bareRuns.holds(routine, states, base);
      if (holds !== undefined) return holds ? routine : -1;
    }
    // Only a tree that is still learning is worth a second walk.
    const skipsTree = leftTree && !transitionCache.wouldRecord(routine, visits, this.#hits[routine]);
    const link = skipsTree ? UNKNOWN : this.#trees.descend(this.#trees.roots[routine], states, base);
    if (link !== UNKNOWN) {
      this.#hits[routine]++;
      return link === DISABLED ? -1 : this.#trees.words[-link];
    }
    transitionCache.leaveState();
    const completed = transitionCache.run(routine, states, base, NO_PICKS, visits, this.#hits[routine]);
    return completed ? transitionCache.leaf[0] : -1;
  }

  /** Whether a routine has run, and read nothing. */
  isConstant(routine: number): boolean {
    return this.#trees.roots[routine] < 0;
  }

  /** Counts a visit to each of these states, and audits those that are due. */
  #visit(routine: number, states: Int32Array, first: number, limit: number): void {
    const visits = this.#visits;
    for (
      let at = visits.countToAudit(routine, first, limit);
      at < limit;
      at = visits.countToAudit(routine, at + 1, limit)
    ) {
      this.position = at;
      if (routine !== ALL_ACTIONS || this.cut[at - first] === 0) this.#audit(routine, states, at * this.width);
    }
  }

  /** Counts a visit to one state, and audits it if that is due. */
  visit(routine: number, states: Int32Array, base: number): void {
    if (this.#visits.countToAudit(routine, 0, 1) === 0) this.#audit(routine, states, base);
  }

  #audit(routine: number, states: Int32Array, base: number): void {
    if (routine !== ALL_ACTIONS) this.transitionCache.audit(routine, states, base);
    else for (let action = 0; action < this.#actionCount; action++) this.transitionCache.audit(action, states, base);
  }
}
