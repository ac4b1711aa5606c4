import { type Liveness, livenessOf } from '../../model/liveness.js';
import type { Program } from '../../model/program.js';
import { type Budget, SLICE_MS } from '../limits.js';
import type { Finding, SearchOutcome } from '../outcome.js';
import type { Batch, Stage } from '../pipeline.js';
import type { Counts, Incomplete, StopReason } from '../result.js';
import { FairComponents, type Pausing } from './fair-components.js';
import { Fairness } from './fairness.js';
import { StateGraph } from './graph.js';
import { LassoFinder, type Obligation } from './lasso-finder.js';

/** After these there is time and memory left, and a loop in the part that was searched is a real one. */
const SHAPING_LIMITS: readonly StopReason[] = ['max-states', 'max-depth'];

/** Keeps the graph of a breadth-first search, and then looks in it for fair paths that never meet their goal. */
export class LivenessObserver implements Stage {
  readonly #properties: Liveness[];
  readonly #graph: StateGraph;

  constructor(
    readonly program: Program,
    readonly budget: Budget,
    readonly all: boolean,
  ) {
    this.#properties = livenessOf(program);
    const predicates = this.#properties.flatMap(({ goal, premise }) => [goal, premise ?? goal]);
    this.#graph = new StateGraph(program.actions.length, predicates);
  }

  seeded(high: number, low: number, initial: number): void {
    this.#graph.addInitial(high, low, initial);
  }

  inspect(batch: Batch): void {
    this.#graph.label(batch);
  }

  bytesToRecord(batch: Batch): number {
    return this.#graph.bytesToAdd(batch);
  }

  record(batch: Batch, fresh: Int32Array, count: number): void {
    this.#graph.add(batch, fresh, count);
  }

  async finish(outcome: SearchOutcome): Promise<SearchOutcome> {
    const { failure, cut, counts } = outcome;
    if (failure || (outcome.findings.length > 0 && !this.all)) return outcome;
    const findings = [...outcome.findings];
    const unfinished = (why: Incomplete): SearchOutcome => ({
      ...outcome,
      findings,
      complete: false,
      cut: { ...why, message: `${why.message}, before liveness was checked` },
    });
    if (cut && !SHAPING_LIMITS.includes(cut.reason)) return unfinished(cut);
    const bytes = this.#graph.expanded * (FairComponents.BYTES_PER_STATE + LassoFinder.BYTES_PER_STATE);
    const stopped = this.budget.canAllocate(bytes) ? await this.#drive(this.#search(findings), counts) : 'max-memory';
    if (stopped) return unfinished(this.budget.describe(stopped));
    return { ...outcome, findings, warnings: [...(outcome.warnings ?? []), ...(cut ? [] : this.#vacuities())] };
  }

  async #drive(work: Pausing<void>, counts: Counts): Promise<StopReason | undefined> {
    for (let started = performance.now(); !work.next().done; ) {
      if (performance.now() - started < SLICE_MS) continue;
      await this.budget.breathe(counts, 0);
      const exceeded = this.budget.exceeded(0);
      if (exceeded) return exceeded;
      started = performance.now();
    }
    return undefined;
  }

  *#search(findings: Finding[]): Pausing<void> {
    const graph = this.#graph;
    const fairness = new Fairness(this.program, graph);
    for (const property of this.#properties) {
      const obligation = this.#obligationOf(property);
      const components = new FairComponents(graph, fairness, obligation.goal);
      yield* components.search(obligation.fallsDue);
      if (components.found === 0) continue;
      const lasso = yield* new LassoFinder(graph, fairness, components.labels).find(obligation);
      findings.push({ check: property.check, ...lasso, shortest: lasso.route.ordinals.length === 0 });
      if (!this.all) return;
    }
  }

  #truthsOf(property: number): Uint8Array {
    return this.#graph.truths.get(property) as Uint8Array;
  }

  #obligationOf({ kind, goal, premise }: Liveness): Obligation {
    const premises = premise === undefined ? undefined : this.#truthsOf(premise);
    const limit = kind === 'eventually' ? this.#graph.initials.length : Infinity;
    return { goal: this.#truthsOf(goal), fallsDue: (state) => (premises ? premises[state] === 1 : state < limit) };
  }

  #vacuities(): string[] {
    return this.#properties
      .filter(({ premise }) => premise !== undefined && !this.#truthsOf(premise).includes(1))
      .map(({ name }) => `the premise of "${name}" never holds, so it checks nothing`);
  }
}
