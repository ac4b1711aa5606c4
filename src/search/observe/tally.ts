import type { EffectsTable, RunEffects } from '../../cache/run-effects.js';
import type { Interpreter } from '../../execute/interpreter.js';
import { splitLabels } from '../../model/chart-parts.js';
import { grown } from '../../support/growth.js';
import type { Coverage } from '../result.js';

/** Counts how often each record of effects was met, which is all that coverage needs. */
export class Tally {
  #counts: Float64Array = new Float64Array(0);

  constructor(readonly effectsTable: EffectsTable) {}

  /** The counts, with room for every record of effects, as any run of user code can make a new one. */
  cover(): Float64Array {
    if (this.#counts.length < this.effectsTable.list.length)
      this.#counts = grown(this.#counts, this.effectsTable.list.length);
    return this.#counts;
  }

  add(effects: number, times = 1): void {
    this.cover()[effects] += times;
  }

  /** The effects that were met, in a form that does not depend on how they are numbered. */
  export(): [effects: RunEffects, count: number][] {
    const counts = this.cover();
    return this.effectsTable.list.flatMap((effects, number) =>
      counts[number] > 0 ? [[effects, counts[number]] as [RunEffects, number]] : [],
    );
  }

  absorb(counted: readonly [effects: RunEffects, count: number][]): void {
    for (const [effects, count] of counted) this.add(this.effectsTable.numberOf(effects), count);
  }

  coverage({ program, starts }: Interpreter): Coverage {
    const actions = new Map(program.actions.map(({ name }) => [name, 0]));
    const testPoints = new Map<string, number>();
    const labels = new Map<string, number>();
    const add = (totals: Map<string, number>, names: readonly string[], count: number): void => {
      for (const name of names) totals.set(name, (totals.get(name) ?? 0) + count);
    };
    for (const start of starts) add(labels, start.labels, 1);
    this.effectsTable.list.forEach((effects, number) => {
      const count = this.cover()[number];
      if (count === 0) return;
      if (effects.routine < program.actions.length) add(actions, [program.actions[effects.routine].name], count);
      add(testPoints, effects.points, count);
      add(labels, effects.labels, count);
    });
    const sorted = (totals: Map<string, number>): Record<string, number> =>
      Object.fromEntries([...totals].sort(([left], [right]) => (left < right ? -1 : 1)));
    return {
      actions: Object.fromEntries(actions),
      testPoints: sorted(testPoints),
      ...splitLabels(sorted(labels)),
    };
  }
}
