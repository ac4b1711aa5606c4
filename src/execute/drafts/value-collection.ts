import { type ValueSet, withTable } from '../../values/collections.js';
import type { ScanKind, Table, Test } from '../../values/table.js';
import { findKey, type Parts, positionFor, type Term } from '../../values/terms/term.js';
import { atomOf } from '../../values/types/atoms.js';
import { VALUE_COLLECTIONS } from '../../values/types/registry.js';
import type { Scanner } from '../scans/scanner.js';
import type { Edit } from '../slots/derivations.js';
import { type Entries, entriesOf } from '../slots/stripes.js';
import { Draft, type ItemEncoder, isUnopened } from './draft.js';

/** The table of a `ValueSet`, `Bag` or `ValueMap` of the state. It works on the term, so opening one costs nothing. */
export class ValueCollectionDraft extends Draft implements Table {
  readonly #first: Entries = this.base ?? entriesOf(this.shape?.stripes ?? [], (slot) => this.context.slots.peek(slot));
  /** Replaced and never changed, since the term has the first. */
  #keys: readonly Term[] = this.#first.keys;
  #cells: readonly unknown[] = this.#first.items;
  #members: readonly unknown[] | undefined = undefined;

  build(): void {
    const Collection = VALUE_COLLECTIONS[this.kind as 'ValueSet'];
    this.facade = withTable<ValueSet<unknown>>(new Collection(), this);
  }

  parts(): Parts {
    return { kind: this.kind, type: undefined, keys: this.#keys, items: this.#cells };
  }

  override read(): Parts {
    const keys = this.keys();
    return { ...this.parts(), keys, items: keys.map((_, index) => this.#itemAt(index)) };
  }

  override edit(encode: ItemEncoder): Edit {
    return this.editOfKeys(encode, (key) => {
      const index = findKey(this.kind, this.#keys, this.#termOf(key));
      return index < 0 ? [] : [this.#cells[index]];
    });
  }

  get firstKeys(): readonly Term[] {
    return this.#first.keys;
  }

  /** With no record of the read. */
  holds(key: Term): boolean {
    return findKey(this.kind, this.#keys, key) >= 0;
  }

  size(): number {
    if (!this.#counted()) this.probeSize();
    return this.#keys.length;
  }

  total(): number {
    if (!this.#counted()) this.readWhole();
    return this.#cells.reduce<number>((sum, cell) => sum + Number(isUnopened(cell) ? (cell as Term).value : cell), 0);
  }

  matching(kind: ScanKind, test: Test): readonly unknown[] | undefined {
    return this.#scanner?.scan(this, kind, test);
  }

  has(key: unknown): boolean {
    return this.#find(this.#termOf(key)) >= 0;
  }

  get(key: unknown): unknown {
    const index = this.#find(this.#termOf(key));
    return index < 0 ? undefined : this.#itemAt(index);
  }

  set(key: unknown, item: unknown): void {
    const term = this.#termOf(key);
    this.change(term);
    if (this.kind === 'ValueMap') this.context.noteStore(item);
    const position = positionFor(this.kind, this.#keys, term);
    const isKnown = this.#keys[position] === term;
    this.#cells = this.#cells.toSpliced(position, isKnown ? 1 : 0, this.kind === 'ValueSet' ? term : item);
    if (!isKnown) this.#replaceKeys(this.#keys.toSpliced(position, 0, term));
  }

  delete(key: unknown): boolean {
    const term = this.#termOf(key);
    const index = this.#find(term);
    this.change(term);
    if (index < 0) return false;
    this.#cells = this.#cells.toSpliced(index, 1);
    this.#replaceKeys(this.#keys.toSpliced(index, 1));
    return true;
  }

  clear(): void {
    this.cleared();
    this.#cells = [];
    this.#replaceKeys([]);
  }

  keys(): readonly unknown[] {
    this.readWhole();
    this.#members ??= this.#keys.map((key) => atomOf(this.context.store, key));
    return this.#members;
  }

  get #scanner(): Scanner | undefined {
    return this.isPartial && !this.context.isPeeking ? this.context.scanner : undefined;
  }

  /** The size follows from that at first, and from what each changed key had then. */
  #counted(): boolean {
    if (!this.#scanner) return false;
    for (const key of this.changedKeys) this.probe(key);
    this.#scanner?.count(this);
    return true;
  }

  #replaceKeys(keys: readonly Term[]): void {
    this.#keys = keys;
    this.#members = undefined;
  }

  #termOf(key: unknown): Term {
    return this.context.termOfAtom(key) as Term;
  }

  #find(key: Term): number {
    this.probe(key);
    return findKey(this.kind, this.#keys, key);
  }

  #itemAt(index: number): unknown {
    const cell = this.#cells[index];
    if (!isUnopened(cell)) return cell;
    const item = this.context.open(cell, this, atomOf(this.context.store, this.#keys[index]));
    if (!(cell as Term).isAtom) this.#cells = this.#cells.with(index, item);
    return item;
  }
}
