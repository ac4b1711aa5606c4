import type { Program } from '../model/program.js';
import type { Property } from '../model/properties.js';
import type { TermStore } from '../values/terms/store.js';
import { Refinement } from './refinement.js';
import { assertionMessage, checkPropertyResult } from './slips.js';

type StepPredicate = (before: unknown, after: unknown, action: string) => unknown;

/** What the judge needs of the run that it is a part of. */
export interface JudgedRun {
  report(check: number, message: string): void;
  /** The runs of an abstract model end what this one began. */
  resume(): void;
}

/** Judges a step by the properties of steps, and an initial state by the refinements. */
export class StepJudge {
  readonly refinements = new Map<Property<unknown>, Refinement>();
  /** The one whose code is running. */
  current: Property<unknown> | undefined = undefined;

  constructor(
    readonly program: Program,
    readonly run: JudgedRun,
  ) {
    for (const property of program.stepProperties)
      if (property.abstraction) this.refinements.set(property, new Refinement(property));
  }

  judgeStart(state: unknown): void {
    for (const [property, refinement] of this.refinements) {
      this.#judge(property, () => refinement.problemWithStart(property(state)));
    }
  }

  judgeStep(before: unknown, after: unknown, action: string, store: TermStore): void {
    for (const property of this.program.stepProperties) {
      const refinement = this.refinements.get(property);
      this.#judge(property, () => {
        if (refinement) return refinement.problemWithStep(property(before), property(after), store);
        const code = property.predicate as StepPredicate;
        const result = code(before, after, action);
        checkPropertyResult(result, code);
        return result ? undefined : 'it is false for the last step';
      });
    }
  }

  #judge(property: Property<unknown>, problem: () => string | undefined): void {
    this.current = property;
    let message: string | undefined;
    try {
      message = problem();
    } catch (thrown) {
      message = assertionMessage(thrown);
      if (message === undefined) throw thrown;
    }
    if (message !== undefined) this.run.report(this.program.checks.indexOf(property), message);
    this.current = undefined;
    if (property.abstraction) this.run.resume();
  }
}
