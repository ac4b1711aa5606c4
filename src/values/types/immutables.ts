import { createRequire } from 'node:module';
import { UnsupportedValue } from '../terms/store.js';
import { type ImmutableKind, isSetKind, type Parts } from '../terms/term.js';

// Collections are known by their brands and made by their own constructors, so any copy of `immutable` works and a model
// without one never loads the library.

/** The part of `immutable`'s interface that the engine uses. */
export interface ImmutableValue {
  size: number;
  __ownerID?: object;
  _map?: ImmutableValue;
  clear(): ImmutableValue;
  forEach(visit: (item: unknown, key: unknown) => void): void;
  toObject(): Record<string, unknown>;
  withMutations(change: (mutable: ImmutableValue) => void): ImmutableValue;
  set(key: unknown, item: unknown): void;
  add(item: unknown): void;
  push(item: unknown): void;
}

const factories = new Map<ImmutableKind, () => ImmutableValue>();
/** By the prototype of a `Record`, whose constructor may want arguments. */
const blankRecords = new WeakMap<object, ImmutableValue>();
let isTakingApart = false;

export function immutableKindOf(object: object): ImmutableKind | undefined {
  const has = (brand: string): boolean => `@@__IMMUTABLE_${brand}__@@` in object;
  if (has('LIST')) return 'List';
  if (has('MAP')) return has('ORDERED') ? 'OrderedMap' : 'Map';
  if (has('SET')) return has('ORDERED') ? 'OrderedSet' : 'Set';
  if (has('STACK')) return 'Stack';
  return has('RECORD') ? 'Record' : undefined;
}

/** The library may have only one. */
export function emptyImmutable(kind: ImmutableKind): ImmutableValue {
  return (factories.get(kind) ?? createRequire(import.meta.url)('immutable')[kind])();
}

export function isTheEmptyImmutable(object: object, kind: ImmutableKind): boolean {
  if (kind === 'Record') return false;
  factories.set(kind, object.constructor as () => ImmutableValue);
  return (object as ImmutableValue).size === 0 && object === emptyImmutable(kind);
}

export function entriesOfImmutable(object: object, kind: ImmutableKind): Pick<Parts, 'keys' | 'items'> {
  const collection = object as ImmutableValue;
  if (collection.__ownerID) throw new UnsupportedValue(`an immutable ${kind} that is still mutable`);
  const [keys, items]: unknown[][] = [[], []];
  isTakingApart = true;
  try {
    if (kind === 'Record') {
      const prototype = Object.getPrototypeOf(object);
      if (!blankRecords.has(prototype)) blankRecords.set(prototype, collection.clear());
      const fields = collection.toObject();
      return { keys: Object.keys(fields), items: Object.values(fields) };
    }
    collection.forEach((item, key) => {
      if (kind === 'Map' || kind === 'OrderedMap') keys.push(key);
      items.push(item);
    });
  } finally {
    isTakingApart = false;
  }
  return { keys: isSetKind(kind) ? items : keys, items };
}

/** `prototype` is that of a `Record`. */
export function buildImmutable({ kind, keys, items }: Parts, prototype: object | null): object {
  const empty = prototype
    ? (blankRecords.get(prototype) ?? new (prototype.constructor as new () => ImmutableValue)())
    : emptyImmutable(kind as ImmutableKind);
  const built = empty.withMutations((mutable) => {
    if (kind === 'List') for (const item of items) mutable.push(item);
    else if (kind === 'Stack') for (const item of items.toReversed()) mutable.push(item);
    else if (isSetKind(kind)) for (const item of items) mutable.add(item);
    else for (const [index, key] of keys.entries()) mutable.set(key, items[index]);
  });
  return copyOfImmutable(built);
}

/** An equal collection with an identity of its own. A property put on it would be lost, so that throws. */
export function copyOfImmutable(collection: object): object {
  const copy = Object.assign(Object.create(Object.getPrototypeOf(collection)), collection, { __hash: undefined });
  return Object.preventExtensions(copy);
}

/** What every way of going through an unordered collection comes down to: two methods of the prototype of `Map`. */
export function iterationOf(object: object): { prototype: object; methods: string[] } {
  const collection = object as ImmutableValue;
  return { prototype: Object.getPrototypeOf(collection._map ?? collection), methods: ['__iterate', '__iterator'] };
}

/** Whether an iteration is by the model's code, and has an order to show. */
export const showsOrder = (map: object): boolean => !isTakingApart && (map as ImmutableValue).size > 1;
