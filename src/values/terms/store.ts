import { type Constants, NO_CONSTANTS } from '../types/constants.js';
import { Hasher } from './hash.js';
import {
  compareFieldNames,
  compareTerms,
  isSetKind,
  KIND_RANK,
  type Kind,
  NO_TERMS,
  primitiveRank,
  sameTerms,
  Term,
} from './term.js';

export const MAX_NESTING = 1000;
const MIXER = 0x85ebca6b | 0;
/** A `Map` takes -0 for 0. */
const NEGATIVE_ZERO = Symbol('-0');

/** Something that cannot be state. */
export class UnsupportedValue extends Error {
  /** Where it is, as a chain of suffixes. */
  path = '';
}

export const tooDeep = (): UnsupportedValue => new UnsupportedValue(`nested more than ${MAX_NESTING} levels deep`);

/** Only finds candidates, which are then compared. So the dearer hash of the content is left to new terms. */
function quickHash(kind: Kind, keys: readonly Term[], items: readonly Term[]): number {
  let hash = kind.length;
  for (let index = 0; index < items.length; index++) hash = Math.imul(hash ^ (hash >>> 15) ^ items[index].low, MIXER);
  if (isSetKind(kind)) return hash ^ (hash >>> 15);
  for (let index = 0; index < keys.length; index++) hash = Math.imul(hash ^ (hash >>> 15) ^ keys[index].low, MIXER);
  return hash ^ (hash >>> 15);
}

/** Keeps one term per distinct value. */
export class TermStore {
  size = 0;
  /** The terms of the values and constants that were met. */
  readonly atoms = new Map<object | symbol, Term>();
  readonly #primitives = new Map<unknown, Term>();
  readonly #hasher = new Hasher();
  readonly #composites: Term[] = [];
  /** Open addressing, with two words an entry: a quick hash, and one more than an index into `#composites`. */
  #table = new Int32Array(512);

  constructor(readonly constants: Constants = NO_CONSTANTS) {}

  primitive(value: unknown): Term {
    const key = Object.is(value, -0) ? NEGATIVE_ZERO : value;
    return this.#primitives.get(key) ?? this.#addPrimitive(key, value);
  }

  reference(index: number): Term {
    return this.sequence('reference', [this.primitive(index)]);
  }

  sequence(kind: Kind, items: readonly Term[], type?: string): Term {
    return this.compose(kind, NO_TERMS, items, type);
  }

  /** Sorts the entries. Keys may be equal, as two objects may be. */
  sorted(kind: Kind, keys: readonly Term[], items: readonly Term[], type?: string): Term {
    const compareKeys = kind === 'record' ? compareFieldNames : compareTerms;
    const compare = (left: number, right: number): number =>
      compareKeys(keys[left], keys[right]) || compareTerms(items[left], items[right]);
    let isSorted = true;
    for (let index = 1; isSorted && index < keys.length; index++) isSorted = compare(index - 1, index) <= 0;
    if (isSorted) return this.compose(kind, keys, items, type);
    const order = keys.map((_, index) => index).sort(compare);
    const sortedKeys = order.map((index) => keys[index]);
    return this.compose(kind, sortedKeys, isSetKind(kind) ? sortedKeys : order.map((index) => items[index]), type);
  }

  /** The entries stay in this order. The term keeps both lists, so the caller must not change them. */
  compose(kind: Kind, keys: readonly Term[], items: readonly Term[], type?: string): Term {
    const quick = quickHash(kind, keys, items);
    const table = this.#table;
    const mask = table.length - 2;
    let at = quick & mask;
    for (; table[at + 1] !== 0; at = (at + 2) & mask) {
      if (table[at] !== quick) continue;
      const term = this.#composites[table[at + 1] - 1];
      if (term.kind !== kind || term.type !== type) continue;
      if (sameTerms(term.items, items) && sameTerms(term.keys, keys)) return term;
    }
    const term = this.#newComposite(kind, keys, items, type);
    table[at] = quick;
    table[at + 1] = this.#composites.push(term);
    this.size++;
    if (this.#composites.length * 3 > table.length) this.#growTable();
    return term;
  }

  #newComposite(kind: Kind, keys: readonly Term[], items: readonly Term[], type: string | undefined): Term {
    const hasher = this.#hasher.start(KIND_RANK[kind], items.length);
    if (type !== undefined) hasher.addText(type);
    const isKeyed = keys.length > 0 && !isSetKind(kind);
    for (let index = 0; index < items.length; index++) {
      if (isKeyed) hasher.add(keys[index].high, keys[index].low);
      hasher.add(items[index].high, items[index].low);
    }
    const term = new Term(kind, undefined, keys, items, hasher.high, hasher.low, type);
    if (term.nesting > MAX_NESTING) throw tooDeep();
    return term;
  }

  #addPrimitive(key: unknown, value: unknown): Term {
    const hasher = this.#hasher.start(KIND_RANK.primitive, primitiveRank(value));
    if (typeof value === 'number') hasher.addNumber(value);
    else hasher.addText(String(value));
    const term = new Term('primitive', value, NO_TERMS, NO_TERMS, hasher.high, hasher.low, undefined);
    this.#primitives.set(key, term);
    this.size++;
    return term;
  }

  #growTable(): void {
    const old = this.#table;
    const table = new Int32Array(old.length * 2);
    const mask = table.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let at = old[from] & mask;
      while (table[at + 1] !== 0) at = (at + 2) & mask;
      table[at] = old[from];
      table[at + 1] = old[from + 1];
    }
    this.#table = table;
  }
}
