import { type CallbackHost, ENGINE_TEST_POINTS, HOST, unreported } from '../model/invariant.js';
import type { Program } from '../model/program.js';
import type { Property } from '../model/properties.js';
import type { Action, Step } from '../model/spec.js';
import { ModelError, messageOf } from '../support/errors.js';
import { Bag, tableOf, ValueSet } from '../values/collections.js';
import { draftOf } from '../values/draft-of.js';
import { showValue } from '../values/field-names.js';
import { Callbacks, type Listener } from './callbacks.js';
import { running as drafts, MODEL_OWNER, NOBODY } from './drafts/context.js';
import { isWatchingAmbient, refuseAmbientIn, watchingAmbient } from './outside/ambient.js';
import { watchCaptured } from './outside/captured.js';
import { Outside } from './outside/outside.js';
import { requireReturns } from './returns.js';
import { Routines } from './routines.js';
import {
  assertionMessage,
  checkGuardResult,
  checkHookResult,
  checkPropertyResult,
  problemWithChoices,
  refuseDeferred,
  slipIn,
} from './slips.js';
import { StepJudge } from './step-judge.js';
import type { Scene } from './view.js';
import { running, type UserCode } from './watchdog/running.js';

export interface Report {
  /** An index into the program's checks. */
  check: number;
  message: string;
}

/** Hears what a run does as it does it. */
export interface Observer {
  /** Whether the action's guard is known to hold, and is not to run. */
  readonly isPastGuard?: boolean;
  /** Whether a run whose guard has just held is to end there. */
  stopsAtGuard?(): boolean;
  /** The values of a `choose`, if it can list them with fewer reads. */
  listOf?(values: unknown): readonly unknown[] | undefined;
  /** Comes before the chosen value is read, since which one is read depends on it. */
  branched?(pick: number, options: number): void;
  chose?(value: unknown): void;
  emitted?(point: string, args: readonly unknown[]): void;
}

/** Unwinds a branch whose `choose` had no values. */
const DISCARD = new Error('this branch was discarded; do not catch this');
const MAX_CHOICES = 10_000;

/** Runs one branch of one routine on a scene. Its public lists describe the latest run. */
export class Runner {
  readonly routines: Routines;
  readonly callbacks: Callbacks;
  readonly outside: Outside;
  readonly stepJudge: StepJudge;
  points: string[] = [];
  labels: string[] = [];
  reports: Report[] = [];
  /** The index taken at each `choose`, and how many values it had. */
  picks: number[] = [];
  options: number[] = [];
  /** Whether the action got as far as its `run`. */
  passedGuard = false;
  /** The message of the assertion that made the property false, if one did. */
  assertion: string | undefined = undefined;
  /** Gets what the model's view gave, while it can still be read. */
  onView: (viewed: unknown) => void = () => {};
  /** Makes the choices that a run was not given, in place of taking the first value. */
  chooser: ((depth: number, options: number) => number) | undefined = undefined;
  #scene = undefined as unknown as Scene;
  #observer: Observer | undefined = undefined;
  #routine = -1;
  #given: readonly number[] = [];
  #lastChoices: unknown[] = [];
  #discarded = false;
  #isBare = false;
  #listener: Listener | undefined = undefined;
  readonly hooksTransitions: boolean;

  readonly #step: Step = {
    choose: (...args) => this.#choose(args) as never,
    emit: (point, ...args) => this.#emit(point, args),
    cover: (label) => this.#host.cover(label),
  };

  readonly #host: CallbackHost = {
    readModel: () => this.#present(this.#scene.read(MODEL_OWNER)),
    readState: () => this.#scene.read(this.#scene.context.writer),
    writeState: (value) => this.#scene.replace(this.#scene.context.writer, value),
    report: (message) => this.#report(message),
    cover: (label) => {
      if (!this.labels.includes(label)) this.labels.push(label);
    },
  };

  constructor(readonly program: Program) {
    requireReturns(program);
    this.routines = new Routines(program);
    this.callbacks = new Callbacks(program);
    this.outside = Outside.of(program);
    this.hooksTransitions = ['transition_start', 'transition_end'].some((point) => this.callbacks.listenersOf(point));
    this.stepJudge = new StepJudge(program, {
      report: (check, message) => this.reports.push({ check, message }),
      resume: () => {
        drafts.context = this.#scene.context;
        refuseAmbientIn(drafts.context);
        running.begin(this);
        unreported.start();
      },
    });
  }

  /**
   * True if the action's branch completed, or the property held. Choices follow `picks`, then take the first value.
   * Throws `ModelError`.
   */
  run(routine: number, scene: Scene, picks: readonly number[], observer?: Observer): boolean {
    if (!isWatchingAmbient()) return watchingAmbient(() => this.run(routine, scene, picks, observer));
    this.#begin(routine, scene, picks, observer);
    watchCaptured(this.outside.captured);
    running.begin(this);
    let completed = false;
    let forgotten: ModelError | undefined;
    try {
      refuseAmbientIn(scene.context);
      completed = this.#dispatch(routine);
    } catch (thrown) {
      if (!this.#discarded) throw this.#explain(scene.context.fault ?? thrown);
    } finally {
      refuseAmbientIn(undefined);
      scene.context.writer = NOBODY;
      running.end();
      forgotten = unreported.stop();
    }
    if (scene.context.fault) throw this.#explain(scene.context.fault);
    if (forgotten) throw this.#explain(forgotten);
    this.checkOutside();
    return completed && !this.#discarded;
  }

  /** For routines that the caller runs itself, up to `leaveBare`. Each is announced by `nextBare`. */
  enterBare(): void {
    this.#isBare = true;
    running.begin(this);
    unreported.start();
  }

  nextBare(routine: number): void {
    running.next();
    this.#routine = routine;
  }

  /** False if they must be run again by `run`, which will have something to say about it. */
  leaveBare(): boolean {
    running.end();
    return unreported.stop() === undefined;
  }

  describeRun(): UserCode {
    return { who: this.#who(), action: this.routines.actionName(this.#routine) };
  }

  abandonRun(): void {
    for (const invariant of this.program.invariants) invariant[HOST] = undefined;
    drafts.context = undefined;
    refuseAmbientIn(undefined);
    unreported.stop();
  }

  /** Throws if the run of a routine that has just ended changed anything outside the state. */
  checkOutside(): void {
    try {
      this.outside.check(this.#routine, this.#isBare || this.passedGuard);
    } catch (thrown) {
      throw this.#explain(thrown);
    }
  }

  /** The picks of the branch after the latest one, among those that share its first `fixed` picks. */
  nextPicks(fixed: number): number[] | undefined {
    let last = this.picks.length - 1;
    while (last >= fixed && this.picks[last] + 1 >= this.options[last]) last--;
    if (last < fixed) return undefined;
    const picks = this.picks.slice(0, last + 1);
    picks[last]++;
    return picks;
  }

  #begin(routine: number, scene: Scene, picks: readonly number[], observer: Observer | undefined): void {
    this.#routine = routine;
    this.#scene = scene;
    this.#given = picks;
    this.#observer = observer;
    this.passedGuard = false;
    this.assertion = undefined;
    this.#isBare = false;
    unreported.start();
    this.#discarded = false;
    this.#listener = undefined;
    this.stepJudge.current = undefined;
    if (this.points.length > 0) this.points = [];
    if (this.labels.length > 0) this.labels = [];
    if (this.reports.length > 0) this.reports = [];
    if (this.picks.length > 0) [this.picks, this.options, this.#lastChoices] = [[], [], []];
  }

  #dispatch(routine: number): boolean {
    const { routines, program } = this;
    const model = this.#scene.read(MODEL_OWNER);
    if (routine < routines.actionCount) return this.#act(program.actions[routine], model);
    const shown = this.#present(model);
    if (routine < routines.terminalEnd) return this.#holds(program.properties[routine - routines.actionCount], shown);
    if (routine === routines.view) this.#view(program.spec.view as (state: unknown) => unknown, shown);
    else if (routine === routines.pathStart) this.#start(shown);
    else this.#fire('path_end', [shown, routine === routines.cachedEnd]);
    return true;
  }

  #view(view: (state: unknown) => unknown, shown: unknown): void {
    const viewed = view(shown);
    if (viewed === undefined) throw slipIn(view, 'returned nothing, so all states would count as one');
    checkGuardResult(viewed, view);
    this.onView(viewed);
    this.#scene.afterPredicate();
  }

  #start(shown: unknown): void {
    this.#fire('path_start', [shown]);
    this.stepJudge.judgeStart(shown);
  }

  #judgeStep(action: string): void {
    const { context } = this.#scene;
    context.writer = NOBODY;
    this.#scene.withStep((before, after) =>
      this.stepJudge.judgeStep(this.#present(before), this.#present(after), action, context.store),
    );
  }

  #present(model: unknown): unknown {
    const { present } = this.program.spec;
    return present ? present(model) : model;
  }

  #act(action: Action<unknown>, model: unknown): boolean {
    const code = this.#scene.codes?.[this.#routine] ?? action;
    if (code.when !== undefined && !this.#observer?.isPastGuard) {
      const enabled = code.when(model);
      checkGuardResult(enabled, code.when);
      this.#scene.afterPredicate();
      if (!enabled || this.#observer?.stopsAtGuard?.()) return false;
    }
    this.passedGuard = true;
    const { context } = this.#scene;
    if (this.hooksTransitions) this.#fire('transition_start', [this.#present(model), action.name]);
    context.writer = MODEL_OWNER;
    const result: unknown = code.run(model, this.#step);
    if (typeof result === 'object' && result !== null) this.#checkReturned(result, model, action.run);
    if (this.hooksTransitions && !this.#discarded) this.#fire('transition_end', [this.#present(model), action.name]);
    if (this.program.stepProperties.length > 0 && !this.#discarded) this.#judgeStep(action.name);
    return true;
  }

  #holds(property: Property<unknown>, model: unknown): boolean {
    let result: unknown = false;
    try {
      result = (this.#scene.codes?.[this.#routine]?.when ?? property)(model);
    } catch (thrown) {
      this.assertion = assertionMessage(thrown);
      if (this.assertion === undefined) throw thrown;
      // The other kinds may well be false in a state, so taking the failure for that would hide it.
      if (property.kind !== 'always' && property.kind !== 'noDeadlock') {
        const advice = 'Only always, noDeadlock and hooks can report one, so move it to an always';
        throw new ModelError(`failed an assertion: ${this.assertion}\n${advice}`, { cause: thrown });
      }
    }
    checkPropertyResult(result, property.predicate ?? property);
    this.#scene.afterPredicate();
    return Boolean(result);
  }

  #checkReturned(result: object, model: unknown, code: object): void {
    refuseDeferred(result, code);
    if (this.#scene.context.wrote || draftOf(result) || this.#lastChoices.includes(result)) return;
    const fields = Object.keys(model as object);
    if (fields.length > 0 && Object.keys(result).some((field) => fields.includes(field))) {
      throw slipIn(code, 'returned a new state. An action changes its first argument in place');
    }
  }

  #choose(args: readonly unknown[]): unknown {
    if (this.#discarded) throw DISCARD;
    this.#requireAction('step.choose');
    const listed = args.length === 1 ? this.#observer?.listOf?.(args[0]) : undefined;
    const problem = !listed && problemWithChoices(args);
    if (problem) this.#fail(problem);
    const list = listed ?? listOf(args[0] as Iterable<unknown>);
    const options = list.length;
    if (options === 0) {
      this.#discarded = true;
      throw DISCARD;
    }
    const depth = this.picks.length;
    const pick = depth < this.#given.length ? this.#given[depth] : (this.chooser?.(depth, options) ?? 0);
    if (pick >= options) this.#fail('is not deterministic: step.choose got fewer values than before in the same state');
    if (depth >= MAX_CHOICES) this.#fail(`made more than ${MAX_CHOICES} choices in one step`);
    this.#observer?.branched?.(pick, options);
    const value = list[pick];
    this.picks.push(pick);
    this.options.push(options);
    this.#lastChoices.push(value);
    this.#observer?.chose?.(value);
    return value;
  }

  #emit(point: string, args: readonly unknown[]): void {
    if (this.#discarded) throw DISCARD;
    this.#requireAction('step.emit');
    if (typeof point !== 'string' || ENGINE_TEST_POINTS.includes(point)) {
      this.#fail(`emitted ${showValue(point)}, which is not a name that a model may give a test point`);
    }
    const misnamed = this.callbacks.misnamed(point);
    if (misnamed) this.#scene.context.fail(new ModelError(`emitted "${point}", but ${misnamed.message}`, misnamed));
    this.points.push(point);
    this.#observer?.emitted?.(point, args);
    this.#fire(point, args);
  }

  #fire(point: string, args: readonly unknown[]): void {
    const listeners = this.callbacks.listenersOf(point);
    if (listeners === undefined) return;
    const { context } = this.#scene;
    const { writer } = context;
    this.#scene.beforeCallback();
    for (const listener of listeners) {
      this.#listener = listener;
      context.writer = listener.owner;
      try {
        this.#call(listener, args);
      } catch (thrown) {
        // The action may catch what passes through `emit`, and must not hide a broken invariant that way.
        context.fail(thrown instanceof ModelError ? thrown : threw(thrown));
      }
    }
    this.#listener = undefined;
    context.writer = writer;
  }

  #call(listener: Listener, args: readonly unknown[]): void {
    try {
      checkHookResult(this.callbacks.call(listener, this.#host, args), listener.code);
    } catch (thrown) {
      const message = assertionMessage(thrown);
      if (message === undefined) throw thrown;
      this.#report(message);
    }
  }

  #report(message: string): void {
    if (this.#routine === this.routines.cachedEnd) {
      this.#fail('reported a violation while cached_state was true. That call is advisory, so test !cached_state');
    }
    unreported.reported(message);
    this.reports.push({ check: (this.#listener as Listener).check, message });
  }

  #requireAction(what: string): void {
    if (this.#scene.context.writer !== MODEL_OWNER) this.#fail(`used ${what} outside the run of an action`);
  }

  #fail(message: string): never {
    return this.#scene.context.fail(new ModelError(message));
  }

  #who(choices: readonly unknown[] = []): string {
    let who = this.routines.describe(this.#routine);
    if (this.#isBare) return who;
    if (this.#routine < this.routines.actionCount && !this.passedGuard) who = `the guard of ${who}`;
    if (choices.length > 0) who += ` (choosing ${choices.map(showValue).join(', ')})`;
    if (this.stepJudge.current) return `property "${this.stepJudge.current.name}", after ${who},`;
    return this.#listener ? `${this.#listener.invariant.name}.${this.#listener.method}, in ${who},` : who;
  }

  #explain(thrown: unknown): ModelError {
    const problem = thrown instanceof ModelError ? thrown : threw(thrown);
    const who = this.#who(this.#lastChoices);
    const action = this.routines.actionName(this.#routine);
    return new ModelError(`${who} ${problem.message}`, {
      action,
      field: problem.field,
      cause: problem.cause ?? problem,
    });
  }
}

/** Each branch of a choice asks again, so a list that is there already is not copied. */
function listOf(values: Iterable<unknown>): readonly unknown[] {
  if (Array.isArray(values)) return values;
  return values.constructor === ValueSet || values.constructor === Bag
    ? tableOf(values as ValueSet<unknown>).keys()
    : [...values];
}

function threw(thrown: unknown): ModelError {
  const name = thrown instanceof Error && thrown.name !== 'Error' ? ` ${thrown.name}` : '';
  return new ModelError(`threw${name}: ${messageOf(thrown)}`, { cause: thrown });
}
