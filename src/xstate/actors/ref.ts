import { Refusal } from '../errors.js';
import { idOf, rootOf } from '../state/records.js';
import type { MachineEvent } from '../types.js';
import type { Actor } from './actor.js';
import type { System } from './system.js';

export const NOT_STARTED = 0;
export const RUNNING = 1;
export const STOPPED = 2;

/** By the root's address, the system that last ran or was looked at. A ref is state, and so cannot hold its own. */
export const latestSystems = new Map<string, System>();

/** What XState's own `Actor` has when it announces itself, before it looks at its logic. */
export interface Newborn {
  logic: unknown;
  src: unknown;
  options: { id?: string; input?: unknown; syncSnapshot?: boolean };
  _parent: ActorRef;
}

function actorOf(ref: ActorRef): Actor {
  const actor = latestSystems.get(rootOf(ref.address))?.actorBehind(ref);
  if (actor) return actor;
  throw new Refusal(`used the actor ${ref.address} without taking it from a snapshot`);
}

function refuse({ address }: ActorRef, method: string): never {
  throw new Refusal(`called ${method} on the actor ${address}, which cannot be modelled; send it events`);
}

/**
 * An actor as XState and the machine's own code see it. It is an ordinary object of the state, and never changes. Its
 * actor has stopped once the record at its address no longer holds this very object.
 */
export class ActorRef {
  constructor(readonly address: string) {}

  /** XState hands out the object that it has made, so that one has to become the ref. */
  static replacing(newborn: Newborn, address: string): ActorRef {
    for (const key of Reflect.ownKeys(newborn)) Reflect.deleteProperty(newborn, key);
    return Object.assign(Object.setPrototypeOf(newborn, ActorRef.prototype), { address });
  }

  get id(): string {
    return idOf(this.address);
  }

  get sessionId(): string {
    return this.address;
  }

  get system(): object {
    return actorOf(this).system.facade;
  }

  /** A getter, since XState's is bound. */
  get send(): (event: MachineEvent) => void {
    const actor = actorOf(this);
    return (event) => actor.system.sendFromCode(actor, event);
  }

  get _parent(): ActorRef | undefined {
    return actorOf(this).parent?.ref;
  }

  get _processingStatus(): number {
    return actorOf(this).phase;
  }

  get _snapshot(): unknown {
    return this.getSnapshot();
  }

  _initState(): void {
    actorOf(this).initialise();
  }

  start(): void {
    actorOf(this).start();
  }

  getSnapshot(): unknown {
    return actorOf(this).shownSnapshot;
  }

  toJSON(): object {
    return { id: this.id };
  }

  subscribe(): never {
    refuse(this, 'subscribe');
  }

  select(): never {
    refuse(this, 'select');
  }

  on(): never {
    refuse(this, 'on');
  }

  stop(): never {
    refuse(this, 'stop');
  }
}
