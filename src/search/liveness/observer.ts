import { type Liveness, livenessOf } from '../../model/liveness.js';
import type { Program } from '../../model/program.js';
import { Driver, type Pausing } from '../driver.js';
import type { Budget } from '../limits.js';
import type { Finding, SearchOutcome } from '../outcome.js';
import type { Batch, Enlist, Section, Stage } from '../pipeline.js';
import type { Incomplete, StopReason } from '../result.js';
import { type ChunkSize, EdgeLog } from './edge-log.js';
import { FairComponents } from './fair-components.js';
import { Fairness } from './fairness.js';
import { type Initial, type Numbering, numberTargets, StateGraph } from './graph.js';
import { LassoFinder, type Obligation } from './lasso-finder.js';

/** After these there is time and memory left, and a loop in the part that was searched is a real one. */
const SHAPING_LIMITS: readonly StopReason[] = ['max-states', 'max-depth'];

function obligationOf({ truths, initials, expanded }: StateGraph, { kind, goal, premise }: Liveness): Obligation {
  let due = premise === undefined ? undefined : truths.get(premise);
  if (kind === 'eventually') {
    due = new Uint8Array(expanded);
    for (const state of initials.keys()) due[state] = 1;
  }
  return { goal: truths.get(goal) as Uint8Array, fallsDue: (state) => !due || due[state] === 1 };
}

/** Keeps the graph of a breadth-first search, and then looks in it for fair paths that never meet their goal. */
export class LivenessObserver implements Stage {
  readonly #properties: Liveness[];
  readonly #log: EdgeLog;
  #initials: Initial[] = [];

  constructor(
    readonly program: Program,
    readonly budget: Budget,
    readonly all: boolean,
  ) {
    this.#properties = livenessOf(program);
    const predicates = this.#properties.flatMap(({ goal, premise }) => [goal, premise ?? goal]);
    this.#log = new EdgeLog(program.actions.length, [...new Set(predicates)]);
  }

  seeded(...initial: Initial): void {
    this.#initials.push(initial);
  }

  inspect(batch: Batch): void {
    this.#log.label(batch);
  }

  record(batch: Batch): void {
    this.#log.add(batch);
  }

  export(): Section[] {
    return [{ head: this.#initials }, ...this.#log.export()];
  }

  merge({ head, body }: Section<Initial[] | ChunkSize>): void {
    if (Array.isArray(head)) this.#initials = this.#initials.concat(head);
    else this.#log.merge(head, body as Uint8Array);
  }

  assist(numbering: Numbering): void {
    Array.from(numberTargets(numbering));
  }

  async finish(outcome: SearchOutcome, enlist: Enlist): Promise<SearchOutcome> {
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
    this.#log.close();
    const bytes = StateGraph.bytesFor(this.#log, FairComponents.BYTES_PER_STATE + LassoFinder.BYTES_PER_STATE);
    if (!this.budget.canAllocate(bytes)) return unfinished(this.budget.describe('max-memory'));
    const graph = new StateGraph(this.#log);
    const drive = (work: Pausing<void>) => new Driver(this.budget).runThrough(work, () => ({ counts }));
    const helping: Promise<unknown>[] = [];
    let stopped = await drive(this.#build(graph, (task) => helping.push(enlist(task))));
    await Promise.all(helping);
    stopped ??= await drive(this.#search(graph, findings));
    if (stopped) return unfinished(this.budget.describe(stopped));
    if (counts.cutStates && !cut) {
      const isOpen = this.#properties.some(({ check }) => !findings.some((finding) => finding.check === check));
      const message = 'no fair loop lies within the constraint, but one may pass through the states that it cut';
      if (isOpen) return { ...outcome, findings, cut: { reason: 'constraint', message } };
    }
    return { ...outcome, findings, warnings: [...(outcome.warnings ?? []), ...(cut ? [] : this.#vacuities(graph))] };
  }

  *#build(graph: StateGraph, share: (numbering: Numbering) => void): Pausing<void> {
    const numbering = yield* graph.fill(this.#log.chunks.splice(0), this.#initials);
    share(numbering);
    yield* numberTargets(numbering);
  }

  *#search(graph: StateGraph, findings: Finding[]): Pausing<void> {
    const fairness = new Fairness(this.program, graph);
    for (const property of this.#properties) {
      const obligation = obligationOf(graph, property);
      const components = new FairComponents(graph, fairness, obligation.goal);
      yield* components.search(obligation.fallsDue);
      if (components.found === 0) continue;
      const lasso = yield* new LassoFinder(graph, fairness, components.labels).find(obligation);
      findings.push({ check: property.check, ...lasso, shortest: lasso.route.ordinals.length === 0 });
      if (!this.all) return;
    }
  }

  #vacuities({ truths }: StateGraph): string[] {
    return this.#properties
      .filter(({ premise }) => premise !== undefined && !truths.get(premise)?.includes(1))
      .map(({ name }) => `the premise of "${name}" never holds, so it checks nothing`);
  }
}
