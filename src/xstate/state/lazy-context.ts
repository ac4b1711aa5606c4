// XState's `assign` copies the whole context, which would make every step depend on every field. A lazy context lays
// the changed fields over the stored ones instead, so a step reads only what the machine's own code reads. At the end
// of the step the changes are written into the stored context, which nothing can tell from a new object as long as no
// code keeps, freezes or reshapes a context. Where some does, the search starts again with the real ones.
import { inspect } from 'node:util';
import type { Draft } from '../../execute/drafts/draft.js';
import { DRAFT, draftOf } from '../../values/draft-of.js';
import { viewOf } from '../ignore/ignored-fields.js';
import type { ActorRecord } from './records.js';

type Fields = Record<string | symbol, unknown>;

const LAZY = Symbol('lazy');
/** Stored contexts that a snapshot gave out, and that must stay as they are. */
const givenOut = new WeakSet<object>();

/** Node's `inspect` goes past a proxy to its target. */
const TARGET: Fields = {
  [inspect.custom](this: Fields): Fields {
    return { ...this };
  },
};

/** The stored context under all the lazy ones of a step. */
interface Base {
  readonly draft: Draft;
  isOverwritten: boolean;
}

const bases = new WeakMap<Draft, Base>();

class LazyContext implements ProxyHandler<Fields> {
  readonly facade: Fields = new Proxy(TARGET, this);

  constructor(
    readonly base: Base,
    readonly changes: Fields,
  ) {}

  get #stored(): Fields {
    return this.base.isOverwritten ? this.#giveUp() : (this.base.draft.facade as Fields);
  }

  with(update: Fields): Fields {
    return new LazyContext(this.base, { ...this.changes, ...update }).facade;
  }

  #giveUp(): never {
    const { context, place } = this.base.draft;
    return context.restartFor(place.change('whole'));
  }

  get(_target: Fields, key: string | symbol): unknown {
    if (key === LAZY) return this;
    // The engine asks this of all that it is about to store.
    if (key === DRAFT) this.#giveUp();
    return Object.hasOwn(this.changes, key) ? this.changes[key] : this.#stored[key];
  }

  set(_target: Fields, key: string | symbol, value: unknown, receiver: unknown): boolean {
    if (this.base.isOverwritten || receiver !== this.facade || key === '__proto__') this.#giveUp();
    return Reflect.set(this.changes, key, value);
  }

  has(_target: Fields, key: string | symbol): boolean {
    return key in this.changes || key in this.#stored;
  }

  ownKeys(): (string | symbol)[] {
    const stored = Object.fromEntries(Object.keys(this.#stored).map((key) => [key, undefined]));
    return Reflect.ownKeys({ ...stored, ...this.changes });
  }

  getOwnPropertyDescriptor(target: Fields, key: string | symbol): PropertyDescriptor | undefined {
    if (!Object.hasOwn(this.changes, key) && !Object.hasOwn(this.#stored, key)) return undefined;
    return { value: this.get(target, key), writable: true, enumerable: true, configurable: true };
  }

  deleteProperty(): never {
    this.#giveUp();
  }

  defineProperty = this.deleteProperty;
  preventExtensions = this.deleteProperty;
  setPrototypeOf = this.deleteProperty;
}

export const lazyOf = (context: Fields): LazyContext | undefined => context[LAZY] as LazyContext | undefined;

/** Lazy if it is a plain object that only this record holds. */
export function loadContext(record: ActorRecord): Fields {
  const stored = record.context as Fields;
  const draft = draftOf<Draft>(stored);
  if (draft?.kind !== 'record' || draft.context.sharedDrafts.includes(draft)) return stored;
  if (draft.place.isWhole || draft.place.orders.keepsAll) return stored;
  const isPlain = Object.getPrototypeOf(stored) === Object.prototype && Object.isExtensible(stored);
  if (!isPlain) return stored;
  if (bases.get(draft)?.isOverwritten !== false) bases.set(draft, { draft, isOverwritten: false });
  return new LazyContext(bases.get(draft) as Base, {}).facade;
}

/** The stored context itself, for code that may keep it while the machine goes on. */
export function giveOutContext({ context }: ActorRecord): Fields | null {
  if (context) givenOut.add(context);
  return context;
}

export function storeContext(record: ActorRecord, given: Fields): void {
  const context = viewOf(given)?.stored ?? given;
  const lazy = lazyOf(context);
  if (!lazy) {
    if (record.context !== context) record.context = context;
    return;
  }
  const { base, changes } = lazy;
  const stored = base.draft.facade as Fields;
  const keys = Reflect.ownKeys(changes);
  if (keys.length === 0) return;
  if (givenOut.has(stored)) {
    const fields = base.draft.unorderedKeys().map((key) => [key, stored[key]]);
    record.context = { ...Object.fromEntries(fields), ...changes };
    return;
  }
  base.isOverwritten = true;
  for (const key of keys) {
    const value = changes[key];
    // Storing a field that `{ ...context }` only passed along would read all of it.
    const isPassedAlong = typeof value === 'object' && value && draftOf(value) && value === stored[key];
    if (!isPassedAlong) stored[key] = value;
  }
}
