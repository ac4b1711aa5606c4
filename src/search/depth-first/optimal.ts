import { ModelError } from '../../support/errors.js';
import type { ReductionContext, Round } from '../reduce/dpor/context.js';
import type { Run } from '../reduce/dpor/footprint.js';
import type { Route } from '../store/parent-links.js';
import { History } from './history.js';
import { Path } from './path.js';
import { DepthFirstRound } from './sleep-sets.js';
import { Snapshots } from './snapshots.js';
import { NOTHING, planFirstStep, planInTree, shareSubtrees } from './wakeup-tree.js';

/** The order of a path takes memory by the square of its length. */
const MAX_STEPS = 16_384;
const DEFAULT_WAKEUP_NODES = 1 << 18;
const FEWEST_NODES_TO_SHARE = 1 << 13;

/**
 * Stateless search that completes one path of each class, where a class is the paths that differ only in the order of
 * independent steps. At the end of each path it looks for the transitions that could have gone in the place of a step
 * that they conflict with, and plans a path for each that no other covers.
 */
export class OptimalRound implements Round {
  readonly #path: Path;
  readonly #history = new History();
  readonly #snapshots: Snapshots;
  /** The nodes that the wakeup trees had when their parts were last shared, and about how many were made since. */
  #keptNodes = 0;
  #newNodes = 0;

  constructor(
    readonly context: ReductionContext,
    readonly method: 'wakeup trees' | 'source sets',
  ) {
    this.#path = new Path(context);
    this.#snapshots = new Snapshots(this.#path, this.#history);
  }

  get queued(): number {
    return this.#path.length + this.#keptNodes + this.#newNodes;
  }

  route(): Route {
    return this.#snapshots.isOpen ? this.#snapshots.route() : this.#path.route();
  }

  step(): Round | undefined {
    const path = this.#path;
    if (path.length === 0) return path.start() ? this : undefined;
    if (path.length > MAX_STEPS) return this.#giveWay(`a path has more than ${MAX_STEPS} steps`);
    const { top } = path;
    const wakeup = top.pending.at(0);
    if (wakeup) top.pending = top.pending.slice(1);
    else if (top.taken > 0) return this.#retreat();
    const ordinal = top.transitions.findIndex((run) => (wakeup ? run.branch === wakeup.run.branch : !top.sleeps(run)));
    if (ordinal < 0 && wakeup) throw this.#notDeterministic(wakeup.run);
    if (ordinal < 0) return this.#endPath();
    if (!path.advance(ordinal)) return this.context.halted ? this : this.#giveWay('the model has a cycle');
    this.#history.push(top.run.footprint);
    path.top.pending = wakeup?.next ?? NOTHING;
    return this;
  }

  #notDeterministic({ routine }: Run): ModelError {
    const { routines } = this.context.interpreter.runner;
    const message = `${routines.describe(routine)} is not deterministic: it was enabled once, and not again on the same values`;
    return new ModelError(message, { action: routines.actionName(routine) });
  }

  #giveWay(reason: string): Round {
    this.context.note = `${reason}, so only sleep sets were used`;
    return new DepthFirstRound(this.context, 'sleep sets');
  }

  #retreat(): Round {
    const path = this.#path;
    path.retreat();
    if (path.length === 0) return this;
    this.#history.pop();
    path.top.asleep.push(path.top.run);
    return this;
  }

  #endPath(): Round {
    const { context } = this;
    const snapshots = this.#snapshots;
    const isDone =
      snapshots.forEach(context.watched, (run) => context.observe(run, () => snapshots.route())) &&
      snapshots.forEach(context.interpreter.program.actions.keys(), (run) => this.#reverseRaces(run));
    if (context.halted) return this;
    if (!isDone) return this.#giveWay('a path has too many reorderings to list');
    if (this.#hasRoomForTrees() || this.method === 'source sets') return this.#retreat();
    context.note = 'the wakeup trees grew too large';
    return new OptimalRound(context, 'source sets');
  }

  #hasRoomForTrees(): boolean {
    const limit = this.context.options.tuning?.wakeupNodes ?? DEFAULT_WAKEUP_NODES;
    if (this.#newNodes <= Math.min(Math.max(this.#keptNodes * 4, FEWEST_NODES_TO_SHARE), limit)) return true;
    this.#keptNodes = shareSubtrees(this.#path.frames.slice(0, this.#path.length));
    this.#newNodes = 0;
    return this.#keptNodes <= limit;
  }

  /** Plans a run of the current snapshot in the place of each step that conflicts with it, and that it can do without. */
  #reverseRaces(run: Run): void {
    if (run.note < 0) return;
    const history = this.#history;
    const { horizon } = this.#snapshots;
    if (horizon < history.length) this.#plan(horizon, run);
    const { writes } = run.footprint;
    for (let at = 0; at < writes.length; at += 2) {
      const writers = history.writersOf(writes[at]);
      let last = writers.length - 1;
      for (; last >= 0 && !this.#snapshots.needs(writers[last]); last--) {
        if (writers[last] < horizon) this.#plan(writers[last], run);
      }
      const readers = history.readersOf(writes[at]);
      const needed = last < 0 ? -1 : writers[last];
      for (let reader = readers.length - 1; reader >= 0 && readers[reader] > needed; reader--) {
        if (readers[reader] < horizon && !this.#snapshots.needs(readers[reader])) this.#plan(readers[reader], run);
      }
    }
  }

  /** Plans, in the place of a step, all the later ones that can still happen, and then the run. */
  #plan(step: number, run: Run): void {
    const { frames } = this.#path;
    if (frames[step].run.branch === run.branch) return;
    this.#snapshots.spend(this.#history.length - step);
    const sequence: Run[] = [];
    for (let later = step + 1; later < this.#history.length; later++) {
      if (!this.#history.precedes(step, later) && !this.#snapshots.excludes(later)) sequence.push(frames[later].run);
    }
    sequence.push(run);
    const { length } = sequence;
    const pending = (this.method === 'wakeup trees' ? planInTree : planFirstStep)(frames[step], sequence);
    if (!pending) return;
    frames[step].pending = pending;
    this.#newNodes += length;
  }
}
