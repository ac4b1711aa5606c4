import type { Program } from '../model/program.js';
import { ModelError } from '../support/errors.js';
import { unsupportedValueError } from '../values/field-names.js';
import { intern } from '../values/intern.js';
import { TermStore, UnsupportedValue } from '../values/store.js';
import type { Term } from '../values/term.js';
import { thaw } from '../values/thaw.js';
import { NO_SLOTS } from './drafts/context.js';
import { type Observer, type Report, Runner } from './runner.js';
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
 * Runs the user's own code on whole states, with no cache. A state is an array term: the model's state, then each
 * invariant's. Equal states are the same term. Every method throws `ModelError` on a broken model.
 */
export class Interpreter {
  readonly runner: Runner;
  readonly paths: readonly string[];
  /** One for each of the program's initial states, in order. */
  readonly starts: readonly Start[];

  constructor(
    readonly program: Program,
    readonly store: TermStore = new TermStore(),
  ) {
    this.runner = new Runner(program);
    this.paths = partPaths(program);
    const memories = program.invariants.map((invariant) => Reflect.get(invariant, 'state'));
    this.starts = program.states.map((state) => this.#start([state, ...memories]));
  }

  /** Every transition from a state: by action, then by choice. All searches list them in this order. */
  successors(state: Term): Transition[] {
    return this.program.actions.flatMap((_, action) => this.branches(state, action));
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
      chose: (value) => choices.push(this.#snapshot(value)),
      emitted: (name, args) => events.push({ name, args: args.map((value) => this.#snapshot(value)) }),
    };
    const view = this.#view(state);
    if (!this.runner.run(action, view, picks, observer)) return undefined;
    const taken = this.runner.picks.slice();
    return { action, picks: taken, choices, events, state: this.#freeze(view, action), ...this.#effects() };
  }

  /** Whether the predicate of one of the program's properties is true in a state. */
  holds(state: Term, property: number): boolean {
    return this.runner.run(this.runner.routines.ofProperty(property), this.#view(state), []);
  }

  isTerminal(state: Term): boolean {
    return this.program.actions.every((_, action) => this.branches(state, action).length === 0);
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
          ? { check, message }
          : [];
      });
    const reports = failed('always', 'it does not hold in the last state', wanted);
    if ((wanted !== undefined && reports.length > 0) || !this.isTerminal(state)) return reports;
    reports.push(...failed('noDeadlock', 'deadlock: no action is enabled'));
    runner.run(runner.routines.terminalEnd, this.#view(state), []);
    return [...reports, ...runner.reports];
  }

  /** A plain copy of the model's part of a state, in the form that its properties get. */
  modelOf(state: Term): unknown {
    const { present } = this.program.spec;
    const model = thaw(state.items[0]);
    return present ? present(model) : model;
  }

  /** An action that changes the spec's own object, and not its argument, would seem to do nothing. */
  refuseChangedStarts(): void {
    const isIntact = (state: unknown, index: number): boolean =>
      this.#internInitial(state, 0) === this.starts[index].state.items[0];
    if (this.program.states.every(isIntact)) return;
    throw new ModelError(
      'the object given as the initial state was changed during the search. An action changes its first argument',
    );
  }

  #internInitial(value: unknown, owner: number): Term {
    try {
      return intern(this.store, value, true);
    } catch (error) {
      if (!(error instanceof UnsupportedValue)) throw error;
      const { message, field } = unsupportedValueError(this.paths[owner], error);
      throw new ModelError(`the initial state ${message}`, { field });
    }
  }

  #start(values: readonly unknown[]): Start {
    const parts = values.map((value, owner) => this.#internInitial(value, owner));
    if (!parts[0].isContainer) {
      throw new ModelError('the state must be an object, array, Map or Set, which actions change in place');
    }
    const view = new View(this.store, NO_SLOTS, parts, this.paths);
    const { pathStart } = this.runner.routines;
    this.runner.run(pathStart, view, []);
    return { state: this.#freeze(view, pathStart), ...this.#effects() };
  }

  #view(state: Term): View {
    return new View(this.store, NO_SLOTS, state.items, this.paths);
  }

  #freeze(view: View, routine: number): Term {
    try {
      return view.freeze();
    } catch (error) {
      throw this.runner.routines.blame(routine, error);
    }
  }

  #effects(): Effects {
    return { reports: this.runner.reports.slice(), labels: this.runner.labels.slice() };
  }

  /** A value that is not fit to be state is passed on as it is. */
  #snapshot(value: unknown): unknown {
    try {
      return thaw(intern(this.store, value));
    } catch (error) {
      if (error instanceof UnsupportedValue) return value;
      throw error;
    }
  }
}
