// Takes logged and hidden steps on whole states, and forgets the states that are of no more use.
import { Interpreter } from '../../execute/interpreter.js';
import { problemWithChoices } from '../../execute/slips.js';
import { type Scene, View } from '../../execute/view.js';
import type { Program } from '../../model/program.js';
import type { Json } from '../../values/json.js';
import { type TermStore, UnsupportedValue } from '../../values/terms/store.js';
import { isSetKind, type Term } from '../../values/terms/term.js';
import { type Difference, difference } from './match.js';

/** What is kept besides the live states, in words: one for each item of a term, and a few for each term and memo. */
const LEAST_ALLOWANCE = 500_000;
const OVERHEAD = 24;

function transfer(term: Term, store: TermStore, done: Map<Term, Term>): Term {
  if (term.kind === 'primitive') return store.primitive(term.value);
  let copy = done.get(term);
  if (copy) return copy;
  const items = term.items.map((item) => transfer(item, store, done));
  const keys = isSetKind(term.kind) ? items : term.keys.map((key) => transfer(key, store, done));
  copy = store.compose(term.kind, keys, items, term.type);
  done.set(term, copy);
  return copy;
}

export class Stepper {
  /** It keeps every order, since a log cannot be read again when the model turns out to observe one. */
  interpreter: Interpreter;
  #successors = new Map<Term, Map<string, Term[]>>();
  #sizes = new Map<Term, number>();
  #held = 0;
  #allowance = LEAST_ALLOWANCE;

  constructor(readonly program: Program) {
    this.interpreter = Interpreter.exact(program);
  }

  /** The states that an action leads to, by the branches that make these choices. `key` stands for the choices. */
  successors(state: Term, action: number, choices?: readonly Json[], key = ''): readonly Term[] {
    const known = this.#successors.get(state) ?? new Map<string, Term[]>();
    const name = `${action}${key}`;
    let found = known.get(name);
    if (found) return found;
    found = [];
    const { runner } = this.interpreter;
    for (let picks: number[] | undefined = []; picks; picks = runner.nextPicks(0)) {
      const view = new View(this.interpreter, state);
      if (view.during(() => this.run(view, action, picks as number[], choices))) found.push(this.#freeze(view, action));
    }
    this.#successors.set(state, known.set(name, found));
    this.#held += OVERHEAD + found.length + key.length / 4;
    return found;
  }

  /** One branch. Each `choose` is offered only the values that the log has there, and `picks` count those. */
  run(scene: Scene, action: number, picks: readonly number[], choices: readonly Json[] | undefined): boolean {
    const { runner } = this.interpreter;
    if (!choices) return runner.run(action, scene, picks);
    const listOf = (values: unknown): unknown[] | undefined => {
      if (problemWithChoices([values])) return undefined;
      const depth = runner.picks.length;
      const isLogged = (value: unknown): boolean => depth < choices.length && !difference(choices[depth], value, true);
      return [...(values as Iterable<unknown>)].filter(isLogged);
    };
    return runner.run(action, scene, picks, { listOf }) && runner.picks.length === choices.length;
  }

  /** Calls `look` on the model's part of a state, in the form that its properties get. */
  inspect<Result>(state: Term, look: (model: unknown) => Result): Result {
    const view = new View(this.interpreter, state);
    return view.during(() => look(this.present(view.read(0))));
  }

  present(model: unknown): unknown {
    const { present } = this.program.spec;
    return present ? present(model) : model;
  }

  differenceIn(state: Term, logged: Json): Difference | undefined {
    return this.inspect(state, (model) => difference(logged, model, false));
  }

  /** The number of its parts, at every depth. */
  sizeOf(term: Term): number {
    if (term.kind === 'primitive') return 1;
    let size = this.#sizes.get(term);
    if (size !== undefined) return size;
    size = 1;
    for (const item of term.items) size += this.sizeOf(item);
    this.#sizes.set(term, size);
    this.#held += OVERHEAD + term.items.length + term.keys.length;
    return size;
  }

  /** Gives the same states, in a new store if the old one has grown full. No other term may be used afterwards. */
  keepOnly(states: readonly Term[]): readonly Term[] {
    for (const state of states) this.sizeOf(state);
    if (this.#held + this.interpreter.store.size * OVERHEAD < this.#allowance) return states;
    this.interpreter = Interpreter.exact(this.program);
    [this.#successors, this.#sizes, this.#held] = [new Map(), new Map(), 0];
    const done = new Map<Term, Term>();
    const kept = states.map((state) => transfer(state, this.interpreter.store, done));
    for (const state of kept) this.sizeOf(state);
    this.#allowance = LEAST_ALLOWANCE + 4 * (this.#held + this.interpreter.store.size * OVERHEAD);
    return kept;
  }

  #freeze(view: View, action: number): Term {
    try {
      const state = view.freeze();
      this.sizeOf(state);
      return state;
    } catch (error) {
      // The interpreter meets it too, and says where it came from.
      if (error instanceof UnsupportedValue) this.interpreter.branches(view.source as Term, action);
      throw error;
    }
  }
}
