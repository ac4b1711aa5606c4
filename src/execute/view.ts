import type { Program } from '../model/program.js';
import { unsupportedValueError } from '../values/field-names.js';
import { intern } from '../values/intern.js';
import { type TermStore, UnsupportedValue } from '../values/store.js';
import { Term } from '../values/term.js';
import { Context } from './drafts/context.js';
import { type Cell, Draft, type SlotReader } from './drafts/draft.js';
import type { Shape } from './slots/shape.js';

/** A whole state is an array of parts: the model's state, then each invariant's. These are their paths. */
export function partPaths(program: Program): string[] {
  return ['', ...program.invariants.map(({ name }) => `${name}.state`)];
}

/** A state as user code sees it for the length of one run. */
export interface Scene {
  readonly context: Context;
  /** The part that belongs to `owner`. */
  read(owner: number): unknown;
  replace(owner: number, value: unknown): void;
  /** Called when a guard or property has returned. */
  afterPredicate(): void;
  beforeCallback(): void;
}

/** The scene that keeps every promise of the contract, by standing a draft in for each container. */
export class View implements Scene {
  readonly context: Context;
  readonly parts: Cell[];
  readonly #paths: readonly string[];

  constructor(
    store: TermStore,
    slots: SlotReader,
    parts: readonly (Term | Shape)[],
    paths: readonly string[],
    context = new Context(store, slots),
  ) {
    this.context = context;
    this.parts = parts.slice();
    this.#paths = paths;
  }

  read(owner: number): unknown {
    const part = this.parts[owner];
    if (part instanceof Draft) return part.facade;
    const opened = this.context.open(part, undefined);
    if (opened instanceof Term) return this.context.readOnly(opened);
    opened.owner = owner;
    opened.rootPath = this.#paths[owner];
    this.parts[owner] = opened;
    return opened.facade;
  }

  replace(owner: number, value: unknown): void {
    try {
      this.parts[owner] = intern(this.context.store, value);
    } catch (error) {
      if (error instanceof UnsupportedValue) this.context.fail(unsupportedValueError(this.#paths[owner], error));
      throw error;
    }
  }

  afterPredicate(): void {}

  beforeCallback(): void {}

  /** The state as it is now. Only for a view on terms. */
  freeze(): Term {
    const parts = this.parts.map((part) => (part instanceof Draft ? part.freeze() : (part as Term)));
    return this.context.store.sequence('array', parts);
  }
}
