// The actions that a name in a log, or after --hidden, stands for.
import type { Program } from '../../model/program.js';
import { UserError } from '../../support/errors.js';
import { didYouMean } from '../../support/spelling.js';

export class ActionNames {
  readonly all: readonly number[];
  readonly #names: readonly string[];
  readonly #byName = new Map<string, number[]>();

  constructor({ actions }: Program) {
    this.#names = actions.map(({ name }) => name);
    this.all = [...actions.keys()];
    for (const [action, name] of this.#names.entries()) {
      const family = name.replace(/\(.*/s, '');
      if (!this.#byName.get(family)?.push(action)) this.#byName.set(family, [action]);
    }
    for (const [action, name] of this.#names.entries()) this.#byName.set(name, [action]);
  }

  /** The action of that name, or else all that add arguments to it: `send` stands for `send(1)` and `send(2)`. */
  named(name: string | undefined): readonly number[] {
    return name === undefined ? this.all : (this.#byName.get(name) ?? []);
  }

  hintFor(name: string): string {
    return didYouMean(name, this.#names);
  }

  /** Each pattern may be a list with commas, and may have `*` for any text. */
  matching(patterns: readonly string[]): number[] {
    const parts = patterns.flatMap((text) => (this.#byName.has(text) ? text : text.split(/,(?![^(]*\))/)));
    const actions = parts.flatMap((part) => {
      const name = this.#byName.has(part) ? part : part.trim();
      const pieces = name.split('*').map((piece) => piece.replace(/[^\w\s]/g, '\\$&'));
      const pattern = new RegExp(`^${pieces.join('.*')}$`, 's');
      const found = this.#byName.get(name) ?? this.all.filter((action) => pattern.test(this.#names[action]));
      if (found.length === 0)
        throw new UserError(`"${name}" is hidden, but is no action of this model${this.hintFor(name)}`);
      return found;
    });
    return [...new Set(actions)];
  }
}
