// An ignored field keeps a placeholder in the stored context. Code gets a view of that context, which refuses to give
// the field to anything but another ignored field.
import { inspect } from 'node:util';
import { running } from '../../execute/drafts/context.js';
import { DRAFT } from '../../values/draft-of.js';
import { Refusal } from '../errors.js';
import { currentFields } from './tracking.js';

type Fields = Record<string | symbol, unknown>;

const PLACEHOLDER = '(ignored)';
const VIEW = Symbol('view');

/** The value of an ignored field for code that only works out ignored fields. Anything may be done with it. */
const INERT: unknown = new Proxy(() => {}, {
  get(_, key) {
    if (key === Symbol.toPrimitive) return () => 0;
    if (key === Symbol.iterator) return () => [].values();
    return typeof key === 'symbol' || key === 'then' || key === 'toJSON' ? undefined : INERT;
  },
  set: () => true,
  apply: () => INERT,
});

/** Node's `inspect` goes past a proxy to its target. */
const TARGET: Fields = {
  [inspect.custom](this: Fields): unknown {
    return viewOf(this)?.stored;
  },
};

/** It holds even if the machine's code catches it. */
function refuse(message: string, field?: string): never {
  const error = new Refusal(message, { field });
  running.context?.fail(error);
  throw error;
}

class View implements ProxyHandler<Fields> {
  constructor(
    readonly stored: Fields,
    readonly ignored: readonly string[],
    /** A property or an adapter may copy the whole context, and gets it without these fields. */
    readonly hides: boolean,
  ) {}

  #isIgnored(key: string | symbol): key is string {
    return this.ignored.includes(key as string);
  }

  #read(key: string): unknown {
    const fields = currentFields(key);
    const kept = fields?.filter((field) => !this.#isIgnored(field));
    if (kept?.length === 0) return INERT;
    const advice = kept
      ? `made context.${kept[0]} depend on context.${key}, which is ignored. Ignore both, or neither`
      : `read context.${key}, which is ignored, so only another ignored field may depend on it. Take it out of "ignore"`;
    refuse(advice, `context.${key}`);
  }

  get(_: Fields, key: string | symbol): unknown {
    if (key === VIEW) return this;
    // The engine asks this of all that it is about to store.
    if (key === DRAFT && !this.hides) refuse(`kept the whole context, with its ignored ${this.ignored.join(', ')}`);
    return this.#isIgnored(key) ? this.#read(key) : key === DRAFT ? undefined : this.stored[key];
  }

  set(_: Fields, key: string | symbol, value: unknown): boolean {
    return this.#isIgnored(key) || Reflect.set(this.stored, key, value);
  }

  has(_: Fields, key: string | symbol): boolean {
    return this.#isIgnored(key) ? Boolean(this.#read(key)) : key in this.stored;
  }

  ownKeys(): (string | symbol)[] {
    return Reflect.ownKeys(this.stored).filter((key) => !(this.hides && this.#isIgnored(key)));
  }

  getOwnPropertyDescriptor(_: Fields, key: string | symbol): PropertyDescriptor | undefined {
    const found = Reflect.getOwnPropertyDescriptor(this.stored, key);
    if (!this.#isIgnored(key)) return found && { ...found, configurable: true };
    return found ? { get: () => this.#read(key), enumerable: true, configurable: true } : void this.#read(key);
  }

  deleteProperty(_: Fields, key: string | symbol): boolean {
    return this.#isIgnored(key) || Reflect.deleteProperty(this.stored, key);
  }

  defineProperty(): never {
    refuse('froze or reshaped a context that has ignored fields');
  }

  preventExtensions = this.defineProperty;
  setPrototypeOf = this.defineProperty;
}

export const viewOf = (context: Fields): View | undefined => context[VIEW] as View | undefined;

export function viewing(stored: Fields, ignored: readonly string[], hides = false): Fields {
  return ignored.length === 0 ? stored : new Proxy(TARGET, new View(stored, ignored, hides));
}

/** For a context that a machine has just made. */
export function withPlaceholders(context: Fields, ignored: readonly string[]): Fields {
  const present = ignored.filter((key) => Object.hasOwn(context, key));
  return present.length === 0
    ? context
    : { ...context, ...Object.fromEntries(present.map((key) => [key, PLACEHOLDER])) };
}

export function withoutIgnored(update: Fields | undefined, ignored: readonly string[]): Fields {
  const kept = Object.keys(update ?? {}).filter((key) => !ignored.includes(key));
  return Object.fromEntries(kept.map((key) => [key, update?.[key]]));
}
