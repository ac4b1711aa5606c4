import { type InspectOptions, inspect } from 'node:util';
import { DRAFT } from './draft-of.js';
import { PlainTable, type ScanKind, type Table, type Test } from './table.js';
import { value } from './value.js';

type AnyCollection = ValueSet<unknown> | Bag<unknown> | ValueMap<unknown, unknown>;

export let tableOf: (collection: Collection<unknown>) => Table;
/** Gives a new collection another table. */
export let withTable: <Made extends Collection<unknown>>(collection: Made, table: Table) => Made;

/** An own, enumerable field is what `isDeepStrictEqual`, `JSON.stringify` and a debugger look at. */
const CONTENTS: PropertyDescriptor = {
  enumerable: true,
  get(this: Collection<unknown>): unknown[] {
    const table = tableOf(this);
    return table.keys().map((key) => (this instanceof ValueSet ? key : [key, table.get(key)]));
  },
};

abstract class Collection<Key> {
  #table: Table = new PlainTable();

  static {
    tableOf = (collection) => collection.#table;
    withTable = (collection, table) => {
      collection.#table = table;
      return collection;
    };
  }

  constructor() {
    // So that `collection[key] = x`, written for `set`, throws.
    Object.freeze(Object.defineProperty(this, 'contents', CONTENTS));
  }

  abstract get size(): number;

  has(key: Key): boolean {
    return this.#table.has(value(key));
  }

  clear(): void {
    this.#table.clear();
  }

  get [Symbol.toStringTag](): string {
    return this.constructor.name;
  }

  /** @internal The table is the draft, where there is one. */
  get [DRAFT](): Table {
    return this.#table;
  }

  /** @internal */
  [inspect.custom](depth: number, options: InspectOptions): string {
    const { contents } = this as unknown as { contents: [unknown, unknown][] };
    const native = this instanceof ValueSet ? new Set(contents) : new Map(contents);
    return inspect(native, { ...options, depth }).replace(/Set|Map/, this.constructor.name);
  }
}

/** What `ValueSet` and `Bag` share. Each method sees the distinct members as of its call, in the order of values. */
abstract class Members<Member> extends Collection<Member> {
  #members(): readonly Member[] {
    return tableOf(this).keys() as Member[];
  }

  #matching(kind: ScanKind, test: (member: Member) => unknown): Member[] | undefined {
    return tableOf(this).matching?.(kind, test as Test) as Member[] | undefined;
  }

  some(test: (member: Member) => unknown): boolean {
    const passing = this.#matching('some', test);
    return passing ? passing.length > 0 : this.#members().some((member) => test(member));
  }

  every(test: (member: Member) => unknown): boolean {
    const failing = this.#matching('every', test);
    return failing ? failing.length === 0 : this.#members().every((member) => test(member));
  }

  filter<Kept extends Member>(test: (member: Member) => member is Kept): Kept[];
  filter(test: (member: Member) => unknown): Member[];
  filter(test: (member: Member) => unknown): Member[] {
    return this.#matching('filter', test) ?? this.#members().filter((member) => test(member));
  }

  forEach(visit: (member: Member) => void): void {
    for (const member of this.#members()) visit(member);
  }

  values(): IterableIterator<Member> {
    return this.#members().values();
  }

  [Symbol.iterator](): IterableIterator<Member> {
    return this.values();
  }
}

/** A set whose members are values: every method applies `value` to its argument. */
export class ValueSet<Member> extends Members<Member> {
  constructor(items?: Iterable<Member> | null) {
    super();
    for (const item of items ?? []) this.add(item);
  }

  get size(): number {
    return tableOf(this).size();
  }

  add(item: Member): this {
    const member = value(item);
    tableOf(this).set(member, member);
    return this;
  }

  delete(item: Member): boolean {
    return tableOf(this).delete(value(item));
  }
}

/** A `ValueSet` with copies. `count` and `size` count them; iteration gives each distinct member once. */
export class Bag<Member> extends Members<Member> {
  constructor(items?: Iterable<Member> | null) {
    super();
    if (items instanceof Bag) for (const item of items) tableOf(this).set(item, items.count(item));
    else for (const item of items ?? []) this.add(item);
  }

  get size(): number {
    const table = tableOf(this);
    return table.total?.() ?? table.keys().reduce<number>((sum, member) => sum + (table.get(member) as number), 0);
  }

  count(item: Member): number {
    return (tableOf(this).get(value(item)) as number | undefined) ?? 0;
  }

  add(item: Member): this {
    const member = value(item);
    tableOf(this).set(member, this.count(member as Member) + 1);
    return this;
  }

  /** Removes one copy. */
  delete(item: Member): boolean {
    const member = value(item);
    const count = this.count(member as Member);
    if (count > 1) tableOf(this).set(member, count - 1);
    return count > 1 || tableOf(this).delete(member);
  }
}

/** A map whose keys are values. What they map to is ordinary state. It iterates in the order of its keys. */
export class ValueMap<Key, Item> extends Collection<Key> {
  constructor(entries?: Iterable<readonly [Key, Item]> | null) {
    super();
    for (const [key, item] of entries ?? []) this.set(key, item);
  }

  get size(): number {
    return tableOf(this).size();
  }

  get(key: Key): Item | undefined {
    return tableOf(this).get(value(key)) as Item | undefined;
  }

  set(key: Key, item: Item): this {
    tableOf(this).set(value(key), item);
    return this;
  }

  delete(key: Key): boolean {
    return tableOf(this).delete(value(key));
  }

  keys(): IterableIterator<Key> {
    return (tableOf(this).keys() as Key[]).values();
  }

  values(): IterableIterator<Item> {
    return Array.from(this.entries(), ([, item]) => item).values();
  }

  entries(): IterableIterator<[Key, Item]> {
    const table = tableOf(this);
    return Array.from(table.keys(), (key) => [key, table.get(key)] as [Key, Item]).values();
  }

  forEach(visit: (item: Item, key: Key, map: this) => void, receiver?: unknown): void {
    for (const [key, item] of this.entries()) visit.call(receiver, item, key, this);
  }

  [Symbol.iterator](): IterableIterator<[Key, Item]> {
    return this.entries();
  }
}

export const isValueCollection = (object: unknown): object is AnyCollection => object instanceof Collection;
