import { types } from 'node:util';
import { UnsupportedValue } from '../terms/store.js';

/** A kind of built-in object, and what it holds besides its properties. */
export interface BuiltIn<Instance extends object = object> {
  is(object: object): boolean;
  /** What it holds, to be compared, hashed and sent like any other list. */
  internals(object: Instance): unknown[];
  /** One with no properties yet. `internal` gives an entry of that list, and must not lead back to the object. */
  create(internal: (index: number) => never): Instance;
  /** Puts in the internals that may lead back to it. */
  fill?(object: Instance, internals: readonly unknown[]): void;
  /** Leaves out the own keys that are not properties to keep. */
  properties?(keys: (string | symbol)[], object: Instance): (string | symbol)[];
  /** What a trace shows of its internals. */
  show?(object: Instance): unknown;
}

const builtIn = <Instance extends object>(entry: BuiltIn<Instance>): BuiltIn => entry as BuiltIn<never>;

type View = Uint8Array;
type ViewClass = new (buffer: ArrayBuffer, offset: number, length: number) => View;

/** Node cuts small buffers from a pool, and the rest of that is none of the model's business. */
export const isPooled = (view: object): view is Buffer =>
  Buffer.isBuffer(view) && view.buffer.byteLength === Buffer.poolSize && view.length < Buffer.poolSize >>> 1;

function viewOn(name: string): BuiltIn {
  const Class: ViewClass = Reflect.get(globalThis, name);
  const tagOf = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Uint8Array.prototype), Symbol.toStringTag)?.get;
  return builtIn<View>({
    is: (object) => ArrayBuffer.isView(object) && (tagOf?.call(object) ?? 'DataView') === name,
    internals: (view) =>
      isPooled(view)
        ? [new Uint8Array(view).buffer, 0, view.length]
        : [view.buffer, view.byteOffset, name === 'DataView' ? view.byteLength : view.length],
    create: (internal) => new Class(internal(0), internal(1), internal(2)),
    properties: (keys, view) => keys.slice(view.length ?? 0),
    show: (view) => [...(name === 'DataView' ? new Uint8Array(view.buffer, view.byteOffset, view.byteLength) : view)],
  });
}

const VIEWS = 'Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float16 Float32 Float64 BigInt64 BigUint64'
  .split(' ')
  .map((name) => `${name}Array`)
  .concat('DataView')
  .filter((name) => name in globalThis);

// A subclass may override any method, and a draft does, so these go through the prototypes.
const entriesOf = (map: Map<unknown, unknown>): [unknown, unknown][] => [...Map.prototype.entries.call(map)];
const membersOf = (set: Set<unknown>): unknown[] => [...Set.prototype.values.call(set)];
const timeOf = (date: Date): number => Date.prototype.getTime.call(date);

/** By the name of the class. To support another, add it here. */
export const BUILT_INS: Readonly<Record<string, BuiltIn>> = {
  Array: builtIn<unknown[]>({
    is: Array.isArray,
    internals: (array) => [array.length],
    create: (internal) => new Array(internal(0)),
    properties: (keys) => keys.filter((key) => key !== 'length'),
  }),
  Map: builtIn<Map<unknown, unknown>>({
    is: types.isMap,
    internals: (map) => entriesOf(map).flat(),
    create: () => new Map(),
    fill(map, internals) {
      for (let at = 0; at < internals.length; at += 2) Map.prototype.set.call(map, internals[at], internals[at + 1]);
    },
    show: (map) => new Map(entriesOf(map)),
  }),
  Set: builtIn<Set<unknown>>({
    is: types.isSet,
    internals: membersOf,
    create: () => new Set(),
    fill(set, internals) {
      for (const member of internals) Set.prototype.add.call(set, member);
    },
    show: (set) => new Set(membersOf(set)),
  }),
  Date: builtIn<Date>({
    is: types.isDate,
    internals: (date) => [timeOf(date)],
    create: (internal) => new Date(internal(0)),
    show: (date) => new Date(timeOf(date)).toJSON() ?? 'Invalid Date',
  }),
  RegExp: builtIn<RegExp>({
    is: types.isRegExp,
    internals: ({ source, flags }) => [source, flags],
    create: (internal) => new RegExp(internal(0), internal(1)),
    show: String,
  }),
  // A stack names the engine's own frames, which differ from run to run.
  Error: builtIn<Error>({
    is: types.isNativeError,
    internals: () => [],
    create: () => new Error(),
    fill(error) {
      error.stack = Error.prototype.toString.call(error);
    },
    properties: (keys) => keys.filter((key) => key !== 'stack'),
    show: (error) => Error.prototype.toString.call(error),
  }),
  ArrayBuffer: builtIn<ArrayBuffer & { resizable?: boolean }>({
    is: types.isArrayBuffer,
    internals(buffer) {
      if (buffer.resizable) throw new UnsupportedValue('a resizable ArrayBuffer');
      return [Buffer.from(buffer).toString('latin1')];
    },
    create: (internal) => new Uint8Array(Buffer.from(internal(0), 'latin1')).buffer,
    show: (buffer) => [...new Uint8Array(buffer)],
  }),
  ...Object.fromEntries(VIEWS.map((name) => [name, viewOn(name)])),
  Object: builtIn({ is: () => true, internals: () => [], create: () => ({}) }),
};

export function builtInOf(object: object): string {
  for (const name in BUILT_INS) if (BUILT_INS[name].is(object)) return name;
  return 'Object';
}
