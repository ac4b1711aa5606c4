import { ALL_ACTIONS } from '../../../cache/audit-schedule.js';
import { StateSpace } from '../../../cache/state-space.js';
import type { Tuning } from '../../../cache/tuning.js';
import type { Interpreter } from '../../../execute/interpreter.js';
import type { ShapeChanged } from '../../../execute/slots/shape.js';
import type { Budget } from '../../limits.js';
import { noCounts } from '../../observe/findings.js';
import { GrowthWatch } from '../../observe/growth-watch.js';
import { StateJudge } from '../../observe/state-judge.js';
import { Tally } from '../../observe/tally.js';
import type { Finding } from '../../outcome.js';
import type { Reduction, StopReason } from '../../result.js';
import type { Route } from '../../store/parent-links.js';
import { ConflictCounts } from './conflict-counts.js';
import { Expansion } from './expansion.js';
import type { Run } from './footprint.js';
import { RunIndex, type SearchKind } from './run-index.js';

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

/** What the rounds of a search share. Every state that any round meets is reachable, so its findings stand. */
export class ReductionContext {
  // These depend on how the state is split into slots.
  space: StateSpace;
  runs: RunIndex;
  growth: GrowthWatch;
  // These start afresh with each round.
  round = undefined as unknown as Round;
  counts = noCounts();
  readonly tally: Tally;
  conflicts: ConflictCounts;
  /** Enabled transitions that were not taken. */
  pruned = 0;
  /** Paths that were given up because every transition was asleep. */
  blocked = 0;
  limitReached: StopReason | undefined = undefined;

  /** Why the method is not the first choice. */
  fallbackReason: string | undefined = undefined;
  /** Set when there is no point in going on. */
  halted = false;
  /** States expanded, in all rounds. */
  visits = 0;
  readonly judge: StateJudge;
  readonly expansion: Expansion;
  readonly findings = new Map<number, Finding>();
  readonly witnesses: Finding[] = [];

  constructor(
    readonly interpreter: Interpreter,
    readonly budget: Budget,
    readonly options: { all?: boolean; witnesses?: boolean; tuning?: Tuning },
    readonly kind: SearchKind,
  ) {
    this.space = StateSpace.of(interpreter, { ...options.tuning, exactFootprints: true, fallback: 'never' });
    this.runs = new RunIndex(this.space, kind);
    this.growth = new GrowthWatch(this.space.layout);
    this.conflicts = new ConflictCounts(this.space.layout);
    this.tally = new Tally(this.space.effectsTable);
    this.judge = new StateJudge(
      interpreter,
      this.tally,
      (check) => this.#found(check, () => this.round.route()),
      (check) => options.witnesses && this.witnesses.push({ check, route: this.round.route(), shortest: false }),
    );
    this.expansion = new Expansion(interpreter.runner.routines.count);
    interpreter.starts.forEach(({ reports }, initial) => {
      for (const { check } of reports) this.#found(check, () => ({ initial, ordinals: [] }));
    });
  }

  /** Starts the counts afresh, and gives the distinct initial states. */
  begin(): Start[] {
    const { layout } = this.space;
    this.counts = noCounts();
    this.tally.cover().fill(0);
    this.conflicts = new ConflictCounts(layout);
    this.pruned = 0;
    this.blocked = 0;
    this.limitReached = undefined;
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
    this.space = this.space.widened(change);
    this.runs = new RunIndex(this.space, this.kind);
    this.growth = new GrowthWatch(this.space.layout);
  }

  halt(reason: StopReason): void {
    this.limitReached = reason;
    this.halted = true;
  }

  /** Judges a state's properties, and starts `expansion` with their runs. */
  judgeState(states: Int32Array, base: number): void {
    const { runs, first, limit } = this.expansion;
    this.runs.trim();
    let count = 0;
    for (const routine of this.judge.routines) {
      first[routine] = count;
      count = this.runs.collect(routine, states, base, runs, count);
      this.judge.accept(routine, runs[count - 1].effects >= 0, 0);
      limit[routine] = this.wants(routine) ? count : 0;
      this.space.visit(routine, states, base);
    }
    this.expansion.propertyCount = count;
  }

  /** Completes `expansion` with the actions' runs, and judges the state if it is terminal. */
  expand(states: Int32Array, base: number): void {
    const { expansion } = this;
    const { runs, first, limit, transitions, weights } = expansion;
    const { actionCount } = this.interpreter.runner.routines;
    let count = expansion.propertyCount;
    let enabled = 0;
    for (let action = 0; action < actionCount; action++) {
      const before = enabled;
      first[action] = count;
      limit[action] = this.runs.collect(action, states, base, runs, count);
      for (; count < limit[action]; count++) if (runs[count].effects >= 0) transitions[enabled++] = runs[count];
      weights[action] = enabled - before;
    }
    expansion.transitionCount = enabled;
    this.conflicts.add(expansion);
    this.visits++;
    this.space.visit(ALL_ACTIONS, states, base);
    if (enabled > 0) return;
    this.counts.terminalStates++;
    this.judge.judgeTerminal(this.space, states, base, 0);
  }

  /** Whether there is still a reason to run a routine. */
  wants(routine: number): boolean {
    return !this.halted && !this.judge.witnessed.has(routine - this.interpreter.runner.routines.actionCount);
  }

  /** Counts a transition of the current state, and takes in what it violates. */
  take({ effects }: Run, ordinal: number): void {
    this.counts.transitions++;
    this.tally.add(effects);
    for (const check of this.space.effectsTable.list[effects].violated) {
      this.#found(check, () => {
        const { initial, ordinals } = this.round.route();
        return { initial, ordinals: [...ordinals, ordinal] };
      });
    }
  }

  /** Fires `path_end(model, true)`. */
  endPath(states: Int32Array, base: number): void {
    if (this.judge.hooksPathEnd) this.judge.endKnownPath(this.space, states, base);
  }

  #found(check: number, route: () => Route): void {
    if (!this.findings.has(check)) this.findings.set(check, { check, route: route(), shortest: false });
    if (!this.options.all) this.halted = true;
  }
}
