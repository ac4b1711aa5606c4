import type { TermStore } from '../../values/terms/store.js';
import { findKey, isSetKind, positionFor, type Term } from '../../values/terms/term.js';
import { DenseResults } from './dense-results.js';
import type { Layout } from './layout.js';
import { leavesOf, type Shape } from './shape.js';

/** A question about a container: its size, the item at an index, or the value under a key. */
export type Probe = 'size' | number | Term;

/** A change that can be made to any container of its kind, without reading the rest of it. */
export type Edit =
  | { readonly dropped: number; readonly appended: readonly Term[] }
  | { readonly deleted: readonly Term[]; readonly keys: readonly Term[]; readonly items: readonly Term[] };

function answer(term: Term, probe: Probe): number | Term | undefined {
  if (probe === 'size') return term.items.length;
  const index = typeof probe === 'number' ? probe : findKey(term.kind, term.keys, probe);
  return index >= 0 && index < term.items.length ? term.items[index] : undefined;
}

function applyEdit(store: TermStore, term: Term, edit: Edit): Term {
  if ('dropped' in edit) return store.sequence('array', term.items.slice(edit.dropped).concat(edit.appended));
  const keys = term.keys.slice();
  const items = term.items.slice();
  for (const key of edit.deleted) {
    const index = findKey(term.kind, keys, key);
    if (index < 0) continue;
    keys.splice(index, 1);
    items.splice(index, 1);
  }
  edit.keys.forEach((key, index) => {
    const position = positionFor(term.kind, keys, key);
    const replaced = keys[position] === key ? 1 : 0;
    keys.splice(position, replaced, key);
    items.splice(position, replaced, edit.items[index]);
  });
  return store.compose(term.kind, keys, isSetKind(term.kind) ? keys : items, term.type);
}

function editAsTerm(store: TermStore, edit: Edit): Term {
  const lists = 'dropped' in edit ? [[store.primitive(edit.dropped)], edit.appended] : Object.values(edit);
  const parts = lists.map((list) => store.sequence('array', list));
  return store.sequence('array', parts);
}

/** What a derivation gives for a content of which it knows too little. No cache keeps it. */
export const UNSEEN = -1;
/** The members of a fork are numbered from one, and a fork of none takes this branch. */
export const NO_MEMBER = 0;
/** As in kernel/trees.ts. */
const FIRST_FOLD = -(2 ** 29);
const FIRST_FORK = -(2 ** 30);

// The tests of a tree for folds and forks are far below those for a `choose`.
export const foldTest = (derivation: number): number => FIRST_FOLD - derivation;
export const forkTest = (derivation: number): number => FIRST_FORK - derivation;
export const isFork = (test: number): boolean => test <= FIRST_FORK;
export const isFold = (test: number): boolean => test <= FIRST_FOLD && test > FIRST_FORK;

const BOUND_STEP = 32;
const MAX_CACHE_ENTRIES = 1 << 22;

/** Neighbouring ids get neighbouring entries, as states near each other in a search have them. */
const cacheEntry = (derivation: number, id: number, mask: number): number =>
  Math.imul((Math.imul(derivation, 0x9e3779b1) + id) & mask, 3);

/**
 * Numbered functions from the id in one slot to another small integer: probes give the id of their answer, and
 * edits the id of the changed container. They let one cached run serve every queue with the same head, or every
 * set with the same member, and they never call user code.
 *
 * A fold is one derivation for each stripe of a collection, numbered in a row, whose results are combined by OR or added.
 * A fork is the same, but each gives where `lists` has a count and the numbers of that many members.
 *
 * Results for which `DenseResults` has no room are in a cache. It is direct-mapped, with three words an entry: derivation + 1, argument, result.
 */
export class Derivations {
  /** The slot that each derivation reads. */
  slots: Int32Array;
  /** For the first of a fold or fork, how many it has, negated for a sum. Zero for any other. */
  spans: Int32Array;
  /** For each of a fold or fork: all ids below this give zero. A scan has no interest in most stripes, and skips them. */
  #bounds: Int32Array;
  /** By derivation: what it was made from, unless it is of a fold. */
  readonly sources: (Probe | Edit | undefined)[] = [];
  readonly #functions: ((term: Term) => number)[] = [];
  readonly #probes: Map<Probe, number>[];
  readonly #edits: Map<Term, number>[];
  readonly #sizes = new Map<Shape, number>();
  readonly #forks = new Map<Shape, number>();
  /** By fork: the numbers of its members. */
  readonly #numbers = new Map<number, Map<Term, number>>();
  #lists: Int32Array;
  #listsEnd = 1;
  readonly #listStarts = new Map([['', 0]]);
  readonly #dense: DenseResults;
  #cache: Int32Array;
  #cacheMask = 255;
  #misses = 0;

  constructor(
    readonly layout: Layout,
    denseWords?: number,
  ) {
    this.#dense = new DenseResults(layout.arena, layout.width, denseWords);
    this.#probes = layout.leaves.map(() => new Map());
    this.#edits = layout.leaves.map(() => new Map());
    this.slots = layout.arena.words(16);
    this.spans = layout.arena.words(16);
    this.#bounds = layout.arena.words(16);
    this.#lists = layout.arena.words(16);
    this.#cache = layout.arena.words(3 * (this.#cacheMask + 1));
  }

  probe(slot: number, probe: Probe): number {
    const known = this.#probes[slot].get(probe);
    if (known !== undefined) return known;
    const answers = new Map<unknown, number>();
    this.sources.push(probe);
    return this.#add(slot, this.#probes[slot], probe, (term) => {
      const found = answer(term, probe);
      if (!answers.has(found)) answers.set(found, answers.size);
      return answers.get(found) as number;
    });
  }

  edit(slot: number, edit: Edit): number {
    const { layout } = this;
    const name = editAsTerm(layout.store, edit);
    const apply = (term: Term): number => layout.idOf(slot, applyEdit(layout.store, term, edit));
    const known = this.#edits[slot].get(name);
    if (known !== undefined) return known;
    this.sources.push(edit);
    return this.#add(slot, this.#edits[slot], name, apply);
  }

  fold(stripes: readonly Shape[], how: 'or' | 'sum', compute: (term: Term) => number): number {
    const [first] = stripes.map(({ slot }) => {
      this.sources.push(undefined);
      return this.#add(slot, undefined, undefined, compute);
    });
    this.spans[first] = how === 'or' ? stripes.length : -stripes.length;
    return first;
  }

  fork(stripes: readonly Shape[], list: (term: Term) => readonly Term[] | undefined): number {
    const fork: number = this.fold(stripes, 'or', (term) => {
      const members = list(term);
      return members ? this.#listOf(members.map((member) => this.numberOf(fork, member))) : UNSEEN;
    });
    return fork;
  }

  /** The fold that counts a collection's members, and a bag's copies. */
  size(shape: Shape): number {
    const count = ({ kind, items }: Term): number =>
      kind === 'Bag' ? items.reduce((sum, { value }) => sum + (value as number), 0) : items.length;
    if (!this.#sizes.has(shape)) this.#sizes.set(shape, this.fold(leavesOf(shape), 'sum', count));
    return this.#sizes.get(shape) as number;
  }

  /** The fork over all the members of a collection. */
  members(shape: Shape): number {
    if (!this.#forks.has(shape))
      this.#forks.set(
        shape,
        this.fork(leavesOf(shape), ({ keys }) => keys),
      );
    return this.#forks.get(shape) as number;
  }

  numberOf(fork: number, member: Term): number {
    const numbers = this.#numbers.get(fork) ?? new Map<Term, number>();
    this.#numbers.set(fork, numbers);
    if (!numbers.has(member)) numbers.set(member, numbers.size + 1);
    return numbers.get(member) as number;
  }

  /** The first slot that a test of a tree reads. A `choose` has none. */
  slotOf(test: number): number | undefined {
    const { width } = this.layout;
    if (test >= 0) return test < width ? test : this.slots[test - width];
    return this.slots[isFork(test) ? forkTest(test) : foldTest(test)];
  }

  /** What a fold gives in a state, or UNSEEN. */
  foldIn(derivation: number, states: Int32Array, base: number): number {
    const span = this.spans[derivation];
    const first = base + this.slots[derivation];
    let result = 0;
    for (let stripe = 0; stripe < Math.abs(span); stripe++) {
      const part = this.#ofStripe(derivation + stripe, states[first + stripe]);
      result = span > 0 ? result | part : result + part;
    }
    return result;
  }

  /** The results that the branches of a fork have in a state, in the order of the picks. */
  branchesOf(test: number, states: Int32Array, base: number): number[] | undefined {
    const derivation = forkTest(test);
    const members: number[] = [];
    for (let stripe = 0; stripe < this.spans[derivation]; stripe++) {
      const start = this.#ofStripe(derivation + stripe, states[base + this.slots[derivation] + stripe]);
      if (start === UNSEEN) return undefined;
      for (let at = 1; at <= this.#lists[start]; at++) members.push(this.#lists[start + at]);
    }
    return members;
  }

  apply(derivation: number, id: number): number {
    const known = this.#dense.get(derivation, id);
    if (known >= 0) return known;
    const cache = this.#cache;
    const entry = cacheEntry(derivation, id, this.#cacheMask);
    if (cache[entry] === derivation + 1 && cache[entry + 1] === id) return cache[entry + 2];
    return this.#compute(derivation, id);
  }

  #add<Name>(slot: number, index: Map<Name, number> | undefined, name: Name, compute: (term: Term) => number): number {
    const derivation = this.#functions.push(compute) - 1;
    index?.set(name, derivation);
    this.#dense.add(slot);
    if (derivation === this.slots.length)
      [this.slots, this.spans, this.#bounds] = [this.slots, this.spans, this.#bounds].map((array) =>
        this.layout.arena.grown(array, derivation + 1),
      );
    this.#bind();
    this.slots[derivation] = slot;
    return derivation;
  }

  /** Each call that the bound does not answer moves it on a little. */
  #ofStripe(derivation: number, id: number): number {
    const bounds = this.#bounds;
    if (id < bounds[derivation]) return 0;
    const contents = this.layout.values[this.slots[derivation]];
    const end = Math.min(bounds[derivation] + BOUND_STEP, contents.length);
    while (bounds[derivation] < end && this.#functions[derivation](contents[bounds[derivation]]) === 0)
      bounds[derivation]++;
    return id < bounds[derivation] ? 0 : this.apply(derivation, id);
  }

  #listOf(numbers: readonly number[]): number {
    const name = numbers.join();
    let start = this.#listStarts.get(name);
    if (start !== undefined) return start;
    start = this.#listsEnd;
    this.#listsEnd += 1 + numbers.length;
    if (this.#listsEnd > this.#lists.length) this.#lists = this.layout.arena.grown(this.#lists, this.#listsEnd);
    this.#bind();
    this.#lists.set([numbers.length, ...numbers], start);
    this.#listStarts.set(name, start);
    return start;
  }

  #compute(derivation: number, id: number): number {
    const result = this.#functions[derivation](this.layout.values[this.slots[derivation]][id]);
    if (result === UNSEEN || this.#dense.set(derivation, this.slots[derivation], id, result)) return result;
    this.#remember(derivation, id, result);
    if (++this.#misses * 2 > this.#cacheMask && this.#cacheMask + 1 < MAX_CACHE_ENTRIES) this.#growCache();
    return result;
  }

  #remember(derivation: number, id: number, result: number): void {
    const entry = cacheEntry(derivation, id, this.#cacheMask);
    this.#cache[entry] = derivation + 1;
    this.#cache[entry + 1] = id;
    this.#cache[entry + 2] = result;
  }

  #growCache(): void {
    const old = this.#cache;
    this.#cacheMask = this.#cacheMask * 4 + 3;
    this.#cache = this.layout.arena.words(3 * (this.#cacheMask + 1));
    this.#misses = 0;
    for (let at = 0; at < old.length; at += 3) if (old[at] > 0) this.#remember(old[at] - 1, old[at + 1], old[at + 2]);
    this.#bind();
  }

  #bind(): void {
    const { slots, spans } = this;
    this.layout.arena.kernel.bindDerivations(
      slots.byteOffset,
      this.#dense.tests.byteOffset,
      spans.byteOffset,
      this.#bounds.byteOffset,
      this.#lists.byteOffset,
      this.#cache.byteOffset,
      this.#cacheMask,
    );
  }
}
