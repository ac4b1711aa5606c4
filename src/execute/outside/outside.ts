import type { Program } from '../../model/program.js';
import { type Constants, NO_CONSTANTS } from '../../values/constants.js';
import { FieldWatch } from './invariant-fields.js';

const byProgram = new WeakMap<Program, Outside>();

/** What the code of a model reaches outside its state. */
export class Outside {
  readonly constants: Constants = NO_CONSTANTS;
  readonly #watches: FieldWatch[];

  static of(program: Program): Outside {
    const outside = byProgram.get(program) ?? new Outside(program);
    byProgram.set(program, outside);
    return outside;
  }

  private constructor({ invariants }: Program) {
    this.#watches = invariants.map((invariant) => new FieldWatch(invariant));
  }

  /** Throws `ModelError` if the run that just ended changed anything outside the state. */
  check(): void {
    for (const watch of this.#watches) watch.check(false);
  }

  /** Compares even the large data that `check` takes a part at a time. */
  checkAll(): void {
    for (const watch of this.#watches) watch.check(true);
  }
}
