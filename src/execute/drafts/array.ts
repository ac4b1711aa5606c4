import { DRAFT } from '../../values/intern.js';
import { indexOfName, type Term } from '../../values/term.js';
import type { Edit } from '../slots/derivations.js';
import { ARRAY_METHODS } from './array-methods.js';
import { type Cell, Draft, inspectable, wasWritten } from './draft.js';
import { removeAt } from './lists.js';
import { contentHashOf, dataProperty, SHARED_TRAPS } from './proxy-traps.js';

const TARGET: unknown[] = inspectable([]);
const MAX_LENGTH = 1 << 24;

function readProperty(this: ArrayDraft, _target: object, key: string | symbol): unknown {
  if (key === DRAFT) return this;
  if (key === 'length') return this.length();
  const index = typeof key === 'string' ? indexOfName(key) : -1;
  if (index >= 0) return this.item(index);
  return ARRAY_METHODS.get(key) ?? Reflect.get(Array.prototype, key) ?? contentHashOf(this, key);
}

export class ArrayDraft extends Draft implements ProxyHandler<unknown[]> {
  readonly facade: unknown[] = new Proxy<unknown[]>(TARGET, this);
  /** As for a record, the trap is an own property. */
  readonly get = readProperty;
  /** How many items of `base` were shifted off while it was read in part. */
  #dropped = 0;

  length(): number {
    this.observe('size');
    return this.cells.length;
  }

  item(index: number): unknown {
    return this.#holds(index) ? this.valueAt(index) : undefined;
  }

  push(values: readonly unknown[]): number {
    const length = this.length();
    const terms = values.map((value, offset) => this.copy(value, length + offset));
    this.touch();
    for (const term of terms) this.cells.push(term);
    return this.cells.length;
  }

  shift(): unknown {
    const present = this.#holds(0);
    this.touch();
    if (!present) return undefined;
    const head = this.valueAt(0);
    this.cells.shift();
    if (this.base && this.#dropped < this.base.items.length) this.#dropped++;
    return head;
  }

  /** Moves cells and does not copy them, so an element that user code holds stays part of the array. */
  splice(start: number, count: number, values: readonly unknown[]): unknown[] {
    this.readWhole();
    const terms = values.map((value, offset) => this.copy(value, start + offset));
    this.touch();
    const removed: unknown[] = [];
    for (let index = start; index < Math.min(start + count, this.cells.length); index++) {
      removed.push(this.valueAt(index));
    }
    if (terms.length > 0) this.cells.splice(start, count, ...terms);
    else removeAt(this.cells, start, removed.length);
    return removed;
  }

  reorder(order: readonly number[]): unknown[] {
    this.touch();
    this.cells = order.map((index): Cell => this.cells[index]);
    return this.facade;
  }

  edit(): Edit | undefined {
    const kept = (this.base as Term).items.length - this.#dropped;
    if (this.cells.slice(0, kept).some(wasWritten)) return undefined;
    return { dropped: this.#dropped, appended: this.cells.slice(kept).map((cell) => this.termOf(cell)) };
  }

  keepsShape(): boolean {
    return this.cells.length === this.shape?.children?.length;
  }

  set(_target: object, key: string | symbol, value: unknown): boolean {
    this.readWhole();
    const index = typeof key === 'string' ? indexOfName(key) : -1;
    if (key === 'length') {
      this.touch();
      this.#resize(Number(value));
    } else if (index >= 0) {
      const term = this.copy(value, index);
      this.touch(index);
      if (index >= this.cells.length) this.#resize(index + 1);
      this.cells[index] = term;
    } else this.refuse(`the array index "${String(key)}"`);
    return true;
  }

  /** State has no holes, so a deleted item becomes `undefined`. */
  deleteProperty(target: object, key: string | symbol): boolean {
    const index = typeof key === 'string' ? indexOfName(key) : -1;
    return index < 0 || !this.#holds(index) || this.set(target, key, undefined);
  }

  has(_target: object, key: string | symbol): boolean {
    const index = typeof key === 'string' ? indexOfName(key) : -1;
    return index >= 0 ? this.#holds(index) : key in Array.prototype;
  }

  ownKeys(): string[] {
    return [...Array.from({ length: this.length() }, (_, index) => String(index)), 'length'];
  }

  getOwnPropertyDescriptor(_target: object, key: string | symbol): PropertyDescriptor | undefined {
    if (key === 'length') return { value: this.length(), writable: true };
    const index = typeof key === 'string' ? indexOfName(key) : -1;
    return index >= 0 && this.#holds(index) ? dataProperty(this.valueAt(index)) : undefined;
  }

  protected compose(items: Term[]): Term {
    return this.store.sequence('array', items);
  }

  protected keyAt(index: number): unknown {
    return index;
  }

  #holds(index: number): boolean {
    this.observe(index + this.#dropped);
    return index < this.cells.length;
  }

  #resize(length: number): void {
    if (!Number.isInteger(length) || length < 0 || length > MAX_LENGTH) this.refuse(`the length ${length}`);
    const hole = this.store.primitive(undefined);
    while (this.cells.length < length) this.cells.push(hole);
    this.cells.length = length;
  }
}

Object.assign(ArrayDraft.prototype, SHARED_TRAPS);
