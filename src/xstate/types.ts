import type { AnyStateMachine, ContextFrom, EventFromLogic, InputFrom, StateValue } from 'xstate';

export interface MachineEvent {
  type: string;
  [field: string]: unknown;
}

/** One way in which a promise actor may settle. */
export type Outcome = { output: unknown } | { error: unknown };

/** The ways in which an actor may settle, perhaps given its input. With none, it never does. */
// biome-ignore lint/suspicious/noExplicitAny: each actor has an input type of its own
export type Outcomes = readonly Outcome[] | ((input: any) => readonly Outcome[]);

export type OutsideEvent<Machine extends AnyStateMachine> = EventFromLogic<Machine> | EventFromLogic<Machine>['type'];

/** Written as a method, so that the options of one machine pass for those of any. */
type EventsIn<Machine extends AnyStateMachine> = {
  list(snapshot: SnapshotOf<Machine>): readonly OutsideEvent<Machine>[];
}['list'];

export interface MachineOptions<Machine extends AnyStateMachine = AnyStateMachine> {
  /** What the outside world may send. By default, an event with no payload for each `on` key. */
  events?: readonly OutsideEvent<Machine>[] | EventsIn<Machine>;
  input?: InputFrom<Machine>;
  /** For each actor that is not a machine, by its id or the name of its source. */
  outcomes?: Readonly<Record<string, Outcomes>>;
  /** False skips plain actions, which exist for their side effects. */
  runActions?: boolean;
  /** Fields of contexts that are left out of the state, such as timestamps, ids and logs. Nothing may depend on them. */
  ignore?: readonly string[];
  /** False lets any pending timer fire next, whatever its delay. */
  delays?: boolean;
}

/** What invariants see of one actor. */
// biome-ignore lint/suspicious/noExplicitAny: the context of a child is not known from its parent's type
export interface Snapshot<Context = any, Sought = StateValue, Tag = string> {
  readonly value: StateValue;
  readonly context: Context;
  readonly status: 'active' | 'done' | 'error';
  readonly output: unknown;
  readonly children: Readonly<Record<string, Snapshot | undefined>>;
  /** Whether every message between actors has been delivered. */
  readonly settled: boolean;
  matches(value: Sought): boolean;
  hasTag(tag: Tag): boolean;
  can(event: MachineEvent): boolean;
  /** Itself, so that `children.worker.getSnapshot()` reads as it does in XState. */
  getSnapshot(): Snapshot<Context, Sought, Tag>;
}

/** A part of a state value: nested, or as a path with dots. */
type PartOf<Value> = Value extends string
  ? Value
  : PathIn<Value> | { [Key in keyof Value]?: PartOf<NonNullable<Value[Key]>> };

type PathIn<Value> = Value extends string
  ? Value
  : { [Key in keyof Value & string]: Key | `${Key}.${PathIn<NonNullable<Value[Key]>>}` }[keyof Value & string];

type OwnSnapshot<Machine extends AnyStateMachine> = ReturnType<Machine['getInitialSnapshot']>;

/** XState knows the names of a machine's states only if it came from `setup`. */
type SoughtIn<Value> = string extends Value ? StateValue : PartOf<Value>;

export type SnapshotOf<Machine extends AnyStateMachine> = Snapshot<
  ContextFrom<Machine>,
  SoughtIn<OwnSnapshot<Machine>['value']>,
  OwnSnapshot<Machine> extends { hasTag(tag: infer Tag): boolean } ? Tag : string
>;
