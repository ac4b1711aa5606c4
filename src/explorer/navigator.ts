import type { Interpreter, Transition } from '../execute/interpreter.js';
import type { Report } from '../execute/runner.js';
import { errorReport } from '../run/results/error-report.js';
import type { ErrorReport } from '../search/result.js';
import { ModelError } from '../support/errors.js';
import { didYouMean } from '../support/spelling.js';
import { stateOf, type Walk } from '../trace/narrate.js';
import type { Term } from '../values/terms/term.js';
import type { Move, Place } from './browser/place.js';

/** How far back the step that enabled another is looked for. */
const LONGEST_WAIT = 24;

interface Attempt<Item> {
  items: Item[];
  /** The model's code threw here. The rest of the graph can still be walked. */
  error?: ErrorReport;
}

/** A place that was followed on the model, as far as it goes. */
export interface Journey {
  place: Place;
  walk: Walk;
  /** One more than the transitions. */
  states: Term[];
  obstacle?: string;
}

function attempt<Item>(run: () => Item[]): Attempt<Item> {
  try {
    return { items: run() };
  } catch (error) {
    if (error instanceof ModelError) return { items: [], error: errorReport(error) };
    throw error;
  }
}

/** The interpreter, with a memory of the states that the user has been near. */
export class Navigator {
  readonly #branches = new Map<Term, Attempt<Transition>[]>();
  readonly #verdicts = new Map<Term, Attempt<Report>>();
  readonly #names: string[];

  constructor(readonly interpreter: Interpreter) {
    this.#names = interpreter.program.actions.map(({ name }) => name);
  }

  branches(state: Term, action: number): Attempt<Transition> {
    const known = this.#branches.get(state) ?? [];
    this.#branches.set(state, known);
    known[action] ??= attempt(() => this.interpreter.branches(state, action));
    return known[action];
  }

  successors(state: Term): Transition[] {
    return this.#names.flatMap((_, action) => this.branches(state, action).items);
  }

  isTerminal(state: Term): boolean {
    return this.#names.every((_, action) => {
      const { items, error } = this.branches(state, action);
      return items.length === 0 && !error;
    });
  }

  violationsIn(state: Term): Attempt<Report> {
    const verdict = this.#verdicts.get(state) ?? attempt(() => this.interpreter.violationsIn(state));
    this.#verdicts.set(state, verdict);
    return verdict;
  }

  /** What is violated on arriving after so many steps. */
  violationsAt({ walk, states }: Journey, steps: number): { invariant: string; message: string }[] {
    const { program, starts } = this.interpreter;
    const { reports } = walk.transitions[steps - 1] ?? starts[walk.initial];
    const all = [...reports, ...this.violationsIn(states[steps]).items];
    return all.map(({ check, message }) => ({ invariant: program.checks[check].name, message }));
  }

  /** The step since which this step's action has been enabled, unless it was so from the start. */
  causeOf({ walk, states }: Journey, index: number): number | undefined {
    for (let earlier = index - 1; earlier >= Math.max(0, index - LONGEST_WAIT); earlier--) {
      if (this.branches(states[earlier], walk.transitions[index].action).items.length === 0) return earlier;
    }
    return undefined;
  }

  moveOf({ action, picks }: Transition): Move {
    return { action: this.#names[action], picks: [...picks] };
  }

  follow(place: Place): Journey {
    const walk: Walk = { initial: this.interpreter.starts[place.initial] ? place.initial : 0, transitions: [] };
    const states = [stateOf(this.interpreter, walk)];
    let obstacle = walk.initial === place.initial ? undefined : `the model has no initial state ${place.initial}`;
    for (const [index, move] of obstacle ? [] : place.moves.entries()) {
      const found = this.#take(states[index], move);
      if (typeof found === 'string') {
        obstacle = `step ${index + 1}, "${move.action}", ${found}`;
        break;
      }
      walk.transitions.push(found);
      states.push(found.state);
    }
    if (!obstacle) return { place, walk, states };
    const moves = place.moves.slice(0, walk.transitions.length);
    return { place: { initial: walk.initial, moves, at: Math.min(place.at, moves.length) }, walk, states, obstacle };
  }

  /** The transition, or why there is none. */
  #take(state: Term, { action, picks }: Move): Transition | string {
    const number = this.#names.indexOf(action);
    if (number < 0) return `is not an action of this model${didYouMean(action.slice(0, 200), this.#names)}`;
    const { items, error } = this.branches(state, number);
    if (items.length === 0) return error ? `fails: ${error.message}` : 'is disabled there';
    return items.find((branch) => String(branch.picks) === String(picks)) ?? 'has no such choice there';
  }
}
