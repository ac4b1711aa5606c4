import type { EffectsTable } from '../../cache/run-effects.js';
import type { Interpreter } from '../../execute/interpreter.js';
import type { Counts } from '../result.js';
import { addCounts, type Findings, noCounts, type PendingViolation } from './findings.js';
import { StateJudge } from './state-judge.js';
import { Tally } from './tally.js';

/** The running totals of a breadth-first search, or of one part of it. */
export class Totals {
  readonly counts: Counts = noCounts();
  readonly tally: Tally;
  readonly judge: StateJudge;
  /** The depth of the states that are being judged. */
  level = 0;
  /** The length of the shortest trace to any violation. */
  shortest = Infinity;
  growing: Findings['growing'];
  readonly blind = new Set<number>();
  /** By check, the nearest state that satisfies each `sometimes`. */
  readonly witnesses = new Map<number, PendingViolation>();
  readonly #violations = new Map<number, PendingViolation>();

  constructor(
    interpreter: Interpreter,
    effectsTable: EffectsTable,
    /** Whether the search goes on after a violation. */
    readonly all = false,
  ) {
    this.tally = new Tally(effectsTable);
    this.judge = new StateJudge(
      interpreter,
      this.tally,
      (check, state) => this.report({ check, length: this.level, state }),
      (check, state) => this.#witness({ check, length: this.level, state }),
    );
  }

  /** The shortest for each check. */
  get violations(): PendingViolation[] {
    return [...this.#violations.values()];
  }

  get reportable(): PendingViolation[] {
    return this.violations.filter(({ length }) => this.all || length === this.shortest);
  }

  /** A trace of one more step than the current level could still be beaten by a state later in that level. */
  get hasAnswer(): boolean {
    return !this.all && this.shortest <= this.level;
  }

  report(violation: PendingViolation): void {
    if (violation.length >= (this.#violations.get(violation.check)?.length ?? Infinity)) return;
    this.#violations.set(violation.check, violation);
    this.shortest = Math.min(this.shortest, violation.length);
  }

  #witness(witness: PendingViolation): void {
    if (witness.length < (this.witnesses.get(witness.check)?.length ?? Infinity))
      this.witnesses.set(witness.check, witness);
  }

  export(): Findings {
    return {
      counts: { ...this.counts },
      violations: this.violations,
      effects: this.tally.export(),
      witnessed: [...this.judge.witnessed],
      witnesses: [...this.witnesses.values()],
      growing: this.growing,
    };
  }

  absorb({ counts, violations, effects, witnessed, witnesses = [], blind = [], growing }: Findings): void {
    addCounts(this.counts, counts);
    for (const violation of violations) this.report(violation);
    this.tally.absorb(effects);
    for (const property of witnessed) this.judge.witnessed.add(property);
    for (const witness of witnesses) this.#witness(witness);
    for (const property of blind) this.blind.add(property);
    if (growing && growing.values > (this.growing?.values ?? 0)) this.growing = growing;
  }
}
