// Text that is equal for two object graphs exactly when they are isomorphic.
// biome-ignore-all lint/suspicious/noExplicitAny: state is anything
import { Bag, ValueMap, ValueSet, value } from 'everypath';
import * as I from 'immutable';

/** What the model's code reaches by a variable, by name. Each evaluation of a model has its own. */
export type Constants = Record<string, any>;

/** Puts the entries of a collection that a program could fill in another order into the order to write them in. */
type Arrange = (entries: any[][]) => any[][];

const isObject = (data: unknown): boolean => (typeof data === 'object' && data !== null) || typeof data === 'function';

function primitive(data: unknown): string {
  if (typeof data === 'string') return `${data.length}"${data}`;
  return typeof data === 'bigint' ? `${data}n` : Object.is(data, -0) ? '-0' : String(data);
}

function isValue(object: object): boolean {
  try {
    return value(object) === object;
  } catch {
    return false;
  }
}

function namesOf(constants: Constants): Map<unknown, string> {
  const names = new Map<unknown, string>();
  for (const [name, constant] of Object.entries(constants)) {
    names.set(constant, name);
    if (constant.prototype) names.set(constant.prototype, `${name}.prototype`);
  }
  return names;
}

/** An object is written out where it is first met, and by its number after that. */
function write(root: unknown, names: Map<unknown, string>, arrange?: Arrange): string {
  const numbers = new Map<object, number>();
  function list(entries: any[][]): string {
    let written = '(';
    for (const entry of entries) for (const part of entry) written += `${text(part)},`;
    return `${written})`;
  }
  const loose = (entries: any[][]) => list(arrange ? arrange(entries) : entries);

  function fields(object: any): string {
    const entries = [];
    for (const name of Reflect.ownKeys(object)) {
      // A stack names the caller, which is the search.
      if (name === 'stack' && object instanceof Error) continue;
      const { value, writable, enumerable, configurable } = Object.getOwnPropertyDescriptor(object, name) as any;
      entries.push([name, value, writable * 4 + enumerable * 2 + configurable]);
    }
    return loose(entries);
  }

  function contents(object: any): string {
    if (Array.isArray(object) || object.constructor === Object) return fields(object);
    if (object instanceof Bag) return list([...object].map((member) => [member, object.count(member)]));
    if (object instanceof ValueSet) return list([[...object]]);
    if (object instanceof ValueMap) return list([...object]);
    if (object instanceof Map) return loose([...object]) + fields(object);
    if (object instanceof Set) return loose([...object].map((member) => [member])) + fields(object);
    if (object instanceof Date) return object.getTime() + fields(object);
    if (object instanceof ArrayBuffer) return `(${new Uint8Array(object)})`;
    if (ArrayBuffer.isView(object)) return list([[object.buffer, object.byteOffset, object.byteLength]]);
    if (I.isRecord(object)) return list([...object]);
    if (I.isImmutable(object)) return (I.isOrdered(object) ? list : loose)([...object.entries()]);
    return fields(object);
  }

  function text(data: any): string {
    if (!isObject(data)) return (typeof data === 'symbol' && names.get(data)) || primitive(data);
    const known = names.get(data) ?? numbers.get(data);
    if (known !== undefined) return `@${known}`;
    if (typeof data === 'function') return String(data);
    // Whether two equal `immutable` values are one object is left open by that library, so it is forgotten with order.
    const isImmutable = I.isImmutable(data);
    if (!(arrange && isImmutable)) numbers.set(data, numbers.size);
    // The library has one empty collection of some kinds, and may make others.
    if (!arrange && I.isCollection(data) && data === data.constructor()) return `the empty ${data}`;
    const prototype = Object.getPrototypeOf(data);
    const lock = isImmutable || Object.isExtensible(data) ? '' : isValue(data) ? ' value' : ' closed';
    return `${names.get(prototype) ?? prototype?.constructor.name}${lock}${contents(data)}`;
  }

  return text(root);
}

/** Keeps sharing, order, prototypes, frozenness and the identity of constants. */
export const key = (root: unknown, constants: Constants = {}): string => write(root, namesOf(constants));

/** What the constants themselves hold, which no step may change. */
export const keyOfConstants = (constants: Constants): string =>
  key(Object.values(constants).map((constant) => (typeof constant === 'function' ? { ...constant } : constant)));

/**
 * The keys that a graph has once the order of its keys and members is forgotten, sorted. There are several only where
 * members look alike and yet are not interchangeable, as every order of those is tried.
 */
export function keysWithoutOrder(root: unknown, constants: Constants = {}): string[] {
  const names = namesOf(constants);
  const glance = (data: any) => names.get(data) ?? (isObject(data) ? 'object' : primitive(data));
  const rankOf = ([first]: any[]) =>
    isObject(first) ? `${glance(first)} ${Object.values(first).map(glance).sort()}` : glance(first);
  const keys = new Set<string>();
  const queue: number[][] = [[]];
  for (const picks of queue) {
    let made = 0;
    const pick = (count: number) => {
      if (made === picks.length) {
        for (let other = 1; other < count; other++) queue.push([...picks, other]);
        picks.push(0);
      }
      return picks[made++];
    };
    const arrange: Arrange = (entries) => {
      const left = entries.map((entry) => ({ entry, rank: rankOf(entry) }));
      left.sort((a, b) => (a.rank < b.rank ? -1 : Number(a.rank > b.rank)));
      return entries.map(() => {
        let alike = 1;
        while (left[alike]?.rank === left[0].rank) alike++;
        return left.splice(alike > 1 ? pick(alike) : 0, 1)[0].entry;
      });
    };
    keys.add(write(root, names, arrange));
  }
  return [...keys].sort();
}
