// Probabilistic concurrency testing: Burckhardt et al., "A Randomized Scheduler with Probabilistic Guarantees of
// Finding Bugs", ASPLOS 2010. The task with the highest random priority runs, and at a few random steps it loses that.
// What a thread is there, is here a chain of tasks: the first that a step starts inherits the priority of that step.
import { Rng } from '../../search/random/rng.js';
import type { Decisions, Move, Scheduler } from '../execution/moves.js';
import type { Schedules } from './exhaustive.js';

const MOST_CHANGES = 3;
const PRIORITIES = 2 ** 30;

class Pct implements Scheduler {
  readonly #changes: number[];
  readonly #faults: number[];
  /** Code that is no chain, such as a pool's, is served better by fresh priorities. */
  readonly #inherits: boolean;
  #inherited = NaN;
  #lowest = 0;

  constructor(
    private readonly rng: Rng,
    length: number,
    faults: number,
  ) {
    const positions = (most: number) => Array.from({ length: rng.below(most + 1) }, () => rng.below(length));
    this.#changes = positions(MOST_CHANGES);
    this.#faults = positions(Math.min(faults, length)).sort((left, right) => right - left);
    this.#inherits = rng.below(4) > 0;
  }

  move(moves: readonly Move[], position: number): number {
    const { rng } = this;
    rng.beginStep();
    let plain = 0;
    for (const { task, isFault } of moves) {
      if (!isFault) plain++;
      if (!Number.isNaN(task.priority)) continue;
      task.priority = Number.isNaN(this.#inherited) ? rng.below(PRIORITIES) : this.#inherited;
      this.#inherited = NaN;
    }
    let best = highest(moves, plain);
    if (moves.length > 1 && this.#changes.includes(position)) {
      moves[best].task.priority = --this.#lowest;
      best = highest(moves, plain);
    }
    if (plain < moves.length && (this.#faults.at(-1) ?? Infinity) <= position) {
      this.#faults.pop();
      best = plain + rng.below(moves.length - plain);
    }
    this.#inherited = this.#inherits ? moves[best].task.priority : NaN;
    return best;
  }

  value(count: number): number {
    return this.rng.below(count);
  }
}

function highest(moves: readonly Move[], count: number): number {
  let best = 0;
  for (let index = 1; index < count; index++) if (moves[index].task.priority > moves[best].task.priority) best = index;
  return best;
}

export class Sample implements Schedules {
  readonly isInOrder = false;
  readonly #rng: Rng;
  /** The most decisions that an execution has had. */
  #length = 1;

  constructor(
    seed: number | string,
    private readonly faults: number,
  ) {
    this.#rng = new Rng(String(seed));
  }

  next(): Scheduler {
    this.#rng.beginStep();
    return new Pct(this.#rng, this.#length, this.faults);
  }

  record({ picks }: Decisions, isCut: boolean): boolean {
    if (!isCut) this.#length = Math.max(this.#length, picks.length);
    return true;
  }
}
