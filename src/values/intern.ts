import { createRequire } from 'node:module';
import { fieldSuffix } from './field-names.js';
import { type ImmutableValue, immutableKindOf } from './immutables.js';
import { MAX_NESTING, TermStore, UnsupportedValue } from './store.js';
import { type ImmutableKind, type ImmutableType, type Kind, NO_TERMS, type Term } from './term.js';

/** The key under which a live view of the state gives up the draft behind it. */
export const DRAFT: unique symbol = Symbol('draft');

type Viewed = { [DRAFT]?: { readonly store: TermStore; freeze(): Term } };

export function isView(value: unknown): boolean {
  return typeof value === 'object' && value !== null && (value as Viewed)[DRAFT] !== undefined;
}

const immutableTypes = new WeakMap<object, ImmutableType>();

const typesByName = new Map<string, ImmutableType>();

/** A stored state holds a `Record` whose factory this thread has not met yet. */
export class UnknownRecordType extends Error {
  constructor(readonly tag: string) {
    super(`unknown Record type ${tag}`);
  }
}

export const hasMetRecords = (): boolean => [...typesByName.values()].some(({ tag }) => tag !== '');

/** The type of a collection that was interned somewhere else. */
export function immutableTypeNamed(store: TermStore, kind: ImmutableKind, tag: string): ImmutableType {
  const known = kind === 'Record' ? store.recordTypes.get(tag) : typesByName.get(kind + tag);
  if (known) return known;
  if (kind === 'Record') throw new UnknownRecordType(tag);
  return typeOf(createRequire(import.meta.url)('immutable')[kind](), kind);
}

function typeOf(collection: ImmutableValue, kind: ImmutableKind): ImmutableType {
  const prototype = Object.getPrototypeOf(collection);
  let type = immutableTypes.get(prototype);
  if (!type) {
    const empty = collection.clear();
    let tag = '';
    if (kind === 'Record') {
      const defaults = intern(new TermStore(), empty.toObject());
      tag = `${prototype.constructor.displayName ?? prototype.constructor.name}:${defaults.high}:${defaults.low}`;
    }
    type = { tag, empty };
    immutableTypes.set(prototype, type);
    typesByName.set(kind + tag, type);
  }
  return type;
}

/** One pass over one value. */
class Interner {
  readonly #ancestors: object[] = [];

  constructor(
    readonly store: TermStore,
    readonly refuseGetters: boolean,
  ) {}

  value(value: unknown): Term {
    if (typeof value !== 'object' || value === null) return this.store.primitive(value);
    const draft = (value as Viewed)[DRAFT];
    if (draft?.store === this.store) return draft.freeze();
    if (this.#ancestors.includes(value)) throw new UnsupportedValue('a cycle (it contains itself)');
    if (this.#ancestors.push(value) > MAX_NESTING) {
      throw new UnsupportedValue(`nested more than ${MAX_NESTING} levels deep`);
    }
    const term = this.#object(value, draft !== undefined);
    this.#ancestors.pop();
    return term;
  }

  #child(value: unknown, key: unknown): Term {
    try {
      return this.value(value);
    } catch (error) {
      if (error instanceof UnsupportedValue) error.path = fieldSuffix(key) + error.path;
      throw error;
    }
  }

  #object(value: object, isForeignView: boolean): Term {
    const prototype = Object.getPrototypeOf(value);
    if (prototype === Object.prototype || prototype === null) return this.#record('record', value);
    // Built-ins of another realm, as under Jest, have other prototypes but the same names.
    const name = prototype.constructor?.name;
    if (Array.isArray(value) && name === 'Array') {
      const items: Term[] = [];
      for (let index = 0; index < value.length; index++) items.push(this.#child(value[index], index));
      return this.store.sequence('array', items);
    }
    const known = this.store.known.get(value);
    if (known) return known;
    const kind = immutableKindOf(value);
    if (kind) return this.#immutable(kind, value as ImmutableValue);
    const builtIn = isForeignView ? (value as Set<unknown>)[Symbol.toStringTag] : name;
    if (builtIn === 'Set') return this.#collection('set', value as ImmutableValue, false);
    if (builtIn === 'Map') return this.#collection('map', value as ImmutableValue, true);
    if (name === 'Object' && Object.getPrototypeOf(prototype) === null) return this.#record('record', value);
    throw new UnsupportedValue(name && name !== 'Object' ? `an instance of ${name}` : 'an object with a prototype');
  }

  #record(kind: Kind, value: object, type?: ImmutableType): Term {
    const symbols = Object.getOwnPropertySymbols(value);
    if (symbols.some((key) => Object.prototype.propertyIsEnumerable.call(value, key)))
      throw new UnsupportedValue('an object with a symbol key');
    const { keys, names } = this.store.fieldOrders.of(Object.keys(value));
    const items = names.map((name) => {
      const getter = this.refuseGetters ? Object.getOwnPropertyDescriptor(value, name)?.get : undefined;
      return this.#child(getter ?? (value as Record<string, unknown>)[name], name);
    });
    return this.store.compose(kind, keys, items, type);
  }

  #immutable(kind: ImmutableKind, value: ImmutableValue): Term {
    const type = typeOf(value, kind);
    if (kind === 'Record') return this.#record(kind, value.toObject(), type);
    return this.#collection(kind, value, kind === 'Map' || kind === 'OrderedMap', type);
  }

  #collection(kind: Kind, value: ImmutableValue, keyed: boolean, type?: ImmutableType): Term {
    const keys: Term[] = [];
    const items: Term[] = [];
    value.forEach((item, key) => {
      if (keyed) keys.push(this.value(key));
      items.push(this.#child(item, keyed ? key : items.length));
    });
    if (kind === 'List' || kind === 'Stack') return this.store.compose(kind, NO_TERMS, items, type);
    if (kind === 'OrderedSet') {
      const members = [...new Set(items)];
      return this.store.compose(kind, members, members, type);
    }
    if (kind === 'OrderedMap') {
      const entries = new Map(keys.map((key, index) => [key, items[index]]));
      return this.store.compose(kind, [...entries.keys()], [...entries.values()], type);
    }
    return this.store.unordered(kind, keyed ? keys : items, items, type);
  }
}

/** The term for a value, which is thereby copied. Throws `UnsupportedValue`. */
export function intern(store: TermStore, value: unknown, refuseGetters = false): Term {
  if (typeof value !== 'object' || value === null) return store.primitive(value);
  return new Interner(store, refuseGetters).value(value);
}

/** Structural equality, as the search sees it. Both values must be fit to be state. */
export function equals(left: unknown, right: unknown): boolean {
  const store = new TermStore();
  return intern(store, left) === intern(store, right);
}
