import { Hasher } from '../../../values/terms/hash.js';
import type { Place } from '../../../values/terms/orders.js';
import { hasInsertionOrder, KIND_RANK, type Term } from '../../../values/terms/term.js';
import type { Whereabouts } from './places.js';

/** The node of whatever is neither a member nor a shared object. */
const REST = 0;
const hasher = new Hasher();

export const mixed = (left: number, right: number): number => hasher.start(left, right).low;

/**
 * The members and shared objects of a state as nodes, and its references as edges. A node's colour is a hash of what it
 * holds and of its neighbours' colours. No colour depends on a member's position or on the number of a shared object.
 */
export class ObjectGraph {
  /** By group: the node of each member. */
  readonly members: number[][];
  /** By node, from its content alone. */
  readonly colours: number[];
  readonly #edges: { from: number; to: number; label: number }[] = [];

  constructor(state: Term, arrays: Whereabouts, sizes: readonly number[], root: Place) {
    const last = state.items.length - 1;
    const shared = state.items[last].items;
    this.colours = [0, ...shared.map(() => 1)];
    this.members = sizes.map((size, group) => Array.from({ length: size }, () => this.colours.push(2 + group) - 1));
    for (let part = 0; part < last; part++) {
      this.#visit(state.items[part], REST, part, root.child('array', part), arrays.children.get(part));
    }
    const place = root.child('array', last).child('array', 0);
    for (const [index, term] of shared.entries()) {
      this.#visit(term, 1 + index, 0, place, arrays.children.get(last)?.children.get(index));
    }
  }

  /** Colour refinement: mixes in the neighbours' colours until that tells no more nodes apart. */
  refined(first: readonly number[]): number[] {
    for (let colours = first; ; ) {
      const next = colours.map((colour) => mixed(colour, 0));
      for (const { from, to, label } of this.#edges) {
        next[from] = (next[from] + mixed(label, colours[to])) | 0;
        next[to] = (next[to] + mixed(~label, colours[from])) | 0;
      }
      if (new Set(next).size <= new Set(colours).size) return next;
      colours = next;
    }
  }

  /** `path` is a hash of the way from the node to the term. */
  #visit(term: Term, node: number, path: number, place: Place, arrays?: Whereabouts): void {
    const { kind, keys, items } = term;
    if (kind === 'reference') {
      this.#edges.push({ from: node, to: 1 + (items[0].value as number), label: path });
      return;
    }
    const isWhole = !term.hasReferences && !arrays;
    const own = isWhole ? mixed(path, term.low) : hasher.start(path, KIND_RANK[kind]).addText(term.type ?? '').low;
    this.colours[node] = (this.colours[node] + own) | 0;
    if (isWhole) return;
    const isSorted = hasInsertionOrder(kind) && !place.keeps(kind);
    for (const [index, item] of items.entries()) {
      const key = keys.at(index);
      const inner = place.child(kind, key ? key.value : index);
      if (arrays?.group !== undefined) {
        this.#visit(item, this.members[arrays.group][index] ?? node, own, inner);
        continue;
      }
      const step = mixed(mixed(own, isSorted ? -1 : index), key && !key.hasReferences ? key.low : 0);
      if (key?.hasReferences) this.#visit(key, node, ~step, inner);
      this.#visit(item, node, step, inner, arrays?.children.get(index));
    }
  }
}
