import { StateSpace } from '../../../cache/state-space.js';
import type { Tuning } from '../../../cache/tuning.js';
import type { Interpreter } from '../../../execute/interpreter.js';
import type { ShapeChanged } from '../../../execute/slots/shape.js';
import { type Budget, GrowthWatch } from '../../limits.js';
import { StateJudge } from '../../observe/state-judge.js';
import { Tally } from '../../observe/tally.js';
import type { Finding } from '../../outcome.js';
import type { Counts, Reduction, StopReason } from '../../result.js';
import type { Route } from '../../store/parent-links.js';
import { ConflictCounts } from './conflict-counts.js';
import { Dependencies } from './dependencies.js';
import { Expansion } from './expansion.js';
import type { Run } from './footprint.js';
import { RunCache } from './run-cache.js';

const LONGEST_AUDIT_GAP = 8192;

/** One pass over the space, from the initial states. */
export interface Round {
  readonly method: Reduction['method'];
  /** States found but not yet done with. */
  readonly queued: number;
  /** Does a little work. It gives itself, or another round that must replace it, or nothing at the end. */
  step(): Round | undefined;
  /** The way to the state whose user code is running. */
  route(): Route;
}

export interface Start {
  initial: number;
  vector: Int32Array;
  high: number;
  low: number;
}

/** All that depends on how the state is cut into slots. */
class Knowledge {
  readonly dependencies: Dependencies;
  readonly cache: RunCache;
  readonly growth: GrowthWatch;

  constructor(readonly space: StateSpace) {
    this.dependencies = new Dependencies(space.interpreter.runner.routines.count);
    this.cache = new RunCache(space, (footprint) => this.dependencies.add(footprint));
    this.growth = new GrowthWatch(space.layout);
  }
}

/** What one round counts. */
class Figures {
  readonly counts: Counts = { states: 0, transitions: 0, depth: 0, terminalStates: 0 };
  readonly tally: Tally;
  readonly conflicts: ConflictCounts;
  /** Enabled transitions that were not taken. */
  pruned = 0;
  /** Paths that were given up because every transition was asleep. */
  blocked = 0;

  constructor(space: StateSpace) {
    this.tally = new Tally(space.effectsTable);
    this.conflicts = new ConflictCounts(space.layout);
  }
}

/** What the rounds of a search share. Every state that any round meets is reachable, so its findings stand. */
export class ReductionContext {
  known: Knowledge;
  figures: Figures;
  judge: StateJudge;
  round = undefined as unknown as Round;
  cut: StopReason | undefined = undefined;
  /** Why the method is not the first choice. */
  note: string | undefined = undefined;
  /** Set when there is no point in going on. */
  halted = false;
  /** States expanded, in all rounds. */
  visits = 0;
  readonly expansion: Expansion;
  readonly findings = new Map<number, Finding>();
  /** The `sometimes` properties that some state satisfied. */
  readonly witnessed = new Set<number>();
  /** The routines of the `always` properties, and of the `sometimes` properties that are still unmet. */
  watched: readonly number[];
  #auditAt = 0;

  constructor(
    readonly interpreter: Interpreter,
    readonly budget: Budget,
    readonly options: { all?: boolean; tuning?: Tuning },
  ) {
    const { program, runner, starts } = interpreter;
    this.known = new Knowledge(
      StateSpace.of(interpreter, { ...options.tuning, exactFootprints: true, fallback: 'never' }),
    );
    this.figures = new Figures(this.known.space);
    this.judge = this.#newJudge();
    this.expansion = new Expansion(runner.routines.count);
    this.watched = program.properties.flatMap(({ kind }, index) =>
      kind === 'always' || kind === 'sometimes' ? runner.routines.ofProperty(index) : [],
    );
    starts.forEach(({ reports }, initial) => {
      for (const { check } of reports) this.#found(check, () => ({ initial, ordinals: [] }));
    });
  }

  /** Starts the counts afresh, and gives the distinct initial states. */
  begin(): Start[] {
    const { layout } = this.known.space;
    this.figures = new Figures(this.known.space);
    this.judge = this.#newJudge();
    this.cut = undefined;
    const seen = new Set<unknown>();
    return this.interpreter.starts.flatMap(({ state }, initial) => {
      if (seen.has(state)) return [];
      seen.add(state);
      const vector = layout.encode(state);
      const [high, low] = layout.fingerprint(vector);
      return { initial, vector, high, low };
    });
  }

  widen(change: ShapeChanged): void {
    this.known = new Knowledge(this.known.space.widened(change));
  }

  halt(reason: StopReason): void {
    this.cut = reason;
    this.halted = true;
  }

  /** Judges a state's properties, and starts `expansion` with their runs. */
  judgeState(states: Int32Array, base: number): void {
    const { cache } = this.known;
    const { runs, first, limit } = this.expansion;
    cache.trim();
    let count = 0;
    for (const routine of this.watched) {
      first[routine] = count;
      count = cache.collect(routine, states, base, runs, count);
      limit[routine] = count;
      this.observe(runs[count - 1], this.#currentRoute);
    }
    this.expansion.propertyCount = count;
  }

  /** Completes `expansion` with the actions' runs, and judges the state if it is terminal. */
  expand(states: Int32Array, base: number): void {
    const { expansion, figures } = this;
    const { runs, first, limit, transitions, weights } = expansion;
    const { cache, space } = this.known;
    const { actionCount } = this.interpreter.runner.routines;
    let count = expansion.propertyCount;
    let enabled = 0;
    for (let action = 0; action < actionCount; action++) {
      const before = enabled;
      first[action] = count;
      limit[action] = cache.collect(action, states, base, runs, count);
      for (; count < limit[action]; count++) if (runs[count].note >= 0) transitions[enabled++] = runs[count];
      weights[action] = enabled - before;
    }
    expansion.transitionCount = enabled;
    figures.conflicts.add(expansion);
    if (this.visits++ >= this.#auditAt) this.#audit(states, base);
    if (enabled > 0) return;
    figures.counts.terminalStates++;
    this.judge.judgeTerminal(space, states, base, 0);
  }

  /** Whether there is still a reason to run a routine. */
  wants(routine: number): boolean {
    return !this.halted && !this.witnessed.has(routine - this.interpreter.runner.routines.actionCount);
  }

  /** Takes in a property's answer in some reachable state. */
  observe({ routine, note }: Run, route: () => Route): void {
    const { program, runner } = this.interpreter;
    const index = routine - runner.routines.actionCount;
    const property = program.properties[index];
    if (property.kind === 'always') {
      if (note < 0) this.#found(program.checks.indexOf(property), route);
    } else if (note >= 0) {
      this.witnessed.add(index);
      this.watched = this.watched.filter((other) => other !== routine);
      this.expansion.limit[routine] = 0;
    }
  }

  /** Counts a transition of the current state, and takes in what it violates. */
  take({ note }: Run, ordinal: number): void {
    this.figures.counts.transitions++;
    this.figures.tally.add(note);
    for (const check of this.known.space.effectsTable.list[note].violated) {
      this.#found(check, () => {
        const { initial, ordinals } = this.round.route();
        return { initial, ordinals: [...ordinals, ordinal] };
      });
    }
  }

  /** Fires `path_end(model, true)`. */
  cutPath(states: Int32Array, base: number): void {
    if (this.judge.hooksPathEnd) this.judge.cutPath(this.known.space, states, base);
  }

  readonly #currentRoute = (): Route => this.round.route();

  #newJudge(): StateJudge {
    return new StateJudge(this.interpreter, this.figures.tally, (check) => this.#found(check, this.#currentRoute));
  }

  #found(check: number, route: () => Route): void {
    if (!this.findings.has(check)) this.findings.set(check, { check, route: route(), shortest: false });
    if (!this.options.all) this.halted = true;
  }

  /** Every early state is run again by user code, and ever fewer of the later ones. */
  #audit(states: Int32Array, base: number): void {
    this.#auditAt = this.visits + Math.min(this.visits >>> 3, LONGEST_AUDIT_GAP);
    const { transitionCache } = this.known.space;
    const { actionCount } = this.interpreter.runner.routines;
    for (let action = 0; action < actionCount; action++) transitionCache.audit(action, states, base);
    for (const routine of this.watched) transitionCache.audit(routine, states, base);
  }
}
