import type { StateSpace } from '../../cache/state-space.js';
import { type Liveness, livenessOf } from '../../model/liveness.js';
import type { Program } from '../../model/program.js';

/** The liveness goals that one walk still owes. A terminal state repeats for ever, so a debt there is a violation. */
export class OwedGoals {
  readonly #properties: Liveness[];
  readonly #owed: boolean[];

  constructor(program: Program) {
    this.#properties = livenessOf(program);
    this.#owed = this.#properties.map(() => false);
  }

  /** As indices into the program's checks. */
  get checks(): number[] {
    return this.#properties.filter((_, index) => this.#owed[index]).map(({ check }) => check);
  }

  begin(): void {
    for (const [index, { kind }] of this.#properties.entries()) this.#owed[index] = kind === 'eventually';
  }

  /** Visiting a state twice in a row changes nothing. */
  visit(space: StateSpace, vector: Int32Array): void {
    const { routines } = space.interpreter.runner;
    for (let index = 0; index < this.#properties.length; index++) {
      const { kind, goal, premise } = this.#properties[index];
      const fallsDue =
        premise === undefined
          ? kind === 'alwaysEventually'
          : space.evaluate(routines.ofProperty(premise), vector, 0) >= 0;
      this.#owed[index] = (this.#owed[index] || fallsDue) && space.evaluate(routines.ofProperty(goal), vector, 0) < 0;
    }
  }
}
