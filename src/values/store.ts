import { FieldOrders } from './field-orders.js';
import { Hasher } from './hash.js';
import {
  compareFieldNames,
  compareTerms,
  type ImmutableType,
  KIND_RANK,
  type Kind,
  NO_TERMS,
  primitiveRank,
  sameTerms,
  Term,
} from './term.js';

export const MAX_NESTING = 1000;
const MIXER = 0x85ebca6b | 0;

/** A value that cannot be state. `path` grows as the error passes up through the containers around it. */
export class UnsupportedValue extends Error {
  path = '';
}

/** Only finds candidates, which are then compared. So the dearer hash of the content is left to new terms. */
function quickHash(kind: Kind, keys: readonly Term[], items: readonly Term[]): number {
  let hash = kind.length;
  for (let index = 0; index < items.length; index++) hash = Math.imul(hash ^ (hash >>> 15) ^ items[index].low, MIXER);
  if (kind === 'set' || kind === 'Set' || kind === 'OrderedSet') return hash ^ (hash >>> 15);
  for (let index = 0; index < keys.length; index++) hash = Math.imul(hash ^ (hash >>> 15) ^ keys[index].low, MIXER);
  return hash ^ (hash >>> 15);
}

/** Keeps one term per distinct value. */
export class TermStore {
  size = 0;
  /** The terms behind the read-only forms that user code was given. */
  readonly known = new WeakMap<object, Term>();
  /** By tag. Another model in this process, or another load of this one, may have its own factory for the same tag. */
  readonly recordTypes = new Map<string, ImmutableType>();
  readonly fieldOrders: FieldOrders = new FieldOrders(this);
  readonly #primitives = new Map<unknown, Term>();
  readonly #hasher = new Hasher();
  readonly #composites: Term[] = [];
  /** Open addressing, with two words an entry: a quick hash, and one more than an index into `#composites`. */
  #table = new Int32Array(512);

  primitive(value: unknown): Term {
    return this.#primitives.get(value) ?? this.#addPrimitive(value);
  }

  sequence(kind: Kind, items: readonly Term[], type?: ImmutableType): Term {
    return this.compose(kind, NO_TERMS, items, type);
  }

  /** Sorts the entries. Of equal keys, the last wins. */
  unordered(kind: Kind, keys: readonly Term[], items: readonly Term[], type?: ImmutableType): Term {
    const compare = kind === 'record' || kind === 'Record' ? compareFieldNames : compareTerms;
    let sorted = true;
    for (let index = 1; sorted && index < keys.length; index++) sorted = compare(keys[index - 1], keys[index]) < 0;
    if (sorted) return this.compose(kind, keys, items, type);
    const order = keys.map((_, index) => index).sort((left, right) => compare(keys[left], keys[right]));
    const kept = order.filter((index, rank) => keys[index] !== keys[order[rank + 1]]);
    const sortedKeys = kept.map((index) => keys[index]);
    return this.compose(kind, sortedKeys, items === keys ? sortedKeys : kept.map((index) => items[index]), type);
  }

  /** `keys` are in canonical order already. The term keeps both lists, so the caller must not change them. */
  compose(kind: Kind, keys: readonly Term[], items: readonly Term[], type?: ImmutableType): Term {
    const quick = quickHash(kind, keys, items);
    const table = this.#table;
    const mask = table.length - 2;
    let at = quick & mask;
    for (; table[at + 1] !== 0; at = (at + 2) & mask) {
      if (table[at] !== quick) continue;
      const term = this.#composites[table[at + 1] - 1];
      if (term.kind !== kind || term.type?.tag !== type?.tag) continue;
      if (sameTerms(term.items, items) && sameTerms(term.keys, keys)) return term;
    }
    const term = this.#newComposite(kind, keys, items, type);
    table[at] = quick;
    table[at + 1] = this.#composites.push(term);
    this.size++;
    if (this.#composites.length * 3 > table.length) this.#growTable();
    return term;
  }

  #newComposite(kind: Kind, keys: readonly Term[], items: readonly Term[], type: ImmutableType | undefined): Term {
    const hasher = this.#hasher.start(KIND_RANK[kind], items.length);
    if (type) hasher.addText(type.tag);
    let nesting = 0;
    const isKeyed = keys.length > 0 && kind !== 'set' && kind !== 'Set' && kind !== 'OrderedSet';
    for (let index = 0; index < items.length; index++) {
      const item = items[index];
      if (item.nesting > nesting) nesting = item.nesting;
      if (isKeyed) {
        const key = keys[index];
        if (key.nesting > nesting) nesting = key.nesting;
        hasher.add(key.high, key.low);
      }
      hasher.add(item.high, item.low);
    }
    if (nesting >= MAX_NESTING) throw new UnsupportedValue(`nested more than ${MAX_NESTING} levels deep`);
    if (kind === 'Record' && type) this.recordTypes.set(type.tag, type);
    return new Term(kind, undefined, keys, items, hasher.high, hasher.low, nesting + 1, type);
  }

  #addPrimitive(given: unknown): Term {
    if (typeof given === 'function' || typeof given === 'symbol') throw new UnsupportedValue(`a ${typeof given}`);
    // Arithmetic makes -0 by accident, and nobody means a different state by it.
    const value = given === 0 ? 0 : given;
    const hasher = this.#hasher.start(KIND_RANK.primitive, primitiveRank(value));
    if (typeof value === 'number') hasher.addNumber(value);
    else hasher.addText(String(value));
    const term = new Term('primitive', value, NO_TERMS, NO_TERMS, hasher.high, hasher.low, 0, undefined);
    this.#primitives.set(value, term);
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
