import { createRequire } from 'node:module';
import { inspect } from 'node:util';
import type { Program } from '../../model/program.js';
import { ModelError } from '../../support/errors.js';
import type { Constants } from '../../values/types/constants.js';
import { isValue } from '../../values/value.js';
import { ambientSources, type Callable } from './ambient.js';
import { Copies } from './code/copies.js';
import { isObject } from './members.js';
import { withPatches } from './patches.js';
import { locationOf } from './scripts.js';
import { type Roots, Walk } from './walk.js';
import { type Change, Watch } from './watch/watch.js';

export { hasNativePrivateFields } from './members.js';
export { locationOf } from './scripts.js';

const byProgram = new WeakMap<Program, Outside>();
const IN_FULL = { depth: null, maxArrayLength: null, maxStringLength: null, breakLength: Infinity };

function rootsOf({ spec, actions, properties, stepProperties, invariants, states }: Program): Roots {
  const functions: Roots['functions'] = [];
  const add = (name: string, fn: unknown, self?: object): void => {
    if (typeof fn === 'function') functions.push({ name, fn, self });
  };
  for (const action of actions) {
    add(`${action.name}.when`, action.when, action);
    add(`${action.name}.run`, action.run, action);
  }
  for (const property of [...properties, ...stepProperties])
    add(`${property.name}.holds`, property.predicate ?? property);
  for (const [name, strategy] of Object.entries(spec.strategies ?? {})) add(`strategies.${name}`, strategy);
  add('present', spec.present);
  add('view', spec.view);
  return {
    functions,
    objects: invariants.map((invariant) => [invariant.name, invariant]),
    states: [
      ...states.map((state, index): [string, unknown] => [states.length > 1 ? `states[${index}]` : 'state', state]),
      ...invariants.map((invariant): [string, unknown] => [`${invariant.name}.state`, Reflect.get(invariant, 'state')]),
    ],
  };
}

function explain({ subject, suffix }: Change, running: object | undefined): ModelError {
  const { name, kind, place, via } = subject;
  const field = name + suffix;
  const location = [kind === 'object' ? running : undefined, via, running].flatMap(
    (fn) => (fn && locationOf(fn)) ?? [],
  );
  const at = location.length > 0 ? ` (in the function at ${location[0]})` : '';
  const say = (text: string): ModelError => new ModelError(text, { field });
  if (kind === 'invariant') {
    return say(
      `wrote to ${field}, outside its state${at}. What an invariant remembers must go in this.state, which the ` +
        'search restores when it backtracks. To count calls use this.cover(label)',
    );
  }
  if (place !== undefined) {
    const how = via ? " that the model's code also reaches by a variable" : '';
    return say(
      `changed ${field}, in an object of the initial state${how}${at}. An action changes its first argument. Put a ` +
        `copy at ${place}, or reach it only through the state, and not from an arrow function's this or a WeakMap`,
    );
  }
  return say(
    `changed ${field}, which is outside the state${at}. The search cannot restore it when it backtracks: keep it in ` +
      'the state, or change a copy. To cache the results of a pure function, wrap it in memoize',
  );
}

/** What the code of a model reaches outside its state. */
export class Outside {
  readonly constants: Constants;
  /** The sources of randomness and time that the model's code, or a library's, captured before the search. */
  readonly captured: readonly Callable[];
  readonly copies: Copies;
  readonly #program: Program;
  readonly #walk: Walk;
  readonly #watch: Watch;
  /** A changed variable cannot be put back, so it is noticed once and must not be forgotten. */
  #failure: ModelError | undefined = undefined;
  #digest: string | undefined = undefined;

  static of(program: Program): Outside {
    const outside = byProgram.get(program) ?? new Outside(program);
    byProgram.set(program, outside);
    return outside;
  }

  private constructor(program: Program) {
    this.#program = program;
    const roots = rootsOf(program);
    // The walk sees what a run sees, so a built-in that it finds unpatched was captured.
    this.#walk = withPatches(() => new Walk(roots));
    this.captured = ambientSources().filter((builtIn) => this.#walk.seen.includes(builtIn));
    this.constants = this.#walk.names;
    const { functions, assigned } = this.#walk;
    this.copies = new Copies(
      functions,
      (name) => assigned.mayBeRenamed || assigned.names.has(name),
      () => this.mentions(/\btry\b/),
    );
    this.#watch = new Watch(this.#walk.eachRun, this.#walk.atEnd);
  }

  /** Whether `check` has anything to compare. */
  get isWatched(): boolean {
    return this.#walk.eachRun.length > 0;
  }

  /** Throws `ModelError` if the run that just ended changed anything outside the state. The arguments are for its text. */
  check(routine = -1, passedGuard = true): void {
    if (!this.#watch.afterRun()) this.#refuse(routine, passedGuard);
  }

  #refuse(routine: number, passedGuard: boolean): void {
    const change = this.#watch.undo();
    if (!change) return;
    const { actions, properties } = this.#program;
    const action = actions[routine];
    const running = action?.[passedGuard ? 'run' : 'when'] ?? properties[routine - actions.length]?.predicate;
    const error = explain(change, change.isFresh ? (running as object | undefined) : undefined);
    this.#failure ??= new ModelError(`a step ${error.message}`, { field: error.field });
    throw change.isFresh ? error : new ModelError(`or an earlier step ${error.message}`, { field: error.field });
  }

  /** For the end of a search: compares even the data that the code seems only to read. */
  checkAll(): void {
    const change = this.#watch.undo();
    const error = change && explain(change, undefined);
    this.#failure ??= error && new ModelError(`a step ${error.message}`, { field: error.field });
    if (this.#failure) throw this.#failure;
  }

  warnings(): string[] {
    const { costliest } = this.#watch;
    if (!costliest) return [];
    return [
      `${costliest} lies outside the state and is compared after every step, which slowed the search. ` +
        'Freeze it, with Object.freeze at each level or value(…)',
    ];
  }

  /** Whether the text of any code that the model reaches, or the name of any data, matches. */
  mentions(pattern: RegExp): boolean {
    return this.#walk.seen.some((item) => typeof item === 'string' && pattern.test(item));
  }

  /** A hash of all the code and data that the model reached before the search, with its initial states. */
  digest(): string {
    if (this.#digest !== undefined) return this.#digest;
    const { createHash }: typeof import('node:crypto') = createRequire(import.meta.url)('node:crypto');
    const hash = createHash('sha256');
    const { names, places, seen } = this.#walk;
    for (const item of seen) {
      let text: string | undefined;
      if (isObject(item)) text = isValue(item) ? inspect(item, IN_FULL) : (names.nameOf(item) ?? places.get(item));
      else text = typeof item === 'symbol' ? names.nameOf(item) : Object.is(item, -0) ? '-0' : String(item);
      hash.update(`${typeof item} ${text?.length} ${text}`, 'utf16le');
    }
    this.#digest = hash.digest('hex');
    return this.#digest;
  }

  /**
   * Whether the user's code holds this function or namespace of Node or the language: in a variable, in an object, or
   * as the member of an imported module. Writing `Math.random()` or `Date.now()` in a step is not holding it.
   */
  reaches(builtIn: unknown): { name: string; location?: string } | undefined {
    const found = this.#walk.builtIns.get(builtIn);
    return found && { name: found.name, location: found.via && locationOf(found.via) };
  }
}
