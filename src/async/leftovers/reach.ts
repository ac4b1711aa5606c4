// All the code and data that a body can reach before it runs.
import { types } from 'node:util';
import { ambientSources, type Callable } from '../../execute/outside/ambient.js';
import { Functions } from '../../execute/outside/code/functions.js';
import { internalsOf } from '../../execute/outside/inspector.js';
import { classesOf, hasNativePrivateFields, isBytes, isObject, membersOf } from '../../execute/outside/members.js';
import {
  findBuiltIns,
  isBuiltInGlobal,
  isBuiltInNamespace,
  isModule,
  memberOf,
} from '../../execute/outside/namespaces.js';
import { isShim } from '../host/shims.js';

const MOST_THINGS = 20_000;
/** A larger collection is data, and holds no code that its first members would not. */
export const MOST_MEMBERS = 1000;

/** The functions of libraries from which no captured clock was reached. */
const cleared = new WeakSet<object>();

export const sizeOf = (thing: object): number =>
  Array.isArray(thing) ? thing.length : types.isMap(thing) || types.isSet(thing) ? thing.size : 0;

export class Reach {
  readonly functions: Functions;
  readonly usersFunctions: object[] = [];
  /** The real clocks and sources of randomness that some of the code holds. */
  readonly captured: Callable[];
  readonly #seen = new Set<object>();
  readonly #ofLibraries: object[] = [];
  #pending: object[] = [];

  constructor(body: object) {
    findBuiltIns();
    this.functions = new Functions([body]);
    this.#add(body);
    while (this.#pending.length > 0) {
      const layer = this.#pending;
      this.#pending = [];
      const functions = layer.filter((thing) => typeof thing === 'function');
      this.functions.learn(functions, true);
      for (const thing of layer) this.#visit(thing);
    }
    this.captured = ambientSources().filter((source) => this.#seen.has(source));
    if (this.captured.length === 0) for (const fn of this.#ofLibraries) cleared.add(fn);
  }

  /** Whether the object is plain data, or of a class of the user's. A library's own objects are full of caches. */
  isUsersData(object: object): boolean {
    if (types.isProxy(object) || isBuiltInNamespace(object)) return false;
    const made = typeof object === 'function' ? object : classesOf(object)[0];
    const author = made && this.functions.authorOf(made);
    return author === 'user' || (author === undefined && made !== object);
  }

  #add(thing: unknown): void {
    if (!isObject(thing) || this.#seen.has(thing) || this.#seen.size >= MOST_THINGS) return;
    if (isShim(thing) || cleared.has(thing) || isBuiltInNamespace(thing)) return;
    this.#seen.add(thing);
    this.#pending.push(thing);
  }

  #visit(thing: object): void {
    if (isModule(thing)) for (const key of Object.keys(thing)) this.#add(memberOf(thing, key));
    else if (types.isProxy(thing) || isBytes(thing) || sizeOf(thing) > MOST_MEMBERS) return;
    else if (typeof thing === 'function') this.#visitFunction(thing);
    else {
      const [made] = classesOf(thing);
      const author = made && this.functions.authorOf(made);
      if (author === 'opaque' || author === 'engine') return;
      if (author) this.#add(made);
      // A prototype has methods but no contents.
      for (const [, value] of membersOf(thing, Object.hasOwn(thing, 'constructor'))) this.#add(value);
      if (author && hasNativePrivateFields(thing)) for (const value of privateValues(thing)) this.#add(value);
    }
  }

  #visitFunction(fn: object): void {
    const { analysis, variables, internals } = this.functions.factsOf(fn);
    for (const part of [internals.TargetFunction, internals.BoundThis, ...Array.from(internals.BoundArgs ?? [])])
      this.#add(part);
    const author = this.functions.authorOf(fn);
    if (!analysis || (author !== 'user' && author !== 'library')) return;
    (author === 'user' ? this.usersFunctions : this.#ofLibraries).push(fn);
    for (const { name, global, value } of variables) {
      const found = global ? !isBuiltInGlobal(global, name) && memberOf(global, name) : value;
      const paths = analysis.free.get(name)?.map(({ path }) => path[0]) ?? [];
      const isNamespace = isObject(found) && isModule(found) && !paths.includes(undefined as never);
      if (isNamespace) for (const key of paths) this.#add(memberOf(found, key));
      else this.#add(found);
    }
    // The text of a class has its methods.
    for (const [suffix, value] of membersOf(fn)) if (suffix !== '.prototype' || !analysis.isClass) this.#add(value);
    this.#add(Object.getPrototypeOf(fn));
  }
}

export const privateValues = (object: object): unknown[] => Object.values(internalsOf(object).privateFields);
