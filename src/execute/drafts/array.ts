import { draftOf } from '../../values/draft-of.js';
import { indexOfName, NO_TERMS, type Parts, type Term } from '../../values/terms/term.js';
import type { Edit } from '../slots/derivations.js';
import type { Shape } from '../slots/shape.js';
import { BRANCH_METHODS, SLOT_METHODS } from './array-methods.js';
import { type Draft, type ItemEncoder, NO_KEY } from './draft.js';
import { type Key, ProxyDraft } from './proxy.js';

export class ArrayDraft extends ProxyDraft<unknown[]> {
  /** How many items of `base` were shifted off while it was partial. */
  #dropped = 0;
  #isSizeKnown = false;

  build(): void {
    const { context } = this;
    const cells = this.base?.items ?? (this.shape?.children as readonly Shape[]);
    const target: unknown[] = [];
    for (let index = 0; index < cells.length; index++) target.push(context.cellFor(cells[index]));
    this.start(target, context.typeNamed(this.base?.type));
  }

  override get(target: unknown[], key: Key, receiver: unknown): unknown {
    if (!this.isRegular) return super.get(target, key, receiver);
    const index = typeof key === 'string' ? indexOfName(key) : -1;
    if (index >= 0) {
      this.noteItem(index);
      return this.valueAt(index);
    }
    if (key === 'length' && this.base) {
      this.#noteLength('length', ArrayDraft.prototype.get);
      return target.length;
    }
    return (this.base ? SLOT_METHODS : BRANCH_METHODS).get(key) ?? super.get(target, key, receiver);
  }

  override unorderedKeys(): Key[] {
    this.note('length');
    return super.unorderedKeys();
  }

  noteItem(index: number): void {
    if (!this.isPartial) return;
    if (this.base) this.#probeItem(index);
    else this.noteChild(index);
  }

  push(items: readonly unknown[]): number {
    this.touch();
    for (const item of items) this.context.noteStore(item);
    const length = this.target.push(...items);
    this.#noteLength('push', SLOT_METHODS.get('push') as () => unknown);
    return length;
  }

  shift(): unknown {
    this.noteItem(0);
    this.touch();
    this.valueAt(0);
    if (this.#dropped < (this.base as Term).items.length) this.#dropped++;
    return this.target.shift();
  }

  /** Comes before a method moves its items about, and puts in these. */
  rearrange(added: readonly unknown[]): void {
    this.reshape(NO_KEY);
    this.openAll();
    for (const item of added) this.context.noteStore(item);
  }

  override edit(encode: ItemEncoder): Edit | undefined {
    const kept = Math.min((this.base as Term).items.length - this.#dropped, this.target.length);
    const isDirty = (cell: unknown): boolean => typeof cell === 'object' && !!cell && !!draftOf<Draft>(cell)?.isDirty;
    if (this.opened && this.target.slice(0, kept).some(isDirty)) return undefined;
    return { dropped: this.#dropped, appended: this.target.slice(kept).map(encode) };
  }

  protected note(key: Key): void {
    const index = indexOfName(key as string);
    if (index >= 0) this.noteItem(index);
    else if (key === 'length' && this.base) this.probe('size');
  }

  protected beforeSet(key: string, value: unknown): void {
    const index = indexOfName(key);
    const { length } = this.target;
    if (index >= 0 && index < length && !this.base && this.isPartial) this.assignChild(index, index);
    else if (index >= 0 && index <= length) this.reshape(index);
    else if (key === 'length' && typeof value === 'number' && value <= length) this.reshape(NO_KEY);
    else this.writeIrregularly(index >= 0 ? index : key);
  }

  protected regularParts(): Parts {
    return { kind: 'array', type: undefined, keys: NO_TERMS, items: this.target };
  }

  protected cellKeys(): Iterable<number> {
    return this.target.keys();
  }

  /** How many of its items are not those of `base`, while it is partial. */
  get #pushed(): number {
    return this.target.length - ((this.base as Term).items.length - this.#dropped);
  }

  #probeItem(index: number): void {
    this.probe(index + this.#dropped);
    // Which of the pushed items is there depends on how many come before them.
    const pushed = this.#pushed;
    if (index > 0 && pushed > 0 && index >= this.target.length - pushed) this.probe('size');
  }

  /** Comes before `callee` gives the length to user code. */
  #noteLength(operation: 'length' | 'push', callee: (...args: never[]) => unknown): void {
    if (!this.isPartial || this.#isSizeKnown || this.context.isPeeking) return;
    const indices = this.context.slots.lengthUses?.(operation, callee);
    this.#isSizeKnown = !indices;
    if (!indices) this.probe('size');
    else for (const index of indices) if (index >= this.#pushed) this.noteItem(index);
  }
}
