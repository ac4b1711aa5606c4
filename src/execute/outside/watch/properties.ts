import { dataKeysOf, isObject, suffixOf } from '../members.js';
import { firstDifference, INSPECTOR_COST, type Watcher } from './watcher.js';

const { is } = Object;

/** One property, which need not exist. */
export class Property implements Watcher {
  readonly cost = 2;
  readonly #descriptor: PropertyDescriptor | undefined;
  #value: unknown;

  constructor(
    private readonly holder: object,
    private readonly key: string | symbol,
    private readonly suffix = '',
  ) {
    this.#descriptor = Object.getOwnPropertyDescriptor(holder, key);
    this.#value = Reflect.get(holder, key);
  }

  isSame(): boolean {
    return is((this.holder as Record<string | symbol, unknown>)[this.key], this.#value);
  }

  undo(): string {
    const { holder, key } = this;
    if (!this.#descriptor) Reflect.deleteProperty(holder, key);
    else if (this.#descriptor.set) Reflect.set(holder, key, this.#value);
    else Reflect.defineProperty(holder, key, this.#descriptor);
    this.#value = Reflect.get(holder, key);
    return this.suffix;
  }
}

/** Every own property with its attributes, and the prototype. Too slow to compare after each run. */
export class Shape implements Watcher {
  readonly cost = 0;
  #descriptors = new Map<string | symbol, PropertyDescriptor>();
  #prototype: object | null = null;

  constructor(private readonly holder: object) {
    this.#take();
  }

  get descriptors(): ReadonlyMap<string | symbol, PropertyDescriptor> {
    return this.#descriptors;
  }

  #take(): void {
    const { holder } = this;
    this.#prototype = Object.getPrototypeOf(holder);
    this.#descriptors = new Map();
    for (const key of dataKeysOf(holder)) this.#descriptors.set(key, this.#describe(key) as PropertyDescriptor);
  }

  #describe(key: string | symbol): PropertyDescriptor | undefined {
    return Object.getOwnPropertyDescriptor(this.holder, key);
  }

  #difference(): string | undefined {
    for (const [key, before] of this.#descriptors) {
      const now = this.#describe(key);
      // A getter may replace itself with its result.
      if (!now || (!before.get && !is(now.value, before.value))) return suffixOf(key);
    }
    const [before, now] = [[...this.#descriptors.keys()], dataKeysOf(this.holder)];
    const at = firstDifference(before, now);
    if (at >= 0) return suffixOf(now.find((key) => !this.#descriptors.has(key)) ?? before[at]);
    return Object.getPrototypeOf(this.holder) === this.#prototype ? undefined : '.__proto__';
  }

  isSame(): boolean {
    return this.#difference() === undefined;
  }

  /** Undefined if nothing had changed. */
  restore(): string | undefined {
    const suffix = this.#difference();
    if (suffix === undefined) return undefined;
    const keys = dataKeysOf(this.holder);
    // Keys come back in their order only if all that follow the first difference are made again.
    const at = firstDifference([...this.#descriptors.keys()], keys);
    if (at >= 0) for (const key of keys.slice(at)) Reflect.deleteProperty(this.holder, key);
    for (const [key, descriptor] of this.#descriptors) Reflect.defineProperty(this.holder, key, descriptor);
    Reflect.setPrototypeOf(this.holder, this.#prototype);
    this.#take();
    return suffix;
  }

  undo(): string {
    return this.restore() ?? '';
  }
}

const UNWATCHED = Symbol('unwatched');

/** The enumerable properties, which `for…in` reads without allocating. */
export class Fields implements Watcher {
  readonly cost: number;
  /** Keys and values, alternating. */
  #snapshot: unknown[] = [];

  constructor(
    private readonly holder: object,
    private readonly shape: Shape,
  ) {
    this.#take();
    this.cost = this.#snapshot.length + 2;
  }

  #take(): void {
    this.#snapshot = [];
    for (const key in this.holder) {
      const descriptor = this.shape.descriptors.get(key);
      this.#snapshot.push(key, descriptor && 'value' in descriptor ? descriptor.value : UNWATCHED);
    }
  }

  isSame(): boolean {
    const holder = this.holder as Record<string, unknown>;
    const snapshot = this.#snapshot;
    let index = 0;
    for (const key in holder) {
      if (key !== snapshot[index]) return this.#accept();
      const value = snapshot[index + 1];
      if (value !== UNWATCHED && !is(holder[key], value)) return false;
      index += 2;
    }
    return index === snapshot.length || this.#accept();
  }

  /** The keys also differ when an inherited one is added, or an invariant is given its `state`. */
  #accept(): boolean {
    if (!this.shape.isSame()) return false;
    this.#take();
    return true;
  }

  undo(): string {
    const suffix = this.shape.undo();
    this.#take();
    return suffix;
  }
}

/** For `globalThis` or `process.env`, when code may use any member. The engine swaps some of the functions. */
export function watchNamespace(namespace: object): Watcher {
  const read = (): Map<string, unknown> => {
    const descriptors = Object.keys(namespace).map((key) => [key, Object.getOwnPropertyDescriptor(namespace, key)]);
    const data = (descriptors as [string, PropertyDescriptor][]).filter(([, it]) => it.writable);
    return new Map(data.map(([key, { value }]) => [key, isObject(value) && 'call' in value ? undefined : value]));
  };
  const snapshot = read();
  const changed = (now = read()): string[] =>
    [...snapshot.keys(), ...now.keys()].filter((key) => !is(now.get(key), snapshot.get(key)));
  return {
    cost: INSPECTOR_COST,
    isSame: () => changed().length === 0,
    undo() {
      const keys = changed();
      for (const key of keys) {
        if (snapshot.has(key)) Reflect.set(namespace, key, snapshot.get(key));
        else Reflect.deleteProperty(namespace, key);
      }
      return suffixOf(keys[0]);
    },
  };
}
