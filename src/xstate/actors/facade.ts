import type { AnyMachineSnapshot, AnyTransitionDefinition } from 'xstate';
import { showValue } from '../../values/field-names.js';
import { hasEffect } from '../chart/chart.js';
import { Livelock, Refusal } from '../errors.js';
import { isMachine } from '../machine.js';
import { addressOf, recordAt, type Timer, vacantRecord } from '../state/records.js';
import type { MachineEvent } from '../types.js';
import { Actor } from './actor.js';
import { ActorRef, type Newborn } from './ref.js';
import { cancel, schedule } from './scheduler.js';
import type { System } from './system.js';

const MAX_MICROSTEPS = 10_000;
const SHOWN_MICROSTEPS = 8;

type Inspection =
  | { type: '@xstate.actor'; actorRef: Newborn }
  | {
      type: '@xstate.microstep';
      actorRef: ActorRef;
      snapshot: AnyMachineSnapshot;
      _transitions: AnyTransitionDefinition[];
    };

/** XState's actor system, as far as a machine's transition uses it. */
export class Facade {
  readonly #system: System;
  readonly #lastValues = new Set<string>();
  #microsteps = 0;
  /** Whether the first microstep, which is for the event that began the step, had anything to do. */
  hasAccepted = false;

  constructor(system: System) {
    this.#system = system;
  }

  readonly scheduler = {
    schedule: (source: ActorRef, target: ActorRef, event: MachineEvent, delay: number, id?: string): void => {
      const [sender, receiver] = [this.#actor(source), this.#actor(target)];
      // XState has one event for each `after`, which all the actors of a machine would share.
      const timer: Timer = { event: event.type.startsWith('xstate.after.') ? { type: event.type } : event };
      if (receiver !== sender) timer.to = receiver.isStopped ? null : receiver.address;
      if (id !== undefined) timer.id = id;
      if (this.#system.blueprint.options.delays !== false) Object.assign(timer, { delay, started: 'now' });
      this.#system.mayReorderTimers = true;
      schedule(sender.record, timer);
    },
    cancel: (source: ActorRef, id: string): void => {
      this.#system.mayReorderTimers = true;
      cancel(this.#actor(source).record, id);
    },
  };

  cover(label: string): void {
    this.#system.covered.add(label);
  }

  #actor(ref: ActorRef): Actor {
    const actor = this.#system.actorBehind(ref);
    if (actor) return actor;
    throw new Refusal(`used the actor ${showValue(ref?.id)}, which is no part of the machine's own system`);
  }

  get(systemId: string): ActorRef | undefined {
    return this.#system.withSystemId(systemId)?.ref;
  }

  getAll(): Record<string, ActorRef> {
    const { state, claims } = this.#system;
    const systemIds = [...Object.keys(state.systemIds).filter((systemId) => !claims.has(systemId)), ...claims.keys()];
    const entries = systemIds.map((systemId) => [systemId, this.get(systemId)]);
    return Object.fromEntries(entries.filter(([, ref]) => ref));
  }

  _set(systemId: string, ref: ActorRef): void {
    if ((this.get(systemId) ?? ref) !== ref) throw new Error(`the system id "${systemId}" is taken`);
    // An id that is used again comes last.
    this.#system.claims.delete(systemId);
    this.#system.claims.set(systemId, this.#actor(ref));
  }

  _unregister(ref: ActorRef): void {
    this.#system.release(this.#actor(ref));
  }

  _relay(source: ActorRef, target: ActorRef, event: MachineEvent): void {
    this.#system.post(this.#actor(source), this.#actor(target), event);
  }

  /** The real id is given when the actor announces itself. */
  _bookId(): string {
    return '';
  }

  _sendInspectionEvent(event: Inspection): void {
    if (event.type === '@xstate.actor') this.#takeOver(event.actorRef);
    if (event.type !== '@xstate.microstep') return;
    if (this.#microsteps === 0) this.hasAccepted = event._transitions.some(hasEffect);
    this.#count(event.actorRef, event.snapshot);
  }

  #count(ref: ActorRef, snapshot: AnyMachineSnapshot): void {
    const left = MAX_MICROSTEPS - ++this.#microsteps;
    if (left < SHOWN_MICROSTEPS) this.#lastValues.add(showValue(snapshot.value));
    if (left >= 0) return;
    const states = [...this.#lastValues].sort().join(', ');
    throw new Livelock(`${ref.sessionId} is still in motion after ${MAX_MICROSTEPS} microsteps: ${states}`);
  }

  /** The least id that is free, so that it depends on the state alone. */
  #freeId(parent: string): string {
    const { state, made } = this.#system;
    for (let number = 0; ; number++) {
      const address = addressOf(parent, `x:${number}`);
      const isTaken = (recordAt(state, address)?.status ?? 'absent') !== 'absent';
      if (!isTaken && !made.some((actor) => actor.address === address)) return `x:${number}`;
    }
  }

  /** XState is constructing a child. From here on, that object is only a name for one of our actors. */
  #takeOver(ref: Newborn): void {
    const system = this.#system;
    const { blueprint } = system;
    const parent = this.#actor(ref._parent);
    const { id = this.#freeId(parent.address), input, syncSnapshot } = ref.options;
    if (syncSnapshot) throw new Refusal(`spawned "${id}" with syncSnapshot, which cannot be modelled; send events`);
    const source = blueprint.sourceName(ref.src);
    const key = blueprint.outcomeKey(id, source, isMachine(ref.logic));
    const record = { ...vacantRecord(), status: 'active' as const };
    if (key === undefined) record.source = [...parent.record.source, source];
    else if (typeof blueprint.options.outcomes?.[key] !== 'function') record.awaits = { key };
    else record.awaits = { key, input };
    const address = addressOf(parent.address, id);
    record.ref = ActorRef.replacing(ref, address);
    system.made.push(new Actor(system, address, { record, parent, input }));
  }
}
