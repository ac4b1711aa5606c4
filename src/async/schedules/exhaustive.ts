// Every schedule, once. A schedule is its deviations from the plainest move. Running one shows the decisions after its
// last deviation, and each other answer to one of those is a child. Children are tried breadth-first, so fewest
// deviations first, until the queue is full; from then on depth-first, in constant memory.
import type { Decisions, Scheduler } from '../execution/moves.js';
import { following } from './replay.js';

const MOST_PARENTS = 20_000;
const MOST_DECISIONS = 600_000;
/** An execution that was cut deviates only this early. The search is incomplete by then. */
const DECISIONS_OF_CUT = 100;

export interface Schedules {
  /** Undefined when there are no more. */
  next(): Scheduler | undefined;
  /** Takes the execution of the last `next`. False if that did not begin as an earlier one under the same decisions. */
  record(decisions: Decisions, isCut: boolean): boolean;
  /** Whether no schedule with fewer deviations than the last is still to come. */
  readonly isInOrder: boolean;
}

/** An execution, and the child of it that was given out last. */
interface Parent extends Decisions {
  position: number;
  pick: number;
}

export class Exhaustive implements Schedules {
  isInOrder = true;
  /** A queue in two parts: `#front` is reversed. */
  #front: Parent[] = [];
  #back: Parent[] = [];
  readonly #stack: Parent[] = [];
  #queued = 0;
  #parent: Parent | undefined = undefined;
  #hasStarted = false;

  next(): Scheduler | undefined {
    if (!this.#hasStarted) {
      this.#hasStarted = true;
      return following([]);
    }
    for (;;) {
      if (this.#front.length === 0) [this.#front, this.#back] = [this.#back.reverse(), []];
      const list = this.#stack.length > 0 ? this.#stack : this.#front;
      const parent = list.at(-1);
      if (!parent) return undefined;
      if (++parent.pick === parent.widths[parent.position]) {
        parent.position++;
        parent.pick = 1;
      }
      if (parent.position < parent.widths.length) {
        this.#parent = parent;
        return following(parent.picks, parent.position, parent.pick);
      }
      list.pop();
      if (list === this.#front) this.#queued -= parent.widths.length;
    }
  }

  record({ picks, widths, hashes }: Decisions, isCut: boolean): boolean {
    const parent = this.#parent;
    if (parent && hashes[parent.position] !== parent.hashes[parent.position]) return false;
    const position = parent ? parent.position + 1 : 0;
    if (isCut) for (const list of [picks, widths, hashes]) list.splice(Math.max(position, DECISIONS_OF_CUT));
    if (position >= widths.length) return true;
    const child = { picks, widths, hashes, position, pick: 0 };
    this.isInOrder &&= this.#front.length + this.#back.length < MOST_PARENTS && this.#queued < MOST_DECISIONS;
    (this.isInOrder ? this.#back : this.#stack).push(child);
    if (this.isInOrder) this.#queued += widths.length;
    return true;
  }
}
