const LONGEST_AUDIT_GAP = 1 << 15;

/** Stands for every action, as they are all visited together. */
export const ALL_ACTIONS = -1;

/** Counts the states that each routine is asked about. Every early visit is audited, and ever fewer of the later ones. */
export class Visits {
  /** By routine, plus one. */
  readonly #counts: Float64Array;
  readonly #auditAt: Float64Array;

  constructor(routines: number) {
    this.#counts = new Float64Array(routines + 1);
    this.#auditAt = new Float64Array(routines + 1);
  }

  /** Goes on from another thread's counts, whose early visits were audited there. */
  resume(counts: readonly number[]): void {
    this.#counts.set(counts);
    this.#auditAt.set(counts);
  }

  get counts(): number[] {
    return [...this.#counts];
  }

  get ofActions(): number {
    return this.of(ALL_ACTIONS);
  }

  of(routine: number): number {
    return this.#counts[routine + 1];
  }

  /** Counts visits to states `first` to `limit`, up to the first that is due an audit. Gives that one, or `limit`. */
  countToAudit(routine: number, first: number, limit: number): number {
    const visits = this.of(routine);
    const due = this.#auditAt[routine + 1];
    const passed = Math.max(due - visits, 0);
    if (passed >= limit - first) {
      this.#counts[routine + 1] += limit - first;
      return limit;
    }
    this.#counts[routine + 1] += passed + 1;
    this.#auditAt[routine + 1] = due + 1 + Math.min(Math.floor(due / 8), LONGEST_AUDIT_GAP);
    return first + passed;
  }

  /** Counts visits that cannot be audited, whose audits fall to the next ones. True if any is now due. */
  countUnaudited(routine: number, count: number): boolean {
    this.#counts[routine + 1] += count;
    return this.#counts[routine + 1] > this.#auditAt[routine + 1];
  }
}
