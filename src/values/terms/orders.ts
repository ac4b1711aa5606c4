import { hasOrder, indexOfName, type Kind, sameTerms, type Term } from './term.js';

/*
 * Keeping every order of insertion would multiply the states, so a search keeps one only at the places where it must.
 * It finds those as it goes, and starts again with each. What it has found is a list of rules, each a word and a place:
 *
 *   kept        code observes the order there
 *   dropped     the records there do not all have the keys that the initial state declares
 *   dictionary  the fields of the records there are so many that they count as one place
 *   whole       code does to the container there what only a draft can follow, so it is not split into slots
 */
type Word = 'kept' | 'dropped' | 'dictionary' | 'whole';

/** Rules under which a state is exactly what JavaScript has. They suit one path, and never change. */
export const EVERY_ORDER: readonly string[] = ['kept everywhere'];

const DEEPEST = 10;
const MOST_KEPT_FIELDS = 8;
const ANY = '*';

/** The search must start again under one more rule. Its stack shows the code that asked for it. */
export class OrderChanged extends Error {
  constructor(readonly rule: string) {
    super(`the search has a new rule: ${rule}`);
  }
}

/** A path in the state on which all items of an array or a collection are one. */
export class Place {
  readonly isKept: boolean;
  readonly isWhole: boolean;
  /**
   * The lists of keys that the initial state has here. While no other record comes, the order is the same in all
   * states, and so costs nothing to keep.
   */
  declared: (readonly Term[])[] | undefined = undefined;
  readonly #isDictionary: boolean;
  readonly #fields = new Map<unknown, Place>();
  #items: Place | undefined = undefined;

  constructor(
    readonly orders: Orders,
    readonly name: string,
    readonly parent: Place | undefined,
    readonly depth: number,
  ) {
    this.isKept = orders.keepsAll || this.#has('kept');
    this.isWhole = this.#has('whole');
    this.#isDictionary = this.#has('dictionary');
  }

  /** The place of what a container here holds under a key or an index. */
  child(kind: Kind, key: unknown): Place {
    const hasFields = kind === 'record' || kind === 'Record' || kind === 'object';
    const isField = hasFields && typeof key === 'string' && !this.#isDictionary && indexOfName(key) < 0;
    if (!isField && this.depth > 0) {
      this.#items ??= this.#below(ANY);
      return this.#items;
    }
    let field = this.#fields.get(key);
    if (!field) {
      field = this.#below(JSON.stringify(key));
      this.#fields.set(key, field);
    }
    return field;
  }

  /** Whether a container of this kind has its entries in their true order here, and not sorted. */
  keeps(kind: Kind): boolean {
    if (kind === 'record') return this.isKept || this.declared !== undefined;
    if (kind === 'Map' || kind === 'Set') return this.orders.immutables.isKept;
    return this.isKept || this.orders.keepsCollections;
  }

  /** Throws unless a record with these keys, in this order, may be stored here. An order that is lost has no keys. */
  admit(keys: readonly Term[] | undefined): void {
    if (this.declared && !this.declared.some((each) => keys && sameTerms(each, keys))) throw this.change('dropped');
  }

  change(word: Word): OrderChanged {
    return new OrderChanged(`${word} ${this.name}`);
  }

  /** Code depends on the order of a container of this kind that came from here. */
  observed(kind: Kind): OrderChanged {
    if (kind === 'Map' || kind === 'Set') return this.orders.immutables.change('kept');
    // A search that started again for each key of a dictionary would take long to begin.
    for (let above = this.parent; above && above.depth > 1; above = above.parent) {
      const prefix = `kept ${above.name}\n`;
      const below = [...this.orders.rules].filter((rule) => rule.startsWith(prefix));
      const fields = new Set(below.map((rule) => rule.slice(prefix.length).split('\n')[0]));
      if (fields.size >= MOST_KEPT_FIELDS && !above.#isDictionary) return above.change('dictionary');
    }
    return this.change('kept');
  }

  /** Takes the order of each record in a part of an initial state as the one that it will always have. */
  declare(term: Term): void {
    if (!term.isContainer || (term.kind !== 'record' && term.kind !== 'array')) return;
    if (hasOrder(term) && !this.isKept && !this.#has('dropped')) {
      const { keys } = term;
      this.declared ??= [];
      const alike = this.declared.find(
        (each) => each.length === keys.length && keys.every((key) => each.includes(key)),
      );
      if (!alike) this.declared.push(keys);
      else if (!sameTerms(alike, keys)) throw this.change('dropped');
    }
    for (const [index, item] of term.items.entries())
      this.child(term.kind, term.keys[index]?.value ?? index).declare(item);
  }

  #has(word: Word): boolean {
    return this.orders.rules.size > 0 && this.orders.rules.has(`${word} ${this.name}`);
  }

  /** JSON has no line breaks, so they can part the steps of a name. */
  #below(step: string): Place {
    return this.depth === DEEPEST ? this : new Place(this.orders, `${this.name}\n${step}`, this, this.depth + 1);
  }
}

/** The places of a search, under one list of rules. */
export class Orders {
  readonly rules: ReadonlySet<string>;
  readonly keepsAll: boolean;
  /** The whole state, which is a list of parts. */
  readonly root: Place;
  /** An `immutable` collection passes its order on to those made from it, so they are all one place. */
  readonly immutables: Place;

  constructor(
    rules: readonly string[],
    /** Set where code can go through a `Map` or `Set` unseen. */
    readonly keepsCollections = false,
  ) {
    this.rules = new Set(rules);
    this.keepsAll = this.rules.has(EVERY_ORDER[0]);
    this.root = new Place(this, 'state', undefined, 0);
    this.immutables = new Place(this, 'immutable', undefined, 1);
  }
}

/** Adds the rule that an error asks for, or else throws it on. */
export function learnFrom(error: unknown, rules: string[]): void {
  if (!(error instanceof OrderChanged)) throw error;
  if (rules.includes(error.rule)) throw new Error(`the search asked twice for the rule ${JSON.stringify(error.rule)}`);
  rules.push(error.rule);
}

/** Runs a search, from its start, until it needs no further rule. */
export async function learningOrders<Result>(rules: string[], search: () => Result | Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await search();
    } catch (error) {
      learnFrom(error, rules);
    }
  }
}
