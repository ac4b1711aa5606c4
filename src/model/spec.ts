import type { ChartPart } from './chart-parts.js';
import type { Invariant } from './invariant.js';
import type { Property } from './properties.js';

/** Test points by name, each with the arguments that it fires with. */
export type AnyTestPoints = Record<string, unknown[]>;

/** Any value. Naming arrays keeps those inside a chosen literal writable, so that they fit a field of the state. */
type Choice = Choice[] | { [field: string]: Choice } | NonNullable<unknown> | null | undefined;

export interface Step<Points = AnyTestPoints> {
  /** Branches once per value. An empty list discards this branch. A map gives its entries. */
  choose<const Value extends Choice>(values: Iterable<Value> & object): Value;
  /** Runs every invariant's `<point>_cb` now, in list order. */
  emit<Point extends keyof Points & string>(point: Point, ...args: Extract<Points[Point], unknown[]>): void;
  /** @internal Counts a label of coverage, as an invariant's `cover` does. */
  cover?(label: string): void;
}

/** A fair path does not neglect, for ever, what stays enabled (weak) or is enabled again and again (strong). */
export type Fairness = 'weak' | 'strong';

export interface Action<State, Points = AnyTestPoints> {
  name: string;
  /** The thread that this action belongs to; by default, the action itself. */
  process?: string;
  /** Covers the whole process, which is enabled when any of its actions is. */
  fair?: Fairness;
  /** Spares it the warning for an action that was never enabled. */
  optional?: boolean;
  /** @internal The parts of the machine that this is one action of. */
  chartParts?: readonly ChartPart[];
  when?: (state: State) => unknown;
  /** One atomic step, which changes `state` in place. */
  run: (state: State, step: Step<Points>) => void;
}

export type Nested<Item> = readonly (Item | Nested<Item>)[];

/** A known break of the model, and the invariants that must catch it. */
export interface Mutant {
  params: Params;
  fires: readonly string[];
  /** Bounds a break that makes the space infinite. */
  maxDepth?: number;
}

export type Counter = { action: string } | { testPoint: string } | { label: string };

/** Fails a finished search unless its counter reached `ratio * per + min`. */
export type Floor = Counter & {
  /** The name that a miss is reported under; by default `coverage of <counter>`. */
  name?: string;
  ratio?: number;
  /** By default, `'transitions'`. */
  per?: Counter | 'states' | 'transitions';
  min?: number;
};

/** Gives the names of the actions to take in a state, out of those that are enabled. */
export type Strategy<State> = (state: State, enabled: string[]) => Iterable<string>;

/** A message on its way. */
export interface Envelope<Message = unknown> {
  readonly from: string;
  readonly to: string;
  readonly message: Message;
}

export interface Spec<State, Points = AnyTestPoints> {
  name?: string;
  /** The initial state. Give this or `states`. */
  state?: State;
  states?: readonly State[];
  actions: Nested<Action<NoInfer<State>, Points>>;
  invariants?: Nested<Property<NoInfer<State>> | Invariant>;
  /** @internal What properties and invariants get in place of the state. */
  present?: (state: State) => unknown;
  /** By test point, a sentence for it. A printed step that has sentences shows them in place of its details. */
  narrate?: { readonly [Point in keyof Points]?: (...args: Extract<Points[Point], unknown[]>) => string | undefined };
  /** The messages on their way. With it, traces are charts of the test points `sent`, `delivered` and `lost`. */
  inFlight?: (state: NoInfer<State>) => Iterable<Envelope>;
  floors?: readonly Floor[];
  /** The default for the option of that name. */
  reduction?: 'none' | 'dpor';
  mutants?: Readonly<Record<string, Mutant>>;
  /** Groups of actions, by name, that are each treated fairly as one. */
  fairness?: readonly { actions: readonly string[]; kind: Fairness }[];
  /** Lets a path pause for ever wherever fairness allows, as in TLA+. */
  stutter?: boolean;
  /** Bounds the search. A state outside it is checked, but neither counted nor expanded. */
  constraint?: (state: NoInfer<State>) => unknown;
  /** States with equal views count as one. This promises that they behave alike. */
  view?: (state: NoInfer<State>) => unknown;
  /**
   * Each entry is a list of arrays in the state, by name, whose indices may be permuted together, or else `ids`: strings
   * that may be permuted wherever they occur.
   */
  symmetry?: readonly (readonly string[] | { readonly ids: readonly string[] })[];
  strategies?: Readonly<Record<string, Strategy<NoInfer<State>>>>;
}

export type Params = Record<string, unknown>;

export const MODEL: unique symbol = Symbol.for('everypath.model');

export interface Model<State = unknown, Parameters extends object = Params> {
  readonly [MODEL]: true;
  readonly defaults: Parameters;
  build(params: Parameters): Spec<State>;
}

/** An XState machine, known by its shape so that these types need no XState. Properties get its snapshots. */
export interface Machine<State> {
  getInitialSnapshot(...args: never[]): State;
  provide(implementations: never): unknown;
}

/** Any model, whatever its state and parameters. */
// biome-ignore lint/suspicious/noExplicitAny: state is both read and written, so no other type admits every model
export type AnyModel = Model<any, any>;

/** TypeScript types the callbacks that `build` returns before it has seen the state beside them. */
// biome-ignore lint/suspicious/noExplicitAny: with `unknown`, no such callback would compile
type KnownOrAny<State> = unknown extends State ? any : State;

/** Returns its argument. Around the spec of a model with parameters, it gives each callback the state's type. */
export const defineSpec = <State, Points = AnyTestPoints>(spec: Spec<State, Points>): Spec<State, Points> => spec;

export function defineModel<State, Points = AnyTestPoints>(
  spec: Spec<State, Points>,
): Model<State, Record<never, never>>;
export function defineModel<Parameters extends object, State, Points = AnyTestPoints, Seen = KnownOrAny<State>>(
  defaults: Parameters,
  build: (params: Parameters) => Spec<Seen, Points> & Pick<Spec<State>, 'state' | 'states'>,
): Model<State, Parameters>;
export function defineModel(first: object, build?: (params: object) => object): AnyModel {
  const model = build === undefined ? { defaults: {}, build: () => first } : { defaults: first, build };
  return { [MODEL]: true, ...model } as AnyModel;
}

export function isModel(value: unknown): value is AnyModel {
  return typeof value === 'object' && value !== null && MODEL in value;
}
