import type { Place } from './orders.js';
import type { TermStore } from './store.js';
import { compareTerms, hasInsertionOrder, isSetKind, type Term } from './term.js';

/*
 * An object that a state reaches by one route lies there. One that it reaches by several lies in a list of shared
 * objects, and each route ends in a reference to it. They are numbered in the order in which a walk of the state meets
 * them, so that states which no code can tell apart are one term.
 */

export interface Placed {
  term: Term;
  place: Place;
}

const indexOf = (reference: Term): number => reference.items[0].value as number;
const isSorted = ({ term, place }: Placed): boolean => hasInsertionOrder(term.kind) && !place.keeps(term.kind);

const placeOfItem = ({ term, place }: Placed, index: number): Place =>
  place.child(term.kind, term.keys.length > 0 ? term.keys[index].value : index);

class Numbering {
  /** The old numbers, in their new order; and the reverse. */
  readonly order: number[] = [];
  readonly #numbers = new Map<number, number>();
  /** The order of their members depends on the numbers, so they are walked once the rest has given all it can. */
  readonly #postponed: Placed[] = [];

  constructor(
    readonly store: TermStore,
    readonly shared: readonly Term[],
    readonly sharedPlace: Place,
  ) {}

  walk(roots: readonly Placed[]): void {
    for (const root of roots) this.#visit(root);
    for (let walked = 0, sorted = 0; walked < this.order.length || sorted < this.#postponed.length; ) {
      if (walked < this.order.length) this.#visit({ term: this.shared[this.order[walked++]], place: this.sharedPlace });
      else this.#visitMembers(this.#postponed[sorted++]);
    }
  }

  renumbered(placed: Placed): Term {
    return this.#rewrite(placed, (old) => this.store.reference(this.#numbers.get(old) as number));
  }

  #visit(placed: Placed): void {
    const { term } = placed;
    if (!term.hasReferences) return;
    if (term.kind === 'reference') {
      if (!this.#numbers.has(indexOf(term))) this.#numbers.set(indexOf(term), this.order.push(indexOf(term)) - 1);
    } else if (isSorted(placed) && term.keys.some((key) => !key.isAtom)) this.#postponed.push(placed);
    else for (let index = 0; index < term.items.length; index++) this.#visitEntry(placed, index);
  }

  #visitEntry(placed: Placed, index: number): void {
    const place = placeOfItem(placed, index);
    const { keys, items } = placed.term;
    if (keys.length > 0) this.#visit({ term: keys[index], place });
    this.#visit({ term: items[index], place });
  }

  /** Members that nothing tells apart yet stay in the order that they have. That may cost a state, and never loses one. */
  #visitMembers(placed: Placed): void {
    const { keys, items } = placed.term;
    const outlines = keys.map((key, index) => {
      const place = placeOfItem(placed, index);
      return this.store.sequence(
        'array',
        [key, items[index]].map((term) => this.#outline({ term, place }, 2)),
      );
    });
    const order = keys.map((_, index) => index).sort((left, right) => compareTerms(outlines[left], outlines[right]));
    for (const index of order) this.#visitEntry(placed, index);
  }

  /** A term that does not depend on the old numbers: an object with no new one yet stands for itself, to some depth. */
  #outline(placed: Placed, depth: number): Term {
    return this.#rewrite(placed, (old) => {
      const number = this.#numbers.get(old);
      if (number !== undefined || depth === 0) return this.store.reference(number ?? -1);
      return this.store.sequence('constant', [
        this.#outline({ term: this.shared[old], place: this.sharedPlace }, depth - 1),
      ]);
    });
  }

  #rewrite(placed: Placed, replace: (old: number) => Term): Term {
    const { term } = placed;
    if (!term.hasReferences) return term;
    if (term.kind === 'reference') return replace(indexOf(term));
    const inner = (part: Term, index: number): Term =>
      this.#rewrite({ term: part, place: placeOfItem(placed, index) }, replace);
    const items = term.items.map(inner);
    const keys = isSetKind(term.kind) ? items : term.keys.map(inner);
    return (isSorted(placed) ? this.store.sorted : this.store.compose).call(
      this.store,
      term.kind,
      keys,
      items,
      term.type,
    );
  }
}

/**
 * Gives shared objects their canonical numbers. `roots` are all the parts of a state that have references, in order.
 * The result is those parts, and then the list of shared objects.
 */
export function renumber(store: TermStore, roots: readonly Placed[], shared: readonly Term[], place: Place): Term[] {
  const numbering = new Numbering(store, shared, place);
  numbering.walk(roots);
  const list = numbering.order.map((old) => numbering.renumbered({ term: shared[old], place }));
  return [...roots.map((root) => numbering.renumbered(root)), store.sequence('array', list)];
}
