import type { Step } from '../../model/spec.js';
import { sortedKeys } from '../../values/draft-of.js';
import type { Blueprint } from '../chart/blueprint.js';
import { Refusal } from '../errors.js';
import {
  type ActorRecord,
  allRecords,
  isSettled,
  isWithin,
  parentOf,
  type SystemState,
  vacantRecord,
} from '../state/records.js';
import type { MachineEvent } from '../types.js';
import { Actor } from './actor.js';
import { Facade } from './facade.js';
import { ActorRef, latestSystems, NOT_STARTED, STOPPED } from './ref.js';
import { renumberStarts } from './scheduler.js';

/** All the actors of one machine, for the length of one step. */
export class System {
  /** What XState takes for its actor system. */
  readonly facade: Facade = new Facade(this);
  /** The actor whose code is running. */
  current: Actor | undefined;
  /** Changes to `systemIds`, which wait for the end of the step. */
  readonly claims = new Map<string, Actor | undefined>();
  /** Actors that were made in this step. */
  readonly made: Actor[] = [];
  /** These become test points once the state is saved, so that an invariant sees the step's result. */
  readonly emitted: MachineEvent[] = [];
  /** The labels of the state nodes and transitions that the step has reached. */
  readonly covered = new Set<string>();
  /** Whether a timer has started or gone. */
  mayReorderTimers = false;
  readonly #actors = new Map<string, Actor>();
  readonly #behind = new Map<object, Actor>();
  #hasDelivered = false;

  constructor(
    readonly blueprint: Blueprint,
    readonly state: SystemState,
    readonly step?: Step,
  ) {
    latestSystems.set(blueprint.address, this);
  }

  actorAt(address: string): Actor {
    let actor = this.#actors.get(address);
    if (!actor) {
      actor = new Actor(this, address);
      this.#actors.set(address, actor);
    }
    return actor;
  }

  adopt(ref: object, actor: Actor): void {
    this.#behind.set(ref, actor);
  }

  actorBehind(ref: object): Actor | undefined {
    const known = this.#behind.get(ref);
    if (known || !(ref instanceof ActorRef) || !isWithin(ref.address, this.blueprint.address)) return known;
    const present = this.actorAt(ref.address);
    if (present.ref === ref) return present;
    const stopped = new Actor(this, ref.address);
    stopped.phase = STOPPED;
    stopped.ref = ref;
    return stopped;
  }

  as<Result>(actor: Actor, body: () => Result): Result {
    const { current } = this;
    this.current = actor;
    try {
      return body();
    } finally {
      this.current = current;
    }
  }

  /** Gives a new actor its place in the state. */
  admit(actor: Actor, record: ActorRecord): void {
    const { address } = actor;
    const { state } = this;
    if (parentOf(address) === undefined) Object.assign(state, record);
    else {
      const earlier = this.actorAt(address);
      if (earlier.record.status === 'active') {
        throw new Refusal(`started a second ${address} while the first was running; give each child its own id`);
      }
      this.#remove(earlier);
      (address in state.actors ? state.actors : state.spawned)[address] = record;
    }
    this.#actors.set(address, actor);
  }

  sendFromCode(receiver: Actor, event: MachineEvent): void {
    const sender = this.current;
    if (!sender) throw new Refusal(`"${event.type}" was sent to ${receiver.address} from outside any step`);
    sender.sendSoon(() => this.post(sender, receiver, event));
  }

  post(sender: Actor, receiver: Actor, event: MachineEvent): void {
    const { record } = receiver;
    if (receiver.isStopped || record.status !== 'active' || record.awaits) return;
    record.inbox[sender.address] = [...(record.inbox[sender.address] ?? []), event];
  }

  deliver(address: string, sender: string): void {
    const actor = this.actorAt(address);
    const { inbox } = actor.record;
    const [event, ...later] = inbox[sender];
    this.step?.choose([event]);
    if (later.length > 0) inbox[sender] = later;
    else delete inbox[sender];
    this.#hasDelivered = true;
    actor.receive(event);
  }

  stop(actor: Actor): void {
    if (actor.isStopped) return;
    if (actor.phase === NOT_STARTED) {
      actor.phase = STOPPED;
      return;
    }
    this.#drain(actor.address);
    this.#stopTree(actor);
  }

  /**
   * XState delivers at once, so a child may hear a parting message before it stops. It can miss one only in a step
   * that a message caused, as it may then be busy sending that message.
   */
  #drain(address: string): void {
    const mayMiss = this.#hasDelivered;
    for (;;) {
      const waiting = allRecords(this.state, this.blueprint.address)
        .filter(([receiver]) => isWithin(receiver, address))
        .flatMap(([to, { inbox }]) => sortedKeys(inbox).map((from) => ({ from, to })));
      if (waiting.length === 0) return;
      const options = mayMiss ? [...waiting, { stop: address }] : waiting;
      const next = this.step ? this.step.choose(options) : options[0];
      if ('stop' in next) return;
      this.deliver(next.to, next.from);
    }
  }

  #stopTree(actor: Actor): void {
    const { status, awaits } = actor.record;
    if (status === 'active' && !awaits) {
      const children = Object.values<object>(actor.snapshot.children).map((ref) => this.actorBehind(ref));
      for (const child of children) if (child) this.#stopTree(child);
    }
    this.#remove(actor);
  }

  /** Drops what an actor that has ended was waiting for. */
  silence(actor: Actor): void {
    const { record } = actor;
    const lasting = record.timers.find((timer) => timer.superseded && timer.to);
    if (lasting) {
      throw new Refusal(`ended ${actor.address}, whose timer "${lasting.id}" was set twice and would outlive it`);
    }
    this.mayReorderTimers ||= record.timers.length > 0;
    record.timers = [];
    record.inbox = {};
    this.release(actor);
  }

  withSystemId(systemId: string): Actor | undefined {
    if (this.claims.has(systemId)) return this.claims.get(systemId);
    const address = Object.hasOwn(this.state.systemIds, systemId) ? this.state.systemIds[systemId] : undefined;
    return address === undefined ? undefined : this.actorAt(address);
  }

  systemIds(): string[] {
    return [...new Set([...sortedKeys(this.state.systemIds), ...this.claims.keys()])];
  }

  release(actor: Actor): void {
    for (const systemId of this.systemIds()) {
      if (this.withSystemId(systemId) === actor) this.claims.set(systemId, undefined);
    }
  }

  #remove(actor: Actor): void {
    const { state } = this;
    const { address } = actor;
    const wasPresent = actor.record.status !== 'absent';
    if (wasPresent) this.silence(actor);
    actor.phase = STOPPED;
    if (!wasPresent) return;
    if (address in state.actors) state.actors[address] = vacantRecord();
    else delete state.spawned[address];
    this.#forget(address);
  }

  /** The address may be used again, and what was meant for this actor must not reach the next. */
  #forget(address: string): void {
    for (const [, record] of allRecords(this.state, this.blueprint.address)) {
      for (const timer of record.timers) if (timer.to === address) timer.to = null;
    }
  }

  save(): void {
    for (const actor of this.#actors.values()) actor.save();
    for (const [systemId, actor] of this.claims) {
      delete this.state.systemIds[systemId];
      if (actor && !actor.isStopped) this.state.systemIds[systemId] = actor.address;
    }
    if (this.blueprint.options.delays !== false && (this.mayReorderTimers || this.#hasDelivered)) {
      const records = this.records().filter(({ timers }) => timers.length > 0);
      if (records.length > 0 && isSettled(this.state)) renumberStarts(records);
    }
    for (const label of this.covered) this.step?.cover?.(label);
  }

  records(): ActorRecord[] {
    return allRecords(this.state, this.blueprint.address).map(([, record]) => record);
  }

  announce(): void {
    for (const event of this.emitted) this.step?.emit(event.type, event);
  }
}
