import { Bag, isValueCollection, tableOf, ValueSet } from './collections.js';
import { comparePrimitives } from './terms/term.js';

function rankOf(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0;
  if (Array.isArray(value)) return 1;
  if (!isValueCollection(value)) return 2;
  return value instanceof ValueSet ? 3 : value instanceof Bag ? 4 : 5;
}

function keysOf(value: object): readonly unknown[] {
  return Array.isArray(value) ? [] : isValueCollection(value) ? tableOf(value).keys() : Object.keys(value);
}

function itemsOf(value: object): readonly unknown[] {
  if (!isValueCollection(value)) return Object.values(value);
  const table = tableOf(value);
  return table.keys().map((key) => table.get(key));
}

function compareLists(left: readonly unknown[], right: readonly unknown[]): number {
  const at = left.findIndex((item, index) => index < right.length && !Object.is(item, right[index]));
  return at < 0 ? left.length - right.length : compareValues(left[at], right[at]);
}

/** The order of members in a value collection. It is that of their terms, so a search needs no sorting to open one. */
export function compareValues(left: unknown, right: unknown): number {
  if (Object.is(left, right)) return 0;
  const rank = rankOf(left);
  if (rank !== rankOf(right)) return rank - rankOf(right);
  if (rank === 0) return comparePrimitives(left, right);
  const [one, other] = [left as object, right as object];
  return compareLists(keysOf(one), keysOf(other)) || compareLists(itemsOf(one), itemsOf(other));
}
