import { fieldSuffix } from '../../values/field-names.js';
import { Hasher } from '../../values/terms/hash.js';
import type { Place } from '../../values/terms/orders.js';
import {
  type ContainerKind,
  compareTerms,
  hasInsertionOrder,
  hasOrder,
  sameTerms,
  Term,
} from '../../values/terms/term.js';
import { isValueKind } from '../../values/types/registry.js';

/** What stays the same of a place in the state, however it is split. */
interface Site {
  readonly path: string;
  readonly place: Place;
  readonly seed: Readonly<Hasher>;
  /** That of the container that the place held at first. */
  readonly type: string | undefined;
  /** The kind of value collection that it held at first, if any. Such a one is hashed entry by entry. */
  readonly collection: ContainerKind | undefined;
}

/** What a leaf guarantees: a kind of container, which can then be read in part; nothing; or not even to share nothing. */
type Guarantee = ContainerKind | null | 'shares';

/**
 * How one place in the state is split into slots. A branch is an array or record whose keys never change, and has
 * a shape for each. A leaf is one slot, or with `pivots` one for each of its stripes.
 */
export class Shape implements Site {
  readonly path: string;
  readonly place: Place;
  readonly seed: Readonly<Hasher>;
  readonly type: string | undefined;
  readonly collection: ContainerKind | undefined;
  readonly kind: ContainerKind | undefined;
  readonly stripes: readonly Shape[] | undefined;
  /** Whether a slot here may hold a reference to a shared object. */
  readonly shares: boolean;
  /** A leaf's index in the state vector; for a branch, that of its first leaf. */
  slot = -1;
  /** The branch that this place was at first. Fingerprints follow that split for good. */
  firstSplit: Shape | undefined;
  #indices: Map<unknown, number> | undefined = undefined;

  constructor(
    { path, place, seed, type, collection }: Site,
    guarantee: Guarantee,
    readonly keys: readonly Term[] = [],
    readonly children: readonly Shape[] | undefined = undefined,
    readonly pivots: readonly Term[] = [],
  ) {
    [this.path, this.place, this.seed, this.type, this.collection] = [path, place, seed, type, collection];
    this.stripes = pivots.length > 0 ? [0, ...pivots].map(() => new Shape(this, guarantee)) : undefined;
    const kind = guarantee === 'shares' || guarantee === null ? undefined : guarantee;
    // Probes and edits are for sorted keys.
    this.kind = kind && !children && hasInsertionOrder(kind) && place.keeps(kind) ? undefined : kind;
    this.shares = children?.some(({ shares }) => shares) ?? guarantee === 'shares';
    this.firstSplit = children ? this : undefined;
  }

  get guarantee(): Guarantee {
    return this.kind ?? (this.shares ? 'shares' : null);
  }

  /** Where a field is among the children of a record's branch, or -1. */
  indexOf(name: unknown): number {
    this.#indices ??= new Map(this.keys.map((key, index) => [key.value, index]));
    return this.#indices.get(name) ?? -1;
  }

  /** Whether a term has the outline that this shape expects. A branch does not look inside the items. */
  admits(term: Term): boolean {
    if (this.kind !== undefined && (term.kind !== this.kind || term.type !== this.type)) return false;
    if (!this.children) return this.shares || !term.hasReferences;
    return term.items.length === this.children.length && sameTerms(term.keys, this.keys);
  }
}

/** A run stored a term that the current split cannot hold, or a collection is to have stripes with these pivots. */
export class ShapeChanged extends Error {
  constructor(
    readonly shape: Shape,
    readonly reason: Term | readonly Term[],
  ) {
    super(`the shape of ${shape.path} changed`);
  }
}

/** Beyond this many leaves a container is one slot, since every queued state holds the whole vector. */
const MAX_BRANCH_LEAVES = 4096;
const MAX_SPLIT_DEPTH = 8;

/** One for each slot, in order. */
export const leavesOf = (shape: Shape): readonly Shape[] =>
  shape.children?.flatMap(leavesOf) ?? shape.stripes ?? [shape];

/** Gives each shape its slot, and lists the leaves. */
export function numberSlots(shape: Shape, leaves: Shape[] = []): Shape[] {
  shape.slot = leaves.length;
  const parts = shape.children ?? shape.stripes;
  if (parts) for (const part of parts) numberSlots(part, leaves);
  else leaves.push(shape);
  return leaves;
}

const seedOf = ({ high, low }: Readonly<Hasher>, index: number): Hasher => new Hasher().start(high, low).add(index, 0);

function split(terms: readonly Term[], path: string, place: Place, seed: Hasher): Shape {
  const [first] = terms;
  const isAlike = first.isContainer && terms.every(({ kind, type }) => kind === first.kind && type === first.type);
  const kind = isAlike ? (first.kind as ContainerKind) : null;
  const site = { path, place, seed, type: first.type, collection: kind && isValueKind(kind) ? kind : undefined };
  const leaf = new Shape(site, terms.some((term) => term.hasReferences) ? 'shares' : kind);
  // An empty container is sure to change shape if it is used at all.
  if ((kind !== 'array' && kind !== 'record') || first.items.length === 0) return leaf;
  if (place.depth > MAX_SPLIT_DEPTH || place.isWhole || (hasOrder(first) && !place.keeps(kind))) return leaf;
  if (!terms.every((term) => term.items.length === first.items.length && sameTerms(term.keys, first.keys))) return leaf;
  const children = first.items.map((_, index) => {
    const key = kind === 'array' ? index : first.keys[index].value;
    const items = terms.map((term) => term.items[index]);
    return split(items, path + fieldSuffix(key), place.child(kind, key), seedOf(seed, index));
  });
  const branch = new Shape(site, kind, first.keys, children);
  return place.depth > 1 && leavesOf(branch).length > MAX_BRANCH_LEAVES ? leaf : branch;
}

/** The finest split that fits all the initial states. `paths` has one for each part but the last, the shared objects. */
export function firstSplit(states: readonly Term[], paths: readonly string[], root: Place): Shape {
  const seed = new Hasher().start(0, 0);
  const parts = paths.map((path, part) => {
    const terms = states.map(({ items }) => items[part]);
    return split(terms, path, root.child('array', part), seedOf(seed, part));
  });
  const last = paths.length;
  const shared = { path: 'the shared objects', place: root.child('array', last), seed: seedOf(seed, last) };
  parts.push(new Shape({ ...shared, type: undefined, collection: undefined }, 'shares'));
  return new Shape({ path: '', place: root, seed, type: undefined, collection: undefined }, 'array', [], parts);
}

function leafAfter({ shape, reason }: ShapeChanged): Shape {
  if (!(reason instanceof Term)) return new Shape(shape, shape.guarantee, [], undefined, reason);
  if (shape.shares || reason.hasReferences) return new Shape(shape, 'shares');
  return new Shape(shape, shape.kind === reason.kind && shape.type === reason.type ? shape.kind : null);
}

/** A copy of the split in which the place that changed is a leaf that can hold what came. */
export function widen(shape: Shape, change: ShapeChanged): Shape {
  const children = shape.children?.map((child) => widen(child, change));
  const copy =
    shape === change.shape ? leafAfter(change) : new Shape(shape, shape.guarantee, shape.keys, children, shape.pivots);
  copy.firstSplit = shape.firstSplit;
  return copy;
}

/** A split as JSON: a branch is the list of its children, and a leaf its guarantee or the numbers of its pivots. */
export type Split = Split[] | Guarantee | { pivots: number[] };

export function splitOf(shape: Shape, numberOf: (term: Term) => number): Split {
  if (shape.stripes) return { pivots: shape.pivots.map(numberOf) };
  return shape.children?.map((child) => splitOf(child, numberOf)) ?? shape.guarantee;
}

/** The same place as `shape`, split as described. */
export function splitAs(shape: Shape, described: Split, terms: readonly Term[]): Shape {
  const first = shape.firstSplit as Shape;
  let copy: Shape;
  if (Array.isArray(described)) {
    const children = first.children?.map((child, index) => splitAs(child, described[index], terms));
    copy = new Shape(shape, first.guarantee, first.keys, children);
  } else if (described === null || typeof described === 'string') copy = new Shape(shape, described);
  else
    copy = new Shape(
      shape,
      shape.collection as Guarantee,
      [],
      undefined,
      described.pivots.map((at) => terms[at]),
    );
  copy.firstSplit = first;
  return copy;
}

/**
 * Whether two splits are the same. Throws `ShapeChanged` if ours should take on their stripes, by a rule on which all
 * threads agree, so that they come to have the same ones.
 */
export function isSameSplit(ours: Shape, theirs: Shape): boolean {
  const { children, pivots } = theirs;
  if (ours.children && children)
    return ours.children.map((child, at) => isSameSplit(child, children[at])).every(Boolean);
  if (ours.children || children || ours.guarantee !== theirs.guarantee) return false;
  const at = pivots.findIndex((pivot, index) => pivot !== ours.pivots[index]);
  const lead = pivots.length - ours.pivots.length || (at < 0 ? 0 : compareTerms(pivots[at], ours.pivots[at]));
  if (lead > 0) throw new ShapeChanged(ours, pivots);
  return lead === 0;
}
