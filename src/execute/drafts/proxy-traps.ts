import type { Draft } from './draft.js';

/** The draft of an array or a record is the handler of its own proxy, which saves an allocation. */
export interface Trapping extends Draft {
  set(target: object, key: string | symbol, value: unknown): boolean;
}

/** The traps that arrays and records share. */
export const SHARED_TRAPS = {
  defineProperty(this: Trapping, target: object, key: string | symbol, descriptor: PropertyDescriptor): boolean {
    return 'value' in descriptor ? this.set(target, key, descriptor.value) : this.refuse('a getter or setter', key);
  },
  preventExtensions(this: Trapping): boolean {
    return this.refuse('freezing or sealing');
  },
  setPrototypeOf(this: Trapping): boolean {
    return this.refuse('changing the prototype');
  },
};

export function dataProperty(value: unknown): PropertyDescriptor {
  return { value, writable: true, enumerable: true, configurable: true };
}

/** `immutable` would hash a plain object by its identity, and iterate in an order that depends on the search's. */
export function contentHashOf(draft: Draft, key: string | symbol): (() => number) | undefined {
  return key === 'hashCode' && draft.context.isFrozen ? () => draft.freeze().low : undefined;
}
