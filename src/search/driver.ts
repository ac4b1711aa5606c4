import { setImmediate } from 'node:timers/promises';
import { watchingAmbient } from '../execute/outside/ambient.js';
import { ShapeChanged } from '../execute/slots/shape.js';
import { ModelError } from '../support/errors.js';
import type { Budget } from './limits.js';
import type { Counts, SoFar, StopReason } from './result.js';

export const SLICE_MS = 40;
const STEP_MS = 4;

/** How far a search has come. */
export interface Standing {
  counts: Counts;
  queued?: number;
  soFar?: SoFar;
}

/** A search, or another long job, as the driver sees it. */
export interface Work {
  isOver(): boolean;
  /** Works for about one slice: on this thread through `Driver.slice`, or on others. */
  advance(): Promise<unknown>;
  standing(): Standing;
  /** How many values it keeps, which is limited too. */
  distinctValues?(): number;
}

/** Work that pauses now and then. */
export type Pausing<Result> = Generator<void, Result, void>;

/** Runs every order of search: it slices the time, looks at the limits, reports progress and lets Ctrl-C in. */
export class Driver {
  #size = 1;

  constructor(
    readonly budget: Budget,
    /** The most units of work that one step is asked for. */
    readonly largestStep = 1,
  ) {}

  /** Gives the limit that ended the work, if one did. */
  async run(work: Work): Promise<StopReason | undefined> {
    while (!work.isOver()) {
      const exceeded = this.budget.exceeded(work.distinctValues?.() ?? 0);
      if (exceeded) return exceeded;
      await work.advance();
      if (work.isOver()) break;
      this.report(work.standing());
      await setImmediate();
    }
    return this.budget.runaway?.reason;
  }

  runThrough(work: Pausing<void>, standing: () => Standing): Promise<StopReason | undefined> {
    let isOver = false;
    const step = (): boolean => {
      isOver = work.next().done === true;
      return !isOver;
    };
    return this.run({ isOver: () => isOver, advance: () => this.slice(step), standing });
  }

  /**
   * Takes steps for one slice of time, or until one gives false. Each is told a size that should take a few
   * milliseconds. User code that runs away is terminated, and `budget.runaway` then says so.
   */
  async slice(step: (size: number) => boolean): Promise<void> {
    const steps = (): void => {
      const started = performance.now();
      for (let now = started, goesOn = true; goesOn && now - started < SLICE_MS; ) {
        goesOn = step(this.#size);
        const before = now;
        now = performance.now();
        this.#size = now - before > STEP_MS ? Math.ceil(this.#size / 2) : Math.min(this.#size * 2, this.largestStep);
      }
    };
    await this.budget.runSlice(() => watchingAmbient(steps));
  }

  report({ counts, queued = 0, soFar }: Standing): void {
    const progress = { ...counts, queued, seconds: this.budget.seconds };
    // It is not enumerable, so progress stays plain data that users can copy and send.
    this.budget.limits.onProgress?.(Object.defineProperty(progress, 'soFar', { value: soFar }));
  }

  /** For a search that waits on others: reports, and gives the limit that has passed, if one has. */
  poll(standing: Standing): StopReason | undefined {
    this.report(standing);
    return this.budget.exceeded(0);
  }

  /** Runs the closing check that the model is deterministic, and gives what it found. */
  audit(cache: { finalAudit(): void }): ModelError | undefined {
    try {
      if (!this.budget.runaway) cache.finalAudit();
    } catch (error) {
      if (error instanceof ModelError) return error;
      // A search that stopped early may have left a branch unrun.
      if (!(error instanceof ShapeChanged)) throw error;
    }
    return undefined;
  }
}
