import { listeningToAmbient, watchingAmbient } from '../../execute/outside/ambient.js';
import type { ChartPart } from '../../model/chart-parts.js';
import type { Action, Step } from '../../model/spec.js';
import { sortedKeys } from '../../values/draft-of.js';
import { type Blueprint, checkedOutcomes } from '../chart/blueprint.js';
import { Livelock } from '../errors.js';
import { Draws } from '../ignore/draws.js';
import {
  type ActorRecord,
  hasMail,
  isSettled,
  parentOf,
  recordAt,
  type SystemState,
  sortedValue,
  vacantRecord,
} from '../state/records.js';
import { blueprints } from '../statecharts.js';
import type { MachineEvent, Outcomes } from '../types.js';
import { Actor } from './actor.js';
import { outsideActions } from './outside.js';
import { ActorRef } from './ref.js';
import { dueTimers, expire } from './scheduler.js';
import { System } from './system.js';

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
    const places = dueTimers(record, system.blueprint.options.delays === false ? [] : system.records());
    const timers = places.map((place) => {
      const { event, to, id, superseded } = record.timers[place];
      return {
        event,
        ...(to !== undefined && { to }),
        ...(id !== undefined && { id }),
        ...(superseded && { superseded }),
      };
    });
    // An `after` timer is named by its event, and the rest of it would only clutter the trace.
    const labels = timers.map((timer) => (timer.id === timer.event.type ? timer.id : timer));
    const options = new Set(labels).size === labels.length ? labels : timers;
    const place = places[options.indexOf(step.choose(options))];
    system.mayReorderTimers = true;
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
  readonly #parts: ChartPart[];

  constructor(
    readonly blueprint: Blueprint,
    /** Whether a livelock ends the path, for a property to report, and is not thrown. */
    readonly recordsLivelock: boolean,
  ) {
    const known = blueprint.invokedAddresses().map((address) => [address, vacantRecord()]);
    const state = {
      ...vacantRecord(),
      actors: Object.fromEntries(known),
      spawned: {},
      systemIds: {},
      generatedIds: {},
      livelock: null,
    };
    const system = new System(blueprint, state);
    const record: ActorRecord = { ...vacantRecord(), status: 'active', ref: new ActorRef(blueprint.address) };
    const root = new Actor(system, blueprint.address, { record, input: blueprint.options.input });
    watchingAmbient(() =>
      this.#complete(system, () => {
        root.initialise();
        root.start();
      }),
    );
    const parts = blueprint.known.flatMap((chart) => chart.parts);
    this.#parts = parts.map((part) => ({ ...part, isInitial: system.covered.has(part.label) }));
    this.initial = { ...state, actors: { ...state.actors, ...state.spawned }, spawned: {} };
    blueprints.set(this.initial, blueprint);
  }

  #complete(system: System, body: () => void): void {
    const { state } = system;
    const draws = new Draws(system);
    try {
      try {
        listeningToAmbient(draws, body);
        system.save();
      } finally {
        draws.finish();
      }
      system.announce();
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
    this.#complete(system, () => body(system));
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
      ...outsideActions(this, prefix),
      ...[DELIVER, TIMER].map((move) => this.#own(this.blueprint.address, move)),
      ...Object.keys(this.initial.actors).flatMap((at) => [DELIVER, TIMER, SETTLE].map((move) => this.#own(at, move))),
      { ...this.#spawned(), chartParts: this.#parts },
    ];
  }
}
