import type { Constants } from '../../values/types/constants.js';
import { hasNativePrivateFields } from './members.js';

const LONGEST_NAME = 100;

/** Gives each thing the first name that is proposed for it, with a number if another thing has that name. */
export class Names implements Constants {
  callsBuiltInsDirectly = false;
  readonly hasHiddenFields = hasNativePrivateFields;
  readonly #names = new Map<object | symbol, string>();
  readonly #things = new Map<string, object | symbol>();
  readonly #repeats = new Map<string, number>();

  nameOf(thing: object | symbol): string | undefined {
    return this.#names.get(thing);
  }

  named(name: string): object | symbol | undefined {
    return this.#things.get(name);
  }

  things(): Iterable<object | symbol> {
    return this.#names.keys();
  }

  give(thing: object | symbol, proposed: string): string {
    const known = this.#names.get(thing);
    if (known !== undefined) return known;
    const base = shortened(proposed);
    let name = base;
    while (this.#things.has(name)) {
      const repeat = (this.#repeats.get(base) ?? 1) + 1;
      this.#repeats.set(base, repeat);
      name = `${base}~${repeat}`;
    }
    this.#names.set(thing, name);
    this.#things.set(name, thing);
    return name;
  }
}

/** The paths in a long linked list would take quadratic space. */
export function shortened(path: string): string {
  return path.length > LONGEST_NAME ? `${path.slice(0, LONGEST_NAME / 2)}…${path.slice(-LONGEST_NAME / 4)}` : path;
}
