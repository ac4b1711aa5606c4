import type { Path } from '../../../depth-first/path.js';
import type { Route } from '../../../store/parent-links.js';
import type { ReductionContext } from '../context.js';
import { backOf, frontOf, type Run } from '../footprint.js';
import { ROOT } from '../run-index.js';
import type { History } from './history.js';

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
  readonly #picks: number[] = [];
  #work = 0;
  /** Whether a walk is under way. It stays true if user code throws, so that `route` leads to the place. */
  isOpen = false;

  constructor(
    readonly context: ReductionContext,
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
    this.#work = 0;
    this.isOpen = true;
    // Each routine has just run on the last state of the path, so it has a root.
    for (const routine of routines) this.#walk(routine, ROOT, routine, visit);
    this.isOpen = false;
    return this.#work <= MAX_WORK;
  }

  /** Counts the visitor's work too, so that a limit or Ctrl-C never waits long. */
  spend(work: number): void {
    this.#work += work;
  }

  /** The way to the current snapshot, by the steps that it needs. */
  route(): Route {
    const { frames, initial } = this.path;
    const { runs: index } = this.context;
    const vector = frames[0].vector.slice();
    const ordinals: number[] = [];
    for (let step = 0; step < this.history.length; step++) {
      if (!this.needs(step)) continue;
      const { run } = frames[step];
      const runs: Run[] = [];
      for (let action = 0; action <= run.routine; action++) index.collect(action, vector, 0, runs, runs.length);
      ordinals.push(runs.filter(({ effects }) => effects >= 0).findIndex(({ branch }) => branch === run.branch));
      index.apply(run, vector, 0, vector, 0);
    }
    return { initial, ordinals };
  }

  /** Walks on from the node that an edge leads to. It goes by edges, because a node may move when it gains a child. */
  #walk(routine: number, from: number, by: number, visit: (run: Run) => void): void {
    const { runs } = this.context;
    if (this.#after.length + this.#before.length > MAX_PINS) this.#work = Infinity;
    if (++this.#work > MAX_WORK || !this.context.wants(routine)) return;
    let parent = from;
    let via = by;
    for (let node = runs.linkAt(parent, via); node > 0; node = runs.linkAt(parent, via)) {
      const test = runs.trees.words[node];
      if (test < 0) {
        for (let pick = 0; pick < -test; pick++) {
          this.#picks.push(pick);
          this.#walk(routine, this.#learnt(routine, parent, via, pick), pick, visit);
          this.#picks.pop();
        }
        return;
      }
      const slot = runs.footprints.slotOf(test);
      if (this.history.writersOf(frontOf(slot)).length + this.history.writersOf(backOf(slot)).length > 0) {
        this.#tryWrites(routine, parent, via, slot, visit);
        return;
      }
      const result = runs.resultOf(test, this.path.frames[0].vector[slot]);
      parent = this.#learnt(routine, parent, via, result);
      via = result;
    }
    visit(runs.runAt(routine, parent, runs.linkAt(parent, via)) as Run);
  }

  #tryWrites(routine: number, parent: number, via: number, slot: number, visit: (run: Run) => void): void {
    const { runs } = this.context;
    const test = runs.trees.words[runs.linkAt(parent, via)];
    const writers = this.history.writersOf(frontOf(slot));
    const pushers = this.history.writersOf(backOf(slot));
    // The snapshot has seen the first `seen` of these writes, and no others.
    for (let seen = this.#fewestWrites(writers); seen <= writers.length; seen++) {
      if (seen > 0 && this.excludes(writers[seen - 1])) return;
      if (seen > 0) this.#after.push(writers[seen - 1]);
      if (seen < writers.length) this.#before.push(writers[seen]);
      // So it has of the pushes, but that an item which is found stays where it is, whatever is pushed later.
      for (let pushed = this.#fewestWrites(pushers), isLast = false; !isLast; pushed++) {
        if (pushed > 0 && this.excludes(pushers[pushed - 1])) break;
        const id = this.#contentOf(slot, seen, pushed);
        isLast = pushed === pushers.length || runs.footprints.findsItem(test, id);
        if (pushed > 0) this.#after.push(pushers[pushed - 1]);
        if (!isLast) this.#before.push(pushers[pushed]);
        const result = runs.resultOf(test, id);
        this.#walk(routine, this.#learnt(routine, parent, via, result), result, visit);
        if (pushed > 0) this.#after.pop();
        if (!isLast) this.#before.pop();
        if (this.#work > MAX_WORK) break;
      }
      if (seen > 0) this.#after.pop();
      if (seen < writers.length) this.#before.pop();
    }
  }

  /** What a slot holds after these numbers of writes to its front and to its back. */
  #contentOf(slot: number, seen: number, pushed: number): number {
    const { history } = this;
    const { frames } = this.path;
    const writers = history.writersOf(frontOf(slot));
    const pushers = history.writersOf(backOf(slot));
    const nextWrite = seen < writers.length ? writers[seen] : history.length;
    const nextPush = pushed < pushers.length ? pushers[pushed] : history.length;
    // The path agrees as far as the first write that is left out. Those that are seen after it are all of the other end.
    const agreed = Math.min(nextWrite, nextPush);
    const steps = nextWrite < nextPush ? pushers : writers;
    const end = nextWrite < nextPush ? pushed : seen;
    let start = end;
    while (start > 0 && steps[start - 1] > agreed) start--;
    let id = frames[agreed].vector[slot];
    for (let at = start; at < end; at++) id = this.context.runs.applyTo(frames[steps[at]].run, slot, id);
    this.#work += end - start;
    return id;
  }

  /** How many of a variable's writes the current snapshot needs. */
  #fewestWrites(writers: readonly number[]): number {
    let [least, most] = [0, writers.length];
    while (least < most) {
      const middle = (least + most) >> 1;
      if (this.needs(writers[middle])) least = middle + 1;
      else most = middle;
    }
    return least;
  }

  /** The node that an edge leads to, once it knows where `result` leads in the current snapshot. */
  #learnt(routine: number, parent: number, via: number, result: number): number {
    const { frames } = this.path;
    const { runs } = this.context;
    const node = runs.linkAt(parent, via);
    const child = runs.trees.child(node, result);
    if (child > 0 || runs.runAt(routine, node, child)) return node;
    const vector = frames[0].vector.slice();
    for (let step = 0; step < this.history.length; step++) {
      if (this.needs(step)) runs.apply(frames[step].run, vector, 0, vector, 0);
    }
    this.#work += WORK_PER_RUN;
    runs.learn(routine, this.#picks, vector, 0);
    return runs.linkAt(parent, via);
  }
}
