// One actor: what its author writes, and what its handlers can do.
import { types } from 'node:util';
import type { Step } from '../model/spec.js';
import { ModelError } from '../support/errors.js';
import { didYouMean } from '../support/spelling.js';
import { isObject } from '../support/validate.js';
import type { ValueSet } from '../values/collections.js';
import { draftOf } from '../values/draft-of.js';
import { showValue } from '../values/field-names.js';
import { value } from '../values/value.js';
import { completed, type History, invoked } from './history.js';
import { type Links, post, type Unordered } from './network.js';

/** A handler's hold on the world. Messages, timers, saved data and operations are plain data, and become values. */
export interface Self<Message = unknown, Saved = unknown, Timer = string> extends Step {
  readonly id: string;
  send(to: string, message: Message): void;
  /** Sends to each of these but the actor itself. */
  broadcast(to: Iterable<string> & object, message: Message): void;
  /** A timer that is set may fire at any later moment, once. Setting it again changes nothing. */
  setTimer(timer: Timer): void;
  cancelTimer(timer: Timer): void;
  /** Replaces what the actor keeps through a crash. */
  save(data: Saved): void;
  load(): Saved | undefined;
  /** Leaves the message, or the timer, for later. Nothing that the handler did takes effect. */
  defer(): never;
  /** Records, in the state's `history`, that this actor begins an operation as a client. */
  invoke(operation: unknown): void;
  /** Records the result of that operation. */
  complete(result?: unknown): void;
}

/** Each handler is one atomic step, and changes `state` in place. */
export interface Actor<State extends object = object, Message = unknown, Saved = unknown, Timer = string> {
  /** Gives the actor's state, at the start and after each crash. */
  onStart(self: Self<Message, Saved, Timer>): State;
  onMessage?(state: State, message: Message, from: string, self: Self<Message, Saved, Timer>): void;
  onTimer?(state: State, timer: Timer, self: Self<Message, Saved, Timer>): void;
}

// biome-ignore lint/suspicious/noExplicitAny: handlers both take and give these, so no other type admits every actor
export type AnyActor = Actor<any, any, any, any>;

export interface World {
  actors: Record<string, object>;
  network: Links<unknown> | Unordered<unknown>;
  timers: Record<string, ValueSet<unknown>>;
  crashed: Record<string, boolean>;
  saved: Record<string, unknown>;
  history: History;
  crashes?: number;
}

const HANDLERS = ['onStart', 'onMessage', 'onTimer'];
const HANDLER_LIKE = /^on([A-Z_]|start$|message$|timer$)/;

/** An actor may have fields and methods of its own, so only what looks like a handler is refused. */
export function checkActor(id: string, actor: unknown): void {
  if (!isObject(actor)) throw new ModelError(`actor "${id}" must be an object with onStart, not ${showValue(actor)}`);
  const names = [...Object.keys(actor), ...Object.getOwnPropertyNames(Object.getPrototypeOf(actor) ?? {})];
  // A handler may well call `this.onPing`.
  const code = names
    .map((name) => (typeof actor[name] === 'function' && name !== 'constructor' ? actor[name] : ''))
    .join();
  const isCalled = (name: string): boolean => code.includes(`.${name}`) || code.includes('this[');
  const stray = names.find((name) => HANDLER_LIKE.test(name) && !HANDLERS.includes(name) && !isCalled(name));
  if (stray) {
    throw new ModelError(
      `actor "${id}" has "${stray}", which is never called. The handlers are ${HANDLERS.join(', ')}`,
    );
  }
  for (const name of HANDLERS) {
    if (typeof actor[name] === 'function' || (actor[name] === undefined && name !== 'onStart')) continue;
    throw new ModelError(`actor "${id}": "${name}" must be a function`);
  }
}

export function selfOf(
  actors: Readonly<Record<string, AnyActor>>,
  id: string,
  world: World,
  step: Step,
): Self<unknown, unknown, unknown> {
  const send = (to: string, message: unknown): void => {
    if (typeof to !== 'string' || !Object.hasOwn(actors, to)) {
      const hint = typeof to === 'string' ? didYouMean(to, Object.keys(actors)) : '. Write send(id, message)';
      throw new Error(`${id} sent a message to ${showValue(to)}, which is not an actor${hint}`);
    }
    const envelope = value({ from: id, to, message });
    post(world, envelope);
    step.emit('sent', envelope);
  };
  return {
    id,
    choose: step.choose,
    emit: step.emit,
    send,
    broadcast(receivers, message) {
      if (typeof receivers === 'string' || !(Symbol.iterator in Object(receivers))) {
        throw new Error(`${id} broadcast to ${showValue(receivers)}, not a list. Write broadcast(ids, message)`);
      }
      for (const to of receivers) if (to !== id) send(to, message);
    },
    setTimer(timer) {
      if (!actors[id].onTimer) throw new Error(`${id} set the timer ${showValue(timer)}, but has no onTimer`);
      world.timers[id].add(timer);
    },
    cancelTimer: (timer) => void world.timers[id].delete(timer),
    save(data) {
      world.saved[id] = value(data);
    },
    load: () => world.saved[id],
    defer: () => step.choose<never>([]),
    invoke(operation) {
      world.history = invoked(world.history, id, operation);
      step.emit('invoked', id, value(operation));
    },
    complete(result) {
      world.history = completed(world.history, id, result);
      step.emit('completed', id, ...(result === undefined ? [] : [value(result)]));
    },
  };
}

function refuseDeferred(what: string, returned: unknown): void {
  if (!types.isPromise(returned) && !types.isGeneratorObject(returned)) return;
  // Its later writes are refused, and that must not bring the process down.
  if (types.isPromise(returned)) returned.catch(() => {});
  throw new Error(`${what} must be synchronous. Make each wait a message or a timer`);
}

/** The state that `onStart` gave. */
export function checkStarted(id: string, state: unknown): object {
  refuseDeferred(`onStart of ${id}`, state);
  if (typeof state === 'object' && state !== null) return state;
  throw new Error(`onStart of ${id} must return the actor's state, an object such as {}, not ${showValue(state)}`);
}

/** A handler that is written as a reducer would change nothing, and so pass. */
export function checkHandled(what: string, state: object, returned: unknown): void {
  refuseDeferred(what, returned);
  if (!isObject(returned) || returned === state || draftOf(returned) || Object.isFrozen(returned)) return;
  const fields = Object.keys(returned);
  if (fields.length > 0 && fields.every((field) => Object.hasOwn(state, field))) {
    throw new Error(`${what} returned a new state. A handler changes its first argument in place`);
  }
}
