import { compile } from '../model/program.js';
import type { Property } from '../model/properties.js';
import type { Params } from '../model/spec.js';
import { ModelError } from '../support/errors.js';
import { contentOf, equals } from '../values/content.js';
import { copyOf, thaw } from '../values/copy.js';
import { fieldName, fieldSuffix, showValue } from '../values/field-names.js';
import { TermStore } from '../values/terms/store.js';
import type { Term } from '../values/terms/term.js';
import { Interpreter } from './interpreter.js';
import type { Outside } from './outside/outside.js';

const isPlain = (thing: unknown): thing is Record<string, unknown> =>
  Array.isArray(thing) || Object.prototype.toString.call(thing) === '[object Object]';

function* changes(before: unknown, after: unknown, path: string): Generator<string> {
  if (equals(before, after)) return;
  if (isPlain(before) && isPlain(after) && equals(Object.keys(before).sort(), Object.keys(after).sort())) {
    for (const key of Object.keys(before))
      yield* changes(before[key], after[key], path + fieldSuffix(Array.isArray(before) ? Number(key) : key));
  } else yield `${fieldName(path)} from ${showValue(before)} to ${showValue(after)}`;
}

/** The abstract model of a `refines`. Its states are compared by content, and its own invariants play no part. */
export class Refinement {
  readonly outside: Outside;
  readonly #interpreter: Interpreter;
  readonly #contents = new TermStore();
  readonly #starts: Set<Term>;
  readonly #successors = new Map<Term, Set<Term>>();

  constructor(property: Property<unknown>) {
    const { name, abstraction } = property;
    try {
      const program = compile(abstraction?.model, abstraction?.params as Params);
      const spec = { ...program.spec, constraint: undefined };
      const unchecked = { checks: [], invariants: [], properties: [], stepProperties: [] };
      this.#interpreter = Interpreter.exact({ ...program, ...unchecked, spec });
    } catch (cause) {
      throw new ModelError(`the abstract model of "${name}" is broken: ${(cause as Error).message}`, { cause });
    }
    this.outside = this.#interpreter.runner.outside;
    this.#starts = this.#contentsOf(this.#interpreter.starts);
  }

  problemWithStart(mapped: unknown): string | undefined {
    if (this.#starts.has(contentOf(this.#contents, mapped))) return undefined;
    return `it maps the initial state to ${showValue(mapped)}, in which ${this.#interpreter.program.name} does not start`;
  }

  /** `store` is that of the search, whose state the two may be parts of. */
  problemWithStep(before: unknown, after: unknown, store: TermStore): string | undefined {
    const [from, to] = [before, after].map((mapped) => contentOf(this.#contents, mapped));
    if (from === to) return undefined;
    const interpreter = this.#interpreter;
    let successors = this.#successors.get(from);
    if (!successors) {
      successors = this.#contentsOf(interpreter.successors(interpreter.stateOf([copyOf(store, before)])));
      this.#successors.set(from, successors);
    }
    if (successors.has(to)) return undefined;
    const changed = [...changes(copyOf(store, before), copyOf(store, after), '')];
    return `no step of ${interpreter.program.name} changes ${changed.join(' and ')}`;
  }

  #contentsOf(steps: readonly { state: Term }[]): Set<Term> {
    return new Set(steps.map(({ state }) => contentOf(this.#contents, thaw(this.#interpreter.store, state)[0])));
  }
}
