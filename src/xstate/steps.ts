import { running } from '../execute/drafts/context.js';
import type { Action, Step } from '../model/spec.js';
import { sortedKeys } from '../values/draft-of.js';
import { Actor } from './actor.js';
import { type Blueprint, checkedEvent, checkedOutcomes } from './blueprint.js';
import { Livelock } from './errors.js';
import {
  type ActorRecord,
  hasMail,
  isSettled,
  parentOf,
  recordAt,
  type SystemState,
  sortedValue,
  vacantRecord,
} from './records.js';
import { ActorRef } from './ref.js';
import { distinctTimers, expire } from './scheduler.js';
import { blueprints } from './statecharts.js';
import { System } from './system.js';
import type { MachineEvent, Outcomes } from './types.js';

/** What one actor can do by itself. */
interface Move {
  name: string;
  isReady(record: ActorRecord, state: SystemState): boolean;
  run(actor: Actor, step: Step): void;
}

// XState runs to completion: a timer, a promise or the outside world gets its turn only once no message is in flight.

const DELIVER: Move = {
  name: 'deliver',
  isReady: hasMail,
  run: ({ system, address, record }, step) => system.deliver(address, step.choose(sortedKeys(record.inbox))),
};

const TIMER: Move = {
  name: 'timer',
  isReady: (record, state) => record.timers.length > 0 && isSettled(state),
  run(actor, step) {
    const { record, system } = actor;
    const places = distinctTimers(record);
    // An `after` timer is named by its event, and the rest of it would only clutter the trace.
    const labels = places.map((place) => record.timers[place]).map((it) => (it.id === it.event.type ? it.id : it));
    const isPlain = new Set(labels).size === labels.length;
    const options = isPlain ? labels : places.map((place) => record.timers[place]);
    const place = places[options.indexOf(step.choose(options))];
    const { event, to = actor.address } = record.timers[place];
    expire(record, place);
    if (to !== null) hand(system.actorAt(to), event);
  },
};

const SETTLE: Move = {
  name: 'settle',
  isReady: (record, state) => record.status === 'active' && record.awaits !== null && isSettled(state),
  run(actor, step) {
    const { system, address } = actor;
    const { key, input } = actor.record.awaits as { key: string; input?: unknown };
    const declared = system.blueprint.options.outcomes?.[key] as Outcomes;
    const outcomes = typeof declared === 'function' ? checkedOutcomes(key, declared(input)) : declared;
    const event = actor.finish(step.choose(outcomes), true);
    hand(system.actorAt(parentOf(address) as string), event);
  },
};

function hand(actor: Actor, event: MachineEvent): void {
  if (actor.record.status === 'active' && !actor.record.awaits) actor.receive(event);
}

/** The state and the actions of one machine with all its children. */
export class Steps {
  readonly initial: SystemState;

  constructor(
    readonly blueprint: Blueprint,
    /** Whether a livelock ends the path, for a property to report, and is not thrown. */
    readonly recordsLivelock: boolean,
  ) {
    const known = blueprint.invokedAddresses().map((address) => [address, vacantRecord()]);
    const state = { ...vacantRecord(), actors: Object.fromEntries(known), spawned: {}, systemIds: {}, livelock: null };
    const system = new System(blueprint, state);
    const record: ActorRecord = { ...vacantRecord(), status: 'active', ref: new ActorRef(blueprint.address) };
    const root = new Actor(system, blueprint.address, { record, input: blueprint.options.input });
    this.#catchLivelock(state, () => {
      root.initialise();
      root.start();
      system.save();
    });
    this.initial = { ...state, actors: { ...state.actors, ...state.spawned }, spawned: {} };
    blueprints.set(this.initial, blueprint);
  }

  #catchLivelock(state: SystemState, body: () => void): void {
    try {
      body();
    } catch (error) {
      if (!(error instanceof Livelock) || !this.recordsLivelock) throw error;
      state.status = 'livelock';
      state.livelock = error.summary;
      if (state.value !== null) return;
      state.value = sortedValue(this.blueprint.root.template({}).value);
      state.context = {};
    }
  }

  #run(state: SystemState, step: Step | undefined, body: (system: System) => void): void {
    const system = new System(this.blueprint, state, step);
    this.#catchLivelock(state, () => {
      body(system);
      system.save();
    });
  }

  /** Whether the machine accepted the event. */
  send(state: SystemState, event: MachineEvent, step: Step | undefined): boolean {
    const { root, address } = this.blueprint;
    if (state.status !== 'active' || !root.listensTo(event.type, state)) return false;
    let isAccepted = true;
    this.#run(state, step, (system) => {
      isAccepted = system.actorAt(address).receive(event, true);
    });
    return isAccepted;
  }

  /** One action for each type of event, which chooses among the payloads. */
  #outside(prefix: string): Action<SystemState>[] {
    const { root, options, address } = this.blueprint;
    const given = [...new Set(options.events ?? root.eventTypes())];
    return [...new Set(given.map((event) => checkedEvent(event).type))].map((type) => {
      const listed = given.filter((event) => checkedEvent(event).type === type);
      // An object stays itself, and a name is a new object each time.
      const variants = (): MachineEvent[] => listed.map((event) => (typeof event === 'string' ? { type } : event));
      const isBare = listed.length === 1 && Object.keys(variants()[0]).length === 1;
      return {
        name: prefix + type,
        process: address,
        when: (state) => root.listensTo(type, state) && state.status === 'active' && isSettled(state),
        run: (state, step) => {
          const isAccepted = this.send(state, isBare ? variants()[0] : step.choose(variants()), step);
          // A guard that refuses the event may still have changed the context.
          if (!isAccepted && !running.context?.hasWritten()) step.choose([]);
        },
      };
    });
  }

  #own(address: string, move: Move): Action<SystemState> {
    return {
      name: `${move.name}(${address})`,
      process: address,
      optional: true,
      when: (state) => move.isReady(recordAt(state, address) as ActorRecord, state) && state.livelock === null,
      run: (state, step) => this.#run(state, step, (system) => move.run(system.actorAt(address), step)),
    };
  }

  /** Actors that are spawned on the way have no actions of their own, as their names are not known in advance. */
  #spawned(): Action<SystemState> {
    return {
      name: `spawned(${this.blueprint.address})`,
      optional: true,
      when: (state) => sortedKeys(state.spawned).length > 0 && state.livelock === null,
      run: (state, step) => {
        const address = step.choose(sortedKeys(state.spawned));
        const moves = [DELIVER, TIMER, SETTLE].filter((move) => move.isReady(state.spawned[address], state));
        const name = step.choose(moves.map((move) => move.name));
        const move = moves.find((each) => each.name === name) as Move;
        this.#run(state, step, (system) => move.run(system.actorAt(address), step));
      },
    };
  }

  actions(prefix: string): Action<SystemState>[] {
    return [
      ...this.#outside(prefix),
      ...[DELIVER, TIMER].map((move) => this.#own(this.blueprint.address, move)),
      ...Object.keys(this.initial.actors).flatMap((at) => [DELIVER, TIMER, SETTLE].map((move) => this.#own(at, move))),
      this.#spawned(),
    ];
  }
}
