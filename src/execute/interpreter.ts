import type { Program } from '../model/program.js';
import { ModelError } from '../support/errors.js';
import { picturesOf } from '../values/content.js';
import { copyOf, thaw } from '../values/copy.js';
import { unsupportedValueError } from '../values/field-names.js';
import { EVERY_ORDER, learnFrom, Orders } from '../values/terms/orders.js';
import { TermStore, UnsupportedValue } from '../values/terms/store.js';
import type { Term } from '../values/terms/term.js';
import { isPrimitive } from '../values/types/atoms.js';
import { Hints } from './diagnosis/hints.js';
import { Profile } from './diagnosis/profile.js';
import type { Environment } from './drafts/context.js';
import { watchingAmbient } from './outside/ambient.js';
import { type Observer, type Report, Runner } from './runner.js';
import './structured-clone.js';
import type { Tracer } from './diagnosis/tracer.js';
import { explained } from './unsupported.js';
import { partPaths, View } from './view.js';

/** What a run left behind besides the state. */
export interface Effects {
  reports: readonly Report[];
  labels: readonly string[];
}

export interface Start extends Effects {
  /** The whole state, after `path_start`. */
  state: Term;
}

export interface Transition extends Effects {
  /** An index into the program's actions. */
  action: number;
  picks: readonly number[];
  /** Plain copies, taken at the moment of the `choose` or `emit`. */
  choices: unknown[];
  events: { name: string; args: unknown[] }[];
  state: Term;
}

/**
 * Runs the user's own code on whole states, with no cache. A state is an array term: the model's state, each
 * invariant's, then the shared objects. Equal states are the same term. Every method throws `ModelError` on a broken
 * model, and `OrderChanged` once the states so far are of no more use.
 */
export class Interpreter implements Environment {
  readonly runner: Runner;
  readonly store: TermStore;
  readonly paths: readonly string[];
  readonly hints = new Hints();
  readonly profile: Profile;
  orders = undefined as unknown as Orders;
  /** One for each of the program's initial states, in order. */
  readonly starts: readonly Start[];
  tracer: Tracer | undefined = undefined;
  /** That of the latest run, which serves the next too if nothing was written. */
  #latest: View | undefined = undefined;

  /** For one path, as JavaScript runs it. It never throws `OrderChanged`, but its states are not those of a search. */
  static exact(program: Program): Interpreter {
    return new Interpreter(program, [...EVERY_ORDER]);
  }

  constructor(
    readonly program: Program,
    rules: string[] = program.orders,
  ) {
    this.runner = new Runner(program);
    this.profile = new Profile(this.runner.routines.count);
    this.store = new TermStore(this.runner.outside.constants);
    this.paths = partPaths(program);
    for (;;) {
      try {
        this.starts = this.#startAll(rules);
        return;
      } catch (error) {
        learnFrom(error, rules);
      }
    }
  }

  /** Whether a state is outside the model's constraint. */
  isCut(state: Term): boolean {
    const { constraint } = this.runner.routines;
    return constraint !== undefined && !this.#view(state).run(this.runner, constraint, []);
  }

  /** Every transition that a search takes from a state: by action, then by choice. All list them in this order. */
  successors(state: Term): Transition[] {
    if (this.isCut(state)) return [];
    return watchingAmbient(() => this.program.actions.flatMap((_, action) => this.branches(state, action)));
  }

  /** The transitions of one action; none if it is disabled. */
  branches(state: Term, action: number): Transition[] {
    const transitions: Transition[] = [];
    for (let picks: number[] | undefined = []; picks; picks = this.runner.nextPicks(0)) {
      const transition = this.step(state, action, picks);
      if (transition) transitions.push(transition);
    }
    return transitions;
  }

  /** One branch of one action, if it completes. */
  step(state: Term, action: number, picks: readonly number[]): Transition | undefined {
    const choices: unknown[] = [];
    const events: Transition['events'] = [];
    const observer: Observer = {
      chose: (value) => choices.push(copyOf(this.store, value)),
      emitted: (name, args) => events.push({ name, args: copyOf(this.store, [...args]) as unknown[] }),
    };
    const view = this.#view(state);
    if (!view.run(this.runner, action, picks, observer)) return undefined;
    const taken = this.runner.picks.slice();
    return { action, picks: taken, choices, events, state: this.#freeze(view, action), ...this.#effects() };
  }

  /** Whether the predicate of one of the program's properties is true in a state. */
  holds(state: Term, property: number): boolean {
    return this.#view(state).run(this.runner, this.runner.routines.ofProperty(property), []);
  }

  isTerminal(state: Term): boolean {
    if (this.isCut(state)) return false;
    return watchingAmbient(() => this.program.actions.every((_, action) => this.branches(state, action).length === 0));
  }

  /**
   * What the state itself violates: `always`, and at a terminal state `noDeadlock` and `path_end`.
   * If check number `wanted` is a failed `always`, no other code is run.
   */
  violationsIn(state: Term, wanted?: number): Report[] {
    const { program, runner } = this;
    const failed = (kind: string, message: string, only?: number): Report[] =>
      program.properties.flatMap((property, index) => {
        const check = program.checks.indexOf(property);
        return property.kind === kind && check === (only ?? check) && !this.holds(state, index)
          ? { check, message: runner.assertion ?? message }
          : [];
      });
    const reports = failed('always', 'it is false', wanted);
    if ((wanted !== undefined && reports.length > 0) || !this.isTerminal(state)) return reports;
    reports.push(...failed('noDeadlock', 'deadlock: no action is enabled'));
    this.#view(state).run(runner, runner.routines.terminalEnd, []);
    return [...reports, ...runner.reports];
  }

  /** A plain copy of the model's part of a state, in the form that its properties get. */
  modelOf(state: Term): unknown {
    const { present } = this.program.spec;
    const model = thaw(this.store, state)[0];
    return present ? present(model) : model;
  }

  /** Each part of a state as people see it: plain data, in which a shared object stands once and is named elsewhere. */
  pictureOf(state: Term): Term {
    const { store, paths } = this;
    return state.hasTypes ? store.sequence('array', picturesOf(store, thaw(store, state), paths)) : state;
  }

  #startAll(rules: readonly string[]): Start[] {
    const { states, invariants } = this.program;
    const memories = invariants.map((invariant) => Reflect.get(invariant, 'state'));
    if (states.some(isPrimitive)) throw new ModelError('the state must be an object, which actions change in place');
    this.orders = new Orders(EVERY_ORDER);
    const exact = states.map((state) => this.stateOf([state, ...memories]));
    // The records that `path_start` makes are of the initial state too, and only those that keep their order are split.
    const isSetUp = !rules.includes(EVERY_ORDER[0]) && this.runner.callbacks.listenersOf('path_start');
    const declared = isSetUp ? exact.flatMap((state) => [state, this.#start(state).state]) : exact;
    this.orders = new Orders(rules, this.store.constants.callsBuiltInsDirectly);
    for (const { items } of declared) {
      for (const part of this.paths.keys()) this.orders.root.child('array', part).declare(items[part]);
    }
    return states.map((state) => this.#start(this.stateOf([state, ...memories])));
  }

  #start(state: Term): Start {
    const { pathStart } = this.runner.routines;
    this.#latest = undefined;
    const view = this.#view(state);
    view.run(this.runner, pathStart, []);
    return { state: this.#freeze(view, pathStart), ...this.#effects() };
  }

  /** The state with these parts: the model's, then each invariant's. */
  stateOf(parts: readonly unknown[]): Term {
    const empty = this.store.sequence('array', []);
    const view = new View(this, this.store.sequence('array', [...parts.map(() => empty), empty]));
    for (const [owner, part] of parts.entries()) view.replace(owner, part);
    try {
      return view.freeze();
    } catch (error) {
      if (!(error instanceof UnsupportedValue)) throw error;
      const { message, field } = unsupportedValueError(error);
      throw new ModelError(`the initial state ${message}`, { field });
    }
  }

  #view(state: Term): View {
    const latest = this.#latest;
    if (latest?.source === state && latest.isUntouched) return latest;
    const view = new View(this, state);
    Object.assign(view.context, { isEager: true, recordsReads: false, tracer: this.tracer });
    this.#latest = view;
    return view;
  }

  #freeze(view: View, routine: number): Term {
    try {
      return view.freeze();
    } catch (error) {
      throw explained(error, this, this.runner, routine, view.source as Term);
    }
  }

  #effects(): Effects {
    return { reports: this.runner.reports.slice(), labels: this.runner.labels.slice() };
  }
}
