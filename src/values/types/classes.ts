import { UserError } from '../../support/errors.js';
import { UnsupportedValue } from '../terms/store.js';
import { BUILT_INS } from './built-ins.js';
import type { Constants } from './constants.js';

const ERRORS = 'EvalError RangeError ReferenceError SyntaxError TypeError URIError AggregateError'.split(' ');
const GLOBAL = 'globalThis.';
const NO_PROTOTYPE = 'null';

const ownFunction = (prototype: object, key: string): (() => unknown) | undefined => {
  const member = Object.getOwnPropertyDescriptor(prototype, key)?.value;
  return typeof member === 'function' ? member : undefined;
};

const isNative = (member: (() => unknown) | undefined): boolean =>
  member !== undefined && /\[native code\]\s*\}$/.test(Function.prototype.toString.call(member));

const globalNames = new WeakMap<object, string>();

/**
 * The name of a built-in class that state may hold, or '' for a class that is not built in. It goes by name, since the
 * built-ins of another realm, as under Jest, have other prototypes.
 */
export function globalNameOf(prototype: object): string {
  let name = globalNames.get(prototype);
  if (name !== undefined) return name;
  const Class = ownFunction(prototype, 'constructor');
  if (isNative(ownFunction(prototype, 'next'))) throw new UnsupportedValue('an iterator, whose position is hidden');
  name = isNative(Class) || prototype === Buffer.prototype ? (Class?.name as string) : '';
  const isSupported = name === 'Buffer' || Object.hasOwn(BUILT_INS, name) || ERRORS.includes(name);
  if (name && !isSupported) throw new UnsupportedValue(`an instance of ${name}, whose contents cannot be saved`);
  const parent = Object.getPrototypeOf(prototype);
  if (!name && parent) globalNameOf(parent);
  globalNames.set(prototype, name);
  return name;
}

export const displayNameOf = (prototype: object | null): string =>
  (prototype && ownFunction(prototype, 'constructor')?.name) ?? '';

/** How a state names the prototype of an object: '' for that of its built-in class. */
export function classNameOf(object: object, builtIn: string, constants: Constants): string {
  const prototype = Object.getPrototypeOf(object);
  if (prototype === null) return NO_PROTOTYPE;
  const globalName = globalNameOf(prototype);
  if (globalName) return globalName === builtIn ? '' : GLOBAL + globalName;
  const shown = displayNameOf(prototype);
  if (constants.hasHiddenFields(object)) {
    throw new UnsupportedValue(
      `an instance of ${shown || 'a class'}, whose #private fields cannot be saved. Those work in files that everypath ` +
        'loads itself: on the command line, or through loadModel',
    );
  }
  const name = constants.nameOf(prototype);
  if (name !== undefined) return name;
  const what = shown ? `an instance of ${shown}, a class` : 'an object with a prototype';
  throw new UnsupportedValue(`${what} that was made in a step. Make it once, outside the actions`);
}

export function constantNamed(name: string, constants: Constants): object | symbol {
  const found = constants.named(name);
  if (found === undefined) throw new UserError(`a stored state holds ${name}, which this model does not have`);
  return found;
}

export function prototypeNamed(name: string, constants: Constants): object | null {
  if (name === NO_PROTOTYPE) return null;
  const builtIn = name.startsWith(GLOBAL) && !constants.named(name);
  return builtIn
    ? Reflect.get(globalThis, name.slice(GLOBAL.length)).prototype
    : (constantNamed(name, constants) as object);
}
