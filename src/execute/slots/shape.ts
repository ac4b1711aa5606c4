import { fieldSuffix } from '../../values/field-names.js';
import { Hasher } from '../../values/hash.js';
import { type ContainerKind, sameTerms, type Term } from '../../values/term.js';

/**
 * How one place in the state is cut into slots. A branch is an array or record whose keys never change, and has
 * a shape for each. A leaf is one slot.
 */
export class Shape {
  /** A leaf's index in the state vector; for a branch, that of its first leaf. */
  slot = -1;
  /** The branch that this place was at first. Fingerprints follow that cut for good. */
  firstCut: Shape | undefined;

  constructor(
    readonly path: string,
    readonly seed: Readonly<Hasher>,
    /** On a leaf, a promise that it always holds this kind of container, which can then be read in part. */
    readonly kind: ContainerKind | undefined,
    readonly keys: readonly Term[] = [],
    readonly children: readonly Shape[] | undefined = undefined,
  ) {
    this.firstCut = children ? this : undefined;
  }

  /** Whether a term has the outline that this shape expects, not looking inside its items. */
  admits(term: Term): boolean {
    if (this.kind !== undefined && term.kind !== this.kind) return false;
    return !this.children || (term.items.length === this.children.length && sameTerms(term.keys, this.keys));
  }
}

/** A run stored a value that the current cut cannot hold. */
export class ShapeChanged extends Error {
  constructor(
    readonly shape: Shape,
    readonly kind: Term['kind'],
  ) {
    super(`the shape of ${shape.path} changed`);
  }
}

/** Beyond this many leaves a container is one slot, since every queued state holds the whole vector. */
const MAX_BRANCH_LEAVES = 4096;
const MAX_CUT_DEPTH = 16;

function leafCount(shape: Shape): number {
  return shape.children?.reduce((sum, child) => sum + leafCount(child), 0) ?? 1;
}

function cut(terms: readonly Term[], path: string, seed: Hasher, depth: number, names?: readonly string[]): Shape {
  const [first] = terms;
  const sameKind = first.isContainer && terms.every((term) => term.kind === first.kind);
  const kind = sameKind ? (first.kind as ContainerKind) : undefined;
  const leaf = new Shape(path, seed, kind);
  // An empty container is sure to change shape if it is used at all.
  if ((kind !== 'array' && kind !== 'record') || first.items.length === 0 || depth > MAX_CUT_DEPTH) return leaf;
  if (!terms.every((term) => term.items.length === first.items.length && sameTerms(term.keys, first.keys))) return leaf;
  const children = first.items.map((_, index) => {
    const suffix = names?.[index] ?? fieldSuffix(kind === 'array' ? index : first.keys[index].value);
    const childSeed = new Hasher().start(seed.high, seed.low).add(index, 0);
    const items = terms.map((term) => term.items[index]);
    return cut(items, path + suffix, childSeed, depth + 1);
  });
  const branch = new Shape(path, seed, kind, first.keys, children);
  return depth > 1 && leafCount(branch) > MAX_BRANCH_LEAVES ? leaf : branch;
}

/** The finest cut that fits all the initial states. `names` has a path for each item of the root. */
export function firstCut(roots: readonly Term[], names: readonly string[]): Shape {
  return cut(roots, '', new Hasher().start(0, 0), 0, names);
}

/** A copy of the cut in which the place that changed is a leaf. */
export function widen(shape: Shape, change: ShapeChanged): Shape {
  const copy =
    shape === change.shape
      ? new Shape(shape.path, shape.seed, shape.kind === change.kind ? shape.kind : undefined)
      : new Shape(
          shape.path,
          shape.seed,
          shape.kind,
          shape.keys,
          shape.children?.map((child) => widen(child, change)),
        );
  copy.firstCut = shape.firstCut;
  return copy;
}

/** A cut as JSON: a branch is the list of its children, and a leaf the kind that it promises, or null. */
export type Cutting = Cutting[] | ContainerKind | null;

export function cuttingOf(shape: Shape): Cutting {
  return shape.children?.map(cuttingOf) ?? shape.kind ?? null;
}

/** The same place as `shape`, cut as described. */
export function cutAs(shape: Shape, cutting: Cutting): Shape {
  const { path, seed, firstCut: first } = shape;
  const children =
    Array.isArray(cutting) && cutting.map((each, index) => cutAs(first?.children?.[index] as Shape, each));
  const copy = children
    ? new Shape(path, seed, first?.kind, first?.keys, children)
    : new Shape(path, seed, (cutting as ContainerKind | null) ?? undefined);
  copy.firstCut = first;
  return copy;
}
