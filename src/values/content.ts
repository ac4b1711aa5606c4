// The content of anything, as a term of plain data: for comparing by structure, and for showing.

import { draftOf } from './draft-of.js';
import { fieldName, fieldSuffix, showValue } from './field-names.js';
import { MAX_NESTING, TermStore, tooDeep, UnsupportedValue } from './terms/store.js';
import { hasInsertionOrder, isSetKind, type Parts, type Term } from './terms/term.js';
import { isPrimitive } from './types/atoms.js';
import { BUILT_INS, builtInOf } from './types/built-ins.js';
import { displayNameOf } from './types/classes.js';
import type { Constants } from './types/constants.js';
import { disassemble } from './types/registry.js';
import { isValue } from './value.js';

export const PRIVATE_FIELDS = Symbol.for('everypath.private');
const DEEPEST_SHOWN = 200;

/** Content needs no names that last, so any class will do. */
const ANY_CLASS: Constants = {
  nameOf: () => 'null',
  named: () => undefined,
  hasHiddenFields: () => false,
  callsBuiltInsDirectly: false,
};

const partsOf = (object: object): Parts => draftOf(object)?.read() ?? disassemble(object, ANY_CLASS);

/**
 * In the terms that this makes, the type of a record is the name of its class, and an `object` is a label: its type says
 * what it is, and its one item what it holds.
 */
abstract class Content {
  #depth = 0;

  constructor(readonly store: TermStore) {}

  protected abstract readonly keepsOrder: boolean;
  /** For a function or a symbol. */
  protected abstract ofOpaque(thing: unknown): Term;
  protected abstract ofObject(object: object, path: string): Term;

  of(thing: unknown, path: string): Term {
    if (isPrimitive(thing)) return this.store.primitive(thing);
    return typeof thing === 'object' ? this.ofObject(thing as object, path) : this.ofOpaque(thing);
  }

  protected get depth(): number {
    return this.#depth;
  }

  protected label(name: string, content: Term | string): Term {
    return this.store.sequence('object', [typeof content === 'string' ? this.store.primitive(content) : content], name);
  }

  protected inside(object: object, path: string): Term {
    if (++this.#depth > MAX_NESTING / 2) throw tooDeep();
    const parts = partsOf(object);
    const term = parts.kind === 'object' ? this.#irregular(object, parts, path) : this.#regular(object, parts, path);
    this.#depth--;
    return term;
  }

  #regular(object: object, { kind, keys, items }: Omit<Parts, 'type'>, path: string): Term {
    const keyTerms = isSetKind(kind) ? [] : keys.map((key, at) => this.of(key, `${path}.keys()[${at}]`));
    const isNamed = (at: number): boolean => keyTerms[at]?.kind === 'primitive';
    const terms = items.map((item, at) => this.of(item, path + fieldSuffix(isNamed(at) ? keys[at] : at)));
    const className = kind === 'record' ? displayNameOf(Object.getPrototypeOf(object)) : '';
    const compose = hasInsertionOrder(kind) && !this.keepsOrder ? this.store.sorted : this.store.compose;
    const type = className && className !== 'Object' ? className : undefined;
    return compose.call(this.store, kind, isSetKind(kind) ? terms : keyTerms, terms, type);
  }

  #irregular(object: object, { keys, items }: Parts, path: string): Term {
    const builtIn = builtInOf(object);
    const fields = new Map<string, unknown>();
    for (const [at, key] of keys.entries()) {
      const own = key === PRIVATE_FIELDS ? partsOf(items[at] as object) : { keys: [key], items: [items[at]] };
      for (const [index, name] of own.keys.entries()) {
        const isSetter = fields.has(String(name));
        if (name !== null && !isSetter) fields.set(String(name), own.items[index]);
      }
    }
    const record = (): Term =>
      this.#regular(object, { kind: 'record', keys: [...fields.keys()], items: [...fields.values()] }, path);
    if (builtIn === 'Object') return record();
    if (builtIn === 'Array') {
      const length = items[0] as number;
      const elements = Array.from({ length }, (_, index) => fields.get(String(index)));
      for (let index = 0; index < length; index++) fields.delete(String(index));
      const list = this.#regular(object, { kind: 'array', keys: [], items: elements }, path);
      return fields.size === 0 ? list : this.label(builtIn, this.store.sequence('array', [list, record()]));
    }
    // Immer's guards on a frozen collection, and an error's message, say nothing more.
    for (const [name, field] of fields)
      if (typeof field === 'function' || name === 'message' || (name === 'lastIndex' && !field)) fields.delete(name);
    const shown = this.of(BUILT_INS[builtIn].show?.(object), path);
    if (fields.size > 0) return this.label(`${builtIn} with fields`, this.store.sequence('array', [shown, record()]));
    return builtIn === 'Map' || builtIn === 'Set' ? shown : this.label(builtIn, shown);
  }
}

/** Blind to order and to sharing. A cycle is told by how many levels it leads back. */
class Structure extends Content {
  protected readonly keepsOrder = false;
  readonly #ancestors: object[] = [];
  readonly #opaque: unknown[] = [];

  constructor(
    store: TermStore,
    /** Whether functions and symbols go by identity, which holds only within one instance of this class. */
    readonly tellsOpaqueApart: boolean,
  ) {
    super(store);
  }

  protected ofOpaque(thing: unknown): Term {
    if (!this.tellsOpaqueApart) return this.label('unserializable', showValue(thing));
    if (!this.#opaque.includes(thing)) this.#opaque.push(thing);
    return this.label('unserializable', String(this.#opaque.indexOf(thing)));
  }

  protected ofObject(object: object, path: string): Term {
    const level = this.#ancestors.indexOf(object);
    if (level >= 0) return this.label('same', `what is ${this.#ancestors.length - level} up`);
    this.#ancestors.push(object);
    const term = this.inside(object, path);
    this.#ancestors.pop();
    return term;
  }
}

/** A state for people: a shared object stands at its first place, and each other place names that one. */
class Picture extends Content {
  protected readonly keepsOrder = true;
  readonly #places = new Map<object, string>();
  readonly #constants: Structure = new Structure(this.store, false);

  protected ofOpaque(thing: unknown): Term {
    return this.label('unserializable', showValue(thing));
  }

  protected ofObject(object: object, path: string): Term {
    if (this.store.atoms.has(object) && !isValue(object)) return this.#ofConstant(object);
    const place = this.#places.get(object);
    if (place !== undefined) return this.label('same', fieldName(place));
    if (this.depth > DEEPEST_SHOWN) return this.label('unserializable', '…');
    if (!isValue(object)) this.#places.set(object, path);
    return this.inside(object, path);
  }

  #ofConstant(object: object): Term {
    try {
      return this.#constants.of(object, '');
    } catch (error) {
      if (error instanceof UnsupportedValue) return this.ofOpaque(object);
      throw error;
    }
  }
}

/** Throws `UnsupportedValue`. */
export const contentOf = (store: TermStore, thing: unknown): Term => new Structure(store, false).of(thing, '');

/** The picture of each part of a state, as `thaw` gave them. */
export function picturesOf(store: TermStore, parts: readonly unknown[], paths: readonly string[]): Term[] {
  const picture = new Picture(store);
  return parts.map((part, index) => picture.of(part, paths[index]));
}

/** Structural equality: identity, sharing and the order of insertion do not count. */
export function equals(left: unknown, right: unknown): boolean {
  const structure = new Structure(new TermStore(), true);
  return structure.of(left, '') === structure.of(right, '');
}
