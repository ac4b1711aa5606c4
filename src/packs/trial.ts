import { Hints } from '../execute/diagnosis/hints.js';
import { type Environment, MODEL_OWNER, NOBODY, running } from '../execute/drafts/context.js';
import { View } from '../execute/view.js';
import { copyOf } from '../values/copy.js';
import { EVERY_ORDER, OrderChanged, Orders } from '../values/terms/orders.js';
import { TermStore } from '../values/terms/store.js';
import type { Term } from '../values/terms/term.js';
import { type Constants, NO_CONSTANTS } from '../values/types/constants.js';
import { value } from '../values/value.js';

const MOST_REMEMBERED = 10_000;
const trialsByOrders = new WeakMap<Orders, Map<Term, Trial>>();

/** Outside a search nothing tells which data existed before, so only code is constant. */
function withoutSearch(): Omit<Environment, 'hints'> {
  const things: (object | symbol)[] = [];
  const constants: Constants = {
    ...NO_CONSTANTS,
    nameOf(thing) {
      if (typeof thing === 'object' && !Object.hasOwn(thing, 'constructor')) return undefined;
      return String(things.includes(thing) ? things.indexOf(thing) : things.push(thing) - 1);
    },
    named: (name) => things[Number(name)],
  };
  return { store: new TermStore(constants), orders: new Orders(EVERY_ORDER), paths: [''] };
}

/** An order that code observes on trial joins the state, as if the step itself had observed it. */
function insideStep<Result>(body: () => Result): Result {
  const { context } = running;
  try {
    return body();
  } catch (error) {
    if (error instanceof OrderChanged) context?.restartFor(error);
    throw error;
  } finally {
    running.context = context;
  }
}

/** Lets a step find out what code would do to one field of the state, and leave the field as it is. */
export class Trial {
  readonly #outcomes = new Map<Term, number>();
  readonly #results = new Map<unknown, unknown>();

  private constructor(
    private readonly environment: Environment,
    /** A whole state with that field alone, so that it has the place and the orders that it has in the search. */
    private readonly state: Term,
  ) {}

  /** The same trial whenever the field is the same. */
  static of<State extends object>(state: State, field: keyof State): Trial {
    const { store, orders, paths } = running.context?.environment ?? withoutSearch();
    const environment = { store, orders, paths, hints: new Hints() };
    const empty = store.sequence('array', []);
    const view = new View(environment, store.sequence('array', [...paths.map(() => empty), empty]));
    view.replace(MODEL_OWNER, { [field]: copyOf(store, state[field]) });
    const term = insideStep(() => view.freeze());
    const trials = trialsByOrders.get(orders) ?? new Map<Term, Trial>();
    trialsByOrders.set(orders, trials);
    if (trials.size >= MOST_REMEMBERED) trials.clear();
    if (!trials.has(term)) trials.set(term, new Trial(environment, term));
    return trials.get(term) as Trial;
  }

  /** Runs `body` on a state that has only a copy of the field. Two runs give one number if they leave it alike. */
  run<State>(body: (state: State) => void): number {
    const view = new View(this.environment, this.state);
    Object.assign(view.context, { isEager: true, recordsReads: false, writer: MODEL_OWNER });
    const term = insideStep(() => {
      view.during(() => body(view.read(MODEL_OWNER) as State));
      view.context.writer = NOBODY;
      return view.freeze();
    });
    if (!this.#outcomes.has(term)) this.#outcomes.set(term, this.#outcomes.size);
    return this.#outcomes.get(term) as number;
  }

  /** Computes plain data once, as a value. It must depend on nothing but the field and the content of `key`. */
  remember<Result>(key: unknown, compute: () => Result): Result {
    const known = value(key);
    if (!this.#results.has(known)) this.#results.set(known, value(compute()));
    return this.#results.get(known) as Result;
  }
}
