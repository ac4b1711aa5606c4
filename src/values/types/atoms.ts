// An atom is what a state holds as itself and never copies: a primitive, a value or a constant.

import { type TermStore, UnsupportedValue } from '../terms/store.js';
import { type ImmutableKind, isSetKind, type Term, VALUE } from '../terms/term.js';
import { isValue, value } from '../value.js';
import { constantNamed } from './classes.js';
import { emptyImmutable, immutableKindOf, isTheEmptyImmutable } from './immutables.js';
import { assemble, disassemble, typeNamed } from './registry.js';

// No variable has a space in its name, so these stand apart from the model's constants.
const REGISTERED = 'symbol for ';
const WELL_KNOWN = 'symbol of the language ';
const EMPTY = 'empty immutable ';

function nameOfSymbol(symbol: symbol): string | undefined {
  const key = Symbol.keyFor(symbol);
  if (key !== undefined) return REGISTERED + key;
  const member = symbol.description?.replace('Symbol.', '') ?? '';
  return Reflect.get(Symbol, member) === symbol ? WELL_KNOWN + member : undefined;
}

function nameOf(store: TermStore, thing: object | symbol): string | undefined {
  if (typeof thing === 'symbol') return nameOfSymbol(thing) ?? store.constants.nameOf(thing);
  const kind = typeof thing === 'object' && 'size' in thing ? immutableKindOf(thing) : undefined;
  return kind && isTheEmptyImmutable(thing, kind) ? EMPTY + kind : store.constants.nameOf(thing);
}

function thingNamed(store: TermStore, name: string): unknown {
  if (name.startsWith(REGISTERED)) return Symbol.for(name.slice(REGISTERED.length));
  if (name.startsWith(WELL_KNOWN)) return Reflect.get(Symbol, name.slice(WELL_KNOWN.length));
  if (name.startsWith(EMPTY)) return emptyImmutable(name.slice(EMPTY.length) as ImmutableKind);
  return constantNamed(name, store.constants);
}

function termOfValue(store: TermStore, object: object): Term {
  const { kind, keys, items } = disassemble(object, store.constants);
  const termsOf = (parts: readonly unknown[]): Term[] => parts.map((part) => termOfAtom(store, part) as Term);
  const terms = termsOf(items);
  return store.compose(kind, isSetKind(kind) ? terms : termsOf(keys), terms, VALUE);
}

export const isPrimitive = (thing: unknown): boolean =>
  thing === null || (typeof thing !== 'object' && typeof thing !== 'function' && typeof thing !== 'symbol');

/** Nothing for an object that is no atom. Throws `UnsupportedValue` for a function or symbol that is none. */
export function termOfAtom(store: TermStore, given: unknown): Term | undefined {
  if (isPrimitive(given)) return store.primitive(given);
  const thing = given as object | symbol;
  let term = store.atoms.get(thing);
  if (term) return term;
  if (typeof thing === 'object' && isValue(thing)) term = termOfValue(store, thing);
  else {
    const name = nameOf(store, thing);
    if (name === undefined && typeof thing === 'object') return undefined;
    if (name === undefined) {
      const reason = typeof thing === 'function' ? ', so what it captured cannot be saved' : '';
      throw new UnsupportedValue(
        `a ${typeof thing} that was made in a step${reason}. Make it once, outside the actions`,
      );
    }
    term = store.sequence('constant', [store.primitive(name)]);
  }
  term.value = thing;
  store.atoms.set(thing, term);
  return term;
}

export function atomOf(store: TermStore, term: Term): unknown {
  if (term.kind === 'primitive' || term.value !== undefined) return term.value;
  const build = (part: Term): unknown => atomOf(store, part);
  term.value =
    term.kind === 'constant'
      ? thingNamed(store, term.items[0].value as string)
      : value(assemble(term, typeNamed(undefined, store.constants), build, () => {}));
  store.atoms.set(term.value as object, term);
  return term.value;
}
