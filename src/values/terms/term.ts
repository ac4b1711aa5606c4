/** Containers that a draft can read in part. */
export type ContainerKind = 'array' | 'record' | 'set' | 'map' | 'ValueSet' | 'Bag' | 'ValueMap';
export type ImmutableKind = 'List' | 'Stack' | 'Set' | 'OrderedSet' | 'Map' | 'OrderedMap' | 'Record';
/** An `object` is any other supported object. A `reference` stands for a shared one, by its index among those. */
export type Kind = 'primitive' | ContainerKind | ImmutableKind | 'object' | 'constant' | 'reference';

export const KIND_RANK: Readonly<Record<Kind, number>> = {
  primitive: 0,
  array: 1,
  record: 2,
  set: 3,
  map: 4,
  ValueSet: 5,
  Bag: 6,
  ValueMap: 7,
  List: 8,
  Stack: 9,
  Set: 10,
  OrderedSet: 11,
  Map: 12,
  OrderedMap: 13,
  Record: 14,
  object: 15,
  constant: 16,
  reference: 17,
};

export const NO_TERMS: readonly Term[] = [];

/** The type of what `value` gives. */
export const VALUE = 'value';

export const isSetKind = (kind: Kind): boolean =>
  kind === 'set' || kind === 'ValueSet' || kind === 'Set' || kind === 'OrderedSet';

/** Whether a kind has an order of insertion that code need not depend on. */
export const hasInsertionOrder = (kind: Kind): boolean =>
  kind === 'record' || kind === 'set' || kind === 'map' || kind === 'Set' || kind === 'Map';

/** One level of an object. Sequences have `items` only, keyed kinds have `keys` too, and a set's are the same list. */
export interface Parts<Part = unknown> {
  readonly kind: Kind;
  /** All else that it takes to build the object again, if anything. The registry writes and reads it. */
  readonly type: string | undefined;
  readonly keys: readonly Part[];
  readonly items: readonly Part[];
}

/** Whether these entries could have come in another order. JavaScript sorts keys that are indices by itself. */
export function hasOrder({ kind, keys }: Parts<Term>): boolean {
  if (keys.length < 2 || !hasInsertionOrder(kind)) return false;
  return kind !== 'record' || indexOfName(keys[keys.length - 2].value as string) < 0;
}

/** Data in canonical form. A store holds one term per distinct content, so `===` is structural equality. */
export class Term implements Parts<Term> {
  /** Whether it stands for one thing that all runs share: a primitive, a constant or a value. */
  readonly isAtom: boolean;
  /** Whether it is a container that can be split into slots or read in part. */
  readonly isContainer: boolean;
  // Whether it or anything inside it is a reference, has an order of insertion, or is more than plain data.
  readonly hasReferences: boolean;
  readonly hasOrders: boolean;
  readonly hasTypes: boolean;
  readonly nesting: number;

  constructor(
    readonly kind: Kind,
    /** An atom itself, once it was asked for. Other kinds may cache here what is the same in every copy. */
    public value: unknown,
    readonly keys: readonly Term[],
    readonly items: readonly Term[],
    readonly high: number,
    readonly low: number,
    readonly type: string | undefined,
  ) {
    this.isAtom = kind === 'primitive' || kind === 'constant' || type === VALUE;
    this.isContainer = !this.isAtom && KIND_RANK[kind] <= KIND_RANK.ValueMap && !type?.startsWith('!');
    this.hasReferences = kind === 'reference';
    this.hasOrders = !this.isAtom && hasOrder(this);
    this.hasTypes = type !== undefined || KIND_RANK[kind] >= KIND_RANK.object;
    this.nesting = kind === 'primitive' ? 0 : 1;
    for (let index = -keys.length; index < items.length; index++) {
      const part = index < 0 ? keys[~index] : items[index];
      this.hasReferences ||= part.hasReferences;
      this.hasOrders ||= part.hasOrders;
      this.hasTypes ||= part.hasTypes;
      if (part.nesting >= this.nesting) this.nesting = part.nesting + 1;
    }
  }
}

export function primitiveRank(value: unknown): number {
  if (typeof value === 'number') return Number.isNaN(value) ? 3 : 4;
  if (typeof value === 'string') return 6;
  if (typeof value === 'boolean') return 2;
  if (typeof value === 'bigint') return 5;
  return value === null ? 1 : 0;
}

/** For two that differ. */
export function comparePrimitives(left: unknown, right: unknown): number {
  const isLess = (left as number) < (right as number) || (right === 0 && Object.is(left, -0));
  return primitiveRank(left) - primitiveRank(right) || (isLess ? -1 : 1);
}

function compareLists(left: readonly Term[], right: readonly Term[]): number {
  const shared = Math.min(left.length, right.length);
  for (let index = 0; index < shared; index++) {
    if (left[index] !== right[index]) return compareTerms(left[index], right[index]);
  }
  return left.length - right.length;
}

/** The canonical order: by type, then numbers ascending, strings by code unit and containers by their contents. */
export function compareTerms(left: Term, right: Term): number {
  if (left === right) return 0;
  if (left.kind !== right.kind) return KIND_RANK[left.kind] - KIND_RANK[right.kind];
  if (left.kind === 'primitive') return comparePrimitives(left.value, right.value);
  const byContent = compareLists(left.keys, right.keys) || compareLists(left.items, right.items);
  return byContent || ((left.type ?? '') < (right.type ?? '') ? -1 : 1);
}

/** The array index that a property name spells, or -1. */
export function indexOfName(name: string): number {
  const first = name.charCodeAt(0);
  if (!(first >= 48 && first <= 57)) return -1;
  if (name.length === 1) return first - 48;
  const index = Number(name);
  return index >>> 0 === index && index < 0xffffffff && String(index) === name ? index : -1;
}

/** JavaScript lists index-like keys first whatever we do, so the canonical order does too. */
export function compareNames(left: string, right: string): number {
  if (left === right) return 0;
  return (indexOfName(left) >>> 0) - (indexOfName(right) >>> 0) || (left < right ? -1 : 1);
}

export const compareFieldNames = (left: Term, right: Term): number =>
  compareNames(left.value as string, right.value as string);

const LINEAR_SEARCH_LIMIT = 48;

/** Where `key` is, or belongs, among the sorted keys of a container. */
export function positionFor(kind: Kind, keys: readonly Term[], key: Term): number {
  const compare = kind === 'record' ? compareFieldNames : compareTerms;
  let from = 0;
  let to = keys.length;
  while (from < to) {
    const middle = (from + to) >>> 1;
    if (compare(keys[middle], key) < 0) from = middle + 1;
    else to = middle;
  }
  return from;
}

/** The keys must be sorted. */
export function findKey(kind: Kind, keys: readonly Term[], key: Term): number {
  if (keys.length <= LINEAR_SEARCH_LIMIT) return keys.indexOf(key);
  const position = positionFor(kind, keys, key);
  return keys[position] === key ? position : -1;
}

export function sameTerms(left: readonly Term[], right: readonly Term[]): boolean {
  if (left === right) return true;
  if (left.length !== right.length) return false;
  for (let index = 0; index < left.length; index++) if (left[index] !== right[index]) return false;
  return true;
}
