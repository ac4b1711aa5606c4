import { fieldSuffix } from '../../values/field-names.js';
import { Hasher } from '../../values/terms/hash.js';
import type { Place } from '../../values/terms/orders.js';
import { type ContainerKind, hasInsertionOrder, hasOrder, sameTerms, type Term } from '../../values/terms/term.js';

/** What stays the same of a place in the state, however it is split. */
interface Site {
  readonly path: string;
  readonly place: Place;
  readonly seed: Readonly<Hasher>;
  /** That of the container that the place held at first. */
  readonly type: string | undefined;
}

/** What a leaf guarantees: a kind of container, which can then be read in part; nothing; or not even to share nothing. */
type Guarantee = ContainerKind | null | 'shares';

/**
 * How one place in the state is split into slots. A branch is an array or record whose keys never change, and has
 * a shape for each. A leaf is one slot.
 */
export class Shape implements Site {
  readonly path: string;
  readonly place: Place;
  readonly seed: Readonly<Hasher>;
  readonly type: string | undefined;
  readonly kind: ContainerKind | undefined;
  /** Whether a slot here may hold a reference to a shared object. */
  readonly shares: boolean;
  /** A leaf's index in the state vector; for a branch, that of its first leaf. */
  slot = -1;
  /** The branch that this place was at first. Fingerprints follow that split for good. */
  firstSplit: Shape | undefined;
  #indices: Map<unknown, number> | undefined = undefined;

  constructor(
    { path, place, seed, type }: Site,
    guarantee: Guarantee,
    readonly keys: readonly Term[] = [],
    readonly children: readonly Shape[] | undefined = undefined,
  ) {
    [this.path, this.place, this.seed, this.type] = [path, place, seed, type];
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

/** A run stored a value that the current split cannot hold. */
export class ShapeChanged extends Error {
  constructor(
    readonly shape: Shape,
    readonly term: Term,
  ) {
    super(`the shape of ${shape.path} changed`);
  }
}

/** Beyond this many leaves a container is one slot, since every queued state holds the whole vector. */
const MAX_BRANCH_LEAVES = 4096;
const MAX_CUT_DEPTH = 8;

function leafCount(shape: Shape): number {
  return shape.children?.reduce((sum, child) => sum + leafCount(child), 0) ?? 1;
}

const seedOf = ({ high, low }: Readonly<Hasher>, index: number): Hasher => new Hasher().start(high, low).add(index, 0);

function split(terms: readonly Term[], path: string, place: Place, seed: Hasher): Shape {
  const [first] = terms;
  const site = { path, place, seed, type: first.type };
  const isAlike = first.isContainer && terms.every(({ kind, type }) => kind === first.kind && type === first.type);
  const kind = isAlike ? (first.kind as ContainerKind) : null;
  const leaf = new Shape(site, terms.some((term) => term.hasReferences) ? 'shares' : kind);
  // An empty container is sure to change shape if it is used at all.
  if ((kind !== 'array' && kind !== 'record') || first.items.length === 0) return leaf;
  if (place.depth > MAX_CUT_DEPTH || place.isWhole || (hasOrder(first) && !place.keeps(kind))) return leaf;
  if (!terms.every((term) => term.items.length === first.items.length && sameTerms(term.keys, first.keys))) return leaf;
  const children = first.items.map((_, index) => {
    const key = kind === 'array' ? index : first.keys[index].value;
    const items = terms.map((term) => term.items[index]);
    return split(items, path + fieldSuffix(key), place.child(kind, key), seedOf(seed, index));
  });
  const branch = new Shape(site, kind, first.keys, children);
  return place.depth > 1 && leafCount(branch) > MAX_BRANCH_LEAVES ? leaf : branch;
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
  parts.push(new Shape({ ...shared, type: undefined }, 'shares'));
  return new Shape({ path: '', place: root, seed, type: undefined }, 'array', [], parts);
}

function guaranteeAfter({ shape, term }: ShapeChanged): Guarantee {
  if (shape.shares || term.hasReferences) return 'shares';
  return shape.kind === term.kind && shape.type === term.type ? shape.kind : null;
}

/** A copy of the split in which the place that changed is a leaf that can hold what came. */
export function widen(shape: Shape, change: ShapeChanged): Shape {
  const children = shape.children?.map((child) => widen(child, change));
  const copy =
    shape === change.shape
      ? new Shape(shape, guaranteeAfter(change))
      : new Shape(shape, shape.guarantee, shape.keys, children);
  copy.firstSplit = shape.firstSplit;
  return copy;
}

/** A split as JSON: a branch is the list of its children, and a leaf its guarantee. */
export type Split = Split[] | Guarantee;

export function splitOf(shape: Shape): Split {
  return shape.children?.map(splitOf) ?? shape.guarantee;
}

/** The same place as `shape`, split as described. */
export function splitAs(shape: Shape, described: Split): Shape {
  const first = shape.firstSplit as Shape;
  const copy = Array.isArray(described)
    ? new Shape(
        shape,
        first.guarantee,
        first.keys,
        first.children?.map((child, index) => splitAs(child, described[index])),
      )
    : new Shape(shape, described);
  copy.firstSplit = first;
  return copy;
}
