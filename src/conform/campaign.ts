import { splitLabels } from '../model/chart-parts.js';
import type { Coverage } from '../search/result.js';
import { ModelError } from '../support/errors.js';
import type { Walk } from '../trace/narrate.js';
import type { Observation } from '../trace/types.js';
import { Goals } from './cover/goals.js';
import type { Edge, Route } from './cover/graph.js';
import type { Plan } from './cover/plan.js';
import { allFinished, type Driver, thrownAt } from './drive/drive.js';
import { type Failure, Shrinker } from './shrink.js';
import { isDeparture, symptomOf } from './symptom.js';

/** Words that are data would make a symptom of every step, and each costs hundreds of paths to shrink. */
const MOST_SYMPTOMS_OF_A_KIND = 5;

interface Finding {
  /** That of its path, among those dealt. */
  number: number;
  kind: string;
  shrinker: Shrinker;
}

const count = (counts: Map<string, number>, name: string): unknown => counts.set(name, (counts.get(name) ?? 0) + 1);

const failureAt = (route: Route, observations: Observation[], index: number): Failure => ({
  route: route.slice(0, index + 2),
  observations: observations.slice(0, index + 1),
});

/** Runs a plan's routes on the real system, and shrinks the first that diverges, or with `all` one for each symptom. */
export class Campaign {
  paths = 0;
  steps = 0;
  /** The steps up to the one at which an adapter failed. */
  brokenRoute: Route | undefined;
  #dealt = 0;
  /** By symptom. */
  readonly #findings = new Map<string, Finding>();
  readonly #tried: Goals;
  readonly #diverged = new Set<Edge>();
  readonly #threw = new Set<Edge>();
  readonly #counts = {
    actions: new Map<string, number>(),
    testPoints: new Map<string, number>(),
    labels: new Map<string, number>(),
  };

  constructor(
    readonly plan: Plan,
    readonly maxShrinks: number,
    readonly all = false,
  ) {
    this.#tried = new Goals(plan.covered.criterion);
    for (const { name } of plan.graph.interpreter.program.actions) this.#counts.actions.set(name, 0);
  }

  /** Counts over the steps that the real system followed. */
  get coverage(): Coverage {
    const { actions, testPoints, labels } = this.#counts;
    return {
      actions: Object.fromEntries(actions),
      testPoints: Object.fromEntries(testPoints),
      ...splitLabels(Object.fromEntries(labels)),
    };
  }

  get shrinkers(): Shrinker[] {
    return [...this.#findings.values()].sort((left, right) => left.number - right.number).map((it) => it.shrinker);
  }

  async run(drivers: Driver[]): Promise<void> {
    const isSample = this.plan.cover === 'sample';
    if (!this.all || isSample) {
      await this.#round(drivers, new Set(), this.all);
      return this.#shrink();
    }
    // First round the steps that diverge, so that what is found owes nothing to them. Then through them.
    for (const avoided of [this.#diverged, this.#threw]) {
      let known: number;
      do {
        known = avoided.size;
        await this.#round(drivers, avoided, avoided === this.#threw);
      } while (avoided.size > known);
      await this.#shrink();
      if (this.#diverged.size === 0) return;
    }
  }

  async #round(drivers: Driver[], avoided: ReadonlySet<Edge>, goesOn: boolean): Promise<void> {
    const routes = this.plan.routes(drivers[0].adapter, { avoided, met: this.#tried });
    // Leaving the loop ends the shared generator, and so the other drivers' loops.
    const work = async (driver: Driver): Promise<void> => {
      for await (const route of routes) {
        const number = this.#dealt++;
        // Each step must still lead where it did.
        for (const edge of route.slice(1)) this.plan.graph.transition(edge);
        const walk = this.plan.exact.walk(route);
        const observations = await this.#observe(driver, route, walk, goesOn);
        this.#tally(route, walk, observations);
        for (const index of observations.keys()) {
          if (isDeparture(observations, index)) this.#note(driver, number, failureAt(route, observations, index));
        }
        if (!this.all && this.#findings.size > 0) return;
      }
    };
    await allFinished(drivers.map(work));
  }

  #note(driver: Driver, number: number, failure: Failure): void {
    const { kind, name } = symptomOf(failure.observations.at(-1) as Observation);
    const key = this.all ? name : '';
    const known = this.#findings.get(key);
    const alike = [...this.#findings.values()].filter((finding) => finding.kind === kind);
    if (!known && alike.length >= MOST_SYMPTOMS_OF_A_KIND) return;
    // Whichever ends first, the earliest path is reported, so that the result does not depend on timing.
    if (known && (known.number <= number || known.shrinker.hasRun)) return;
    const goesOn = failure.observations.slice(0, -1).some(({ matches }) => !matches);
    const trial = async (route: Route): Promise<Failure | undefined> => {
      const { exact } = this.plan;
      for (const edge of route.slice(1)) exact.transition(edge);
      const observations = await this.#observe(driver, route, exact.walk(route), goesOn);
      const index = observations.findIndex(
        (seen, at) => isDeparture(observations, at) && (!this.all || symptomOf(seen).name === name),
      );
      return index < 0 ? undefined : failureAt(route, observations, index);
    };
    this.#findings.set(key, { number, kind, shrinker: new Shrinker(this.plan, failure, trial, this.maxShrinks) });
  }

  async #shrink(): Promise<void> {
    for (const [key, { shrinker }] of [...this.#findings].sort(([, left], [, right]) => left.number - right.number)) {
      if (shrinker.hasRun) continue;
      await shrinker.run();
      const { route, observations } = shrinker.first;
      const thrown = thrownAt(observations.at(-1) as Observation);
      if (!thrown || !shrinker.isFlaky) continue;
      this.#findings.delete(key);
      this.brokenRoute = route;
      const { cause, action } = thrown;
      throw new ModelError(`${thrown.message}. That did not repeat on the same path`, { cause, action });
    }
  }

  async #observe(driver: Driver, route: Route, walk: Walk, goesOn: boolean): Promise<Observation[]> {
    const observations: Observation[] = [];
    try {
      for await (const seen of driver.drive(this.plan.exact.interpreter, walk, goesOn)) observations.push(seen);
    } catch (error) {
      const isInStep = (error as { action?: string }).action !== undefined;
      this.brokenRoute ??= route.slice(0, isInStep ? observations.length + 2 : 1);
      throw error;
    }
    return observations;
  }

  #tally(route: Route, { transitions }: Walk, observations: Observation[]): void {
    this.paths++;
    this.steps += observations.length;
    this.#tried.addRoute(route.slice(0, observations.length + 1));
    this.plan.covered.add(undefined, route[0]);
    for (const [index, { action, matches, threw }] of observations.entries()) {
      const edge = route[index + 1];
      if (matches || (this.all && isDeparture(observations, index))) this.plan.covered.add(route[index], edge);
      if (threw !== undefined) this.#threw.add(edge);
      if (!matches) {
        this.#diverged.add(edge);
        continue;
      }
      count(this.#counts.actions, action);
      for (const { name } of transitions[index].events) count(this.#counts.testPoints, name);
      for (const label of transitions[index].labels) count(this.#counts.labels, label);
    }
  }
}
