import { Interpreter, type Transition } from '../execute/interpreter.js';
import type { Report } from '../execute/runner.js';
import { errorReport } from '../run/results/error-report.js';
import type { ErrorReport } from '../search/result.js';
import { ModelError } from '../support/errors.js';
import { didYouMean } from '../support/spelling.js';
import { explain } from '../trace/explain/explain.js';
import { stateOf, type Walk } from '../trace/narrate.js';
import { termToJson, valueToJson } from '../values/json.js';
import type { Term } from '../values/terms/term.js';
import type { Move, Place } from './browser/place.js';
import { labelOf, moveOf } from './leads.js';

/** How far back the step that enabled another is looked for. */
const LONGEST_WAIT = 24;

type Violation = { invariant: string; message: string };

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
  /** How it differs from the place that was asked for. */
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

/** A page shows each state many times over, and a picture takes a copy of the whole state. */
export class PicturingInterpreter extends Interpreter {
  readonly #pictures = new Map<Term, Term>();

  override pictureOf(state: Term): Term {
    const picture = this.#pictures.get(state) ?? super.pictureOf(state);
    this.#pictures.set(state, picture);
    return picture;
  }
}

/** The interpreter, with a memory of the states that the user has been near. */
export class Navigator {
  readonly #branches = new Map<Term, Attempt<Transition>[]>();
  readonly #verdicts = new Map<Term, Attempt<Report>>();
  /** By the start or the transition that led there. */
  readonly #violations = new Map<object, Violation[]>();
  readonly #moves = new Map<Transition, Move>();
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
  violationsAt({ walk, states }: Journey, steps: number): Violation[] {
    const { program, starts } = this.interpreter;
    const arrival = walk.transitions[steps - 1] ?? starts[walk.initial];
    const violations =
      this.#violations.get(arrival) ??
      [...arrival.reports, ...this.violationsIn(states[steps]).items].map(({ check, message }) => {
        const prefix = { initial: walk.initial, transitions: walk.transitions.slice(0, steps) };
        const invariant = program.checks[check].name;
        return { invariant, message: explain(this.interpreter, prefix, check).message ?? message };
      });
    this.#violations.set(arrival, violations);
    return violations;
  }

  /** Whether the model's constraint keeps the search from going on from a state. */
  isCut(state: Term): boolean {
    return attempt(() => [this.interpreter.isCut(state)]).items[0] ?? false;
  }

  /** The step since which this step's action has been enabled, unless it was so from the start. */
  causeOf({ walk, states }: Journey, index: number): number | undefined {
    for (let earlier = index - 1; earlier >= Math.max(0, index - LONGEST_WAIT); earlier--) {
      if (this.branches(states[earlier], walk.transitions[index].action).items.length === 0) return earlier;
    }
    return undefined;
  }

  moveOf(transition: Transition): Move {
    const { action, picks, choices } = transition;
    const move = this.#moves.get(transition) ?? moveOf(this.#names[action], picks, choices.map(valueToJson));
    this.#moves.set(transition, move);
    return move;
  }

  /** The place of an initial state. */
  startOf(initial: number): Place {
    const { starts } = this.interpreter;
    const content = () => termToJson(this.interpreter.pictureOf(starts[initial].state).items[0]);
    return { initial, start: starts.length > 1 ? labelOf([content()]) : undefined, moves: [], at: 0 };
  }

  follow(asked: Place): Journey {
    const { starts } = this.interpreter;
    const isSame = (initial: number): boolean =>
      initial < starts.length && [undefined, this.startOf(initial).start].includes(asked.start);
    const known = isSame(asked.initial) ? asked.initial : starts.findIndex((_, initial) => isSame(initial));
    const isLost = known < 0 || (asked.start === undefined && known !== asked.initial);
    const walk: Walk = { initial: isLost ? (starts[asked.initial] ? asked.initial : 0) : known, transitions: [] };
    const states = [stateOf(this.interpreter, walk)];
    let obstacle = isLost ? `its initial state is gone, so it starts from the one at index ${walk.initial}` : undefined;
    for (const [index, move] of asked.moves.entries()) {
      const found = this.#take(states[index], move);
      if (typeof found === 'string') {
        obstacle = [obstacle, `step ${index + 1}, "${move.action}", ${found}`].filter(Boolean).join('; ');
        break;
      }
      walk.transitions.push(found);
      states.push(found.state);
    }
    const moves = walk.transitions.map((transition) => this.moveOf(transition));
    const place = {
      ...(!obstacle && asked),
      ...this.startOf(walk.initial),
      moves,
      at: Math.min(asked.at, moves.length),
    };
    return { place, walk, states, obstacle };
  }

  /** The transition, or why there is none. */
  #take(state: Term, { action, picks, chose }: Move): Transition | string {
    const number = this.#names.indexOf(action);
    if (number < 0) return `is not an action of this model${didYouMean(action.slice(0, 200), this.#names)}`;
    const { items, error } = this.branches(state, number);
    if (items.length === 0) return error ? `fails: ${error.message}` : 'is disabled there';
    const isAlike = (branch: Transition): boolean => chose === undefined || this.moveOf(branch).chose === chose;
    const picked = items.find((branch) => String(branch.picks) === String(picks) && isAlike(branch));
    if (picked || chose === undefined) return picked ?? 'has no such choice there';
    const [first, ...others] = items.filter(isAlike);
    if (!first) return `cannot choose ${chose.startsWith('~') ? 'the same value' : chose} there`;
    return others.every((other) => other.state === first.state) ? first : 'has several choices there that look alike';
  }
}
