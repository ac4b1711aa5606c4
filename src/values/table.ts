import { compareValues } from './value-order.js';

export type ScanKind = 'some' | 'every' | 'filter';
export type Test = (member: unknown) => unknown;

/** What a value collection keeps its entries in. Its keys are values. A search puts in one that records its use. */
export interface Table {
  size(): number;
  has(key: unknown): boolean;
  get(key: unknown): unknown;
  set(key: unknown, item: unknown): void;
  delete(key: unknown): boolean;
  clear(): void;
  /** In the order of values. Later changes leave the list as it is. */
  keys(): readonly unknown[];
  /** The members that pass a `filter`, or any that decide a `some` or an `every`. Nothing if it has no better way. */
  matching?(kind: ScanKind, test: Test): readonly unknown[] | undefined;
  /** The sum of a bag's counts. */
  total?(): number;
  freeze?(): void;
}

export class PlainTable implements Table {
  readonly #entries = new Map<unknown, unknown>();
  #keys: readonly unknown[] | undefined = undefined;
  #isFrozen = false;

  size(): number {
    return this.#entries.size;
  }

  has(key: unknown): boolean {
    return this.#entries.has(key);
  }

  get(key: unknown): unknown {
    return this.#entries.get(key);
  }

  set(key: unknown, item: unknown): void {
    this.#change().set(key, item);
  }

  delete(key: unknown): boolean {
    return this.#change().delete(key);
  }

  clear(): void {
    this.#change().clear();
  }

  keys(): readonly unknown[] {
    // Entries are sorted, since `sort` puts an undefined item last without asking.
    this.#keys ??= [...this.#entries].sort(([left], [right]) => compareValues(left, right)).map(([key]) => key);
    return this.#keys;
  }

  freeze(): void {
    this.#isFrozen = true;
  }

  #change(): Map<unknown, unknown> {
    if (this.#isFrozen) throw new TypeError('this collection is part of a value, which cannot change; change a copy');
    this.#keys = undefined;
    return this.#entries;
  }
}
