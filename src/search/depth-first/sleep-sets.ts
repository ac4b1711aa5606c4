import type { ReductionContext, Round } from '../reduce/dpor/context.js';
import type { Route } from '../store/parent-links.js';
import { Path } from './path.js';

/**
 * Stateless search of every path that does not meet itself. With sleep sets it keeps, of the paths that differ only in
 * the order of independent steps, the one that comes first. That still reaches every state, cycles or not: a shortest
 * path stays a shortest one in any such order, and so is never cut.
 */
export class DepthFirstRound implements Round {
  readonly #path: Path;

  constructor(
    context: ReductionContext,
    readonly method: 'none' | 'sleep sets',
  ) {
    this.#path = new Path(context);
  }

  get queued(): number {
    return this.#path.length;
  }

  route(): Route {
    return this.#path.route();
  }

  step(): Round | undefined {
    const path = this.#path;
    if (path.length === 0) return path.start() ? this : undefined;
    const { top } = path;
    if (top.ordinal >= 0 && this.method === 'sleep sets') top.asleep.push(top.run);
    let next = top.ordinal + 1;
    while (next < top.transitions.length && top.sleeps(top.transitions[next])) next++;
    if (next < top.transitions.length) path.advance(next);
    else path.retreat();
    return this;
  }
}
