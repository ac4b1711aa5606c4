import { findKey } from '../../values/term.js';
import type { ArrayDraft } from './array.js';
import type { CollectionDraft, Listing } from './collection.js';
import { Draft } from './draft.js';

// Written out because generators cost several times as much an item.

/** Past any index: an iterator that has ended stays so, even if the array grows. */
const ENDED = 1 << 29;

abstract class DraftIterator<Value> {
  abstract next(): IteratorResult<Value>;

  [Symbol.iterator](): this {
    return this;
  }
}
// Newer engines put `map`, `toArray` and their kin there.
Object.setPrototypeOf(DraftIterator.prototype, Object.getPrototypeOf(Object.getPrototypeOf([].values())));

export class ItemIterator extends DraftIterator<unknown> {
  #index = 0;

  constructor(readonly draft: Draft) {
    super();
  }

  next(): IteratorResult<unknown> {
    const done = this.#index >= this.draft.cells.length;
    return { value: done ? undefined : this.draft.valueAt(this.#index++), done } as IteratorResult<unknown>;
  }
}

/** Goes through an array, and itself reads only the length. */
export class IndexIterator extends DraftIterator<unknown> {
  #index = 0;

  constructor(
    readonly draft: ArrayDraft,
    readonly read: (draft: ArrayDraft, index: number) => unknown,
  ) {
    super();
  }

  next(): IteratorResult<unknown> {
    const done = this.#index >= this.draft.length();
    const value = done ? undefined : this.read(this.draft, this.#index);
    this.#index = done ? ENDED : this.#index + 1;
    return { value, done } as IteratorResult<unknown>;
  }
}

export type Reader<Value> = (draft: CollectionDraft, index: number) => Value;

/** As in JavaScript, entries deleted meanwhile are skipped, and new ones are visited. */
function indexAfterChanges(iterator: EntryIterator<unknown> | MemberIterator): number {
  const { draft, listing } = iterator;
  const { kind, keys, cells, inserted } = draft;
  let index = -1;
  for (; index < 0 && iterator.position < listing.keys.length; iterator.position++) {
    const cell = listing.cells?.[iterator.position];
    index = cell instanceof Draft ? cells.indexOf(cell) : findKey(kind, keys, listing.keys[iterator.position]);
  }
  while (index < 0 && inserted && iterator.inserted < inserted.length) {
    index = findKey(kind, keys, inserted[iterator.inserted++]);
  }
  return index;
}

/** Goes through a Map or Set. */
export class EntryIterator<Value> extends DraftIterator<Value> {
  readonly listing: Listing;
  position = 0;
  inserted: number;

  constructor(
    readonly draft: CollectionDraft,
    readonly read: Reader<Value>,
  ) {
    super();
    this.listing = draft.startIteration();
    this.inserted = draft.inserted?.length ?? 0;
  }

  next(): IteratorResult<Value> {
    const { keys } = this.listing;
    const index = this.draft.keys === keys && this.position < keys.length ? this.position++ : indexAfterChanges(this);
    return { value: index < 0 ? undefined : this.read(this.draft, index), done: index < 0 } as IteratorResult<Value>;
  }
}

/** The same for the members of a Set alone, with no call for each. */
export class MemberIterator extends DraftIterator<unknown> {
  readonly listing: Listing;
  position = 0;
  inserted: number;

  constructor(readonly draft: CollectionDraft) {
    super();
    this.listing = draft.startIteration();
    this.inserted = draft.inserted?.length ?? 0;
  }

  next(): IteratorResult<unknown> {
    const { keys, members } = this.listing;
    let value: unknown;
    let done = false;
    if (this.draft.keys === keys && this.position < keys.length) value = (members as unknown[])[this.position++];
    else {
      const index = indexAfterChanges(this);
      done = index < 0;
      if (!done) value = this.draft.valueAt(index);
    }
    return { value, done } as IteratorResult<unknown>;
  }
}
