import { inspect } from 'node:util';
import { DRAFT, draftOf } from '../../values/draft-of.js';
import type { Parts, Term } from '../../values/terms/term.js';
import { assemble, disassemble } from '../../values/types/registry.js';
import type { Edit } from '../slots/derivations.js';
import { Draft, type ItemEncoder } from './draft.js';

type Collection = Map<unknown, unknown> | Set<unknown>;
type Method = (this: Collection, ...args: unknown[]) => unknown;
type Hook = (draft: CollectionDraft, key: unknown, item: unknown) => void;

const put: Hook = (draft, key, item) => draft.beforePut(key, item);
const HOOKS: Readonly<Record<PropertyKey, Hook>> = {
  has: (draft, key) => void draft.noteKey(key),
  get: (draft, key) => void draft.noteKey(key),
  add: put,
  set: put,
  delete: (draft, key) => draft.beforeDelete(key),
  clear: (draft) => draft.beforeClear(),
  size: (draft) => draft.noteSize(),
};

/** Getters that stand for the built-in members, as own properties of a draft's collection. */
const overrides = new Set<unknown>();

function overrideOf(key: PropertyKey, builtIn: Method, isGetter: boolean): PropertyDescriptor {
  const hook = Object.hasOwn(HOOKS, key) ? HOOKS[key] : undefined;
  function method(this: Collection, ...args: unknown[]): unknown {
    const draft = draftOf<CollectionDraft>(this);
    if (draft && !hook) return draft.callOther(builtIn, args);
    if (draft) hook?.(draft, args[0], args[1]);
    return builtIn.apply(this, args);
  }
  const get = isGetter ? method : (): Method => method;
  overrides.add(get);
  // Immer assigns to these when it freezes a collection.
  function set(this: Collection, value: unknown): void {
    Object.defineProperty(this, key, { value, writable: true, enumerable: true, configurable: true });
    draftOf<CollectionDraft>(this)?.becomeIrregular();
  }
  return { get, set: isGetter ? undefined : set, configurable: true };
}

function overridesFor(Class: typeof Map | typeof Set): [PropertyKey, PropertyDescriptor][] {
  const members = Reflect.ownKeys(Class.prototype).flatMap((key): [PropertyKey, PropertyDescriptor][] => {
    const { value, get } = Object.getOwnPropertyDescriptor(Class.prototype, key) as PropertyDescriptor;
    return key !== 'constructor' && (get || typeof value === 'function')
      ? [[key, overrideOf(key, get ?? value, !!get)]]
      : [];
  });
  function shallowCopy(this: Collection): Collection {
    return new (Class as typeof Set)(this as Set<unknown>);
  }
  return [...members, [inspect.custom, overrideOf(inspect.custom, shallowCopy, false)]];
}

const OVERRIDES = { map: overridesFor(Map), set: overridesFor(Set) };

/**
 * A `Map` or `Set`. It is a real one, with all that it holds, as Node's own comparisons accept nothing else. Hidden own
 * properties stand before the methods, and tell the draft what is done.
 */
export class CollectionDraft extends Draft {
  declare facade: Collection;
  #isRegular = true;
  #isExtensible = true;
  #ownKeys = 0;

  build(): void {
    const { context } = this;
    const base = this.base as Term;
    const type = context.typeNamed(base.type);
    assemble(
      base,
      type,
      (part, key) => context.open(part, this, key),
      (collection) => {
        this.facade = collection as Collection;
      },
    );
    const members = OVERRIDES[this.kind as 'map' | 'set'];
    for (const [key, property] of members) Object.defineProperty(this.facade, key, property);
    Object.defineProperty(this.facade, DRAFT, { value: this });
    type.restrict(this.facade);
    this.#isExtensible = type.isExtensible;
    this.#ownKeys = members.length + 1;
    context.scanned.push(this);
  }

  parts(): Parts {
    const { facade, kind } = this;
    if (!this.#isRegular) {
      const isOwn = (key: PropertyKey): boolean =>
        key !== DRAFT && !overrides.has(Object.getOwnPropertyDescriptor(facade, key)?.get);
      return disassemble(facade, this.context.store.constants, Reflect.ownKeys(facade).filter(isOwn));
    }
    const { prototype } = kind === 'map' ? Map : Set;
    const keys = [...prototype.keys.call(facade)];
    return { kind, type: this.base?.type, keys, items: kind === 'map' ? [...prototype.values.call(facade)] : keys };
  }

  override scan(): void {
    const { facade } = this;
    if (!this.#isRegular) return;
    const isSame =
      Object.isExtensible(facade) === this.#isExtensible &&
      Object.getPrototypeOf(facade) === (this.kind === 'map' ? Map : Set).prototype &&
      Reflect.ownKeys(facade).length === this.#ownKeys;
    if (!isSame) this.becomeIrregular();
  }

  override edit(encode: ItemEncoder): Edit {
    const { facade } = this;
    return this.editOfKeys(encode, (key) => {
      if (this.kind === 'set') return Set.prototype.has.call(facade, key) ? [key] : [];
      return Map.prototype.has.call(facade, key) ? [Map.prototype.get.call(facade, key)] : [];
    });
  }

  /** Gives the key's term, if it is an atom. */
  noteKey(key: unknown): Term | undefined {
    const term = this.#termOfKey(key);
    if (term) this.probe(term);
    return term;
  }

  noteSize(): void {
    this.probeSize();
  }

  beforePut(key: unknown, item: unknown): void {
    this.#beforeChange(this.#termOfKey(key));
    this.context.noteStore(key);
    this.context.noteStore(item);
  }

  beforeDelete(key: unknown): void {
    this.#beforeChange(this.noteKey(key));
  }

  beforeClear(): void {
    this.cleared();
  }

  /** Any other method may go through the entries, and a newer one may add some. */
  callOther(builtIn: Method, args: unknown[]): unknown {
    this.readOrder();
    const sizeNow = (): number => Reflect.get(Object.getPrototypeOf(this.facade), 'size', this.facade);
    const size = sizeNow();
    const result = builtIn.apply(this.facade, args);
    if (sizeNow() !== size) this.#beforeChange(undefined);
    if (sizeNow() !== size) this.context.noteStore(this.facade);
    return result;
  }

  becomeIrregular(): void {
    this.#isRegular = false;
    this.readWhole();
    this.context.noteStore(this.facade);
    this.touch();
  }

  #beforeChange(key: Term | undefined): void {
    if (key) this.change(key);
    else this.touch();
  }

  /** An object may be any of the members, so it takes the whole collection to answer for one. */
  #termOfKey(key: unknown): Term | undefined {
    const term = this.context.termOfAtom(key === 0 ? 0 : key);
    if (!term) this.readWhole();
    if (typeof key === 'object' && key !== null) this.context.hints.lookedUp(this, key);
    return term;
  }
}
