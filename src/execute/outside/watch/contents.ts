import { types } from 'node:util';
import { standingFor } from '../../../model/stand-ins.js';
import { isValueCollection, tableOf } from '../../../values/collections.js';
import { internalsOf } from '../inspector.js';
import { bytesOf, isBytes, isImmutable, membersOf, suffixOf } from '../members.js';
import { Fields, Property, Shape } from './properties.js';
import { firstDifference, INSPECTOR_COST, Reading, type Watcher, type Watchers } from './watcher.js';

const { is } = Object;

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
