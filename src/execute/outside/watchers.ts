// A watcher holds a snapshot of one thing outside the state, and compares the thing with it.
import { types } from 'node:util';
import { standingFor } from '../../model/stand-ins.js';
import { isValueCollection, tableOf } from '../../values/collections.js';
import { internalsOf, type Scope } from './inspector.js';
import { bytesOf, dataKeysOf, isBytes, isImmutable, isObject, membersOf, suffixOf } from './members.js';

export interface Watcher {
  /** Roughly the number of values that one comparison reads. */
  readonly cost: number;
  isSame(): boolean;
  /** Puts the thing back or, where that cannot be done, accepts it as it is. Returns the suffix of what had changed. */
  undo(): string;
}

/** `eachRun` notices every change that ordinary code makes, and `atEnd` the rest. */
interface Watchers {
  eachRun: Watcher[];
  atEnd?: Watcher;
}

/** One question to the inspector takes as long as comparing this many values. */
export const INSPECTOR_COST = 20_000;

const { is } = Object;

function firstDifference(before: ArrayLike<unknown>, after: ArrayLike<unknown>): number {
  const shared = Math.min(before.length, after.length);
  for (let index = 0; index < shared; index++) if (!is(before[index], after[index])) return index;
  return before.length === after.length ? -1 : shared;
}

/** Watches whatever `read` lists. */
export class Reading implements Watcher {
  #values: readonly unknown[];

  constructor(
    readonly cost: number,
    private readonly read: () => readonly unknown[],
    private readonly restore?: (values: readonly unknown[]) => void,
    private readonly suffixes: readonly string[] = [],
  ) {
    this.#values = read();
  }

  isSame(): boolean {
    return firstDifference(this.#values, this.read()) < 0;
  }

  undo(): string {
    const at = firstDifference(this.#values, this.read());
    this.restore?.(this.#values);
    this.#values = this.read();
    return this.suffixes[at] ?? '';
  }
}

/** One property, which need not exist. */
export class Property implements Watcher {
  readonly cost = 2;
  readonly #descriptor: PropertyDescriptor | undefined;
  #value: unknown;

  constructor(
    private readonly holder: object,
    private readonly key: string | symbol,
    private readonly suffix = '',
  ) {
    this.#descriptor = Object.getOwnPropertyDescriptor(holder, key);
    this.#value = Reflect.get(holder, key);
  }

  isSame(): boolean {
    return is((this.holder as Record<string | symbol, unknown>)[this.key], this.#value);
  }

  undo(): string {
    const { holder, key } = this;
    if (!this.#descriptor) Reflect.deleteProperty(holder, key);
    else if (this.#descriptor.set) Reflect.set(holder, key, this.#value);
    else Reflect.defineProperty(holder, key, this.#descriptor);
    this.#value = Reflect.get(holder, key);
    return this.suffix;
  }
}

/** Every own property with its attributes, and the prototype. Too slow to compare after each run. */
export class Shape implements Watcher {
  readonly cost = 0;
  #descriptors = new Map<string | symbol, PropertyDescriptor>();
  #prototype: object | null = null;

  constructor(private readonly holder: object) {
    this.#take();
  }

  get descriptors(): ReadonlyMap<string | symbol, PropertyDescriptor> {
    return this.#descriptors;
  }

  #take(): void {
    const { holder } = this;
    this.#prototype = Object.getPrototypeOf(holder);
    this.#descriptors = new Map();
    for (const key of dataKeysOf(holder)) this.#descriptors.set(key, this.#describe(key) as PropertyDescriptor);
  }

  #describe(key: string | symbol): PropertyDescriptor | undefined {
    return Object.getOwnPropertyDescriptor(this.holder, key);
  }

  #difference(): string | undefined {
    for (const [key, before] of this.#descriptors) {
      const now = this.#describe(key);
      // A getter may replace itself with its result.
      if (!now || (!before.get && !is(now.value, before.value))) return suffixOf(key);
    }
    const [before, now] = [[...this.#descriptors.keys()], dataKeysOf(this.holder)];
    const at = firstDifference(before, now);
    if (at >= 0) return suffixOf(now.find((key) => !this.#descriptors.has(key)) ?? before[at]);
    return Object.getPrototypeOf(this.holder) === this.#prototype ? undefined : '.__proto__';
  }

  isSame(): boolean {
    return this.#difference() === undefined;
  }

  /** Undefined if nothing had changed. */
  restore(): string | undefined {
    const suffix = this.#difference();
    if (suffix === undefined) return undefined;
    const keys = dataKeysOf(this.holder);
    // Keys come back in their order only if all that follow the first difference are made again.
    const at = firstDifference([...this.#descriptors.keys()], keys);
    if (at >= 0) for (const key of keys.slice(at)) Reflect.deleteProperty(this.holder, key);
    for (const [key, descriptor] of this.#descriptors) Reflect.defineProperty(this.holder, key, descriptor);
    Reflect.setPrototypeOf(this.holder, this.#prototype);
    this.#take();
    return suffix;
  }

  undo(): string {
    return this.restore() ?? '';
  }
}

const UNWATCHED = Symbol('unwatched');

/** The enumerable properties, which `for…in` reads without allocating. */
class Fields implements Watcher {
  readonly cost: number;
  /** Keys and values, alternating. */
  #snapshot: unknown[] = [];

  constructor(
    private readonly holder: object,
    private readonly shape: Shape,
  ) {
    this.#take();
    this.cost = this.#snapshot.length + 2;
  }

  #take(): void {
    this.#snapshot = [];
    for (const key in this.holder) {
      const descriptor = this.shape.descriptors.get(key);
      this.#snapshot.push(key, descriptor && 'value' in descriptor ? descriptor.value : UNWATCHED);
    }
  }

  isSame(): boolean {
    const holder = this.holder as Record<string, unknown>;
    const snapshot = this.#snapshot;
    let index = 0;
    for (const key in holder) {
      if (key !== snapshot[index]) return this.#accept();
      const value = snapshot[index + 1];
      if (value !== UNWATCHED && !is(holder[key], value)) return false;
      index += 2;
    }
    return index === snapshot.length || this.#accept();
  }

  /** The keys also differ when an inherited one is added, or an invariant is given its `state`. */
  #accept(): boolean {
    if (!this.shape.isSame()) return false;
    this.#take();
    return true;
  }

  undo(): string {
    const suffix = this.shape.undo();
    this.#take();
    return suffix;
  }
}

/** With its holes, and without the constructor of a subclass. */
function copyOf(array: readonly unknown[]): unknown[] {
  const copy = new Array(array.length);
  for (let index = 0; index < array.length; index++) if (index in array) copy[index] = array[index];
  return copy;
}

class Items implements Watcher {
  readonly cost: number;
  #snapshot: unknown[];

  constructor(private readonly array: unknown[]) {
    this.#snapshot = copyOf(array);
    this.cost = array.length + 1;
  }

  isSame(): boolean {
    return firstDifference(this.#snapshot, this.array) < 0;
  }

  undo(): string {
    const at = firstDifference(this.#snapshot, this.array);
    const suffix = this.array.length === this.#snapshot.length ? `[${at}]` : '';
    Reflect.set(this.array, 'length', this.#snapshot.length);
    for (const [index, item] of this.#snapshot.entries()) {
      if (!(index in this.#snapshot)) Reflect.deleteProperty(this.array, index);
      else if (!is(this.array[index], item)) Reflect.set(this.array, index, item);
    }
    this.#snapshot = copyOf(this.array);
    return suffix;
  }
}

/** A `Map` or a `Set`, through the built-in methods, which a subclass may have replaced. */
class Entries implements Watcher {
  readonly cost: number;
  readonly #methods: Map<unknown, unknown>;
  /** Keys and values, alternating. */
  readonly #snapshot: unknown[] = [];

  constructor(private readonly collection: object) {
    this.#methods = (types.isMap(collection) ? Map : Set).prototype as Map<unknown, unknown>;
    this.#methods.forEach.call(collection, (value, key) => void this.#snapshot.push(key, value));
    this.cost = this.#snapshot.length * 2 + 4;
  }

  isSame(): boolean {
    const snapshot = this.#snapshot;
    let index = 0;
    for (const [key, value] of this.#methods.entries.call(this.collection)) {
      if (!is(key, snapshot[index]) || !is(value, snapshot[index + 1])) return false;
      index += 2;
    }
    return index === snapshot.length;
  }

  undo(): string {
    const put = this.#methods.set ?? Set.prototype.add;
    this.#methods.clear.call(this.collection);
    for (let index = 0; index < this.#snapshot.length; index += 2) {
      put.call(this.collection, this.#snapshot[index], this.#snapshot[index + 1]);
    }
    return '';
  }
}

function watchBytes(object: object): Watcher {
  const bytes = bytesOf(object);
  const snapshot = bytes.slice();
  return {
    cost: 16 + (bytes.length >> 5),
    isSame: () => Buffer.compare(bytes, snapshot) === 0,
    undo() {
      bytes.set(snapshot);
      return '';
    },
  };
}

const callCounts = new WeakMap<object, { calls: number }>();

/** Gives the object methods of its own that count their calls, for good. Undefined if it takes no new properties. */
function countCalls(object: object, methods: readonly string[]): { calls: number } | undefined {
  if (callCounts.has(object) || !Object.isExtensible(object)) return callCounts.get(object);
  const count = { calls: 0 };
  for (const name of methods) {
    const method = Reflect.get(object, name);
    const value = standingFor({}, (...args: unknown[]): unknown => {
      count.calls++;
      return method.apply(object, args);
    });
    Reflect.defineProperty(object, name, { value, configurable: true, writable: true });
  }
  callCounts.set(object, count);
  return count;
}

/** Only the inspector lists the entries, so after a run it is asked only if a method that changes them was called. */
function watchWeak(weak: WeakMap<object, unknown>): Watchers {
  const isMap = types.isWeakMap(weak);
  const read = (): Map<object, unknown> =>
    new Map(Array.from(internalsOf(weak).Entries ?? [], ({ key, value }) => [(isMap ? key : value) as object, value]));
  const snapshot = read();
  const inFull: Watcher = {
    cost: INSPECTOR_COST,
    isSame() {
      const now = read();
      return now.size === snapshot.size && [...snapshot].every(([key, item]) => now.has(key) && is(now.get(key), item));
    },
    undo() {
      for (const key of read().keys()) weak.delete(key);
      for (const [key, item] of snapshot) Reflect.get(weak, isMap ? 'set' : 'add').call(weak, key, item);
      return '';
    },
  };
  const count = countCalls(weak, [isMap ? 'set' : 'add', 'delete']);
  if (!count) return { eachRun: [inFull] };
  let compared = count.calls;
  const isSame = (): boolean => {
    if (count.calls !== compared && !inFull.isSame()) return false;
    compared = count.calls;
    return true;
  };
  return { eachRun: [{ cost: 2, isSame, undo: inFull.undo }], atEnd: inFull };
}

/** Nothing shows how far an iterator has got, so its calls are counted. */
function watchIterator(iterator: object): Watchers {
  const count = countCalls(iterator, ['next']);
  return { eachRun: count ? [new Property(count, 'calls')] : [] };
}

export const isIterator = (object: object): boolean =>
  / (Iterator( Helper)?|Generator)\]$/.test(Object.prototype.toString.call(object));

export const isWeakCollection = (object: object): boolean => types.isWeakMap(object) || types.isWeakSet(object);

function watchMembers(object: object): Watcher {
  const read = (): unknown[] => membersOf(object).map(([, value]) => value);
  return new Reading(50 + read().length * 50, read);
}

function watchTable(table: ReturnType<typeof tableOf>): Watcher {
  const read = (): unknown[] => table.keys().flatMap((key) => [key, table.get(key)]);
  return new Reading(10 + read().length * 10, read, (values) => {
    table.clear();
    for (let index = 0; index < values.length; index += 2) table.set(values[index], values[index + 1]);
  });
}

/** For what an object holds other than in properties. */
function watchContent(object: object): Watcher | undefined {
  if (Array.isArray(object)) return Object.isFrozen(object) ? undefined : new Items(object);
  if (types.isMap(object) || types.isSet(object)) return new Entries(object);
  if (isBytes(object)) return watchBytes(object);
  if (!types.isDate(object)) return undefined;
  const { getTime, setTime } = Date.prototype;
  return new Reading(
    4,
    () => [getTime.call(object)],
    ([time]) => setTime.call(object, time as number),
  );
}

export function watchersOf(object: object, isPrototype: boolean): Watchers {
  if (!isPrototype) {
    if (isValueCollection(object)) return { eachRun: [watchTable(tableOf(object))] };
    if (isImmutable(object)) return { eachRun: Reflect.get(object, '__ownerID') ? [watchMembers(object)] : [] };
    if (isIterator(object)) return watchIterator(object);
    if (isWeakCollection(object)) return watchWeak(object as WeakMap<object, unknown>);
  }
  const content = watchContent(object);
  const eachRun = content ? [content] : [];
  if (!ArrayBuffer.isView(object) && Object.isFrozen(object)) return { eachRun };
  const shape = new Shape(object);
  let hasFields = !content && !isPrototype && typeof object !== 'function';
  for (const [key, { value, enumerable, writable }] of shape.descriptors) {
    const isCode = typeof value === 'function' || key === 'prototype';
    if (enumerable && typeof key === 'string' && !Array.isArray(object)) hasFields ||= !isCode;
    else if (writable && !isCode) eachRun.push(new Property(object, key, suffixOf(key)));
  }
  if (hasFields) eachRun.push(new Fields(object, shape));
  return { eachRun, atEnd: shape };
}

export function scopeWith(scopes: ArrayLike<Scope>, name: string): Scope {
  let index = 0;
  while (index < scopes.length - 1 && !Object.hasOwn(scopes[index].object, name)) index++;
  return scopes[index];
}

/** The suffixes are the names of the variables. */
export function watchVariables(fn: object, names: readonly string[]): Watcher {
  const read = (): unknown[] => {
    const scopes = internalsOf(fn).Scopes as ArrayLike<Scope>;
    return names.map((name) => scopeWith(scopes, name).object[name]);
  };
  return new Reading(INSPECTOR_COST, read, undefined, names);
}

export function watchPrivateFields(object: object, names: readonly string[]): Watcher {
  const read = (): unknown[] => Object.values(internalsOf(object).privateFields);
  return new Reading(INSPECTOR_COST, read, undefined, names.map(suffixOf));
}

/** For `globalThis` or `process.env`, when code may use any member. The engine swaps some of the functions. */
export function watchNamespace(namespace: object): Watcher {
  const read = (): Map<string, unknown> => {
    const descriptors = Object.keys(namespace).map((key) => [key, Object.getOwnPropertyDescriptor(namespace, key)]);
    const data = (descriptors as [string, PropertyDescriptor][]).filter(([, it]) => it.writable);
    return new Map(data.map(([key, { value }]) => [key, isObject(value) && 'call' in value ? undefined : value]));
  };
  const snapshot = read();
  const changed = (now = read()): string[] =>
    [...snapshot.keys(), ...now.keys()].filter((key) => !is(now.get(key), snapshot.get(key)));
  return {
    cost: INSPECTOR_COST,
    isSame: () => changed().length === 0,
    undo() {
      const keys = changed();
      for (const key of keys) {
        if (snapshot.has(key)) Reflect.set(namespace, key, snapshot.get(key));
        else Reflect.deleteProperty(namespace, key);
      }
      return suffixOf(keys[0]);
    },
  };
}
