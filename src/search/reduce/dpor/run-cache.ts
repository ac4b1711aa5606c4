import type { StateSpace } from '../../../cache/state-space.js';
import { DEFAULT_TREE_WORDS } from '../../../cache/tuning.js';
import { Footprint, type Run, WHOLE } from './footprint.js';

const DENSE_RESULTS = 32;
/** A node on the heap takes about this many words. */
const NODE_WORDS = 48;
const NO_PICKS: readonly number[] = [];

/** An inner node has a test, as `Recorder` numbers them. A leaf has a run. */
export class Node {
  readonly #dense: (Node | undefined)[] = [];
  #sparse: Map<number, Node> | undefined = undefined;

  constructor(
    readonly test: number,
    /** The choices made above this node. */
    readonly picks: readonly number[],
    readonly run: Run | undefined,
  ) {}

  child(result: number): Node | undefined {
    if (result < this.#dense.length) return this.#dense[result];
    return this.#sparse?.get(result);
  }

  attach(result: number, child: Node): void {
    if (result < DENSE_RESULTS) this.#dense[result] = child;
    else this.#sparse = (this.#sparse ?? new Map()).set(result, child);
  }
}

/**
 * Decision trees whose leaves keep their footprints, false guards included. The transition cache's own trees have no room for
 * those, but every run goes into them too, which is what catches a model that is not deterministic.
 */
export class RunCache {
  /** How many runs of user code were recorded. */
  misses = 0;
  /** The fingerprint that the latest call of `follow` gave. */
  high = 0;
  low = 0;
  #roots: (Node | undefined)[] = [];
  #nodes = 0;
  readonly #footprints = new Map<string, Footprint>();
  readonly #branches = new Map<string, number>();

  constructor(
    readonly space: StateSpace,
    readonly onFootprint: (footprint: Footprint) => void,
  ) {}

  /** Forgets the trees if they are too large. Runs stay valid, but nodes do not. */
  trim(): void {
    if (this.#nodes * NODE_WORDS <= (this.space.tuning.treeWords ?? DEFAULT_TREE_WORDS)) return;
    this.#roots = [];
    this.#nodes = 0;
    this.#footprints.clear();
    this.space.transitionCache.trees.clear();
  }

  root(routine: number): Node | undefined {
    return this.#roots[routine];
  }

  /** The slot that a test reads. */
  slotOf(test: number): number {
    const { width, transitionCache } = this.space;
    return test < width ? test : transitionCache.derivations.slots[test - width];
  }

  /** The result of a test whose slot holds `id`. */
  resultOf(test: number, id: number): number {
    const { width, transitionCache } = this.space;
    return test < width ? id : transitionCache.derivations.apply(test - width, id);
  }

  /** Puts each of a routine's runs in a state into `out` from `count` on, and gives the new count. */
  collect(routine: number, states: Int32Array, base: number, out: Run[], count: number): number {
    if (this.#roots[routine] === undefined) this.learn(routine, NO_PICKS, states, base);
    return this.#descend(routine, this.#roots[routine] as Node, states, base, out, count);
  }

  /** Runs user code for every branch that starts with these picks. */
  learn(routine: number, prefix: readonly number[], states: Int32Array, base: number): void {
    const { transitionCache } = this.space;
    for (
      let picks: readonly number[] | undefined = prefix;
      picks;
      picks = transitionCache.runner.nextPicks(prefix.length)
    ) {
      const completed = transitionCache.run(routine, states, base, picks, 0, 0);
      this.#insert(routine, completed ? transitionCache.leaf[0] : -1);
      this.misses++;
    }
  }

  /** Sets `high` and `low` to the fingerprint of the state that a run leads to. */
  follow({ effects }: Run, states: Int32Array, base: number, high: number, low: number): void {
    const { layout, transitionCache } = this.space;
    this.high = high;
    this.low = low;
    for (let at = 0; at < effects.length; at += 2) {
      const slot = effects[at];
      const old = states[base + slot];
      const id = effects[at + 1] >= 0 ? effects[at + 1] : transitionCache.derivations.apply(~effects[at + 1], old);
      const { keys } = layout;
      const oldKey = keys[slot] + old * 2;
      const newKey = keys[slot] + id * 2;
      this.high ^= keys[oldKey] ^ keys[newKey];
      this.low ^= keys[oldKey + 1] ^ keys[newKey + 1];
    }
  }

  /** Writes the state that a run leads to. */
  apply({ effects }: Run, states: Int32Array, base: number, into: Int32Array, intoBase: number): void {
    const { width, transitionCache } = this.space;
    for (let slot = 0; slot < width; slot++) into[intoBase + slot] = states[base + slot];
    for (let at = 0; at < effects.length; at += 2) {
      const id = effects[at + 1];
      into[intoBase + effects[at]] = id >= 0 ? id : transitionCache.derivations.apply(~id, states[base + effects[at]]);
    }
  }

  #descend(routine: number, from: Node, states: Int32Array, base: number, out: Run[], count: number): number {
    const { width } = this.space;
    let node = from;
    while (node.run === undefined && node.test >= 0) {
      const { test } = node;
      const result = test < width ? states[base + test] : this.resultOf(test, states[base + this.slotOf(test)]);
      const child = node.child(result);
      if (child === undefined) this.learn(routine, node.picks, states, base);
      else node = child;
    }
    if (node.run !== undefined) {
      out[count] = node.run;
      return count + 1;
    }
    let end = count;
    for (let pick = 0; pick < -node.test; pick++) {
      end = this.#descend(routine, node.child(pick) as Node, states, base, out, end);
    }
    return end;
  }

  /** Adds the recorder's latest run. */
  #insert(routine: number, note: number): void {
    const { reads } = this.space.transitionCache.recorder;
    let picks = NO_PICKS;
    let parent: Node | undefined;
    for (let at = 0; at <= reads.length; at += 2) {
      let node: Node | undefined = parent ? parent.child(reads[at - 1]) : this.#roots[routine];
      if (node === undefined) {
        node = at < reads.length ? new Node(reads[at], picks, undefined) : new Node(0, picks, this.#run(routine, note));
        this.#nodes += node.run ? 3 : 1;
        if (parent) parent.attach(reads[at - 1], node);
        else this.#roots[routine] = node;
      }
      if (reads[at] < 0) picks = [...picks, reads[at + 1]];
      parent = node;
    }
  }

  #run(routine: number, note: number): Run {
    const { recorder, runner } = this.space.transitionCache;
    const name = `${routine} ${runner.picks}`;
    if (!this.#branches.has(name)) this.#branches.set(name, this.#branches.size);
    const branch = this.#branches.get(name) as number;
    return { routine, branch, note, footprint: this.#footprint(routine), effects: recorder.writes.slice() };
  }

  #footprint(routine: number): Footprint {
    const { width, transitionCache } = this.space;
    const [reads, writes]: number[][] = [[], []];
    const tests = transitionCache.recorder.reads;
    for (let at = 0; at < tests.length; at += 2) {
      if (tests[at] >= 0) reads.push(this.slotOf(tests[at]), this.#partsOf(tests[at] - width));
    }
    const effects = transitionCache.recorder.writes;
    for (let at = 0; at < effects.length; at += 2) writes.push(effects[at], this.#partsOf(~effects[at + 1]));
    const name = `${routine} ${reads} ${writes}`;
    let footprint = this.#footprints.get(name);
    if (!footprint) {
      footprint = new Footprint(routine, reads, writes);
      this.#footprints.set(name, footprint);
      this.onFootprint(footprint);
    }
    return footprint;
  }

  /** A negative number stands for no derivation: the slot itself. */
  #partsOf(derivation: number): number {
    const keys = derivation < 0 ? undefined : this.space.transitionCache.derivations.keys[derivation];
    return keys ? keys.reduce((parts, key) => parts | (1 << key.low), 0) : WHOLE;
  }
}
