import type { Runner } from '../execute/runner.js';

/** What a completed run did, besides writing. */
export interface RunEffects {
  readonly routine: number;
  readonly points: readonly string[];
  readonly labels: readonly string[];
  /** Indices into the program's checks. Messages come from running the trace again. */
  readonly violated: readonly number[];
}

/** Numbers the distinct effects. One with nothing in it has its routine's number. */
export class EffectsTable {
  readonly list: RunEffects[];
  /** The numbers of the effects that have a violation. */
  readonly violating: number[] = [];
  readonly #numbers = new Map<string, number>();

  constructor(routines: number) {
    this.list = Array.from({ length: routines }, (_, routine) => ({ routine, points: [], labels: [], violated: [] }));
  }

  /** The number of the effects for the runner's latest run. */
  of(routine: number, { points, labels, reports }: Runner): number {
    if (points.length === 0 && labels.length === 0 && reports.length === 0) return routine;
    return this.numberOf({ routine, points, labels, violated: [...new Set(reports.map(({ check }) => check))] });
  }

  numberOf({ routine, points, labels, violated }: RunEffects): number {
    if (points.length === 0 && labels.length === 0 && violated.length === 0) return routine;
    const key = JSON.stringify([routine, points, labels, violated]);
    let number = this.#numbers.get(key);
    if (number === undefined) {
      number = this.list.push({ routine, points: [...points], labels: [...labels], violated }) - 1;
      this.#numbers.set(key, number);
      if (violated.length > 0) this.violating.push(number);
    }
    return number;
  }
}
