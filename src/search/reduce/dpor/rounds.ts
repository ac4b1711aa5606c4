import { watchingAmbient } from '../../../execute/outside/ambient.js';
import { ShapeChanged } from '../../../execute/slots/shape.js';
import { ModelError } from '../../../support/errors.js';
import { SLICE_MS } from '../../limits.js';
import type { SearchOutcome } from '../../outcome.js';
import type { Route } from '../../store/parent-links.js';
import type { ReductionContext, Round } from './context.js';

const MAX_BATCH = 64;
const MAX_BATCH_MS = 4;

/** Runs rounds in slices, with the limits and the errors of the plain search. */
export class Driver {
  #isFinished = false;
  #batch = 1;

  constructor(
    readonly context: ReductionContext,
    readonly firstRound: () => Round,
    /** True to stop for a while; `run` can be called again. */
    readonly pauses: () => boolean = () => false,
  ) {
    context.round = firstRound();
  }

  /** Gives nothing if it paused. */
  async run(): Promise<SearchOutcome | undefined> {
    const { context } = this;
    const { budget, interpreter } = context;
    try {
      while (!this.#isOver()) {
        const exceeded = budget.exceeded(interpreter.store.size);
        if (exceeded) context.halt(exceeded);
        else if ((await budget.runSlice(() => watchingAmbient(() => this.#runSlice()))) === false) return undefined;
        if (!this.#isOver()) await budget.breathe(context.figures.counts, context.round.queued);
      }
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      // The step that found the answer was only being finished.
      if (!context.halted) return this.#outcome({ error, route: this.#routeToFailure(), shortest: false });
    }
    try {
      if (!budget.runaway) context.known.space.transitionCache.finalAudit();
    } catch (error) {
      if (error instanceof ModelError) return this.#outcome({ error });
      // A search that stopped early may have left a branch unrun.
      if (!(error instanceof ShapeChanged)) throw error;
    }
    return this.#outcome();
  }

  /** Working out the way to a reordering of the path runs user code, which may break too. */
  #routeToFailure(): Route | undefined {
    try {
      return this.context.round.route();
    } catch (error) {
      if (error instanceof ModelError || error instanceof ShapeChanged) return undefined;
      throw error;
    }
  }

  #isOver(): boolean {
    return this.#isFinished || this.context.halted;
  }

  /** False if it paused. */
  #runSlice(): boolean {
    const { context } = this;
    const started = performance.now();
    for (let now = started; now - started < SLICE_MS && !this.#isOver(); ) {
      try {
        if (!this.#runBatch()) return false;
      } catch (error) {
        if (!(error instanceof ShapeChanged)) throw error;
        context.widen(error);
        context.round = this.firstRound();
      }
      const before = now;
      now = performance.now();
      this.#batch = now - before > MAX_BATCH_MS ? Math.ceil(this.#batch / 2) : Math.min(this.#batch * 2, MAX_BATCH);
      context.known.growth.sample(context.figures.counts.states);
    }
    return true;
  }

  #runBatch(): boolean {
    const { context } = this;
    for (let steps = 0; steps < this.#batch && !this.#isOver(); steps++) {
      if (this.pauses()) return false;
      const next = context.round.step();
      if (next) context.round = next;
      else this.#isFinished = true;
    }
    return true;
  }

  #outcome(failure?: SearchOutcome['failure']): SearchOutcome {
    const { figures, findings, witnessed, judge, known, cut, halted, budget, round, note } = this.context;
    const { counts, tally, pruned, blocked, conflicts } = figures;
    return {
      counts,
      findings: [...findings.values()],
      tally,
      witnessed,
      blind: judge.blindProperties(known.space),
      complete: this.#isFinished && !halted && !cut && !failure,
      cut: cut && budget.describe(cut, known.growth.growing()),
      failure,
      reduction: { method: round.method, pruned, blocked, conflicts: conflicts.worst(), ...(note && { note }) },
    };
  }
}
