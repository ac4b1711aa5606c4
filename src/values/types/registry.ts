// How each object that a state may hold is taken apart and put together again. Its parts become a term, and so this
// also says how it is copied, compared, hashed and sent.
import { types } from 'node:util';
import { Bag, isValueCollection, tableOf, ValueMap, ValueSet } from '../collections.js';
import { UnsupportedValue } from '../terms/store.js';
import { isSetKind, KIND_RANK, type Kind, type Parts } from '../terms/term.js';
import { BUILT_INS, builtInOf } from './built-ins.js';
import { classNameOf, prototypeNamed } from './classes.js';
import type { Constants } from './constants.js';
import { buildImmutable, entriesOfImmutable, immutableKindOf } from './immutables.js';

/*
 * An array, record, set or map is regular if it has only the properties that assignment makes, with no holes, and is of
 * no subclass unless it is a record. Every other built-in, or instance of one, is an `object`: its internals come first,
 * under the key null, and then its properties, an accessor as two.
 *
 * A type is four fields with a bar between them: integrity, built-in class, attributes, and the name of the prototype.
 * An `object` has one letter of attributes for each property, less the ordinary ones at the end.
 */
const INTEGRITY: Readonly<Record<string, (object: object) => unknown>> = {
  '!frozen': Object.freeze,
  '!sealed': Object.seal,
  '!closed': Object.preventExtensions,
};
const [ENUMERABLE, CONFIGURABLE, WRITABLE, ACCESSOR] = [1, 2, 4, 8];
const ORDINARY = ENUMERABLE | CONFIGURABLE | WRITABLE;
const REGULAR_KINDS: Readonly<Record<string, Kind>> = { Array: 'array', Object: 'record', Set: 'set', Map: 'map' };

export const VALUE_COLLECTIONS = { ValueSet, Bag, ValueMap };
const NONE: readonly unknown[] = [];

export const isValueKind = (kind: Kind): kind is keyof typeof VALUE_COLLECTIONS =>
  kind === 'ValueSet' || kind === 'Bag' || kind === 'ValueMap';

export const isImmutableKind = (kind: Kind): boolean =>
  KIND_RANK[kind] >= KIND_RANK.List && KIND_RANK[kind] <= KIND_RANK.Record;

function integrityOf(object: object): string {
  if (Object.isExtensible(object)) return '';
  // V8 takes an empty array that cannot grow for frozen, though its length may still be set.
  const isFrozen = Object.isFrozen(object) && !Object.getOwnPropertyDescriptor(object, 'length')?.writable;
  return isFrozen ? '!frozen' : Object.isSealed(object) ? '!sealed' : '!closed';
}

function attributesOf({ enumerable, configurable, writable }: PropertyDescriptor, integrity: string): number {
  // What freezing or sealing took away, it will take away again.
  const isConfigurable = configurable || integrity === '!frozen' || integrity === '!sealed';
  const access = writable === undefined ? ACCESSOR : writable || integrity === '!frozen' ? WRITABLE : 0;
  return (enumerable ? ENUMERABLE : 0) | (isConfigurable ? CONFIGURABLE : 0) | access;
}

const typeFrom = (integrity: string, builtIn: string, attributes: string, className: string): string | undefined =>
  integrity || builtIn || className ? `${integrity}|${builtIn}|${attributes}|${className}` : undefined;

function ofBuiltIn(object: object, builtIn: string, constants: Constants, ownKeys: (string | symbol)[]): Parts {
  const entry = BUILT_INS[builtIn];
  const className = classNameOf(object, builtIn, constants);
  const integrity = integrityOf(object);
  const [keys, items]: unknown[][] = [[], []];
  let attributes = '';
  let isRegular = !className || builtIn === 'Object';
  for (const key of entry.properties?.(ownKeys, object) ?? ownKeys) {
    const property = Object.getOwnPropertyDescriptor(object, key) as PropertyDescriptor;
    const bits = attributesOf(property, integrity);
    isRegular &&= bits === ORDINARY && typeof key === 'string';
    for (const item of bits & ACCESSOR ? [property.get, property.set] : [property.value]) {
      keys.push(key);
      items.push(item);
      attributes += bits.toString(16);
    }
  }
  const internals = entry.internals(object);
  const kind = isRegular ? REGULAR_KINDS[builtIn] : undefined;
  const type = typeFrom(integrity, '', '', className);
  if (kind === 'record') return { kind, type, keys, items };
  // Indices come first among the keys, so the last one tells whether there are holes or other properties.
  const isDense = keys.length === internals[0] && (keys.length === 0 || keys.at(-1) === String(keys.length - 1));
  if (kind === 'array' && isDense) return { kind, type, keys: NONE, items };
  if (kind === 'set' && keys.length === 0) return { kind, type, keys: internals, items: internals };
  if (kind === 'map' && keys.length === 0) {
    const column = (side: number): unknown[] => internals.filter((_, at) => at % 2 === side);
    return { kind, type, keys: column(0), items: column(1) };
  }
  return {
    kind: 'object',
    type: typeFrom(integrity, builtIn, attributes.replace(/7+$/, ''), className),
    keys: [...internals.map(() => null), ...keys],
    items: [...internals, ...items],
  };
}

/** One level of an object, which a draft may have given keys of its own. Throws `UnsupportedValue`. */
export function disassemble(object: object, constants: Constants, ownKeys?: (string | symbol)[]): Parts {
  if (types.isProxy(object)) throw new UnsupportedValue('a Proxy, whose handler cannot be saved');
  const isPlain = Object.getPrototypeOf(object) === Object.prototype;
  if (!isPlain && isValueCollection(object)) {
    const kind = object.constructor.name as Kind;
    if (!isValueKind(kind)) throw new UnsupportedValue(`an instance of ${kind}, a subclass of a value collection`);
    const table = tableOf(object);
    const keys = table.keys();
    return { kind, type: undefined, keys, items: isSetKind(kind) ? keys : keys.map((key) => table.get(key)) };
  }
  const kind = isPlain || Array.isArray(object) ? undefined : immutableKindOf(object);
  if (!kind)
    return ofBuiltIn(object, isPlain ? 'Object' : builtInOf(object), constants, ownKeys ?? Reflect.ownKeys(object));
  const className = kind === 'Record' ? classNameOf(object, 'Object', constants) : '';
  return { kind, type: typeFrom('', '', '', className), ...entriesOfImmutable(object, kind) };
}

/** A type, read back. */
export class ObjectType {
  readonly builtIn: string;
  readonly attributes: string;
  /** Nothing for that of the built-in class. */
  readonly prototype: object | null | undefined;
  readonly #integrity: string;

  constructor(text: string, constants: Constants) {
    const [integrity, builtIn, attributes, ...name] = text.split('|');
    [this.#integrity, this.builtIn, this.attributes] = [integrity, builtIn, attributes];
    this.prototype = name.join('|') ? prototypeNamed(name.join('|'), constants) : undefined;
  }

  get isExtensible(): boolean {
    return this.#integrity === '';
  }

  /** Comes last, once the object has all its properties. */
  restrict(object: object): void {
    INTEGRITY[this.#integrity]?.(object);
  }
}

const knownTypes = new WeakMap<Constants, Map<string, ObjectType>>();

export function typeNamed(text = '|||', constants: Constants): ObjectType {
  const known = knownTypes.get(constants) ?? new Map<string, ObjectType>();
  if (known.size === 0) knownTypes.set(constants, known);
  if (!known.has(text)) known.set(text, new ObjectType(text, constants));
  return known.get(text) as ObjectType;
}

/** Assignment would call a setter of the prototype. */
export function defineField(object: object, key: PropertyKey, value: unknown): void {
  Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
}

/** Gives what stands for one key or item in the object that is being put together. */
export type Builder<Part> = (part: Part, key: unknown) => unknown;

function defineProperties(object: object, keys: readonly unknown[], items: readonly unknown[], letters: string): void {
  for (let at = 0; at < keys.length; at++) {
    const bits = Number.parseInt(letters[at] ?? '7', 16);
    const key = keys[at] as PropertyKey;
    const access =
      bits & ACCESSOR ? { get: items[at], set: items[++at] } : { value: items[at], writable: bits >= WRITABLE };
    const flags = { enumerable: (bits & ENUMERABLE) > 0, configurable: (bits & CONFIGURABLE) > 0 };
    Object.defineProperty(object, key, { ...access, ...flags } as PropertyDescriptor);
  }
}

/**
 * The reverse of `disassemble`, but for `restrict`. `created` gets the object before its parts are built, so that they
 * can lead back to it.
 */
export function assemble<Part>(
  parts: Parts<Part>,
  type: ObjectType,
  build: Builder<Part>,
  created: (object: object) => void,
): object {
  const { kind } = parts;
  const built = (): Parts => {
    const keys = parts.keys.map((key, index) => build(key, index));
    const items = isSetKind(kind) ? keys : parts.items.map((item, at) => build(item, keys.length > 0 ? keys[at] : at));
    return { ...parts, keys, items };
  };
  if (isImmutableKind(kind)) {
    const collection = buildImmutable(built(), type.prototype ?? null);
    created(collection);
    return collection;
  }
  const entry = BUILT_INS[type.builtIn];
  // Internals that `create` asks for are built once.
  const early: unknown[] = [];
  const internal = (index: number): never => {
    early[index] = build(parts.items[index], null);
    return early[index] as never;
  };
  let object: object;
  if (isValueKind(kind)) object = new (VALUE_COLLECTIONS[kind] as new () => object)();
  else if (entry) object = entry.create(internal);
  else object = kind === 'array' ? [] : kind === 'record' ? {} : kind === 'set' ? new Set() : new Map();
  if (type.prototype !== undefined) Object.setPrototypeOf(object, type.prototype);
  created(object);
  if (entry) {
    const keys = parts.keys.map((key, index) => build(key, index));
    const items = parts.items.map((item, at) => early[at] ?? build(item, keys[at]));
    const internals = keys.lastIndexOf(null) + 1;
    defineProperties(object, keys.slice(internals), items.slice(internals), type.attributes);
    entry.fill?.(object, items.slice(0, internals));
    return object;
  }
  const { keys, items } = built();
  for (let at = 0; at < items.length; at++) {
    if (kind === 'array') (object as unknown[]).push(items[at]);
    else if (kind === 'record') defineField(object, keys[at] as string, items[at]);
    else if (kind === 'set') (object as Set<unknown>).add(items[at]);
    else if (kind === 'map') (object as Map<unknown, unknown>).set(keys[at], items[at]);
    else tableOf(object as ValueSet<unknown>).set(keys[at], items[at]);
  }
  return object;
}
