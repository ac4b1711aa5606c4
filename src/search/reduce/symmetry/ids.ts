import { ModelError } from '../../../support/errors.js';
import type { Place } from '../../../values/terms/orders.js';
import type { TermStore } from '../../../values/terms/store.js';
import { hasInsertionOrder, hasOrder, isSetKind, type Kind, type Term, VALUE } from '../../../values/terms/term.js';

/** For each group, the old index of the member at each new one. */
export type Permutation = readonly (readonly number[])[];

/** Each state is hashed under every permutation. */
export const MOST_PERMUTATIONS = 5040;

export const inOrder = (size: number): number[] => Array.from({ length: size }, (_, index) => index);

export function allOrders(items: number[]): number[][] {
  if (items.length <= 1) return [items];
  return items.flatMap((first, at) => allOrders(items.toSpliced(at, 1)).map((rest) => [first, ...rest]));
}

/** Every permutation of groups of these sizes. The first moves nothing. */
export function allPermutations(sizes: readonly number[]): Permutation[] {
  const count = sizes.flatMap(inOrder).reduce((product, index) => product * (index + 1), 1);
  if (count > MOST_PERMUTATIONS) {
    throw new ModelError(
      `a symmetry over ids, or with a view, may have ${MOST_PERMUTATIONS} permutations, not ${count}`,
    );
  }
  return sizes.reduce<Permutation[]>(
    (sofar, size) => sofar.flatMap((first) => allOrders(inOrder(size)).map((order) => [...first, order])),
    [[]],
  );
}

const isSorted = (kind: Kind): boolean => kind === 'ValueSet' || kind === 'Bag' || kind === 'ValueMap';

/** One permutation of the ids, as a function on terms. */
export class Renaming {
  /** Of the ids themselves, and of the values met so far. */
  readonly #images = new Map<Term, Term>();

  constructor(
    readonly ids: Ids,
    permutation: Permutation,
  ) {
    ids.terms.forEach((group, at) => {
      for (const [to, from] of permutation[at].entries()) this.#images.set(group[from], group[to]);
    });
  }

  /** What a term at one place becomes at another. Throws `OrderChanged` unless both keep the same orders. */
  of(term: Term, from: Place, to: Place): Term {
    if (term.kind === 'primitive') return this.#images.get(term) ?? term;
    if (term.kind === 'constant' || term.kind === 'reference') return term;
    if (term.type !== VALUE) return this.#inside(term, from, to);
    const image = this.#images.get(term) ?? this.#inside(term, from, to);
    this.#images.set(term, image);
    return image;
  }

  #inside(term: Term, from: Place, to: Place): Term {
    const { kind, type } = term;
    const { store } = this.ids;
    const isKeyed = term.keys.length > 0 && !isSetKind(kind);
    const keys: Term[] = [];
    const items = term.items.map((item, index) => {
      const key = isKeyed ? term.keys[index] : undefined;
      const source = from.child(kind, key?.value);
      const target = to.child(kind, ((key && this.#images.get(key)) ?? key)?.value);
      if (key) keys.push(this.of(key, source, target));
      return this.of(item, source, target);
    });
    const renamed = isSetKind(kind) ? items : keys;
    if (isSorted(kind) || (hasInsertionOrder(kind) && !this.#keepsOrder(term, from, to)))
      return store.sorted(kind, renamed, items, type);
    if (!isKeyed || kind === 'object') return store.compose(kind, renamed, items, type);
    // Where a whole group is among the keys, the entries trade places.
    const staying = this.ids.terms.filter((group) => group.every((id) => term.keys.includes(id))).flat();
    const order = term.keys.map((key, index) => (staying.includes(key) ? keys.indexOf(key) : index));
    const [orderedKeys, orderedItems] = [keys, items].map((list) => order.map((index) => list[index]));
    if (kind === 'record') to.admit(orderedKeys);
    return store.compose(kind, orderedKeys, orderedItems, type);
  }

  #keepsOrder(term: Term, from: Place, to: Place): boolean {
    const { kind } = term;
    if (term.type === VALUE || !hasOrder(term)) return false;
    if (from.keeps(kind) === to.keeps(kind)) return to.keeps(kind);
    const [keeper, other] = to.keeps(kind) ? [to, from] : [from, to];
    // An order that is only declared is given up, and one that code observes is kept at both.
    throw keeper.isKept || kind !== 'record' ? other.observed(kind) : keeper.change('dropped');
  }
}

/** The groups of strings that a model lets be permuted wherever they occur. */
export class Ids {
  readonly terms: readonly (readonly Term[])[];
  readonly permutations: readonly Permutation[];
  readonly #renamings = new Map<string, Renaming>();

  constructor(
    readonly groups: readonly (readonly string[])[],
    readonly store: TermStore,
  ) {
    const twice = groups.flat().find((id, at, all) => all.indexOf(id) !== at);
    if (twice !== undefined) throw new ModelError(`symmetry lists the id "${twice}" twice`);
    this.terms = groups.map((group) => group.map((id) => store.primitive(id)));
    this.permutations = allPermutations(groups.map(({ length }) => length));
  }

  renaming(permutation: Permutation): Renaming {
    const name = permutation.join(' ');
    const renaming = this.#renamings.get(name) ?? new Renaming(this, permutation);
    this.#renamings.set(name, renaming);
    return renaming;
  }
}
