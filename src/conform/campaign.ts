import type { Coverage } from '../search/result.js';
import type { Walk } from '../trace/narrate.js';
import type { Route } from './cover/graph.js';
import type { Plan } from './cover/plan.js';
import { allFinished, type Driver, type Observation } from './drive/drive.js';
import { type Failure, Shrinker } from './shrink.js';

const count = (counts: Map<string, number>, name: string): unknown => counts.set(name, (counts.get(name) ?? 0) + 1);

/** Runs a plan's routes on the real system, up to the first that diverges, and shrinks that one. */
export class Campaign {
  paths = 0;
  steps = 0;
  shrinker: Shrinker | undefined;
  /** The steps up to the one at which an adapter threw. */
  brokenRoute: Route | undefined;
  readonly #counts = {
    actions: new Map<string, number>(),
    testPoints: new Map<string, number>(),
    labels: new Map<string, number>(),
  };

  constructor(
    readonly plan: Plan,
    readonly maxShrinks: number,
  ) {
    for (const { name } of plan.graph.interpreter.program.actions) this.#counts.actions.set(name, 0);
  }

  /** Counts over the steps that the real system followed. */
  get coverage(): Coverage {
    const { actions, testPoints, labels } = this.#counts;
    return {
      actions: Object.fromEntries(actions),
      testPoints: Object.fromEntries(testPoints),
      labels: Object.fromEntries(labels),
    };
  }

  async run(drivers: Driver[]): Promise<void> {
    const routes = this.plan.routes(drivers[0].adapter);
    let dealt = 0;
    let earliest = Infinity;
    // Leaving the loop ends the shared generator, and so the other drivers' loops.
    const work = async (driver: Driver): Promise<void> => {
      for await (const route of routes) {
        const number = dealt++;
        const failure = await this.#trial(driver, route, true);
        if (!failure) continue;
        // Whichever ends first, the earliest path is reported, so that the result does not depend on timing.
        if (number < earliest) {
          earliest = number;
          this.shrinker = new Shrinker(this.plan, failure, (other) => this.#trial(driver, other), this.maxShrinks);
        }
        return;
      }
    };
    await allFinished(drivers.map(work));
    await this.shrinker?.run();
  }

  async #trial(driver: Driver, route: Route, isPlanned = false): Promise<Failure | undefined> {
    const { graph, exact } = this.plan;
    // Each step must still lead where it did.
    for (const edge of route.slice(1)) (isPlanned ? graph : exact).transition(edge);
    const walk = exact.walk(route);
    const observations: Observation[] = [];
    try {
      for await (const observation of driver.drive(exact.interpreter, walk)) observations.push(observation);
    } catch (error) {
      const isInStep = (error as { action?: string }).action !== undefined;
      this.brokenRoute ??= route.slice(0, isInStep ? observations.length + 2 : 1);
      throw error;
    }
    if (isPlanned) this.#tally(route, walk, observations);
    return observations.at(-1)?.matches === false
      ? { route: route.slice(0, observations.length + 1), observations }
      : undefined;
  }

  #tally(route: Route, { transitions }: Walk, observations: Observation[]): void {
    const followed = observations.filter(({ matches }) => matches);
    this.paths++;
    this.steps += observations.length;
    this.plan.covered.addRoute(route.slice(0, followed.length + 1));
    followed.forEach(({ action }, index) => {
      count(this.#counts.actions, action);
      for (const { name } of transitions[index].events) count(this.#counts.testPoints, name);
      for (const label of transitions[index].labels) count(this.#counts.labels, label);
    });
  }
}
