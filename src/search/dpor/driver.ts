import { watchingAmbient } from '../../execute/outside/ambient.js';
import { ShapeChanged } from '../../execute/slots/shape.js';
import { ModelError } from '../../support/errors.js';
import { SLICE_MS } from '../limits.js';
import type { Outcome } from '../outcome.js';
import type { Route } from '../parent-links.js';
import type { Round, Survey } from './survey.js';

const MAX_BATCH = 64;
const MAX_BATCH_MS = 4;

/** Runs rounds in slices, with the limits and the errors of the plain search. */
export class Driver {
  #isFinished = false;
  #batch = 1;

  constructor(
    readonly survey: Survey,
    readonly firstRound: () => Round,
    /** True to stop for a while; `run` can be called again. */
    readonly pauses: () => boolean = () => false,
  ) {
    survey.round = firstRound();
  }

  /** Gives nothing if it paused. */
  async run(): Promise<Outcome | undefined> {
    const { survey } = this;
    const { budget, interpreter } = survey;
    try {
      while (!this.#isOver()) {
        const exceeded = budget.exceeded(interpreter.store.size);
        if (exceeded) survey.halt(exceeded);
        else if ((await budget.runSlice(() => watchingAmbient(() => this.#runSlice()))) === false) return undefined;
        if (!this.#isOver()) await budget.breathe(survey.figures.counts, survey.round.queued);
      }
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      // The step that found the answer was only being finished.
      if (!survey.halted) return this.#outcome({ error, route: this.#routeToFailure(), shortest: false });
    }
    try {
      if (!budget.runaway) survey.known.space.learner.finalAudit();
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
      return this.survey.round.route();
    } catch (error) {
      if (error instanceof ModelError || error instanceof ShapeChanged) return undefined;
      throw error;
    }
  }

  #isOver(): boolean {
    return this.#isFinished || this.survey.halted;
  }

  /** False if it paused. */
  #runSlice(): boolean {
    const { survey } = this;
    const started = performance.now();
    for (let now = started; now - started < SLICE_MS && !this.#isOver(); ) {
      try {
        if (!this.#runBatch()) return false;
      } catch (error) {
        if (!(error instanceof ShapeChanged)) throw error;
        survey.widen(error);
        survey.round = this.firstRound();
      }
      const before = now;
      now = performance.now();
      this.#batch = now - before > MAX_BATCH_MS ? Math.ceil(this.#batch / 2) : Math.min(this.#batch * 2, MAX_BATCH);
      survey.known.growth.sample(survey.figures.counts.states);
    }
    return true;
  }

  #runBatch(): boolean {
    const { survey } = this;
    for (let steps = 0; steps < this.#batch && !this.#isOver(); steps++) {
      if (this.pauses()) return false;
      const next = survey.round.step();
      if (next) survey.round = next;
      else this.#isFinished = true;
    }
    return true;
  }

  #outcome(failure?: Outcome['failure']): Outcome {
    const { figures, findings, witnessed, judge, known, cut, halted, budget, round, note } = this.survey;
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
