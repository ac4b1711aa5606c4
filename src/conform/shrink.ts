import { setImmediate } from 'node:timers/promises';
import { locationOfThrow } from '../support/location.js';
import { narrate } from '../trace/narrate.js';
import type { Observation } from '../trace/types.js';
import type { Route } from './cover/graph.js';
import type { Plan } from './cover/plan.js';
import { CONFORMANCE, type Divergence, describeDeparture } from './drive/divergence.js';
import { thrownAt } from './drive/drive.js';
import { Simplifier } from './simpler.js';
import { symptomOf } from './symptom.js';

/** A route that ends with the step at which the real system diverged. */
export interface Failure {
  route: Route;
  observations: Observation[];
}

/** Runs a route of the plan's exact graph on the real system. */
export type Trial = (route: Route) => Promise<Failure | undefined>;

const REPEATS = 2;

const keyOf = (route: Route): string => route.map(({ id }) => id).join();

/** Shorter, or else earlier in the model's own order. */
function isSimpler(route: Route, than: Route): boolean {
  if (route.length !== than.length) return route.length < than.length;
  const index = route.findIndex((edge, at) => edge !== than[at]);
  return index >= 0 && route[index].id < than[index].id;
}

/** Holds the simplest failure so far, so that it outlasts an error or an interruption. */
export class Shrinker {
  hasRun = false;
  #best: Failure;
  /** Of the runs of the first failure, how many diverged, if not all. */
  #flakyRuns: number | undefined;
  #shortest = false;
  #trialsLeft: number;
  readonly #tried = new Set<string>();
  readonly #simplifier: Simplifier;

  constructor(
    readonly plan: Plan,
    readonly first: Failure,
    readonly trial: Trial,
    maxTrials: number,
  ) {
    this.#best = first;
    this.#trialsLeft = maxTrials;
    this.#simplifier = new Simplifier(plan.exact);
  }

  get isFlaky(): boolean {
    return this.#flakyRuns !== undefined;
  }

  async run(): Promise<void> {
    this.hasRun = true;
    const route = this.plan.exact.adopt(this.first.route);
    this.#best = { ...this.first, route };
    let diverged = 1;
    for (let repeat = 0; repeat < REPEATS; repeat++) if (await this.trial(route)) diverged++;
    if (diverged <= REPEATS) this.#flakyRuns = diverged;
    else while (this.#mayGoOn() && ((await this.#tryEach(this.#candidates())) || (await this.#tryAllShorter())));
  }

  divergence(): Divergence {
    const { route, observations } = this.#best;
    const { exact } = this.plan;
    const last = observations[observations.length - 1];
    const isBehind = observations.some((seen) => seen !== last && !seen.matches);
    const departure: Observation = isBehind ? { ...last, behind: true } : last;
    const location = locationOfThrow(thrownAt(last)?.cause);
    const flaky = this.isFlaky;
    const doubt = flaky ? `flaky, in ${this.#flakyRuns} of ${REPEATS + 1} runs, ` : '';
    return {
      invariant: CONFORMANCE,
      message: doubt + describeDeparture(departure),
      ...narrate(exact.interpreter, exact.walk(route)),
      shortest: this.#shortest,
      observations,
      departure,
      flaky,
      shrunkFrom: this.first.observations.length,
      symptom: symptomOf(last).name,
      ...(location && { location }),
    };
  }

  #candidates(): Iterable<Route> {
    return this.#simplifier.candidates(this.#best.route);
  }

  #mayGoOn(): boolean {
    return this.#trialsLeft > 0 && this.plan.budget.seconds < (this.plan.options.maxTime ?? Infinity);
  }

  /** Stops at the first route that fails more simply, and says whether one did. */
  async #tryEach(routes: Iterable<Route>): Promise<boolean> {
    for (const route of routes) {
      if (!isSimpler(route, this.#best.route) || this.#tried.has(keyOf(route))) continue;
      if (!this.#mayGoOn()) break;
      this.#tried.add(keyOf(route));
      if (!this.plan.refusals.allows(() => route)) continue;
      this.#trialsLeft--;
      await setImmediate();
      const failure = await this.trial(route);
      // One that failed by chance would be no use to whoever replays it.
      const again = failure && (await this.trial(failure.route));
      if (!again) continue;
      this.#best = again;
      return true;
    }
    return false;
  }

  /** Where the trials that are left suffice, this finds a shortest failure or shows that the best is one. */
  async #tryAllShorter(): Promise<boolean> {
    const longest = this.#best.observations.length - 1;
    const routes = longest > 0 ? this.#simplifier.allRoutes(longest, this.#trialsLeft - 1) : [];
    if (!routes) return false;
    if (await this.#tryEach(routes)) return true;
    this.#shortest = this.#mayGoOn() && routes.every((route) => this.plan.refusals.allows(() => route));
    return false;
  }
}
