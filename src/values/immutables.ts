import type { ImmutableKind, Term } from './term.js';

// Collections are known by their brands and rebuilt from an emptied instance, so any copy of `immutable` works
// and a model without one never loads the library.

/** The part of `immutable`'s interface that the engine uses. */
export interface ImmutableValue {
  clear(): ImmutableValue;
  forEach(visit: (value: unknown, key: unknown) => void): void;
  toObject(): Record<string, unknown>;
  withMutations(change: (mutable: ImmutableValue) => void): ImmutableValue;
  set(key: unknown, value: unknown): void;
  add(value: unknown): void;
  push(value: unknown): void;
}

export function immutableKindOf(value: object): ImmutableKind | undefined {
  const has = (brand: string): boolean => `@@__IMMUTABLE_${brand}__@@` in value;
  if (has('LIST')) return 'List';
  if (has('MAP')) return has('ORDERED') ? 'OrderedMap' : 'Map';
  if (has('SET')) return has('ORDERED') ? 'OrderedSet' : 'Set';
  if (has('STACK')) return 'Stack';
  return has('RECORD') ? 'Record' : undefined;
}

/** Builds the collection in canonical order, so that how it iterates does not depend on how it came about. */
export function buildImmutable(term: Term, convert: (term: Term) => unknown): ImmutableValue {
  const { kind, keys, items } = term;
  const empty = term.type?.empty as ImmutableValue;
  return empty.withMutations((mutable) => {
    if (kind === 'List') for (const item of items) mutable.push(convert(item));
    else if (kind === 'Stack') for (const item of items.toReversed()) mutable.push(convert(item));
    else if (kind === 'Set' || kind === 'OrderedSet') for (const item of items) mutable.add(convert(item));
    else for (const [index, key] of keys.entries()) mutable.set(convert(key), convert(items[index]));
  });
}

/** A copy on which `collection.key = value`, written for `set`, throws. The library may still cache its hash. */
export function withoutNewProperties(collection: object): object {
  const copy = Object.create(Object.getPrototypeOf(collection), Object.getOwnPropertyDescriptors(collection));
  return Object.preventExtensions(Object.assign(copy, { __hash: undefined }));
}

const KEYED_METHODS = ['has', 'get', 'set', 'add', 'delete', 'remove'];

/** `immutable` compares plain objects by identity. Looking keys up in canonical form makes that structural. */
export function withStructuralKeys(collection: object, isSet: boolean, canonical: (key: unknown) => unknown): object {
  const wrapper = Object.assign(Object.create(Object.getPrototypeOf(collection)), collection);
  const methods = isSet ? [...KEYED_METHODS, 'includes', 'contains'] : KEYED_METHODS;
  for (const name of methods) {
    const method = wrapper[name];
    if (!method) continue;
    const value = (key: unknown, ...rest: unknown[]): unknown => {
      const result = method.call(collection, canonical(key), ...rest);
      const derived = name !== 'get' && typeof result === 'object';
      return derived ? (result === collection ? wrapper : withStructuralKeys(result, isSet, canonical)) : result;
    };
    Object.defineProperty(wrapper, name, { value });
  }
  return wrapper;
}
