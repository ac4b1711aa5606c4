import { ModelError } from '../../../../support/errors.js';
import type { Frame, Path } from '../../../depth-first/path.js';
import { BACKTRACK, type Policy, type Selection } from '../../../depth-first/search.js';
import type { Route } from '../../../store/parent-links.js';
import type { ReductionContext } from '../context.js';
import type { Run } from '../footprint.js';
import { History } from './history.js';
import { firstAwake, SleepSets, sleepSets } from './sleep-sets.js';
import { Snapshots } from './snapshots.js';
import { type BacktrackPoint, NOTHING, planFirstStep, planInTree, shareSubtrees } from './wakeup-tree.js';

/** The order of a path takes memory by the square of its length. */
const MAX_STEPS = 16_384;
const DEFAULT_WAKEUP_NODES = 1 << 18;
const FEWEST_NODES_TO_SHARE = 1 << 13;

/**
 * Completes one path of each class, where a class is the paths that differ only in the order of
 * independent steps. At the end of each path it looks for the transitions that could have gone in the place of a step
 * that they conflict with, and plans a path for each that no other covers.
 */
export class OptimalDpor implements Selection {
  readonly #history: History;
  readonly #sleepSets: SleepSets;
  readonly #snapshots: Snapshots;
  /** By depth. */
  readonly #points: BacktrackPoint[] = [];
  /** What is planned after the transition that was selected last. */
  #planAhead = NOTHING;
  /** The nodes that the wakeup trees had when their parts were last shared, and about how many were made since. */
  #keptNodes = 0;
  #newNodes = 0;

  constructor(
    readonly context: ReductionContext,
    readonly path: Path,
    readonly method: 'wakeup trees' | 'source sets',
  ) {
    this.#history = new History(context.runs.footprints);
    this.#sleepSets = new SleepSets(path);
    this.#snapshots = new Snapshots(context, path, this.#history);
  }

  get planned(): number {
    return this.#keptNodes + this.#newNodes;
  }

  route(): Route | undefined {
    return this.#snapshots.isOpen ? this.#snapshots.route() : undefined;
  }

  select(top: Frame): number | Policy {
    const depth = this.path.length - 1;
    if (depth >= MAX_STEPS) return this.#fallBack(`a path has more than ${MAX_STEPS} steps`);
    const asleep = this.#sleepSets.update(top);
    if (top.taken === 0) {
      const { frames } = this.path;
      if (depth > 0) this.#history.push(frames[depth - 1].run.footprint, frames[depth - 1].vector);
      this.#points[depth] = { asleep, inherited: asleep.length, pending: depth > 0 ? this.#planAhead : NOTHING };
    } else if (this.#history.length > depth) this.#history.pop();
    // The search never entered the state that the transition leads to.
    else return this.#fallBack('the model has a cycle');
    const point = this.#points[depth];
    const wakeup = point.pending.at(0);
    this.#planAhead = wakeup?.next ?? NOTHING;
    if (!wakeup) {
      if (top.taken > 0) return BACKTRACK;
      const awake = firstAwake(top, asleep);
      return awake === BACKTRACK ? this.#endPath() : awake;
    }
    point.pending = point.pending.slice(1);
    const ordinal = top.transitions.findIndex(({ branch }) => branch === wakeup.run.branch);
    if (ordinal < 0) throw this.#notDeterministic(wakeup.run);
    return ordinal;
  }

  #notDeterministic({ routine }: Run): ModelError {
    const { routines } = this.context.interpreter.runner;
    const message = `${routines.describe(routine)} is not deterministic: it was enabled once, and not again on the same values`;
    return new ModelError(message, { action: routines.actionName(routine) });
  }

  #fallBack(reason: string): Policy {
    this.context.fallbackReason = `${reason}, so only sleep sets were used`;
    return sleepSets;
  }

  #endPath(): number | Policy {
    const { context } = this;
    const snapshots = this.#snapshots;
    const isDone =
      snapshots.forEach(context.judge.routines, (run) => context.judge.accept(run.routine, run.effects >= 0, 0)) &&
      snapshots.forEach(context.interpreter.program.actions.keys(), (run) => this.#reverseRaces(run));
    if (context.halted) return BACKTRACK;
    if (!isDone) return this.#fallBack('a path has too many reorderings to list');
    if (this.#hasRoomForTrees() || this.method === 'source sets') return BACKTRACK;
    context.fallbackReason = 'the wakeup trees grew too large';
    return (path) => new OptimalDpor(context, path, 'source sets');
  }

  #hasRoomForTrees(): boolean {
    const limit = this.context.options.tuning?.wakeupNodes ?? DEFAULT_WAKEUP_NODES;
    if (this.#newNodes <= Math.min(Math.max(this.#keptNodes * 4, FEWEST_NODES_TO_SHARE), limit)) return true;
    this.#keptNodes = shareSubtrees(this.#points.slice(0, this.path.length));
    this.#newNodes = 0;
    return this.#keptNodes <= limit;
  }

  /** Plans a run of the current snapshot in the place of each step that conflicts with it, and that it can do without. */
  #reverseRaces(run: Run): void {
    if (run.effects < 0) return;
    const history = this.#history;
    const { horizon } = this.#snapshots;
    if (horizon < history.length) this.#plan(horizon, run);
    for (const variable of run.footprint.outputs) {
      const writers = history.writersOf(variable);
      let last = writers.length - 1;
      for (; last >= 0 && !this.#snapshots.needs(writers[last]); last--) {
        if (writers[last] < horizon) this.#plan(writers[last], run);
      }
      const readers = history.readersOf(variable);
      const needed = last < 0 ? -1 : writers[last];
      for (let reader = readers.length - 1; reader >= 0 && readers[reader] > needed; reader--) {
        if (readers[reader] < horizon && !this.#snapshots.needs(readers[reader])) this.#plan(readers[reader], run);
      }
    }
  }

  /** Plans, in the place of a step, all the later ones that can still happen, and then the run. */
  #plan(step: number, run: Run): void {
    const { frames } = this.path;
    if (frames[step].run.branch === run.branch) return;
    this.#snapshots.spend(this.#history.length - step);
    const sequence: Run[] = [];
    for (let later = step + 1; later < this.#history.length; later++) {
      if (!this.#history.precedes(step, later) && !this.#snapshots.excludes(later)) sequence.push(frames[later].run);
    }
    sequence.push(run);
    const { length } = sequence;
    const pending = (this.method === 'wakeup trees' ? planInTree : planFirstStep)(this.#points[step], sequence);
    if (!pending) return;
    this.#points[step].pending = pending;
    this.#newNodes += length;
  }
}
