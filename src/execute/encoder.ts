import { draftOf } from '../values/draft-of.js';
import type { Place } from '../values/terms/orders.js';
import { MAX_NESTING, tooDeep } from '../values/terms/store.js';
import { hasOrder, isSetKind, type Parts, Term } from '../values/terms/term.js';
import { isPrimitive, termOfAtom } from '../values/types/atoms.js';
import type { Census } from './census.js';
import type { Context } from './drafts/context.js';
import type { Draft, Root } from './drafts/draft.js';
import { Shape } from './slots/shape.js';

/**
 * Turns what a run has left at a place into a term, and records whatever that makes it read. A shared object becomes a
 * reference, with a number that is not canonical yet.
 *
 * It throws `OrderChanged` where an order that was lost comes to a place that keeps one.
 */
export class Encoder {
  readonly #numbers = new Map<object, number>();
  #depth = 0;

  constructor(
    readonly context: Context,
    /** Nothing if the run has stored only primitives, so that every object is a draft with one route. */
    readonly census: Census | undefined,
  ) {}

  /** `from` is where an unopened term was. */
  encode(cell: unknown, from: Place, to: Place): Term {
    const { store, slots } = this.context;
    if (isPrimitive(cell)) return store.primitive(cell);
    if (cell instanceof Term) return this.#moved(cell, from, to);
    if (cell instanceof Shape) return this.#moved(slots.readAll(cell), cell.place, to);
    const object = cell as object;
    if (this.census?.isShared(object)) {
      if (!this.#numbers.has(object)) this.#numbers.set(object, this.#numbers.size);
      return store.reference(this.#numbers.get(object) as number);
    }
    return this.#inline(object, to);
  }

  /** The objects that the references so far stand for, and those that theirs do. */
  sharedObjects(place: Place): Term[] {
    const terms: Term[] = [];
    for (const object of this.#numbers.keys()) terms.push(this.#inline(object, place));
    return terms;
  }

  #inline(object: object, to: Place): Term {
    const counted = this.census?.counted.get(object);
    const draft = counted ? counted.draft : typeof object === 'object' ? draftOf<Draft>(object) : undefined;
    if (!draft)
      return counted
        ? this.#compose(counted.parts as Parts, to, to, undefined)
        : (termOfAtom(this.context.store, object) as Term);
    draft.readWhole();
    const { base, place } = draft;
    if (base && !draft.isDirty && !base.hasReferences) return this.#moved(base, place, to);
    return this.#compose(counted?.parts ?? draft.parts(), place, to, draft.hasLostOrder ? base : undefined);
  }

  #moved(term: Term, from: Place, to: Place): Term {
    if (term.kind === 'reference')
      return this.encode(this.context.open(term, undefined as unknown as Root, undefined), from, to);
    if (!term.hasReferences && (from === to || !term.hasOrders)) return term;
    return this.#compose(term, from, to, hasOrder(term) && !from.keeps(term.kind) ? term : undefined);
  }

  /** `sorted` is what the object was at first, if its order was lost by then. */
  #compose({ kind, type, keys, items }: Parts, from: Place, to: Place, sorted: Term | undefined): Term {
    if (++this.#depth > MAX_NESTING) throw tooDeep();
    const { store } = this.context;
    const keyTerms: Term[] = [];
    const terms: Term[] = [];
    const isKeyed = keys.length > 0 && !isSetKind(kind);
    for (let index = 0; index < items.length; index++) {
      const key = isKeyed ? keys[index] : undefined;
      const item = items[index];
      if (isPrimitive(key) && isPrimitive(item)) {
        if (isKeyed) keyTerms.push(store.primitive(key));
        terms.push(store.primitive(item));
        continue;
      }
      const name = key instanceof Term ? key.value : key;
      const source = from.child(kind, name);
      const target = from === to ? source : to.child(kind, name);
      if (isKeyed) keyTerms.push(this.encode(key, source, target));
      terms.push(this.encode(item, source, target));
    }
    this.#depth--;
    const parts = { kind, type, keys: isSetKind(kind) ? terms : keyTerms, items: terms };
    const isOrdered = hasOrder(parts);
    if (isOrdered && !to.keeps(kind)) return store.sorted(kind, parts.keys, terms, type);
    if (isOrdered && kind === 'record') to.admit(sorted ? undefined : keyTerms);
    if (sorted && (isOrdered || kind === 'object')) throw from.observed(sorted.kind);
    return store.compose(kind, parts.keys, terms, type);
  }
}
