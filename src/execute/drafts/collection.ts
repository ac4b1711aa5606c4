import { compareTerms, findKey, sameTerms, type Term } from '../../values/term.js';
import { type CollectionFacade, MapFacade, SetFacade } from './collection-facades.js';
import { type Cell, Draft, NO_KEY, wasWritten } from './draft.js';
import { KeyedDraft } from './keyed.js';

/** A collection as an iteration first finds it. It holds for as long as the draft has the same `keys`. */
export interface Listing {
  readonly keys: readonly Term[];
  /** For a set: what user code sees. */
  readonly members: readonly unknown[] | undefined;
  /** The cells by which to follow entries, where keys will not do. */
  readonly cells: readonly Cell[] | undefined;
}

/** What the drafts of `Map` and `Set` share. */
export abstract class CollectionDraft extends KeyedDraft {
  abstract override readonly facade: CollectionFacade;

  keyFor(value: unknown): Term {
    return this.copy(value);
  }

  startIteration(): Listing {
    this.readWhole();
    return { keys: this.keys, members: undefined, cells: undefined };
  }
}

export class MapDraft extends CollectionDraft {
  readonly kind = 'map';
  readonly facade: MapFacade = new MapFacade(this);

  assign(key: unknown, value: unknown): void {
    this.put(this.keyFor(key), this.copy(value, key));
  }
}

/** A member may be changed in place, which moves it and can make it equal to another. The next iteration merges them. */
export class SetDraft extends CollectionDraft {
  readonly kind = 'set';
  readonly facade: SetFacade = new SetFacade(this);
  #membersOpened = false;
  #membersMoved = false;
  #sortedAtWrite = 0;
  #listing: Listing | undefined = undefined;

  override keyFor(value: unknown): Term {
    this.#sortMembers();
    return super.keyFor(value);
  }

  override adoptMembers(earlier: Draft): boolean {
    const listing = earlier instanceof SetDraft ? earlier.#listing : undefined;
    if (listing?.keys === this.keys && listing.cells && !listing.cells.some(wasWritten)) {
      for (const cell of listing.cells) if (cell instanceof Draft) cell.parent = this;
      this.cells = listing.cells.slice();
      this.#listing = listing;
      this.#membersOpened = true;
    } else this.#membersOpened = super.adoptMembers(earlier);
    return this.#membersOpened;
  }

  add(value: unknown): void {
    const member = this.keyFor(value);
    // Of a set that is read in part, asking would be one more probe.
    if (this.partial || findKey('set', this.keys, member) < 0) this.put(member, member);
    else this.context.beforeWrite(this, NO_KEY);
  }

  override size(): number {
    this.#sortMembers();
    return this.#membersMoved ? new Set(this.keys).size : super.size();
  }

  override remove(key: Term): boolean {
    const removed = super.remove(key);
    if (removed && this.#membersMoved) this.remove(key);
    return removed;
  }

  override valueAt(index: number): unknown {
    this.#membersOpened ||= this.keys[index].isContainer;
    return super.valueAt(index);
  }

  override startIteration(): Listing {
    this.readWhole();
    this.#sortMembers();
    if (this.#membersMoved) this.#mergeEqualMembers();
    const { keys } = this;
    if (this.#listing?.keys === keys) return this.#listing;
    const members: unknown[] = [];
    for (let index = 0; index < keys.length; index++) {
      const cell = this.cells[index];
      members.push(cell instanceof Draft ? cell.facade : this.valueAt(index));
    }
    this.#listing = { keys, members, cells: this.#membersOpened ? this.cells.slice() : undefined };
    return this.#listing;
  }

  protected override compose(members: Term[]): Term {
    const isSorted = sameTerms(members, this.keys) && !this.#membersMoved;
    return isSorted ? this.store.compose('set', members, members) : this.store.unordered('set', members, members);
  }

  #mergeEqualMembers(): void {
    const { keys } = this;
    const isFirst = (_: unknown, index: number): boolean => keys[index] !== keys[index - 1];
    this.cells = this.cells.filter(isFirst);
    this.keys = keys.filter(isFirst);
  }

  #sortMembers(): void {
    if (!this.#membersOpened || this.#sortedAtWrite === this.writes) return;
    this.#sortedAtWrite = this.writes;
    if (!this.cells.some(wasWritten)) return;
    const members = this.cells.map((cell) => ({ cell, key: this.termOf(cell) }));
    if (members.every(({ key }, index) => key === this.keys[index])) return;
    this.#membersMoved = true;
    members.sort((left, right) => compareTerms(left.key, right.key));
    this.keys = members.map(({ key }) => key);
    this.cells = members.map(({ cell }) => cell);
  }
}
