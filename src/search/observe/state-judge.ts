import type { StateSpace } from '../../cache/state-space.js';
import type { Expectation } from '../../cache/tree-walker.js';
import type { Interpreter } from '../../execute/interpreter.js';
import type { Tally } from './tally.js';

interface Watched {
  property: number;
  routine: number;
  check: number;
}

/** Puts the questions that are asked of a state, and not of a transition. */
export class StateJudge {
  /** The `sometimes` properties that some state satisfied. */
  readonly witnessed = new Set<number>();
  readonly hooksPathEnd: boolean;
  /** Those of the `always` properties, and of the `sometimes` properties that are still unmet. */
  routines: readonly number[];
  readonly #always: Watched[];
  readonly #noDeadlock: Watched[];
  #unwitnessed: Watched[];

  /** `onViolation` gets an index into the program's checks, and the number that the caller gave for the state. */
  constructor(
    { program, runner }: Interpreter,
    readonly tally: Tally,
    readonly onViolation: (check: number, state: number) => void,
    readonly onWitness?: (check: number, state: number) => void,
  ) {
    const ofKind = (kind: string): Watched[] =>
      program.properties.flatMap((each, property) =>
        each.kind === kind
          ? { property, routine: runner.routines.ofProperty(property), check: program.checks.indexOf(each) }
          : [],
      );
    this.#always = ofKind('always');
    this.#noDeadlock = ofKind('noDeadlock');
    this.#unwitnessed = ofKind('sometimes');
    this.routines = [...this.#always, ...this.#unwitnessed].map(({ routine }) => routine);
    this.hooksPathEnd = runner.callbacks.listenersOf('path_end') !== undefined;
  }

  get expectations(): Expectation[] {
    return this.routines.map((routine, index) => ({ routine, holds: index < this.#always.length }));
  }

  get judgesTerminal(): boolean {
    return this.hooksPathEnd || this.#noDeadlock.length > 0;
  }

  /** Judges states `first` to `limit` of a block, which are equally deep. `numberOf` counts them from zero. */
  judge(
    space: StateSpace,
    states: Int32Array,
    first: number,
    limit: number,
    numberOf: (index: number) => number,
  ): void {
    for (const { routine, check } of this.#always) {
      const at = space.findUnexpected(routine, true, states, first, limit);
      if (at < limit) this.onViolation(check, numberOf(at - first));
    }
    for (const { routine } of this.#unwitnessed) {
      const at = space.findUnexpected(routine, false, states, first, limit);
      if (at < limit) this.accept(routine, true, numberOf(at - first));
    }
  }

  /** Takes in the answer that one of `routines` gave in a reachable state. */
  accept(routine: number, holds: boolean, state: number): void {
    const watched = (holds ? this.#unwitnessed : this.#always).find((each) => each.routine === routine);
    if (!watched) return;
    if (holds) {
      this.witnessed.add(watched.property);
      this.onWitness?.(watched.check, state);
      this.#unwitnessed = this.#unwitnessed.filter((other) => other !== watched);
      this.routines = this.routines.filter((other) => other !== routine);
    } else this.onViolation(watched.check, state);
  }

  judgeTerminal(space: StateSpace, states: Int32Array, base: number, state: number): void {
    for (const { routine, check } of this.#noDeadlock) {
      if (space.evaluate(routine, states, base) < 0) this.onViolation(check, state);
    }
    if (!this.hooksPathEnd) return;
    const effects = space.evaluate(space.interpreter.runner.routines.terminalEnd, states, base);
    this.tally.add(effects);
    for (const check of space.effectsTable.list[effects].violated) this.onViolation(check, state);
  }

  /** Fires `path_end(model, true)`. That depends on the search's order, so it counts for no coverage. */
  endKnownPath(space: StateSpace, states: Int32Array, base: number): void {
    space.evaluate(space.interpreter.runner.routines.cachedEnd, states, base);
  }

  /** The `always` properties that never looked at the state, as indices into the program's properties. */
  blindProperties(space: StateSpace): number[] {
    return this.#always.filter(({ routine }) => space.isConstant(routine)).map(({ property }) => property);
  }
}
