import type { TermStore } from './store.js';
import { compareFieldNames, type Term } from './term.js';

/** How to put the fields of an object into canonical order. */
export interface FieldOrder {
  readonly keys: readonly Term[];
  readonly names: readonly string[];
}

interface TrieNode {
  readonly next: Map<string, TrieNode>;
  order?: FieldOrder;
}

const MAX_NODES = 1 << 14;

/** Remembers the sorted form of each list of names, since a model builds objects of the same few shapes. */
export class FieldOrders {
  #root: TrieNode = { next: new Map() };
  #nodes = 0;

  constructor(readonly store: TermStore) {}

  of(names: readonly string[]): FieldOrder {
    // Objects used as dictionaries have no end of shapes.
    if (this.#nodes > MAX_NODES) [this.#root, this.#nodes] = [{ next: new Map() }, 0];
    let node = this.#root;
    for (const name of names) {
      let next = node.next.get(name);
      if (!next) {
        next = { next: new Map() };
        node.next.set(name, next);
        this.#nodes++;
      }
      node = next;
    }
    if (!node.order) {
      const keys = names.map((name) => this.store.primitive(name)).sort(compareFieldNames);
      node.order = { keys, names: keys.map((key) => key.value as string) };
    }
    return node.order;
  }
}
