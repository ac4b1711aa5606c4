import { types } from 'node:util';
import { HOST, isInvariant } from '../../model/invariant.js';
import { isValueCollection, ValueMap } from '../../values/collections.js';
import { fieldSuffix } from '../../values/field-names.js';
import { type ImmutableValue, immutableKindOf } from '../../values/types/immutables.js';
import { sourceOf } from './code/free-variables.js';
import { internalsOf } from './inspector.js';

/** Something directly inside an object, and how it extends the object's name. */
export type Member = [suffix: string, value: unknown];

export const isObject = (value: unknown): value is object =>
  typeof value === 'function' || (typeof value === 'object' && value !== null);

export const ownValue = (holder: object, key: PropertyKey): unknown =>
  Object.getOwnPropertyDescriptor(holder, key)?.value;

export const isBytes = (object: object): boolean => ArrayBuffer.isView(object) || types.isAnyArrayBuffer(object);

export function bytesOf(object: object): Uint8Array {
  if (!ArrayBuffer.isView(object)) return new Uint8Array(object as ArrayBuffer);
  return new Uint8Array(object.buffer, object.byteOffset, object.byteLength);
}

export const isImmutable = (object: object): boolean =>
  '@@__IMMUTABLE_ITERABLE__@@' in object || '@@__IMMUTABLE_RECORD__@@' in object;

export function suffixOf(key: unknown): string {
  if (typeof key === 'number') return `[${key}]`;
  if (typeof key === 'string' && key.startsWith('#')) return `.${key}`;
  // The loader keeps #private fields in a record under a symbol.
  return key === Symbol.for('everypath.private') ? '' : fieldSuffix(key);
}

const FUNCTION_KEYS: readonly unknown[] = ['length', 'name', 'arguments', 'caller'];

/** The own keys that hold the object's data. */
export function dataKeysOf(object: object): (string | symbol)[] {
  if (ArrayBuffer.isView(object)) return [];
  const keys = Reflect.ownKeys(object);
  // Indices come before `length`.
  if (Array.isArray(object)) return keys.slice(keys.indexOf('length') + 1);
  if (typeof object === 'function') return keys.filter((key) => !FUNCTION_KEYS.includes(key));
  if (isInvariant(object)) return keys.filter((key) => key !== 'state' && key !== HOST);
  return types.isNativeError(object) ? keys.filter((key) => key !== 'stack') : keys;
}

function entryMembers(entries: Iterable<[unknown, unknown]>): Member[] {
  return [...entries].flatMap(([key, item], index): Member[] => [
    [`.keys[${index}]`, key],
    [isObject(key) ? `.values[${index}]` : suffixOf(key), item],
  ]);
}

const itemMembers = (items: Iterable<unknown>): Member[] => Array.from(items, (item, index) => [`[${index}]`, item]);

function immutableMembers(collection: ImmutableValue): Member[] {
  const kind = immutableKindOf(collection);
  if (kind === 'Record') return Object.entries(collection.toObject()).map(([key, item]) => [suffixOf(key), item]);
  // A lazy sequence may be endless.
  if (kind === undefined) return [];
  return (kind.endsWith('Map') ? entryMembers : itemMembers)(collection as unknown as Iterable<[unknown, unknown]>);
}

function contentOf(object: object): Member[] {
  if (Array.isArray(object)) return itemMembers(Array.prototype.values.call(object));
  if (types.isMap(object)) return entryMembers(Map.prototype.entries.call(object));
  if (types.isSet(object)) return itemMembers(Set.prototype.values.call(object));
  if (types.isDate(object)) return [['.time', Date.prototype.getTime.call(object)]];
  if (types.isRegExp(object)) return [['.source', String(object)]];
  if (isBytes(object)) return [['.bytes', Buffer.from(bytesOf(object)).toString('latin1')]];
  return [];
}

/** No getter is run. */
export function membersOf(object: object, isPrototype = false): Member[] {
  if (!isPrototype && isImmutable(object)) return immutableMembers(object as ImmutableValue);
  if (!isPrototype && isValueCollection(object)) {
    return object instanceof ValueMap ? entryMembers(object) : itemMembers(Reflect.get(object, 'contents'));
  }
  const members = contentOf(object);
  for (const key of dataKeysOf(object)) {
    const { value, get, set } = Object.getOwnPropertyDescriptor(object, key) as PropertyDescriptor;
    const suffix = suffixOf(key);
    if (typeof key === 'symbol') members.push([`${suffix}.key`, key]);
    members.push(get || set ? [`${suffix}.get`, get] : [suffix, value]);
    if (set) members.push([`${suffix}.set`, set]);
  }
  return members;
}

/** The classes that an object is an instance of, most derived first. */
export function classesOf(object: object): object[] {
  const classes: object[] = [];
  for (let link = Object.getPrototypeOf(object); link; link = Object.getPrototypeOf(link)) {
    const made = ownValue(link, 'constructor');
    if (typeof made === 'function') classes.push(made);
  }
  return classes;
}

const privateByPrototype = new WeakMap<object, boolean>();

/** Whether the object has `#private` members that V8 keeps, which no copy of it can have. */
export function hasNativePrivateFields(object: object): boolean {
  const prototype = Object.getPrototypeOf(object);
  if (prototype === null) return false;
  let has = privateByPrototype.get(prototype);
  if (has === undefined) {
    const internals = classesOf(object).some((made) => sourceOf(made).includes('#')) && internalsOf(object);
    has = internals && (Object.keys(internals.privateFields).length > 0 || 'PrivateMethods' in internals);
    privateByPrototype.set(prototype, has);
  }
  return has;
}
