import type { Layout } from '../../../execute/slots/layout.js';
import { leavesOf, type Shape } from '../../../execute/slots/shape.js';
import { sameTerms, type Term } from '../../../values/terms/term.js';
import { inOrder, type Permutation } from './ids.js';
import { type Place, type Symmetry, stepName } from './places.js';

function areSplitAlike(one: Shape, other: Shape): boolean {
  const [ours, theirs] = [one.children, other.children];
  if (!ours || !theirs) return ours === theirs;
  const isAlike = one.kind === other.kind && one.type === other.type && sameTerms(one.keys, other.keys);
  return isAlike && ours.length === theirs.length && ours.every((child, at) => areSplitAlike(child, theirs[at]));
}

/** The shapes of the members of each symmetric array that is split into them. */
function* splitArrays({ children, kind, keys }: Shape, place: Place): Generator<[group: number, readonly Shape[]]> {
  if (!children) return;
  if (place.group !== undefined && kind === 'array') yield [place.group, children];
  for (const [index, child] of children.entries()) {
    const inner = place.children.get(stepName(keys, index));
    if (inner) yield* splitArrays(child, inner);
  }
}

interface Position {
  /** The positions of its group. */
  from: number;
  to: number;
  leaves: Shape[];
}

/**
 * One state with no references, whose members trade places slot by slot. The positions of all groups are in one list.
 * The slots that hold the same field of each member are a column, named by the first of them. Any other slot is its own.
 */
export class Arrangement {
  readonly vector: Int32Array;
  readonly columnOf: number[];
  /** By slot; -1 for one of no member. */
  readonly #positionOf: number[];
  readonly #positions: Position[] = [];
  readonly #numbers = new Map<Term, number>();
  /** By member: its value in each of its slots. */
  #rows: Term[][] = [];
  /** By position: the member that is there now, and whether it must stay. */
  #members: number[] = [];
  readonly #isFixed: Uint8Array;

  /** Nothing unless each member has slots of its own, like those of the others. */
  static of(layout: Layout, { root, groups, ids }: Symmetry): Arrangement | undefined {
    if (ids.groups.length > 0) return undefined;
    const split = [...splitArrays(layout.root, root)];
    const byGroup = groups.map((_, group) => split.flatMap(([owner, members]) => (owner === group ? [members] : [])));
    const fits = byGroup.every(
      (arrays, group) =>
        arrays.length === groups[group].length &&
        arrays.every(
          (items) => items.length === arrays[0].length && items.every((item) => areSplitAlike(item, items[0])),
        ),
    );
    return fits ? new Arrangement(layout, byGroup) : undefined;
  }

  private constructor(
    readonly layout: Layout,
    readonly groups: (readonly Shape[])[][],
  ) {
    this.vector = new Int32Array(layout.width);
    this.columnOf = inOrder(layout.width);
    this.#positionOf = this.columnOf.map(() => -1);
    for (const arrays of groups) {
      const from = this.#positions.length;
      for (const member of arrays[0].keys()) {
        const leaves = arrays.flatMap((items) => leavesOf(items[member]));
        this.#positions.push({ from, to: from + arrays[0].length, leaves });
        for (const [column, { slot }] of leaves.entries()) {
          this.#positionOf[slot] = from + member;
          this.columnOf[slot] = this.#positions[from].leaves[column].slot;
        }
      }
    }
    this.#isFixed = new Uint8Array(this.#positions.length);
  }

  get permutation(): Permutation {
    const members = this.#members.slice();
    return this.groups.map(([items]) => {
      const from = this.#members.length - members.length;
      return members.splice(0, items.length).map((member) => member - from);
    });
  }

  load(vector: Int32Array): void {
    this.vector.set(vector);
    this.#rows = this.#positions.map(({ leaves }) => leaves.map(({ slot }) => this.layout.values[slot][vector[slot]]));
    this.#members = inOrder(this.#rows.length);
    this.#isFixed.fill(0);
  }

  /** By member: a text that is the same for those of a group that are equal in these columns, or in all. */
  kinds(columns?: ReadonlySet<number>): string[] {
    return this.#positions.map(({ from, leaves }, member) => {
      let kind = `${from}`;
      for (let at = 0; at < leaves.length; at++) {
        if (!columns || columns.has(this.columnOf[leaves[at].slot]))
          kind += `,${this.#numberOf(this.#rows[member][at])}`;
      }
      return kind;
    });
  }

  /** The same for all states whose orbits look the same in these columns. */
  projection(columns: ReadonlySet<number>): string {
    const rest = [...columns].map((slot) => (this.#positionOf[slot] < 0 ? this.vector[slot] : ''));
    return `${rest} ${this.kinds(columns).sort().join(' ')}`;
  }

  /**
   * Calls `trial` on enough arrangements to stand for all. It gives the slots that it depended on, and so answers for
   * every arrangement with the same kinds of member at their positions. If it gives nothing, all ends at once with
   * false, and the state must be loaded again.
   */
  forAll(kinds: readonly string[], trial: () => readonly number[] | undefined): boolean {
    const slots = trial();
    if (!slots) return false;
    const isFixed = this.#isFixed;
    const members = this.#members;
    const touched: number[] = [];
    for (const slot of slots) {
      const position = this.#positionOf[slot];
      if (position >= 0 && !isFixed[position] && !touched.includes(position)) touched.push(position);
    }
    // Any other arrangement differs from this one first at one of these positions.
    for (const position of touched) {
      isFixed[position] = 1;
      const tried = [kinds[members[position]]];
      for (let { from: other, to } = this.#positions[position]; other < to; other++) {
        if (isFixed[other] || tried.includes(kinds[members[other]])) continue;
        tried.push(kinds[members[other]]);
        this.#swap(position, other);
        if (!this.forAll(kinds, trial)) return false;
        this.#swap(position, other);
      }
    }
    for (const position of touched) isFixed[position] = 0;
    return true;
  }

  #numberOf(term: Term): number {
    if (!this.#numbers.has(term)) this.#numbers.set(term, this.#numbers.size);
    return this.#numbers.get(term) as number;
  }

  #swap(one: number, other: number): void {
    const member = this.#members[one];
    this.#put(this.#members[other], one);
    this.#put(member, other);
  }

  #put(member: number, position: number): void {
    const { leaves } = this.#positions[position];
    const [old, row] = [this.#rows[this.#members[position]], this.#rows[member]];
    this.#members[position] = member;
    for (let at = 0; at < leaves.length; at++)
      if (row[at] !== old[at]) this.layout.split(leaves[at], row[at], this.#write);
  }

  readonly #write = (slot: number, id: number): void => {
    this.vector[slot] = id;
  };
}
