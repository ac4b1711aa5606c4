import type { Interpreter } from '../execute/interpreter.js';
import { addCounts, type Findings, noCounts, type Sighting } from './findings.js';
import type { Notes } from './notes.js';
import type { Counts } from './result.js';
import { StateJudge } from './state-judge.js';
import { Tally } from './tally.js';

/** The running totals of a breadth-first search, or of one part of it. */
export class Ledger {
  readonly counts: Counts = noCounts();
  readonly tally: Tally;
  readonly judge: StateJudge;
  /** The depth of the states that are being judged. */
  level = 0;
  /** The length of the shortest trace to any violation. */
  shortest = Infinity;
  growing: Findings['growing'];
  readonly blind = new Set<number>();
  readonly #sightings = new Map<number, Sighting>();

  constructor(
    interpreter: Interpreter,
    notes: Notes,
    /** Whether the search goes on after a violation. */
    readonly all = false,
  ) {
    this.tally = new Tally(notes);
    this.judge = new StateJudge(interpreter, this.tally, (check, state) =>
      this.sight({ check, length: this.level, state }),
    );
  }

  /** The shortest for each check. */
  get sightings(): Sighting[] {
    return [...this.#sightings.values()];
  }

  get reportable(): Sighting[] {
    return this.sightings.filter(({ length }) => this.all || length === this.shortest);
  }

  /** A trace of one more step than the current level could still be beaten by a state later in that level. */
  get hasAnswer(): boolean {
    return !this.all && this.shortest <= this.level;
  }

  sight(sighting: Sighting): void {
    if (sighting.length >= (this.#sightings.get(sighting.check)?.length ?? Infinity)) return;
    this.#sightings.set(sighting.check, sighting);
    this.shortest = Math.min(this.shortest, sighting.length);
  }

  export(): Findings {
    return {
      counts: { ...this.counts },
      sightings: this.sightings,
      notes: this.tally.export(),
      witnessed: [...this.judge.witnessed],
      growing: this.growing,
    };
  }

  absorb({ counts, sightings, notes, witnessed, blind = [], growing }: Findings): void {
    addCounts(this.counts, counts);
    for (const sighting of sightings) this.sight(sighting);
    this.tally.absorb(notes);
    for (const property of witnessed) this.judge.witnessed.add(property);
    for (const property of blind) this.blind.add(property);
    if (growing && growing.values > (this.growing?.values ?? 0)) this.growing = growing;
  }
}
