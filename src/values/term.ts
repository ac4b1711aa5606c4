/** Containers that an action changes in place. */
export type ContainerKind = 'array' | 'record' | 'set' | 'map';
export type ImmutableKind = 'List' | 'Stack' | 'Set' | 'OrderedSet' | 'Map' | 'OrderedMap' | 'Record';
export type Kind = 'primitive' | ContainerKind | ImmutableKind;

export const KIND_RANK: Readonly<Record<Kind, number>> = {
  primitive: 0,
  array: 1,
  record: 2,
  set: 3,
  map: 4,
  List: 5,
  Stack: 6,
  Set: 7,
  OrderedSet: 8,
  Map: 9,
  OrderedMap: 10,
  Record: 11,
};

export const NO_TERMS: readonly Term[] = [];

/** Which `immutable` collection a term stands for. */
export interface ImmutableType {
  /** Tells one `Record` factory from another; empty for other collections. */
  readonly tag: string;
  /** An empty instance from the user's own copy of the library, to rebuild values from. */
  readonly empty: object;
}

/**
 * A value in canonical form. A store holds one term per distinct value, so `===` is structural equality.
 * Sequences have `items` only. Keyed kinds have `keys` beside them, and a set's `items` are its `keys`.
 */
export class Term {
  readonly isContainer: boolean;

  constructor(
    readonly kind: Kind,
    /** The primitive itself; for other kinds, a read-only form once one was asked for. */
    public value: unknown,
    readonly keys: readonly Term[],
    readonly items: readonly Term[],
    readonly high: number,
    readonly low: number,
    readonly nesting: number,
    readonly type: ImmutableType | undefined,
  ) {
    this.isContainer = kind === 'array' || kind === 'record' || kind === 'set' || kind === 'map';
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
  return byContent || ((left.type?.tag ?? '') < (right.type?.tag ?? '') ? -1 : 1);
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
