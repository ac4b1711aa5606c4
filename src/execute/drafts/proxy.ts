import { inspect } from 'node:util';
import { DRAFT, draftOf } from '../../values/draft-of.js';
import type { Parts } from '../../values/terms/term.js';
import { disassemble, type ObjectType } from '../../values/types/registry.js';
import type { Shape } from '../slots/shape.js';
import { Draft, isUnopened, NO_KEY } from './draft.js';

export type Key = string | symbol;
type Fields = Record<PropertyKey, unknown>;

/** Node's `inspect` goes past a proxy to its target, and would read it unseen. This sends it back. */
function showThroughTraps(this: object): object {
  return (draftOf(this) as ProxyDraft<object>).shallowCopy();
}

/**
 * An array or a record as a proxy for a real one, which does all the work. The draft is the proxy's handler. The target
 * has every primitive from the start, and it is a trap that counts one as read.
 */
export abstract class ProxyDraft<Target extends object> extends Draft implements ProxyHandler<Target> {
  target = undefined as unknown as Target;
  /** For a branch, by child. */
  assigned: boolean[] | undefined = undefined;
  /** Whether it has had nothing but plain assignments since it was a regular container. */
  isRegular = true;
  #isOpen = false;
  #isInspectable = false;
  #shown: object | undefined = undefined;

  /** Records a read of what is under a key, or of whether anything is. */
  protected abstract note(key: Key): void;
  /** Comes before an ordinary assignment. */
  protected abstract beforeSet(key: string, value: unknown): void;
  protected abstract regularParts(): Parts;
  protected abstract cellKeys(): Iterable<string | number>;

  protected start(target: Target, type: ObjectType): void {
    this.target = target;
    this.facade = new Proxy(target, this);
    // A proxy must show just what its target has, once that can no longer change.
    if (!type.isExtensible) {
      this.#becomeIrregular();
      type.restrict(target);
      return;
    }
    this.#isInspectable = this.context.recordsReads;
    if (this.#isInspectable) this.cells[inspect.custom] = showThroughTraps;
    if (this.context.isEager) this.openAll();
  }

  get cells(): Fields {
    return this.target as Fields;
  }

  parts(): Parts {
    return this.isRegular ? this.regularParts() : disassemble(this.target, this.context.store.constants);
  }

  /** What is under a key that it has, with no record of the read. */
  valueAt(key: string | number): unknown {
    const cell = this.cells[key];
    if (!isUnopened(cell)) return cell;
    const opened = this.context.open(cell, this, key);
    this.cells[key] = opened;
    return opened;
  }

  override openAll(): void {
    if (this.#isOpen) return;
    this.#isOpen = true;
    for (const key of this.cellKeys()) this.valueAt(key);
  }

  override readWhole(): void {
    if (this.base) super.readWhole();
    else for (let index = 0; this.isPartial && index < this.#children.length; index++) this.noteChild(index);
  }

  override unorderedKeys(): Key[] {
    if (this.base) this.readWhole();
    const keys = Reflect.ownKeys(this.target);
    return this.#isInspectable ? keys.filter((key) => key !== inspect.custom) : keys;
  }

  shallowCopy(): object {
    // The same copy each time, so that a cycle shows as one.
    this.#shown ??= Object.defineProperties(
      Array.isArray(this.target) ? [] : Object.create(Object.getPrototypeOf(this.target)),
      Object.getOwnPropertyDescriptors(this.facade),
    );
    return this.#shown as object;
  }

  get(target: Target, key: Key, receiver: unknown): unknown {
    if (typeof key === 'string') this.note(key);
    else if (key === DRAFT) return this;
    else if (this.#hides(key)) return Reflect.get(Object.getPrototypeOf(target) ?? {}, key, receiver);
    const cell = Reflect.get(target, key, receiver);
    return isUnopened(cell) ? this.valueAt(key as string) : cell;
  }

  set(target: Target, key: Key, value: unknown, receiver: unknown): boolean {
    const prototype = Object.getPrototypeOf(target);
    const mayHaveSetter = prototype !== null && key in prototype && !(key === 'length' && Array.isArray(target));
    if (typeof key === 'symbol' || !this.isRegular || receiver !== this.facade) {
      return Reflect.set(target, key, value, receiver);
    }
    if (mayHaveSetter && !this.getOwnPropertyDescriptor(target, key)) return Reflect.set(target, key, value, receiver);
    this.beforeSet(key, value);
    this.context.noteStore(value);
    this.cells[key] = value;
    return true;
  }

  has(target: Target, key: Key): boolean {
    if (typeof key === 'string' && this.base) this.note(key);
    return Reflect.has(this.#hides(key) ? (Object.getPrototypeOf(target) ?? {}) : target, key);
  }

  getOwnPropertyDescriptor(target: Target, key: Key): PropertyDescriptor | undefined {
    if (this.#hides(key)) return undefined;
    if (typeof key === 'string') this.note(key);
    if (this.isRegular && Object.hasOwn(target, key)) this.valueAt(key as string);
    return Reflect.getOwnPropertyDescriptor(target, key);
  }

  ownKeys(): Key[] {
    this.readOrder();
    return this.unorderedKeys();
  }

  deleteProperty(target: Target, key: Key): boolean {
    if (!this.getOwnPropertyDescriptor(target, key)) return true;
    this.writeIrregularly(key);
    return Reflect.deleteProperty(target, key);
  }

  defineProperty(target: Target, key: Key, descriptor: PropertyDescriptor): boolean {
    // Freezing what is frozen changes nothing, so a property may do it.
    if (Object.isFrozen(target)) return Reflect.defineProperty(target, key, descriptor);
    this.writeIrregularly(key);
    for (const part of [descriptor.value, descriptor.get, descriptor.set]) this.context.noteStore(part);
    return Reflect.defineProperty(target, key, descriptor);
  }

  preventExtensions(target: Target): boolean {
    if (Object.isExtensible(target)) this.writeIrregularly(NO_KEY);
    return Reflect.preventExtensions(target);
  }

  setPrototypeOf(target: Target, prototype: object | null): boolean {
    this.writeIrregularly(NO_KEY);
    return Reflect.setPrototypeOf(target, prototype);
  }

  protected override touch(key: unknown = NO_KEY): void {
    super.touch(key);
    this.#shown = undefined;
  }

  protected noteChild(index: number): void {
    const child = this.#children[index];
    if (child !== undefined && child.kind === undefined && !this.assigned?.[index]) this.context.readSlot(child);
  }

  protected assignChild(index: number, key: unknown): void {
    this.touch(key);
    this.assigned ??= [];
    this.assigned[index] = true;
  }

  /** Comes before a write that neither an edit nor the slots of a branch can express. */
  protected reshape(key: unknown): void {
    this.readWhole();
    this.isPartial = false;
    this.touch(key);
  }

  protected writeIrregularly(key: unknown): void {
    this.reshape(key);
    this.context.noteStore(this.facade);
    this.#becomeIrregular();
  }

  get #children(): readonly Shape[] {
    return (this.shape as Shape).children as readonly Shape[];
  }

  #hides(key: Key): boolean {
    return key === inspect.custom && this.#isInspectable;
  }

  #becomeIrregular(): void {
    this.openAll();
    if (this.#isInspectable) delete this.cells[inspect.custom];
    this.#isInspectable = false;
    this.isRegular = false;
  }
}
