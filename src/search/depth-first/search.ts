import type { ReductionContext, Round, Start } from '../reduce/dpor/context.js';
import type { Route } from '../store/parent-links.js';
import { type Frame, Path } from './path.js';

export const BACKTRACK = -1;

/** Decides which transitions a depth-first search takes. */
export interface Selection {
  readonly method: Round['method'];
  /** How many steps it has planned off the path. */
  readonly planned?: number;
  /**
   * Asked on entering a state, and after each of its transitions. It gives the ordinal of the next one, or BACKTRACK, or
   * a policy with which the search must start again.
   */
  select(top: Frame): number | Policy;
  /** The way to the state whose user code is running, if that is off the path. */
  route?(): Route | undefined;
}

export type Policy = (path: Path) => Selection;

export const everyTransition: Policy = () => ({
  method: 'none',
  select: ({ ordinal, transitions }) => (ordinal + 1 < transitions.length ? ordinal + 1 : BACKTRACK),
});

/**
 * Stateless depth-first search. A path ends where it meets itself, but not at a state that only an earlier path met:
 * other transitions were selected then.
 */
export class DepthFirstRound implements Round {
  readonly method: Round['method'];
  readonly #path: Path;
  readonly #selection: Selection;
  readonly #starts: Start[];

  constructor(
    readonly context: ReductionContext,
    policy: Policy,
  ) {
    this.#starts = context.begin().reverse();
    this.#path = new Path(context.space.width);
    this.#selection = policy(this.#path);
    this.method = this.#selection.method;
  }

  get queued(): number {
    return this.#path.length + (this.#selection.planned ?? 0);
  }

  route(): Route {
    return this.#selection.route?.() ?? this.#path.route();
  }

  step(): Round | undefined {
    const path = this.#path;
    if (path.length === 0) {
      const start = this.#starts.pop();
      if (!start) return undefined;
      path.initial = start.initial;
      path.nextVector.set(start.vector);
      if (this.#hasRoom()) this.#enter(start.high, start.low);
      return this;
    }
    const next = this.#selection.select(path.top);
    if (this.context.halted) return this;
    if (typeof next !== 'number') return new DepthFirstRound(this.context, next);
    if (next === BACKTRACK) this.#backtrack(path.top);
    else this.#take(path.top, next);
    return this;
  }

  #take(top: Frame, ordinal: number): void {
    const { context } = this;
    const { runs, space } = context;
    const path = this.#path;
    top.ordinal = ordinal;
    top.taken++;
    const { run } = top;
    runs.follow(run, top.vector, 0, top.high, top.low);
    const { high, low } = runs;
    const closesCycle = path.has(high, low);
    const isTooDeep = path.length > (context.budget.limits.maxDepth ?? Infinity);
    if (isTooDeep && (!closesCycle || space.effectsTable.list[run.effects].violated.length > 0)) {
      context.limitReached = 'max-depth';
      return;
    }
    if (!closesCycle && !this.#hasRoom()) return;
    context.take(run, ordinal);
    if (context.halted) return;
    runs.apply(run, top.vector, 0, path.nextVector, 0);
    if (closesCycle) context.endPath(path.nextVector, 0);
    else this.#enter(high, low);
  }

  #backtrack({ transitions, taken, vector }: Frame): void {
    const { context } = this;
    if (taken < transitions.length) {
      context.pruned += transitions.length - taken;
      if (taken === 0) context.blocked++;
      context.endPath(vector, 0);
    }
    this.#path.pop();
  }

  #hasRoom(): boolean {
    const { context } = this;
    if (context.counts.states >= (context.budget.limits.maxStates ?? Infinity)) context.halt('max-states');
    return !context.halted;
  }

  #enter(high: number, low: number): void {
    const { context } = this;
    const { counts, expansion } = context;
    counts.states++;
    const depth = this.#path.length;
    const frame = this.#path.push(high, low);
    context.judgeState(frame.vector, 0);
    if (!context.halted && context.space.isCut(frame.vector, 0)) {
      counts.cutStates = (counts.cutStates ?? 0) + 1;
      this.#path.pop();
      return;
    }
    counts.depth = Math.max(counts.depth, depth);
    if (context.halted) return;
    context.expand(frame.vector, 0);
    frame.transitions = expansion.transitions.slice(0, expansion.transitionCount);
  }
}
