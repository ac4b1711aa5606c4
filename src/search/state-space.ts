import type { Derivations } from '../state/derivations.js';
import type { Interpreter } from '../state/interpreter.js';
import { Layout } from '../state/layout.js';
import { firstCut, type ShapeChanged } from '../state/shape.js';
import type { Block } from './block.js';
import { Learner } from './learner.js';
import { Notes } from './notes.js';
import { HIGH, LOW, NOTE, RECORD_WORDS, type Successors, WRITES } from './successors.js';
import { TreeWalker } from './tree-walker.js';
import { DISABLED, LEAF_WRITES, type Trees, UNKNOWN } from './trees.js';
import { DEFAULT_TREE_WORDS, type Tuning } from './tuning.js';
import { Workspace } from './workspace.js';

const NO_PICKS: readonly number[] = [];
const BARE_RUNS = 64;
const LONGEST_AUDIT_GAP = 1 << 15;

/** Every early visit is audited, and ever fewer of the later ones. */
function nextAudit(visits: number): number {
  return visits + 1 + Math.min(Math.floor(visits / 8), LONGEST_AUDIT_GAP);
}

/**
 * The transition relation on state vectors, which every search is built on. A state is `width` words of an array,
 * from `base`. Answers come from the trees where they can, and from user code where they must.
 *
 * Any method may throw `ModelError`, or `ShapeChanged`, after which the search goes on in `widened`.
 */
export class StateSpace {
  readonly width: number;
  readonly learner: Learner;
  /** The state of its block that `expandAll` or `findUnexpected` has reached, for when they throw. */
  position = 0;
  readonly #walker: TreeWalker;
  readonly #trees: Trees;
  readonly #derivations: Derivations;
  readonly #actionCount: number;
  readonly #treeWords: number;
  /** By routine. All actions are visited together, so the first entry of `#visits` stands for them all, and the others are one up. */
  readonly #visits: Float64Array;
  readonly #auditAt: Float64Array;
  /** By routine, besides those that the walker counts. */
  readonly #hits: Float64Array;
  /** By action: how many more misses go straight to `runBare`. */
  readonly #bareRuns: Int32Array;
  #workspace: Workspace | undefined = undefined;
  // The state that is being expanded.
  #states: Int32Array = new Int32Array(0);
  #base = 0;
  #high = 0;
  #low = 0;
  #owner = 0;
  readonly #picks: number[] = [];

  static of(
    interpreter: Interpreter,
    tuning: Tuning = {},
    notes = new Notes(interpreter.runner.routines.count),
  ): StateSpace {
    const states = interpreter.starts.map(({ state }) => state);
    const layout = new Layout(interpreter.store, firstCut(states, interpreter.paths));
    return new StateSpace(interpreter, layout, notes, tuning);
  }

  private constructor(
    readonly interpreter: Interpreter,
    readonly layout: Layout,
    readonly notes: Notes,
    readonly tuning: Tuning,
  ) {
    const { routines } = interpreter.runner;
    this.width = layout.width;
    this.learner = new Learner(interpreter, layout, notes, tuning);
    this.#trees = this.learner.trees;
    this.#derivations = this.learner.derivations;
    this.#actionCount = routines.actionCount;
    this.#treeWords = tuning.treeWords ?? DEFAULT_TREE_WORDS;
    this.#visits = new Float64Array(routines.count + 1);
    this.#auditAt = new Float64Array(routines.count + 1);
    this.#hits = new Float64Array(routines.count);
    this.#bareRuns = new Int32Array(routines.actionCount);
    this.#walker = new TreeWalker(this.#trees, this.#derivations, routines.actionCount, tuning.walksAtOnce);
  }

  get workspace(): Workspace {
    this.#workspace ??= new Workspace(this.layout, this.tuning.blockWords);
    return this.#workspace;
  }

  /** The same space under a coarser cut. Fingerprints and notes stay valid; vectors must be encoded again. */
  widened(change: ShapeChanged): StateSpace {
    this.learner.refuseStrayWrites();
    return new StateSpace(this.interpreter, this.layout.widened(change), this.notes, this.tuning);
  }

  /** Expands states `first` to `limit` of one of the workspace's blocks, into its `successors` and `ends`. */
  expandAll(block: Block, first: number, limit: number): void {
    const { successors: out, ends } = this.workspace;
    const walker = this.#walker;
    const { arena } = this.layout;
    const states = arena.addressOf(block.states, first * this.width);
    const fingerprints = arena.addressOf(block.fingerprints, first * 2);
    this.#trimTrees();
    out.clear();
    ends.fill(0, 0, limit - first);
    for (let done = 0; done < limit - first; ) {
      done = walker.start(states, done, limit - first);
      this.#owner = -1;
      for (let walk = walker.emit(0, fingerprints, out, ends); walk < walker.count; ) {
        walk = walker.emit(this.#finishWalks(walk, block, first, out, ends), fingerprints, out, ends);
      }
    }
    arena.kernel.fillEnds(ends.byteOffset, limit - first);
    this.#auditAmong(0, block.states, first, limit);
    out.leaves = this.#trees.words;
  }

  /** Appends the transitions of a state with the given fingerprint, by action and then by choice. */
  expand(states: Int32Array, base: number, high: number, low: number, out: Successors): void {
    this.#trimTrees();
    this.#enter(states, base, high, low);
    for (let action = 0; action < this.#actionCount; action++) {
      const link = this.#descend(this.#trees.roots[action], states, base);
      if (link !== DISABLED && !(link === UNKNOWN && this.#ranBare(action, out))) this.#follow(action, link, out);
    }
    if (this.#isAuditDue(0)) this.#audit(0, states, base);
  }

  #trimTrees(): void {
    if (this.#trees.wordsInUse > this.#treeWords) this.#trees.clear();
  }

  /** Finishes a walk that the kernel could not, and those after it that left their trees. Gives the next walk. */
  #finishWalks(
    stuck: number,
    { states, fingerprints }: Block,
    first: number,
    out: Successors,
    ends: Int32Array,
  ): number {
    const walker = this.#walker;
    let walk = stuck;
    do {
      const action = walker.actionOf(walk);
      const owner = walker.ownerOf(walk);
      if (owner !== this.#owner) {
        const at = first + owner;
        this.position = at;
        this.#owner = owner;
        this.#enter(states, at * this.width, fingerprints[at * 2], fingerprints[at * 2 + 1]);
      }
      if (!walker.leftTree(walk) || !this.#ranBare(action, out)) {
        // The tree may have learnt more since the walk.
        const link = this.#descend(this.#trees.roots[action], states, this.#base);
        if (link !== DISABLED) this.#follow(action, link, out);
      }
      ends[owner] = out.count;
    } while (++walk < walker.count && walker.leftTree(walk));
    return walk;
  }

  #ranBare(action: number, out: Successors): boolean {
    const { learner } = this;
    // Asking the policy is not free either, so its answer stands for a while.
    if (--this.#bareRuns[action] < 0) {
      this.#bareRuns[action] = learner.prefersBare(action, this.#visits[0], this.#hitsOf(action)) ? BARE_RUNS : 0;
      if (this.#bareRuns[action] === 0) return false;
    }
    const completed = learner.runBare(action, this.#states, this.#base);
    if (completed === undefined) this.#bareRuns[action] = 0;
    if (completed) this.#append(action, learner.leaf, 1, out);
    return completed !== undefined;
  }

  #hitsOf(action: number): number {
    return this.#hits[action] + this.#walker.hitsOf(action);
  }

  /** Runs a property or `path_end`, and gives its note, or -1 for a property that is false. */
  evaluate(routine: number, states: Int32Array, base: number): number {
    const note = this.#noteOf(routine, states, base, false);
    if (this.#isAuditDue(routine + 1)) this.#audit(routine + 1, states, base);
    return note;
  }

  /** The first of states `first` to `limit` in which a property is not `expected`, or else `limit`. */
  findUnexpected(routine: number, expected: boolean, states: Int32Array, first: number, limit: number): number {
    const { doubtful } = this.#walker;
    const count = this.#walker.findDoubtful(routine, expected, states, first, limit - first);
    this.#hits[routine] += limit - first - count;
    let found = limit;
    // An `always` runs on every state, so that none can hide a throw; a `sometimes` is done with at its first witness.
    for (let index = 0; index < count && (expected || found === limit); index++) {
      this.position = first + doubtful[index];
      const holds =
        this.#noteOf(routine, states, this.position * this.width, this.#walker.leftTree(doubtful[index])) >= 0;
      if (holds !== expected) found = Math.min(found, this.position);
    }
    this.#auditAmong(routine + 1, states, first, expected ? limit : Math.min(limit, found + 1));
    return found;
  }

  #noteOf(routine: number, states: Int32Array, base: number, leftTree: boolean): number {
    const { learner } = this;
    const visits = this.#visits[routine + 1];
    // Only a tree that is still learning is worth a second walk.
    const skipsTree = leftTree && !learner.wouldRecord(routine, visits, this.#hits[routine]);
    const link = skipsTree ? UNKNOWN : this.#descend(this.#trees.roots[routine], states, base);
    if (link !== UNKNOWN) {
      this.#hits[routine]++;
      return link === DISABLED ? -1 : this.#trees.words[-link];
    }
    learner.leaveState();
    const completed = learner.run(routine, states, base, NO_PICKS, visits, this.#hits[routine]);
    return completed ? learner.leaf[0] : -1;
  }

  /** Whether a routine has run, and read nothing. */
  isConstant(routine: number): boolean {
    return this.#trees.roots[routine] < 0;
  }

  #isAuditDue(counter: number): boolean {
    const visits = this.#visits[counter]++;
    if (visits < this.#auditAt[counter]) return false;
    this.#auditAt[counter] = nextAudit(visits);
    return true;
  }

  /** Counts a visit to each of these states, and audits those that are due. */
  #auditAmong(counter: number, states: Int32Array, first: number, limit: number): void {
    for (let at = first; at < limit; at++) {
      const skipped = Math.min(limit - at, this.#auditAt[counter] - this.#visits[counter]);
      this.#visits[counter] += skipped;
      at += skipped;
      if (at === limit || !this.#isAuditDue(counter)) break;
      this.position = at;
      this.#audit(counter, states, at * this.width);
    }
  }

  #audit(counter: number, states: Int32Array, base: number): void {
    if (counter > 0) this.learner.audit(counter - 1, states, base);
    else for (let action = 0; action < this.#actionCount; action++) this.learner.audit(action, states, base);
  }

  #enter(states: Int32Array, base: number, high: number, low: number): void {
    this.learner.leaveState();
    this.#states = states;
    this.#base = base;
    this.#high = high;
    this.#low = low;
    if (this.#picks.length > 0) this.#picks.length = 0;
  }

  /** Walks down to a leaf, a `choose` or the end of what is known. */
  #descend(from: number, states: Int32Array, base: number): number {
    const { words } = this.#trees;
    const { width } = this;
    let link = from;
    while (link > 0) {
      const test = words[link];
      if (test < 0) break;
      const result = test < width ? states[base + test] : this.#probe(test - width, states, base);
      link = result < words[link + 1] ? words[link + 2 + result] : this.#trees.sparseChild(link, result);
    }
    return link;
  }

  #probe(derivation: number, states: Int32Array, base: number): number {
    return this.#derivations.apply(derivation, states[base + this.#derivations.slots[derivation]]);
  }

  #follow(action: number, link: number, out: Successors): void {
    if (link < 0) {
      this.#hits[action]++;
      this.#append(this.#trees.words[-link], this.#trees.words, LEAF_WRITES - link, out);
    } else if (link === UNKNOWN) this.#runBranches(action, out);
    else this.#fork(action, link, out);
  }

  #fork(action: number, node: number, out: Successors): void {
    const options = this.#trees.words[node + 1];
    for (let pick = 0; pick < options; pick++) {
      const link = this.#descend(this.#trees.words[node + 2 + pick], this.#states, this.#base);
      if (link === DISABLED) continue;
      this.#picks.push(pick);
      this.#follow(action, link, out);
      this.#picks.pop();
    }
  }

  /** Runs user code for every branch that starts with the current picks. */
  #runBranches(action: number, out: Successors): void {
    const { learner } = this;
    const fixed = this.#picks.length;
    for (let picks: number[] | undefined = this.#picks; picks; picks = learner.runner.nextPicks(fixed)) {
      if (learner.run(action, this.#states, this.#base, picks, this.#visits[0], this.#hitsOf(action))) {
        this.#append(learner.leaf[0], learner.leaf, 1, out);
      }
    }
  }

  #append(note: number, words: Int32Array, start: number, out: Successors): void {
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
      const { keys } = this.layout;
      const oldKey = keys[slot] + old * 2;
      const newKey = keys[slot] + id * 2;
      high ^= keys[oldKey] ^ keys[newKey];
      low ^= keys[oldKey + 1] ^ keys[newKey + 1];
      writes[end++] = slot;
      writes[end++] = id;
    }
    out.owners[out.count] = this.#owner;
    const record = out.count++ * RECORD_WORDS;
    records[record + NOTE] = note;
    records[record + HIGH] = high;
    records[record + LOW] = low;
    records[record + WRITES] = end > first + 1 ? first : 0;
    writes[first] = (end - first) >> 1;
    out.writesEnd = end;
  }
}
