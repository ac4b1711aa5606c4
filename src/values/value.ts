import { Bag, isValueCollection, tableOf, ValueMap, ValueSet } from './collections.js';
import { draftOf } from './draft-of.js';
import { fieldSuffix } from './field-names.js';
import { areSorted, ORDERS_OF_VALUES } from './field-order.js';
import { MAX_NESTING } from './terms/store.js';
import { compareNames } from './terms/term.js';

/** The type of `value(x)`: `x`, read-only all the way down. */
export type Value<Data> =
  // A bag has every method of a set, so it is told first.
  Data extends Bag<infer Member>
    ? Omit<Bag<Member>, 'add' | 'delete' | 'clear'>
    : Data extends ValueSet<infer Member>
      ? Omit<ValueSet<Member>, 'add' | 'delete' | 'clear'>
      : Data extends ValueMap<infer Key, infer Item>
        ? Omit<ValueMap<Key, Value<Item>>, 'set' | 'delete' | 'clear'>
        : Data extends object
          ? { readonly [Key in keyof Data]: Value<Data[Key]> }
          : Data;

/** Every live value has a number, so that a container is described by one level of it. */
const numbers = new WeakMap<object, number>();
const byDescription = new Map<string, WeakRef<object>>();
const collected = new FinalizationRegistry<string>((description) => {
  if (!byDescription.get(description)?.deref()) byDescription.delete(description);
});
let count = 0;

export const isValue = (object: object): boolean => numbers.has(object);

class NotPlainData extends TypeError {
  path = '';
}

function tokenOf(item: unknown): string {
  if (typeof item === 'string') return `${item.length}"${item}`;
  if (typeof item === 'object' && item !== null) return `#${numbers.get(item)},`;
  return typeof item === 'bigint' ? `${item}n,` : `${item},`;
}

function unique(kind: string, parts: readonly unknown[], make: () => object): object {
  let description = kind;
  for (const part of parts) description += tokenOf(part);
  let found = byDescription.get(description)?.deref();
  if (found) return found;
  found = Object.freeze(make());
  numbers.set(found, count++);
  byDescription.set(description, new WeakRef(found));
  collected.register(found, description);
  return found;
}

function inside(item: unknown, key: unknown, depth: number): unknown {
  try {
    return canonical(item, depth + 1);
  } catch (error) {
    if (error instanceof NotPlainData && depth < 16) error.path = fieldSuffix(key) + error.path;
    throw error;
  }
}

function ofRecord(record: Record<string, unknown>, depth: number): object {
  // Asking a record of the state for its keys would make their order a part of the state.
  const keys = draftOf(record)?.unorderedKeys() ?? Reflect.ownKeys(record);
  if (keys.some((key) => typeof key === 'symbol')) throw new NotPlainData('an object with a symbol key');
  const names = (keys as string[]).sort(compareNames);
  const items = names.map((name) => inside(record[name], name, depth));
  return unique('{', [...names, ...items], () => {
    // Sorted names say nothing, since the engine and copies of values have them so.
    const written = draftOf(record) ? names : Object.keys(record);
    if (!areSorted(written)) ORDERS_OF_VALUES.note(written);
    return Object.fromEntries(names.map((name, at) => [name, items[at]]));
  });
}

function ofCollection(
  collection: ValueSet<unknown> | Bag<unknown> | ValueMap<unknown, unknown>,
  depth: number,
): object {
  const table = tableOf(collection);
  const keys = table.keys();
  const items = keys.map((key) => inside(table.get(key), key, depth));
  const Collection = collection instanceof ValueSet ? ValueSet : collection instanceof Bag ? Bag : ValueMap;
  return unique(`${Collection.name}(`, [...keys, ...items], () => {
    const copy = new (Collection as new () => typeof collection)();
    for (const [at, key] of keys.entries()) tableOf(copy).set(key, items[at]);
    tableOf(copy).freeze?.();
    return copy;
  });
}

function canonical(data: unknown, depth: number): unknown {
  if (typeof data === 'function' || typeof data === 'symbol') throw new NotPlainData(`a ${typeof data}`);
  if (typeof data !== 'object' || data === null) return data === 0 ? 0 : data;
  if (numbers.has(data)) return data;
  if (depth >= MAX_NESTING) throw new NotPlainData(`a cycle, or nested more than ${MAX_NESTING} levels deep`);
  const prototype = Object.getPrototypeOf(data);
  // Built-ins of another realm, as under Jest, have other prototypes but the same names.
  const name = prototype === null ? 'Object' : Object.hasOwn(prototype, 'constructor') && prototype.constructor.name;
  if (name === 'Object') return ofRecord(data as Record<string, unknown>, depth);
  if (name === 'Array' && Array.isArray(data)) {
    const items = Array.from(data, (item, index) => inside(item, index, depth));
    return unique('[', items, () => items);
  }
  if (isValueCollection(data)) return ofCollection(data, depth);
  const advice = name === 'Set' || name === 'Map' ? `; use a Value${name}` : '';
  throw new NotPlainData(name ? `an instance of ${name}${advice}` : 'an object with a prototype');
}

/**
 * The one deep-frozen copy of plain data: `value(a) === value(b)` exactly when their contents are equal, whatever the
 * order of their keys. It may hold `ValueSet`, `Bag` and `ValueMap`, and no native `Set` or `Map`.
 */
export function value<const Data>(data: Data): Value<Data> {
  try {
    return canonical(data, 0) as Value<Data>;
  } catch (error) {
    if (!(error instanceof NotPlainData)) throw error;
    const where = error.path.replace(/^\./, '') || 'this one';
    throw new TypeError(`a value is plain data, and ${where} is ${error.message}`);
  }
}
