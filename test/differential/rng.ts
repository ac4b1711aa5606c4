/** Seeded randomness, and fresh names for generated code. */
export class Rng {
  #state: number;
  #names = 0;

  constructor(seed: number) {
    this.#state = Math.imul(seed + 1, 0x2c1b3c6d);
  }

  /** A whole number from 0 up to, but not including, `bound`. */
  below(bound: number): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) % bound;
  }

  percent(chance: number): boolean {
    return this.below(100) < chance;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }

  /** Calls one of the options; those that are `false` do not apply. */
  oneOf<Item>(...options: ((() => Item) | false | undefined)[]): Item {
    return this.pick(options.filter((option) => typeof option === 'function'))();
  }

  /** From `least` to `most` items, both included. */
  several<Item>(least: number, most: number, make: (index: number) => Item): Item[] {
    return Array.from({ length: least + this.below(most - least + 1) }, (_, index) => make(index));
  }

  name(): string {
    return `v${this.#names++}`;
  }
}
