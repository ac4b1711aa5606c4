import type { Run } from '../reduce/dpor/footprint.js';
import type { Node } from '../reduce/dpor/run-cache.js';
import type { Route } from '../store/parent-links.js';
import type { History } from './history.js';
import type { Path } from './path.js';

/** The work allowed for one path, in nodes; running user code counts for many. */
const MAX_WORK = 4_000_000;
const WORK_PER_RUN = 200;
/** Each write that a snapshot is pinned to takes a level of recursion. */
const MAX_PINS = 1500;

/**
 * A snapshot is a state that the path passes through in some order of its independent steps. This lists every run that
 * a routine has in any of them, without listing the states: it walks the routine's tree, and at each slot tries each
 * write that could be the latest. So it finds a guard that holds only in an order which the path did not take.
 */
export class Snapshots {
  /** The steps that the current snapshot must come after, and those that it must come before. */
  readonly #after: number[] = [];
  readonly #before: number[] = [];
  #work = 0;
  /** Whether a walk is under way. It stays true if user code throws, so that `route` leads to the place. */
  isOpen = false;

  constructor(
    readonly path: Path,
    readonly history: History,
  ) {}

  /** The first step that the current snapshot must come before, or the length of the path. */
  get horizon(): number {
    return this.#before.reduce((first, step) => Math.min(first, step), this.history.length);
  }

  /** Whether the current snapshot must come after a step. */
  needs(step: number): boolean {
    for (const later of this.#after) if (this.history.precedes(step, later)) return true;
    return false;
  }

  /** Whether the current snapshot must come before a step. */
  excludes(step: number): boolean {
    for (const earlier of this.#before) if (this.history.precedes(earlier, step)) return true;
    return false;
  }

  /** Calls `visit` with each run of these routines, while its snapshot is the current one. False if they are too many. */
  forEach(routines: Iterable<number>, visit: (run: Run) => void): boolean {
    const { cache } = this.path.context.known;
    this.#work = 0;
    this.isOpen = true;
    // Each routine has just run on the last state of the path, so it has a root.
    for (const routine of routines) this.#walk(routine, cache.root(routine) as Node, visit);
    this.isOpen = false;
    return this.#work <= MAX_WORK;
  }

  /** Counts the visitor's work too, so that a limit or Ctrl-C never waits long. */
  spend(work: number): void {
    this.#work += work;
  }

  /** The way to the current snapshot, by the steps that it needs. */
  route(): Route {
    const { frames, initial, context } = this.path;
    const { cache } = context.known;
    const vector = frames[0].vector.slice();
    const ordinals: number[] = [];
    for (let step = 0; step < this.history.length; step++) {
      if (!this.needs(step)) continue;
      const { run } = frames[step];
      const runs: Run[] = [];
      for (let action = 0; action <= run.routine; action++) cache.collect(action, vector, 0, runs, runs.length);
      ordinals.push(runs.filter(({ note }) => note >= 0).findIndex(({ branch }) => branch === run.branch));
      cache.apply(run, vector, 0, vector, 0);
    }
    return { initial, ordinals };
  }

  #walk(routine: number, from: Node, visit: (run: Run) => void): void {
    const { cache } = this.path.context.known;
    if (this.#after.length + this.#before.length > MAX_PINS) this.#work = Infinity;
    if (++this.#work > MAX_WORK || !this.path.context.wants(routine)) return;
    let node = from;
    while (node.run === undefined && node.test >= 0 && this.history.writersOf(cache.slotOf(node.test)).length === 0) {
      node = this.#child(routine, node, 0);
    }
    if (node.run) visit(node.run);
    else if (node.test >= 0) this.#tryWrites(routine, node, visit);
    else for (let pick = 0; pick < -node.test; pick++) this.#walk(routine, node.child(pick) as Node, visit);
  }

  #tryWrites(routine: number, node: Node, visit: (run: Run) => void): void {
    const writers = this.history.writersOf(this.path.context.known.cache.slotOf(node.test));
    // The snapshot has seen the first `seen` of these writes, and no others.
    for (let seen = this.#fewestWrites(writers); seen <= writers.length; seen++) {
      if (seen > 0 && this.excludes(writers[seen - 1])) return;
      if (seen > 0) this.#after.push(writers[seen - 1]);
      if (seen < writers.length) this.#before.push(writers[seen]);
      this.#walk(routine, this.#child(routine, node, seen > 0 ? writers[seen - 1] + 1 : 0), visit);
      if (seen > 0) this.#after.pop();
      if (seen < writers.length) this.#before.pop();
    }
  }

  /** How many of a slot's writes the current snapshot needs. */
  #fewestWrites(writers: readonly number[]): number {
    let [least, most] = [0, writers.length];
    while (least < most) {
      const middle = (least + most) >> 1;
      if (this.needs(writers[middle])) least = middle + 1;
      else most = middle;
    }
    return least;
  }

  /** Where a node leads when its slot is as in that frame. */
  #child(routine: number, node: Node, frame: number): Node {
    const { frames, context } = this.path;
    const { cache } = context.known;
    const result = cache.resultOf(node.test, frames[frame].vector[cache.slotOf(node.test)]);
    const known = node.child(result);
    if (known) return known;
    const vector = frames[0].vector.slice();
    for (let step = 0; step < this.history.length; step++) {
      if (this.needs(step)) cache.apply(frames[step].run, vector, 0, vector, 0);
    }
    this.#work += WORK_PER_RUN;
    cache.learn(routine, node.picks, vector, 0);
    return node.child(result) as Node;
  }
}
