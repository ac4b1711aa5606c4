import { AssertionError } from 'node:assert';
import type { AnyStateMachine } from 'xstate';
import { always } from '../model/properties.js';
import { type Action, defineModel, type Model, type Spec, type Step } from '../model/spec.js';
import { standingFor } from '../model/stand-ins.js';
import { ModelError, messageOf, UserError } from '../support/errors.js';
import { ANYTHING, BOOLEAN, checkFields, LIST, OBJECT, type Rule, TEXT } from '../support/validate.js';
import { showValue } from '../values/field-names.js';
import { ActorRef } from './actors/ref.js';
import { LazySnapshot } from './actors/snapshot.js';
import { Steps } from './actors/steps.js';
import { Blueprint } from './chart/blueprint.js';
import { checkedEvent } from './chart/events.js';
import { isMachine } from './machine.js';
import { addressOf, type SystemState } from './state/records.js';
import type { MachineOptions, OutsideEvent, SnapshotOf } from './types.js';

const MACHINE_FIELDS: Record<string, Rule> = {
  events: ['a list, or a function of the snapshot', (value) => LIST[1](value) || typeof value === 'function'],
  input: ANYTHING,
  outcomes: OBJECT,
  runActions: BOOLEAN,
  ignore: ['a list of fields of the context', (value) => Array.isArray(value) && value.every(TEXT[1])],
  delays: BOOLEAN,
};
const MODEL_FIELDS: Record<string, Rule> = {
  ...MACHINE_FIELDS,
  name: TEXT,
  invariants: LIST,
  floors: LIST,
  fairness: LIST,
  stutter: BOOLEAN,
};

function stepsOf(name: string, machine: AnyStateMachine, options: MachineOptions, recordsLivelock: boolean): Steps {
  try {
    return new Steps(new Blueprint(addressOf(undefined, name), machine, options), recordsLivelock);
  } catch (cause) {
    if (cause instanceof ModelError && cause.message.startsWith('is not')) {
      throw new ModelError(`the start of the machine ${name} ${cause.message}`, { cause });
    }
    if (cause instanceof UserError) throw cause;
    throw new ModelError(`starting the machine ${name} threw: ${messageOf(cause)}`, { cause });
  }
}

/**
 * Marks the engine's functions as standing for the machine and for what its options hand to it. The input and the
 * root's literal context serve once, at the start, so they are state unless other code holds them too.
 */
function standInsFor({ config, implementations }: AnyStateMachine, { events, outcomes }: MachineOptions) {
  const machine = {
    config: { ...config, context: typeof config.context === 'function' && config.context },
    implementations,
  };
  // A state may hold instances of the two classes, so they need names.
  const behind = { machine, events, outcomes, ActorRef, AssertionError };
  const standIn = <Thing extends object>(thing: Thing): Thing => standingFor(behind, thing);
  const action = <State>({ when, run, ...rest }: Action<State>): Action<State> => ({
    ...rest,
    when: when && standIn(when),
    run: standIn(run),
  });
  return { standIn, action };
}

function requireMachine(caller: string, machine: unknown): void {
  if (isMachine(machine)) return;
  throw new ModelError(`${caller} takes an XState 5 machine, as from createMachine(…), not ${showValue(machine)}`);
}

export interface XStateOptions<Machine extends AnyStateMachine>
  extends MachineOptions<Machine>,
    Pick<Spec<SnapshotOf<Machine>>, 'invariants' | 'floors' | 'fairness' | 'stutter'> {
  /** By default, the machine's id. */
  name?: string;
}

/** A model of a machine and all its children. Its invariants get a snapshot. */
export function fromXState<Machine extends AnyStateMachine>(
  machine: Machine,
  options: NoInfer<XStateOptions<Machine>> = {},
): Model<SnapshotOf<Machine>, Record<never, never>> {
  const model = defineModel({}, (): Spec<SystemState> => {
    requireMachine('fromXState', machine);
    checkFields('the options of fromXState', options, MODEL_FIELDS);
    const name = options.name ?? machine.config.id ?? 'machine';
    const steps = stepsOf(name, machine, options, true);
    const { standIn, action } = standInsFor(machine, options);
    return {
      name,
      state: steps.initial,
      actions: steps.actions('').map(action),
      floors: options.floors,
      fairness: options.fairness,
      stutter: options.stutter,
      present: standIn((state) => new LazySnapshot(steps.blueprint, state)),
      invariants: [
        always(
          'no livelock',
          standIn((snapshot) => !LazySnapshot.isLivelocked(snapshot)),
        ),
        (options.invariants ?? []) as never,
      ],
    };
  });
  return model as unknown as Model<SnapshotOf<Machine>, Record<never, never>>;
}

/** The state of a machine inside a model's. Read it through `snapshot`. */
export type MachineState = Pick<SystemState, 'value' | 'context'>;

export interface Component<Field extends string, Machine extends AnyStateMachine> {
  /** The initial value for the component's field of the state. */
  readonly state: MachineState;
  /** The outside events, timers, promises and messages, for the model's list of actions. */
  readonly actions: Action<Record<Field, MachineState>, unknown>[];
  snapshot(state: Record<Field, MachineState>): SnapshotOf<Machine>;
  /** Sends an event from inside an action, and returns whether the machine accepted it. */
  send<Points>(state: Record<Field, MachineState>, event: OutsideEvent<Machine>, step: Step<Points>): boolean;
}

/** A machine as one part of a larger model, kept in the given field of its state. */
export function component<Field extends string, Machine extends AnyStateMachine>(
  field: Field,
  machine: Machine,
  options: MachineOptions<Machine> = {},
): Component<Field, Machine> {
  requireMachine('component', machine);
  checkFields(`the options of the component "${field}"`, options, MACHINE_FIELDS);
  const steps = stepsOf(field, machine, options, false);
  const partOf = (state: Record<Field, MachineState>): SystemState => {
    if (state[field] === undefined) throw new ModelError(`needs the component's state in the field "${field}"`);
    return state[field] as SystemState;
  };
  const { standIn } = standInsFor(machine, options);
  return standIn<Component<Field, Machine>>({
    state: steps.initial,
    actions: steps.actions(`${field}.`).map((action) => ({
      ...action,
      when: standIn((state) => action.when?.(partOf(state))),
      run: standIn((state, step) => action.run(partOf(state), step as unknown as Step)),
    })),
    snapshot: standIn((state) => new LazySnapshot(steps.blueprint, partOf(state)) as SnapshotOf<Machine>),
    send: standIn((state, event, step) => steps.send(partOf(state), checkedEvent(event), step as unknown as Step)),
  });
}
