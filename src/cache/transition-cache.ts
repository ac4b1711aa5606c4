import type { Interpreter } from '../execute/interpreter.js';
import { watchingAmbient } from '../execute/outside/ambient.js';
import { Recorder } from '../execute/recorder.js';
import type { Runner } from '../execute/runner.js';
import { Scanner } from '../execute/scans/scanner.js';
import { Derivations } from '../execute/slots/derivations.js';
import type { Layout } from '../execute/slots/layout.js';
import { ModelError } from '../support/errors.js';
import { fieldName } from '../values/field-names.js';
import { PlainState } from './fallback/plain-state.js';
import { FallbackPolicy } from './fallback/policy.js';
import type { EffectsTable } from './run-effects.js';
import { Trees } from './trees.js';
import type { Tuning } from './tuning.js';

const FIRST_RUNS_REPEATED = 8;
const REPEAT_EVERY = 128;

/** Everything that happens off the hot path: running user code where a tree has no answer, and checking the trees. */
export class TransitionCache {
  readonly runner: Runner;
  readonly derivations: Derivations;
  readonly recorder: Recorder;
  readonly trees: Trees;
  /** The latest completed run: its effects, its number of writes, then the writes as in a leaf. */
  leaf: Int32Array;
  readonly #recordedLeaf: Int32Array;
  /** Made when first needed, since most models never fall back. */
  plainState: PlainState | undefined;
  readonly policies: FallbackPolicy[];
  readonly #audits: boolean;
  readonly #runs: Float64Array;
  /** By routine: some of the first states that it ran on. */
  readonly #witnesses: Int32Array[][];

  constructor(
    readonly interpreter: Interpreter,
    readonly layout: Layout,
    readonly effectsTable: EffectsTable,
    tuning: Tuning,
  ) {
    const { runner } = interpreter;
    this.runner = runner;
    this.#runs = interpreter.profile.runs;
    const suitsPlainState = PlainState.suits(layout);
    this.derivations = new Derivations(layout, tuning.denseWords);
    this.recorder = new Recorder(runner, this.derivations, interpreter, !tuning.exactFootprints);
    this.trees = new Trees(runner.routines.count, this.derivations);
    if (!tuning.exactFootprints && !tuning.wholeCollections)
      this.recorder.scanner = new Scanner(this.recorder, (routine) => this.trees.forget(routine));
    this.policies = Array.from({ length: runner.routines.count }, () => new FallbackPolicy(tuning, suitsPlainState));
    this.#witnesses = this.policies.map(() => []);
    this.#recordedLeaf = new Int32Array(2 + layout.width * 2);
    this.leaf = this.#recordedLeaf;
    this.#audits = tuning.audit ?? true;
  }

  /** Call this whenever the next run may be on another state than the last. */
  leaveState(): void {
    this.plainState?.forgetState();
  }

  /** Runs one branch. If it completed, `leaf` describes it. */
  run(
    routine: number,
    states: Int32Array,
    base: number,
    picks: readonly number[],
    visits: number,
    hits: number,
  ): boolean {
    const policy = this.policies[routine];
    this.#runs[routine]++;
    if (policy.shouldRecord(visits, hits)) return this.#learn(routine, states, base, picks);
    if (policy.mayRunPlain) {
      this.plainState ??= new PlainState(this.interpreter, this.runner, this.derivations);
      this.plainState.prepare(routine);
      const completed = this.plainState.run(routine, states, base, picks);
      policy.ranPlain(completed === undefined);
      const { routines, program } = this.runner;
      const isProperty = routine >= routines.actionCount && routine < routines.terminalEnd;
      if (isProperty && completed !== undefined && !program.spec.present) policy.isBare ??= true;
      if (completed === false) return false;
      if (completed) {
        this.leaf = this.plainState.leaf;
        this.leaf[0] = this.effectsTable.of(routine, this.runner);
        const { picks: taken, hooksTransitions } = this.runner;
        const isWatched = hooksTransitions || program.stepProperties.length > 0;
        const isBare = this.leaf[0] === routine && taken.length === 0 && !isWatched;
        if (isBare && routine < routines.actionCount) policy.isBare ??= true;
        return true;
      }
    }
    return this.recorder.run(routine, states, base, picks, false) && this.#leafFromRecorder(routine);
  }

  /** For a routine whose result no tree can hold. */
  runUnrecorded(routine: number, vector: Int32Array): void {
    this.leaveState();
    this.run(routine, vector, 0, [], -1, 0);
  }

  wouldRecord(routine: number, visits: number, hits: number): boolean {
    return this.policies[routine].shouldRecord(visits, hits);
  }

  /** Runs every branch on a view, whatever the tree knows, and fails if the tree or the plain state says otherwise. */
  audit(routine: number, states: Int32Array, base: number): void {
    if (!this.#audits) return;
    this.leaveState();
    if (this.#witnesses[routine].length === 0) this.#keepWitness(routine, states, base);
    for (let picks: number[] | undefined = []; picks; picks = this.runner.nextPicks(0)) {
      const completed = this.#record(routine, states, base, picks);
      if (this.policies[routine].hasRunPlain) this.#comparePlain(routine, states, base, picks, completed);
    }
  }

  /** Adds every branch to the tree, whatever that costs, and gives their number. */
  recordAll(routine: number, states: Int32Array, base: number): number {
    let runs = 0;
    for (let picks: number[] | undefined = []; picks; picks = this.runner.nextPicks(0), runs++) {
      this.#record(routine, states, base, picks);
    }
    return runs;
  }

  /** Repeats the first runs once the search is over, when any variable outside the state has had time to change. */
  finalAudit(): void {
    watchingAmbient(() => {
      for (const [routine, states] of this.#witnesses.entries())
        for (const state of states) this.audit(routine, state, 0);
    });
    this.runner.outside.checkAll();
    this.refuseIrregularities();
  }

  /** Throws `OrderChanged` if a run on plain objects has done what only a view can follow. */
  refuseIrregularities(): void {
    this.plainState?.refuseIrregularities();
  }

  #keepWitness(routine: number, states: Int32Array, base: number): void {
    this.#witnesses[routine].push(states.slice(base, base + this.layout.width));
  }

  #learn(routine: number, states: Int32Array, base: number, picks: readonly number[]): boolean {
    const policy = this.policies[routine];
    const completed = this.#record(routine, states, base, picks);
    this.#noteMiss(routine);
    const isEarly = policy.recorded++ < FIRST_RUNS_REPEATED;
    if (isEarly && picks.length === 0) this.#keepWitness(routine, states, base);
    if (this.#audits && (isEarly || policy.recorded % REPEAT_EVERY === 0)) this.#record(routine, states, base, picks);
    return completed && this.#leafFromRecorder(routine);
  }

  #noteMiss(routine: number): void {
    const test = this.trees.missedTest;
    const slot = test === undefined ? undefined : this.derivations.slotOf(test);
    if (slot !== undefined) this.interpreter.profile.missed(routine, fieldName(this.layout.leaves[slot].path));
  }

  #record(routine: number, states: Int32Array, base: number, picks: readonly number[]): boolean {
    const { recorder } = this;
    const completed = recorder.run(routine, states, base, picks);
    const effects = completed ? this.effectsTable.of(routine, this.runner) : -1;
    const earlier = this.trees.insert(
      routine,
      recorder.guardReads,
      recorder.reads,
      effects,
      recorder.writes,
      recorder.fingerprintChange(),
    );
    if (earlier) throw this.#notDeterministic(routine, earlier, recorder.writes);
    return completed;
  }

  #comparePlain(routine: number, states: Int32Array, base: number, picks: readonly number[], completed: boolean): void {
    const plainState = this.plainState as PlainState;
    const changes = (writes: ArrayLike<number>, words: number): number[] => {
      const next = states.slice(base, base + this.layout.width);
      for (let at = 0; at < words; at += 2) {
        next[writes[at]] =
          writes[at + 1] < 0 ? this.derivations.apply(~writes[at + 1], next[writes[at]]) : writes[at + 1];
      }
      return [...next].flatMap((id, slot) => [slot, id]);
    };
    const exact = changes(this.recorder.writes, this.recorder.writes.length);
    const plainRuns = plainState.run(routine, states, base, picks);
    const plain = plainRuns ? changes(plainState.leaf.subarray(2), plainState.leaf[1] * 2) : exact;
    if ((plainRuns ?? completed) !== completed || String(plain) !== String(exact)) {
      throw this.#notDeterministic(routine, exact, plain);
    }
    // The caller goes on from the choices of a whole run.
    if (plainRuns === undefined) this.recorder.run(routine, states, base, picks);
  }

  #leafFromRecorder(routine: number): true {
    const { writes } = this.recorder;
    const leaf = this.#recordedLeaf;
    leaf[0] = this.effectsTable.of(routine, this.runner);
    leaf[1] = writes.length / 2;
    for (let at = 0; at < writes.length; at++) leaf[2 + at] = writes[at];
    this.leaf = leaf;
    return true;
  }

  #notDeterministic(routine: number, first: readonly number[], second: readonly number[]): ModelError {
    const { routines, program } = this.runner;
    const longer = first.length > second.length ? first : second;
    const at = longer.findIndex((_, index) => first[index] !== second[index]);
    const field = at < 0 ? undefined : fieldName(this.layout.leaves[longer[at - (at % 2)]].path);
    const orCallback = program.invariants.length > 0 && routine < routines.actionCount ? ', or a callback in it,' : '';
    const message =
      `${routines.describe(routine)}${orCallback} is not deterministic: two runs on the same values ` +
      `${field ? `left ${field} different` : 'went differently'}. ` +
      'It may use Math.random, the clock or a variable outside the state; use step.choose and the state instead';
    return new ModelError(message, { action: routines.actionName(routine), field });
  }
}
