import type { Json } from '../values/json.js';

export interface TraceStep {
  action: string;
  choices: Json[];
}

/** One field that a step changed; `before` or `after` is missing where the field did not exist. */
export interface Change {
  field: string;
  before?: Json;
  after?: Json;
}

/** A message that was sent, delivered or lost. */
export interface MessageEvent {
  kind: 'sent' | 'delivered' | 'lost';
  from: string;
  to: string;
  message: Json;
  /** Numbers the sendings of a trace, so the two ends of an arrow have the same. */
  sending: number;
  /** The step that sent it, counted from 1; 0 if the initial state has it. */
  sentAt: number;
}

/** What happened in one step, for people to read. */
export interface StepStory {
  process: string;
  picks: number[];
  events: { name: string; args: Json[] }[];
  changes: Change[];
  /** The model's own sentences for `events`, if it has any. */
  told?: string[];
  /** Only for a model with `inFlight`. */
  messages?: MessageEvent[];
}

export interface Trace {
  /** An index into the model's initial states. */
  initial: number;
  trace: TraceStep[];
  /** One entry for each entry of `trace`. */
  story: StepStory[];
  /** For liveness: the index in `trace` from which the steps repeat for ever. At its end, the last state does. */
  loop?: number;
  /** The length that it had when it was found, if it then went through shrinking. */
  shrunkFrom?: number;
}

export interface Field {
  field: string;
  value: Json;
}

/** What a trace ends with. */
export interface Ending {
  /** The fields of the last state that the property read. All of them for a deadlock, or for a hook's violation. */
  lastState?: Field[];
  /** Why the predicate gives what it gives there, in its own words. Each line is indented under what it explains. */
  why?: string[];
}

/** A path to a state in which a `sometimes` holds. */
export interface Witness extends Trace, Ending {
  property: string;
  shortest: boolean;
}

export interface Counterexample extends Trace, Ending {
  invariant: string;
  message: string;
  /** Whether no shorter trace violates this invariant. */
  shortest: boolean;
  /** Set when the search as a whole shows the failure and no path does, as for `sometimes` and coverage floors. */
  pathless?: true;
  /** Set by `conform`: the step, counted from 1, at which the real system did something else. */
  departure?: Observation;
  /** Where the command line saved this trace. */
  traceFile?: string;
}

/** What the real system did at one step, beside what the model says. */
export interface Observation {
  /** Counted from 1, as in a printed trace. */
  step: number;
  action: string;
  expected: Json;
  observed: Json;
  matches: boolean;
  /** The message, if `apply` or `observe` threw. */
  threw?: string;
  /** On a departure: an earlier step of its path diverged too. */
  behind?: true;
}
