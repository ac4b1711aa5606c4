import { type ContainerKind, findKey, positionFor, sameTerms, type Term } from '../../values/term.js';
import { thaw } from '../../values/thaw.js';
import type { Edit } from '../slots/derivations.js';
import { Draft, NO_KEY, wasWritten } from './draft.js';
import { insertAt, removeAt } from './lists.js';

/** What the drafts of records, maps and sets share: cells beside sorted keys. */
export abstract class KeyedDraft extends Draft {
  abstract readonly kind: ContainerKind;
  /** Replaced and never changed in place, since terms and iterators share it. */
  keys: readonly Term[] = this.base?.keys ?? this.shape?.keys ?? [];
  /** Every key that was new when it was put, in that order. */
  inserted: Term[] | undefined = undefined;
  /** The keys that were put or removed while the slot was read in part. */
  #changed: Term[] | undefined = undefined;

  size(): number {
    if (this.writes > 0) this.readWhole();
    this.observe('size');
    return this.keys.length;
  }

  /** The index of a key, or -1. */
  find(key: Term): number {
    this.observe(key);
    return findKey(this.kind, this.keys, key);
  }

  put(key: Term, item: Term): void {
    this.#noteChange(key);
    const index = findKey(this.kind, this.keys, key);
    if (index >= 0) {
      if (this.kind !== 'set') this.cells[index] = item;
      return;
    }
    const position = positionFor(this.kind, this.keys, key);
    this.keys = insertAt(this.keys.slice(), position, key);
    insertAt(this.cells, position, item);
    this.inserted ??= [];
    this.inserted.push(key);
  }

  remove(key: Term): boolean {
    const index = this.find(key);
    this.#noteChange(key);
    if (index < 0) return false;
    this.keys = this.keys.toSpliced(index, 1);
    removeAt(this.cells, index, 1);
    return true;
  }

  clear(): void {
    this.readWhole();
    this.touch();
    this.keys = [];
    this.cells = [];
  }

  edit(): Edit {
    const changed = this.#changed ?? [];
    const edit = { deleted: [] as Term[], keys: [] as Term[], items: [] as Term[] };
    for (const key of changed) if (findKey(this.kind, this.keys, key) < 0) edit.deleted.push(key);
    this.keys.forEach((key, index) => {
      if (!wasWritten(this.cells[index]) && !changed.includes(key)) return;
      edit.keys.push(key);
      edit.items.push(this.termOf(this.cells[index]));
    });
    return edit;
  }

  keepsShape(): boolean {
    return sameTerms(this.keys, this.shape?.keys ?? []);
  }

  protected compose(items: Term[]): Term {
    return this.store.compose(this.kind, this.keys, items);
  }

  protected keyAt(index: number): unknown {
    return thaw(this.keys[index]);
  }

  #noteChange(key: Term): void {
    this.touch(key.kind === 'primitive' && this.kind !== 'set' ? key.value : NO_KEY);
    if (!this.partial) return;
    this.#changed ??= [];
    if (!this.#changed.includes(key)) this.#changed.push(key);
  }
}
