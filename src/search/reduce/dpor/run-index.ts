import type { StateSpace } from '../../../cache/state-space.js';
import { DISABLED, type Trees, UNKNOWN } from '../../../cache/trees.js';
import { DEFAULT_TREE_WORDS } from '../../../cache/tuning.js';
import { lengthUses } from '../../../execute/lengths/length-uses.js';
import { grown } from '../../../support/growth.js';
import { Dependencies } from './cached/dependencies.js';
import { PossibleReads } from './cached/possible-reads.js';
import type { Run } from './footprint.js';
import { Footprints } from './footprints.js';

/** A run on the heap takes about this many words. */
const RUN_WORDS = 64;
/** The parent of a tree's root. The edge from there is the routine's number. */
export const ROOT = 0;

export type SearchKind = 'cached' | 'stateless' | 'unreduced';

/**
 * Gives each end of the transition cache's trees its footprint. A completed run is filed under its leaf. A false guard
 * has none, so it is filed under the last node that it passed: what it read is the way there.
 */
export class RunIndex {
  readonly trees: Trees;
  readonly footprints: Footprints;
  /** Only a search with a cache fills these. */
  readonly dependencies: Dependencies;
  /** How many runs of user code were recorded. */
  misses = 0;
  /** The fingerprint that the latest call of `follow` gave. */
  high = 0;
  low = 0;
  /** By routine for a root that is DISABLED, and then by position in the trees: a place in `#runs`, or zero. */
  #places: Int32Array = new Int32Array(0);
  #runs: (Run | undefined)[] = [undefined];
  readonly #picks: number[] = [];
  readonly #possibleReads: PossibleReads | undefined;
  readonly #branches = new Map<string, number>();

  constructor(
    readonly space: StateSpace,
    kind: SearchKind,
  ) {
    this.trees = space.transitionCache.trees;
    this.dependencies = new Dependencies(this.trees.roots.length);
    this.footprints = new Footprints(space);
    this.#possibleReads = kind === 'cached' ? new PossibleReads(space, this.footprints) : undefined;
    if (kind !== 'unreduced') space.transitionCache.recorder.lengthUses = lengthUses;
  }

  /** Forgets the trees if they are too large. Runs stay valid, but nodes do not. */
  trim(): void {
    const words = this.trees.wordsInUse * 2 + this.#runs.length * RUN_WORDS;
    if (words <= (this.space.tuning.treeWords ?? DEFAULT_TREE_WORDS)) return;
    this.trees.clear();
    this.#places.fill(0);
    this.#runs = [undefined];
    this.footprints.clear();
    this.#possibleReads?.clear();
  }

  linkAt(parent: number, via: number): number {
    return parent === ROOT ? this.trees.roots[via] : this.trees.child(parent, via);
  }

  /** The run at the end of an edge, unless it is still to be learnt. */
  runAt(routine: number, parent: number, link: number): Run | undefined {
    const key = this.#keyOf(routine, parent, link);
    return link !== UNKNOWN && key < this.#places.length ? this.#runs[this.#places[key]] : undefined;
  }

  /** What a test gives for a content of its slot. */
  resultOf(test: number, id: number): number {
    const { width, transitionCache } = this.space;
    return test < width ? id : transitionCache.derivations.apply(test - width, id);
  }

  /** Puts each of a routine's runs in a state into `out` from `count` on, and gives the new count. */
  collect(routine: number, states: Int32Array, base: number, out: Run[], count: number): number {
    // User code that threw may have left some.
    if (this.#picks.length > 0) this.#picks.length = 0;
    return this.#descend(routine, ROOT, routine, states, base, out, count);
  }

  /** Runs user code for every branch that starts with these picks. */
  learn(routine: number, prefix: readonly number[], states: Int32Array, base: number): void {
    const { transitionCache } = this.space;
    const { runner } = transitionCache;
    for (let picks: readonly number[] | undefined = prefix; picks; ) {
      const completed = transitionCache.run(routine, states, base, picks, 0, 0);
      picks = runner.nextPicks(prefix.length);
      this.#file(routine, completed ? transitionCache.leaf[0] : -1, states, base);
      this.misses++;
    }
  }

  /** Sets `high` and `low` to the fingerprint of the state that a run leads to. */
  follow({ writes }: Run, states: Int32Array, base: number, high: number, low: number): void {
    const { layout, transitionCache } = this.space;
    this.high = high;
    this.low = low;
    for (let at = 0; at < writes.length; at += 2) {
      const slot = writes[at];
      const old = states[base + slot];
      const id = writes[at + 1] >= 0 ? writes[at + 1] : transitionCache.derivations.apply(~writes[at + 1], old);
      const { keys } = layout;
      const oldKey = keys[slot] + old * 2;
      const newKey = keys[slot] + id * 2;
      this.high ^= keys[oldKey] ^ keys[newKey];
      this.low ^= keys[oldKey + 1] ^ keys[newKey + 1];
    }
  }

  /** Writes the state that a run leads to. */
  apply({ writes }: Run, states: Int32Array, base: number, into: Int32Array, intoBase: number): void {
    const { width, transitionCache } = this.space;
    for (let slot = 0; slot < width; slot++) into[intoBase + slot] = states[base + slot];
    for (let at = 0; at < writes.length; at += 2) {
      const id = writes[at + 1];
      into[intoBase + writes[at]] = id >= 0 ? id : transitionCache.derivations.apply(~id, states[base + writes[at]]);
    }
  }

  /** What a run that writes a slot leaves in it. */
  applyTo({ writes }: Run, slot: number, old: number): number {
    let at = 0;
    while (writes[at] !== slot) at += 2;
    return writes[at + 1] >= 0 ? writes[at + 1] : this.space.transitionCache.derivations.apply(~writes[at + 1], old);
  }

  #keyOf(routine: number, parent: number, link: number): number {
    if (link < DISABLED) return this.trees.roots.length - link;
    return parent === ROOT ? routine : this.trees.roots.length + parent;
  }

  #descend(
    routine: number,
    from: number,
    via: number,
    states: Int32Array,
    base: number,
    out: Run[],
    count: number,
  ): number {
    const { trees } = this;
    const { words } = trees;
    let parent = from;
    let link = this.linkAt(from, via);
    while (link > 0 && words[link] >= 0) {
      parent = link;
      link = trees.child(parent, this.resultOf(words[parent], states[base + this.footprints.slotOf(words[parent])]));
    }
    if (link <= 0) {
      const run = this.runAt(routine, parent, link);
      if (run) {
        out[count] = run;
        return count + 1;
      }
      this.learn(routine, this.#picks, states, base);
      return this.#descend(routine, from, via, states, base, out, count);
    }
    let end = count;
    for (let pick = 0, options = -words[link]; pick < options; pick++) {
      this.#picks.push(pick);
      end = this.#descend(routine, link, pick, states, base, out, end);
      this.#picks.pop();
    }
    return end;
  }

  /** Files the recorder's latest run, which the trees have by now. It may run user code. */
  #file(routine: number, effects: number, states: Int32Array, base: number): void {
    const { recorder, runner } = this.space.transitionCache;
    let parent = ROOT;
    let link = this.linkAt(ROOT, routine);
    for (let at = 1; at < recorder.reads.length; at += 2) {
      parent = link;
      link = this.linkAt(parent, recorder.reads[at]);
    }
    if (this.runAt(routine, parent, link)) return;
    const name = `${routine} ${runner.picks}`;
    if (!this.#branches.has(name)) this.#branches.set(name, this.#branches.size);
    const branch = this.#branches.get(name) as number;
    const footprint = this.footprints.ofLatestRun(routine, states, base, effects >= 0);
    const run = { routine, branch, effects, footprint, writes: recorder.writes.slice() };
    const reads = this.#possibleReads?.ofLatestRun(routine, states, base);
    if (reads) {
      this.dependencies.add({ routine, reads, writes: footprint.writes });
      this.dependencies.addAwaited(footprint);
    }
    const key = this.#keyOf(routine, parent, link);
    if (key >= this.#places.length) this.#places = grown(this.#places, key + 1);
    this.#places[key] = this.#runs.push(run) - 1;
  }
}
