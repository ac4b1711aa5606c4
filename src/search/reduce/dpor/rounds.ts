import { ShapeChanged } from '../../../execute/slots/shape.js';
import { ModelError } from '../../../support/errors.js';
import { Driver } from '../../driver.js';
import type { SearchOutcome } from '../../outcome.js';
import type { Route } from '../../store/parent-links.js';
import type { ReductionContext, Round } from './context.js';

const MAX_BATCH = 64;

/** Runs rounds in slices, with the limits and the errors of the plain search. */
export class Rounds {
  #isFinished = false;
  #hasPaused = false;
  readonly #driver: Driver;

  constructor(
    readonly context: ReductionContext,
    readonly firstRound: () => Round,
    /** True to stop for a while; `run` can be called again. */
    readonly pauses: () => boolean = () => false,
  ) {
    this.#driver = new Driver(context.budget, MAX_BATCH);
    context.round = firstRound();
  }

  /** Gives nothing if it paused. */
  async run(): Promise<SearchOutcome | undefined> {
    const { context } = this;
    this.#hasPaused = false;
    try {
      const exceeded = await this.#driver.run({
        isOver: () => this.#isOver(),
        advance: () => this.#driver.slice((size) => this.#advance(size)),
        standing: () => ({ counts: context.counts, queued: context.round.queued }),
        distinctValues: () => context.interpreter.store.size,
      });
      if (exceeded) context.halt(exceeded);
      else if (this.#hasPaused) return undefined;
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      // The step that found the answer was only being finished.
      if (!context.halted) return this.#outcome({ error, route: this.#routeToFailure(), shortest: false });
    }
    const error = this.#driver.audit(context.space.transitionCache);
    return this.#outcome(error && { error });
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
    return this.#isFinished || this.#hasPaused || this.context.halted;
  }

  #advance(size: number): boolean {
    const { context } = this;
    try {
      for (let steps = 0; steps < size && !this.#isOver(); steps++) {
        this.#hasPaused = this.pauses();
        if (this.#hasPaused) break;
        const next = context.round.step();
        if (next) context.round = next;
        else this.#isFinished = true;
      }
    } catch (error) {
      if (!(error instanceof ShapeChanged)) throw error;
      context.widen(error);
      context.round = this.firstRound();
    }
    context.growth.sample(context.counts.states);
    return !this.#isOver();
  }

  #outcome(failure?: SearchOutcome['failure']): SearchOutcome {
    const { counts, tally, pruned, blocked, conflicts, findings, judge, space, growth } = this.context;
    const { limitReached: cut, fallbackReason: note, halted, budget, round } = this.context;
    return {
      counts,
      findings: [...findings.values()],
      tally,
      witnessed: judge.witnessed,
      witnesses: this.context.options.witnesses ? this.context.witnesses : undefined,
      blind: judge.blindProperties(space),
      complete: this.#isFinished && !halted && !cut && !failure,
      cut: cut && budget.describe(cut, growth.growing()),
      failure,
      reduction: { method: round.method, pruned, blocked, conflicts: conflicts.worst(), ...(note && { note }) },
    };
  }
}
