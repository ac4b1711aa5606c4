import type { Json } from '../json.js';
import type { TermStore } from './store.js';
import { isSetKind, type Kind, NO_TERMS, type Term } from './term.js';

/*
 * Terms as a JSON list in which each refers to earlier ones by position. An entry is a string, a finite number, a
 * boolean or null as itself, or a list:
 *
 *   ["undefined"]   ["bigint", digits]   ["number", "NaN"]   [kind, keys, items]   [kind, keys, items, type]
 */
type Composite = [kind: Kind, keys: number[], items: number[], type?: string];

export class TermWriter {
  readonly entries: Json[] = [];
  readonly #positions = new Map<Term, number>();

  add(term: Term): number {
    return this.#positions.get(term) ?? this.#addNew(term);
  }

  #addAll(terms: readonly Term[]): number[] {
    const positions: number[] = [];
    for (let at = 0; at < terms.length; at++) positions.push(this.add(terms[at]));
    return positions;
  }

  #addNew(term: Term): number {
    const entry = term.kind === 'primitive' ? primitiveEntry(term.value) : this.#compositeEntry(term);
    this.#positions.set(term, this.entries.length);
    return this.entries.push(entry) - 1;
  }

  #compositeEntry({ kind, keys, items, type }: Term): Json {
    const entry: Json[] = [kind, isSetKind(kind) ? [] : this.#addAll(keys), this.#addAll(items)];
    if (type !== undefined) entry.push(type);
    return entry;
  }
}

function primitiveEntry(value: unknown): Json {
  if (value === undefined) return ['undefined'];
  if (Object.is(value, -0)) return ['number', '-0'];
  const isSpelt = typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value));
  return isSpelt ? [typeof value, String(value)] : (value as Json);
}

function termsAt(terms: readonly Term[], positions: readonly number[]): readonly Term[] {
  // `map` gives another kind of array once it is optimised, and V8 would compile anew all that handles terms.
  const found: Term[] = [];
  for (let at = 0; at < positions.length; at++) found.push(terms[positions[at]]);
  return found.length > 0 ? found.slice() : NO_TERMS;
}

function readTerm(store: TermStore, terms: readonly Term[], entry: Json): Term {
  if (!Array.isArray(entry)) return store.primitive(entry);
  if (entry.length < 3) {
    const spelt = entry[1] as string;
    return store.primitive(entry[0] === 'bigint' ? BigInt(spelt) : entry[0] === 'number' ? Number(spelt) : undefined);
  }
  const { 0: kind, 1: keyPositions, 2: itemPositions, 3: type } = entry as Composite;
  const items = termsAt(terms, itemPositions);
  return store.compose(kind, isSetKind(kind) ? items : termsAt(terms, keyPositions), items, type);
}

export function readTerms(store: TermStore, entries: readonly Json[]): Term[] {
  const terms: Term[] = [];
  for (let at = 0; at < entries.length; at++) terms.push(readTerm(store, terms, entries[at]));
  return terms;
}
