// Terms and values have their fields sorted. For showing them, this remembers the order in which they were written.

import { compareNames, type Term } from './terms/term.js';

const MOST_ORDERS = 2000;

/** Takes the sorted names of a record's fields, and gives them in the order in which to show them. */
export type Arrange = (names: readonly string[]) => readonly string[];

export const areSorted = (names: readonly string[]): boolean =>
  names.every((name, at) => at === 0 || compareNames(names[at - 1], name) < 0);

/** The first order that was seen of each set of names. */
export class FieldOrders {
  readonly #orders = new Map<string, readonly string[]>();

  constructor(readonly fallback?: FieldOrders) {}

  note(names: readonly string[]): void {
    if (names.length < 2 || this.#orders.size >= MOST_ORDERS) return;
    const key = JSON.stringify(names.toSorted(compareNames));
    if (!this.#orders.has(key)) this.#orders.set(key, names);
  }

  of(sorted: readonly string[]): readonly string[] {
    return this.#orders.get(JSON.stringify(sorted)) ?? this.fallback?.of(sorted) ?? sorted;
  }
}

/** Values outlive searches, and may be made as a file loads, so their orders are kept for the whole process. */
export const ORDERS_OF_VALUES = new FieldOrders();

/** The fields of a record. Those that are not sorted have their true order already. */
export function arrangedFields({ keys, items }: Term, arrange?: Arrange): [name: string, item: Term][] {
  const names = keys.map(({ value }) => String(value));
  const fields = new Map(names.map((name, at) => [name, items[at]]));
  const order = arrange && names.length > 1 && areSorted(names) ? arrange(names) : names;
  return order.map((name) => [name, fields.get(name) as Term]);
}
