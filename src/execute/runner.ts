import { type CallbackHost, ENGINE_TEST_POINTS, Violation } from '../model/invariant.js';
import type { Program } from '../model/program.js';
import type { Action, Step } from '../model/spec.js';
import { ModelError, messageOf } from '../support/errors.js';
import { draftOf } from '../values/draft-of.js';
import { showValue } from '../values/field-names.js';
import { Callbacks, type Listener } from './callbacks.js';
import { MODEL_OWNER, NOBODY } from './drafts/context.js';
import { isWatchingAmbient, refuseAmbientIn, watchingAmbient } from './outside/ambient.js';
import { Outside } from './outside/outside.js';
import { Routines } from './routines.js';
import type { Scene } from './view.js';

export interface Report {
  /** An index into the program's checks. */
  check: number;
  message: string;
}

/** Hears what a run does as it does it. */
export interface Observer {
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
  points: string[] = [];
  labels: string[] = [];
  reports: Report[] = [];
  /** The index taken at each `choose`, and how many values it had. */
  picks: number[] = [];
  options: number[] = [];
  /** Whether the action got as far as its `run`. */
  passedGuard = false;
  /** Makes the choices that a run was not given, in place of taking the first value. */
  chooser: ((depth: number, options: number) => number) | undefined = undefined;
  #scene = undefined as unknown as Scene;
  #observer: Observer | undefined = undefined;
  #routine = -1;
  #given: readonly number[] = [];
  #lastChoices: unknown[] = [];
  #discarded = false;
  #listener: Listener | undefined = undefined;
  readonly hooksTransitions: boolean;

  readonly #step: Step = {
    choose: <Value>(values: Iterable<Value>): Value => this.#choose(values) as Value,
    emit: (point, ...args) => this.#emit(point, args),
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
    this.routines = new Routines(program);
    this.callbacks = new Callbacks(program);
    this.outside = Outside.of(program);
    this.hooksTransitions = ['transition_start', 'transition_end'].some((point) => this.callbacks.listenersOf(point));
  }

  /**
   * True if the action's branch completed, or the property held. Choices follow `picks`, then take the first value.
   * Throws `ModelError`.
   */
  run(routine: number, scene: Scene, picks: readonly number[], observer?: Observer): boolean {
    if (!isWatchingAmbient()) return watchingAmbient(() => this.run(routine, scene, picks, observer));
    this.#begin(routine, scene, picks, observer);
    let completed = false;
    try {
      refuseAmbientIn(scene.context);
      completed = this.#dispatch(routine);
    } catch (thrown) {
      if (!this.#discarded) throw this.#explain(scene.context.fault ?? thrown);
    } finally {
      refuseAmbientIn(undefined);
      scene.context.writer = NOBODY;
    }
    if (scene.context.fault) throw this.#explain(scene.context.fault);
    this.checkOutside(routine);
    return completed && !this.#discarded;
  }

  /** Throws if the run of a routine that has just ended changed anything outside the state. */
  checkOutside(routine: number): void {
    try {
      this.outside.check(routine, routine !== this.#routine || this.passedGuard);
    } catch (thrown) {
      if (routine !== this.#routine) [this.#routine, this.passedGuard, this.#lastChoices] = [routine, true, []];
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
    this.#discarded = false;
    this.#listener = undefined;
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
    if (routine < routines.terminalEnd) return this.#judge(program.properties[routine - routines.actionCount](shown));
    if (routine === routines.pathStart) this.#fire('path_start', [shown]);
    else this.#fire('path_end', [shown, routine === routines.cachedEnd]);
    return true;
  }

  #present(model: unknown): unknown {
    const { present } = this.program.spec;
    return present ? present(model) : model;
  }

  #act(action: Action<unknown>, model: unknown): boolean {
    if (action.when !== undefined && !this.#judge(action.when(model))) return false;
    this.passedGuard = true;
    const { context } = this.#scene;
    if (this.hooksTransitions) this.#fire('transition_start', [this.#present(model), action.name]);
    context.writer = MODEL_OWNER;
    const result: unknown = action.run(model, this.#step);
    if (typeof result === 'object' && result !== null) this.#checkReturned(result, model);
    if (this.hooksTransitions && !this.#discarded) this.#fire('transition_end', [this.#present(model), action.name]);
    return true;
  }

  #judge(result: unknown): boolean {
    if (typeof result === 'object') this.#refuseDeferred(result);
    else if (typeof result === 'function') throw new ModelError('returned a function, not true or false');
    this.#scene.afterPredicate();
    return Boolean(result);
  }

  #checkReturned(result: object, model: unknown): void {
    this.#refuseDeferred(result);
    if (this.#scene.context.wrote || draftOf(result) || this.#lastChoices.includes(result)) return;
    const fields = Object.keys(model as object);
    if (fields.length > 0 && Object.keys(result).some((field) => fields.includes(field))) {
      throw new ModelError('returned a new state. An action changes its first argument in place');
    }
  }

  #refuseDeferred(result: unknown): void {
    if (typeof result === 'object' && result !== null && draftOf(result)) return;
    const tag = (result as Promise<unknown> | undefined)?.[Symbol.toStringTag];
    if (tag !== 'Promise' && tag !== 'Generator' && tag !== 'AsyncGenerator') return;
    // Its later writes are refused, and that must not bring the process down.
    if (tag === 'Promise') (result as Promise<unknown>).catch(() => {});
    const what = tag === 'Promise' ? 'async' : 'a generator';
    throw new ModelError(`is ${what}, but must be synchronous. Make each wait a step of its own`);
  }

  #choose(values: Iterable<unknown>): unknown {
    if (this.#discarded) throw DISCARD;
    this.#requireAction('step.choose');
    if (typeof values?.[Symbol.iterator] !== 'function')
      this.#fail(`gave step.choose ${showValue(values)}, not a list`);
    const list = Array.isArray(values) ? values : [...values];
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
        const result = this.callbacks.call(listener, this.#host, args);
        if (result instanceof Violation) throw new ModelError('returned a Violation; pass it to this.reportViolation');
        this.#refuseDeferred(result);
      } catch (thrown) {
        // The action may catch what passes through `emit`, and must not hide a broken invariant that way.
        context.fail(thrown instanceof ModelError ? thrown : threw(thrown));
      }
    }
    this.#listener = undefined;
    context.writer = writer;
  }

  #report(message: string): void {
    if (this.#routine === this.routines.cachedEnd) {
      this.#fail('reported a violation while cached_state was true. That call is advisory, so test !cached_state');
    }
    this.reports.push({ check: (this.#listener as Listener).check, message });
  }

  #requireAction(what: string): void {
    if (this.#scene.context.writer !== MODEL_OWNER) this.#fail(`used ${what} outside the run of an action`);
  }

  #fail(message: string): never {
    return this.#scene.context.fail(new ModelError(message));
  }

  #explain(thrown: unknown): ModelError {
    const problem = thrown instanceof ModelError ? thrown : threw(thrown);
    let who = this.routines.describe(this.#routine);
    if (this.#routine < this.routines.actionCount && !this.passedGuard) who = `the guard of ${who}`;
    if (this.#lastChoices.length > 0) who += ` (choosing ${this.#lastChoices.map(showValue).join(', ')})`;
    if (this.#listener) who = `${this.#listener.invariant.name}.${this.#listener.method}, in ${who},`;
    const action = this.routines.actionName(this.#routine);
    return new ModelError(`${who} ${problem.message}`, {
      action,
      field: problem.field,
      cause: problem.cause ?? problem,
    });
  }
}

function threw(thrown: unknown): ModelError {
  const name = thrown instanceof Error && thrown.name !== 'Error' ? ` ${thrown.name}` : '';
  return new ModelError(`threw${name}: ${messageOf(thrown)}`, { cause: thrown });
}
