import { StateSpace } from '../../cache/state-space.js';
import { Interpreter } from '../../execute/interpreter.js';
import { ShapeChanged } from '../../execute/slots/shape.js';
import type { Program } from '../../model/program.js';
import { ModelError } from '../../support/errors.js';
import { Driver } from '../driver.js';
import type { Budget } from '../limits.js';
import { StateJudge } from '../observe/state-judge.js';
import { Tally } from '../observe/tally.js';
import type { SearchPlan } from '../plan.js';
import { type PortableError, portable } from '../portable-error.js';
import { ActionFilter } from '../reduce/strategy.js';
import type { Counts, StopReason } from '../result.js';
import { DistinctCount } from './distinct-count.js';
import { OwedGoals } from './owed-goals.js';
import type { WalkFailure, WalkFinding, WalkReport } from './report.js';
import { Rng } from './rng.js';
import { Sampler } from './sampler.js';
import { Trail } from './trail.js';

/** Once the walks have met this many new values, all that was learnt is forgotten, which bounds the memory. */
const MOST_NEW_VALUES = 50_000;

/** What the walks of one range have shown so far. */
class Range {
  readonly tally: Tally;
  readonly judge: StateJudge;
  readonly findings = new Map<number, WalkFinding>();
  readonly states = new DistinctCount();
  readonly terminalStates = new DistinctCount();
  readonly sums = { walks: 0, tooDeep: 0, steps: 0, longest: 0 };

  constructor(
    readonly from: number,
    readonly to: number,
    { interpreter, effectsTable }: StateSpace,
    onViolation: (check: number) => void,
  ) {
    this.tally = new Tally(effectsTable);
    this.judge = new StateJudge(interpreter, this.tally, onViolation);
  }

  get counts(): Counts {
    const [states, terminalStates] = [this.states.estimate, this.terminalStates.estimate];
    return { states, transitions: this.sums.steps, depth: this.sums.longest, terminalStates };
  }
}

/** Each walk depends only on the seed and its number, so ranges can run anywhere. What one teaches serves the next. */
export class Walker {
  #sampler: Sampler;
  readonly #valueLimit: number;
  readonly #filter: ActionFilter | undefined;
  readonly #goals: OwedGoals;
  readonly #driver: Driver;
  #range!: Range;
  // The walk under way, if any.
  #trail: Trail | undefined = undefined;
  #rng!: Rng;
  #vector: Int32Array = new Int32Array(0);

  constructor(
    readonly program: Program,
    readonly budget: Budget,
    readonly plan: SearchPlan,
  ) {
    const interpreter = new Interpreter(program);
    this.#valueLimit = interpreter.store.size + MOST_NEW_VALUES;
    this.#sampler = new Sampler(StateSpace.of(interpreter, plan.tuning));
    this.#filter = plan.strategy === undefined ? undefined : new ActionFilter(program, plan.strategy);
    this.#driver = new Driver(budget);
    this.#goals = new OwedGoals(program);
  }

  /** Runs walks `from` up to `to`. `overall` makes the run's counts of the range's. One range ends before the next starts. */
  async run(from: number, to: number, overall = (counts: Counts) => counts): Promise<WalkReport> {
    const range = new Range(from, to, this.#space, (check) => this.#found(check));
    this.#range = range;
    this.#trail = undefined;
    this.#filter?.dropped.clear();
    let cut: StopReason | undefined;
    let failure: WalkFailure | undefined;
    try {
      cut = await this.#driver.run({
        isOver: () => this.#isOver(),
        advance: () => {
          if (this.#isFull()) this.#forget();
          return this.#driver.slice(() => this.#advance());
        },
        standing: () => ({ counts: overall(range.counts) }),
        distinctValues: () => this.#space.interpreter.store.size,
      });
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      // The state was being judged further only for the sake of other invariants.
      if (!this.#hasAnswer()) failure = this.#failure(error);
    }
    return {
      ...range.sums,
      states: range.states.export(),
      terminalStates: range.terminalStates.export(),
      findings: [...range.findings.values()],
      effects: range.tally.export(),
      witnessed: [...range.judge.witnessed],
      blind: range.judge.blindProperties(this.#space),
      untaken: [...(this.#filter?.dropped ?? [])],
      cut: cut && this.budget.describe(cut),
      failure,
    };
  }

  /** The closing check that the model is deterministic, for after the last range. */
  audit(): PortableError | undefined {
    const error = this.#driver.audit(this.#sampler);
    return error && portable(error);
  }

  get #space(): StateSpace {
    return this.#sampler.space;
  }

  #hasAnswer(): boolean {
    return this.#range.findings.size > 0 && !this.plan.all;
  }

  #isOver(): boolean {
    return this.#hasAnswer() || (!this.#trail && this.#range.from + this.#range.sums.walks >= this.#range.to);
  }

  /** Between two walks, nothing that was learnt is needed. */
  #isFull(): boolean {
    return !this.#trail && this.#space.interpreter.store.size > this.#valueLimit;
  }

  #forget(): void {
    this.#sampler.finalAudit();
    this.#sampler = new Sampler(
      StateSpace.of(new Interpreter(this.program), this.plan.tuning, this.#space.effectsTable),
    );
  }

  #advance(): boolean {
    try {
      if (!this.#trail) this.#begin();
      else if (!this.#step(this.#trail)) this.#trail = undefined;
    } catch (error) {
      if (!(error instanceof ShapeChanged)) throw error;
      const state = this.#space.layout.decode(this.#vector);
      this.#sampler = new Sampler(this.#space.widened(error));
      this.#rng.used = 0;
      this.#vector = this.#space.layout.encode(state);
    }
    return !this.#isOver() && !this.#isFull();
  }

  #begin(): void {
    const { interpreter, layout } = this.#space;
    this.#rng = new Rng(`${this.#range.from + this.#range.sums.walks++}:${this.plan.sample?.seed}`);
    this.#trail = new Trail(this.#rng.below(interpreter.starts.length));
    const { state, reports } = interpreter.starts[this.#trail.initial];
    this.#goals.begin();
    this.#vector = layout.encode(state);
    this.#arrive();
    for (const { check } of reports) this.#found(check);
  }

  #arrive(): void {
    this.#count(this.#range.states);
    this.#rng.beginStep();
  }

  #count(states: DistinctCount): void {
    const [high, low] = this.#space.layout.fingerprint(this.#vector);
    states.add(high, low);
  }

  /** Judges the current state and leaves it; false if the walk ends here. Nothing is counted before a new shape shows. */
  #step(trail: Trail): boolean {
    const sampler = this.#sampler;
    const { space } = sampler;
    const { judge, sums, tally } = this.#range;
    judge.judge(space, this.#vector, 0, 1, () => 0);
    if (this.#hasAnswer()) return false;
    if (space.isCut(this.#vector, 0)) return false;
    this.#goals.visit(space, this.#vector);
    if (!sampler.findAny(this.#vector, this.#rng)) {
      this.#count(this.#range.terminalStates);
      judge.judgeTerminal(space, this.#vector, 0, 0);
      for (const check of this.#goals.checks) this.#found(check, trail.length);
      return false;
    }
    if (trail.length >= (this.plan.limits.maxDepth as number)) {
      sums.tooDeep++;
      return false;
    }
    if (this.#filter && !this.#findKept(this.#filter)) return false;
    sampler.applyTo(this.#vector);
    trail.add(sampler.action, sampler.picks);
    this.#arrive();
    tally.add(sampler.effects);
    sums.steps++;
    sums.longest = Math.max(sums.longest, trail.length);
    for (const check of space.effectsTable.list[sampler.effects].violated) this.#found(check);
    return true;
  }

  /** A strategy must be told all the enabled actions, and one branch of each shows that. */
  #findKept(filter: ActionFilter): boolean {
    const find = (action: number): boolean => this.#sampler.find(action, this.#vector, this.#rng);
    const kept = filter.keep(this.#space, this.#vector, 0, [...this.program.actions.keys()].filter(find));
    return kept.length > 0 && find(kept[this.#rng.below(kept.length)]);
  }

  #found(check: number, loop?: number): void {
    if (this.#range.findings.has(check)) return;
    const trail = this.#trail as Trail;
    const { route, error } = trail.toRoute(this.#space.interpreter);
    const failure = error && { error: portable(error), route };
    this.#range.findings.set(check, { check, route, shortest: trail.length === 0, loop, failure });
  }

  #failure(error: ModelError): WalkFailure {
    const way = this.#trail?.toRoute(this.#space.interpreter);
    return { error: portable(way?.error ?? error), route: way?.route };
  }
}
