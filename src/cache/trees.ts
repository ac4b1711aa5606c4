import { type Derivations, foldTest, isFold, isFork } from '../execute/slots/derivations.js';
import type { Layout } from '../execute/slots/layout.js';

/*
 * One decision tree per routine, all in one array of words. A link is UNKNOWN, DISABLED, the position of an inner
 * node, or the negated position of a leaf.
 *
 *   inner node   test, size, then `size` links by result; links for larger results are in the sparse table
 *   leaf         effects, two words of fingerprint change, where its writes are, count, then `count` pairs of a slot
 *                and its new id or complemented edit
 *
 * A leaf is settled if its path read every slot that it writes. Its first four words are then a record as in
 * `Successors`, but for the source's fingerprint. Any other leaf has no change, and UNSETTLED for where.
 *
 * Tests and writes are as `Recorder` lists them. The sparse table is open-addressed, with three words an entry: node,
 * result, link.
 */
export const UNKNOWN = 0;
export const DISABLED = -1;

export const LEAF_HIGH = 1;
export const LEAF_LOW = 2;
export const LEAF_WHERE = 3;
export const LEAF_WRITES = 4;

export const UNSETTLED = 1;
/** The words before this stay blank, so that the kernel can read DISABLED as a leaf. */
const FIRST_POSITION = 8;
const MAX_DENSE_LINKS = 32;
/** As parents, these stand for a routine's root and for that of its body. */
const ROOT = 0;
const BODY = -1;

/** The link that a path ends in, with the node and the result that it is under. */
interface PathEnd {
  parent: number;
  via: number;
  link: number;
  isWhole: boolean;
}

const sparseHash = (node: number, result: number): number => {
  const mixed = Math.imul(node ^ Math.imul(result, 0x85ebca6b), 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
};

/** The entry of the sparse table that holds a link, or else the empty one where it belongs. */
const sparseEntry = (sparse: Int32Array, mask: number, node: number, result: number): number => {
  for (let index = sparseHash(node, result); ; index = (index + 1) | 0) {
    const entry = Math.imul(index & mask, 3);
    if (sparse[entry] === 0 || (sparse[entry] === node && sparse[entry + 1] === result)) return entry;
  }
};

export class Trees {
  readonly layout: Layout;
  words: Int32Array;
  readonly roots: Int32Array;
  /** Goes up whenever a root node gains or loses a dense DISABLED link. */
  rootChanges = 0;
  /** The test whose result was new to the tree at the latest `insert`, if there was one. */
  missedTest: number | undefined = undefined;
  /** By routine: the tree of a body that was recorded apart from its guard. Each true end of the guard links to it. */
  readonly #bodies: Int32Array;
  #used = FIRST_POSITION;
  #scratch = 0;
  #scratchWords = 0;
  #sparse: Int32Array;
  #sparseMask = 15;
  #sparseCount = 0;

  constructor(
    routines: number,
    readonly derivations: Derivations,
  ) {
    const { layout } = derivations;
    this.layout = layout;
    this.roots = layout.arena.words(routines);
    this.#bodies = new Int32Array(routines);
    this.words = layout.arena.words(1024);
    this.#sparse = layout.arena.words(3 * (this.#sparseMask + 1));
    this.#bind();
  }

  get wordsInUse(): number {
    return this.#used - (this.#scratch > 0 ? this.#scratchWords : 0) + this.#sparseCount * 6;
  }

  clear(): void {
    this.roots.fill(UNKNOWN);
    this.#bodies.fill(UNKNOWN);
    this.rootChanges++;
    this.words.fill(0, 0, this.#used);
    this.#sparse.fill(0);
    this.#used = FIRST_POSITION;
    this.#scratch = 0;
    this.#sparseCount = 0;
  }

  /** The position of room for unsettled leaves that belong to no tree. Each call must ask for the same. */
  scratch(words: number): number {
    this.#scratch ||= this.#allocate(words);
    this.#scratchWords = words;
    return this.#scratch;
  }

  /** Its nodes stay as they are, for the walks that are in them. */
  forget(routine: number): void {
    this.roots[routine] = this.#bodies[routine] = UNKNOWN;
    this.rootChanges++;
  }

  /** Walks down to a leaf, a `choose` or the end of what is known. */
  descend(from: number, states: Int32Array, base: number): number {
    const { words, derivations } = this;
    const { width } = this.layout;
    let link = from;
    while (link > 0) {
      const test = words[link];
      let result: number;
      if (test >= width) result = derivations.apply(test - width, states[base + derivations.slots[test - width]]);
      else if (test >= 0) result = states[base + test];
      else if (isFold(test)) result = derivations.foldIn(foldTest(test), states, base);
      else break;
      if (result < 0) return UNKNOWN;
      link = result < words[link + 1] ? words[link + 2 + result] : this.sparseChild(link, result);
    }
    return link;
  }

  child(node: number, result: number): number {
    return result < this.words[node + 1] ? this.words[node + 2 + result] : this.sparseChild(node, result);
  }

  sparseChild(node: number, result: number): number {
    return this.#sparse[sparseEntry(this.#sparse, this.#sparseMask, node, result) + 2];
  }

  /**
   * Adds one run; `effects` is negative if it did not complete. Where an earlier run read the same and went on
   * differently, nothing is added, and the result is that run's writes as far as they are known.
   */
  insert(
    routine: number,
    guardReads: readonly number[] | undefined,
    reads: readonly number[],
    effects: number,
    writes: readonly number[],
    change: readonly number[] | undefined,
  ): number[] | undefined {
    this.missedTest = undefined;
    const guard = guardReads && this.#addPath(ROOT, routine, this.roots[routine], guardReads);
    if (guard && (!guard.isWhole || !this.#mayJoinBody(routine, guard.link))) return this.#writesAt(guard.link);
    const { parent, via, link, isWhole } = guard
      ? this.#addPath(BODY, routine, this.#bodies[routine], reads)
      : this.#addPath(ROOT, routine, this.roots[routine], reads);
    if (!isWhole || (link !== UNKNOWN && !this.#isLeaf(link, effects, writes))) return this.#writesAt(link);
    if (link === UNKNOWN && effects < 0 && reads.length === 2 && via < this.words[parent + 1]) this.rootChanges++;
    if (link === UNKNOWN) this.#link(parent, via, effects < 0 ? DISABLED : this.#addLeaf(effects, writes, change));
    if (guard) this.#link(guard.parent, guard.via, this.#bodies[routine]);
    return undefined;
  }

  /** Follows the reads from a link, and adds the nodes that they lack. It stops where the tree tests something else. */
  #addPath(parent: number, via: number, link: number, reads: readonly number[]): PathEnd {
    const end = { parent, via, link, isWhole: false };
    for (let index = 0; index < reads.length; index += 2) {
      const test = reads[index];
      const result = reads[index + 1];
      const wasKnown = end.link !== UNKNOWN;
      if (wasKnown && (end.link < 0 || this.words[end.link] !== test)) return end;
      const node = wasKnown ? this.#makeRoom(end.link, result) : this.#addNode(test, result);
      if (node !== end.link) this.#link(end.parent, end.via, node);
      end.parent = node;
      end.via = result;
      end.link = this.child(node, result);
      if (wasKnown && end.link === UNKNOWN) this.missedTest = test;
    }
    end.isWhole = true;
    return end;
  }

  /** A guard's path may still lead to where the body's first node was before it moved. That knows less, but nothing wrong. */
  #mayJoinBody(routine: number, link: number): boolean {
    const body = this.#bodies[routine];
    return link === UNKNOWN || link === body || (link > 0 && body > 0 && this.words[link] === this.words[body]);
  }

  #bind(): void {
    const { arena, width } = this.layout;
    arena.kernel.bindTrees(this.words.byteOffset, width, this.#sparse.byteOffset, this.#sparseMask);
  }

  #isLeaf(link: number, effects: number, writes: readonly number[]): boolean {
    if (link >= DISABLED || effects < 0) return link === DISABLED && effects < 0;
    const { words } = this;
    const start = LEAF_WRITES - link;
    const isAlike = words[-link] === effects && words[start] * 2 === writes.length;
    return isAlike && writes.every((word, at) => word === words[start + 1 + at]);
  }

  #writesAt(link: number): number[] {
    const start = LEAF_WRITES - link;
    return link < DISABLED ? [...this.words.subarray(start + 1, start + 1 + this.words[start] * 2)] : [];
  }

  #allocate(count: number): number {
    const position = this.#used;
    this.#used += count;
    if (this.#used > this.words.length) {
      this.words = this.layout.arena.grown(this.words, this.#used);
      this.#bind();
    }
    return position;
  }

  #addNode(test: number, result: number): number {
    const isChoice = test < 0 && !isFold(test) && !isFork(test);
    const results = isChoice ? -test : Math.max(this.layout.values[test]?.length ?? 2, result + 1);
    const size = isChoice || results <= MAX_DENSE_LINKS ? results : 0;
    const node = this.#allocate(2 + size);
    this.words[node] = test;
    this.words[node + 1] = size;
    return node;
  }

  /** Sparse links are keyed by position, so a node gets them only once it is too large, or too small, to move. */
  #makeRoom(node: number, result: number): number {
    const size = this.words[node + 1];
    if (result < size || size === 0 || size >= MAX_DENSE_LINKS) return node;
    const larger = Math.min(Math.max(size * 2, result + 1), MAX_DENSE_LINKS);
    const moved = this.#allocate(2 + larger);
    this.words.copyWithin(moved, node, node + 2 + size);
    this.words[moved + 1] = larger;
    return moved;
  }

  #addLeaf(effects: number, writes: readonly number[], change: readonly number[] | undefined): number {
    const leaf = this.#allocate(LEAF_WRITES + 1 + writes.length);
    const { words } = this;
    words[leaf] = effects;
    words[leaf + LEAF_HIGH] = change?.[0] ?? 0;
    words[leaf + LEAF_LOW] = change?.[1] ?? 0;
    words[leaf + LEAF_WHERE] = !change ? UNSETTLED : writes.length > 0 ? -(leaf + LEAF_WRITES) : 0;
    words[leaf + LEAF_WRITES] = writes.length / 2;
    for (let index = 0; index < writes.length; index++) words[leaf + LEAF_WRITES + 1 + index] = writes[index];
    return -leaf;
  }

  #link(parent: number, via: number, link: number): void {
    if (parent === ROOT) this.roots[via] = link;
    else if (parent === BODY) this.#bodies[via] = link;
    else if (via < this.words[parent + 1]) this.words[parent + 2 + via] = link;
    else this.#linkSparse(parent, via, link);
  }

  #linkSparse(node: number, result: number, link: number): void {
    const sparse = this.#sparse;
    const entry = sparseEntry(this.#sparse, this.#sparseMask, node, result);
    if (sparse[entry] === 0) this.#sparseCount++;
    sparse[entry] = node;
    sparse[entry + 1] = result;
    sparse[entry + 2] = link;
    if (this.#sparseCount * 2 <= this.#sparseMask) return;
    this.#sparse = this.layout.arena.words(sparse.length * 2);
    this.#sparseMask = this.#sparseMask * 2 + 1;
    this.#sparseCount = 0;
    this.#bind();
    for (let old = 0; old < sparse.length; old += 3) {
      if (sparse[old] !== 0) this.#linkSparse(sparse[old], sparse[old + 1], sparse[old + 2]);
    }
  }
}
