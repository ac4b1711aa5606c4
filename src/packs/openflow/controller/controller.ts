import { value } from 'everypath';
import { holdingInitialState, isModelRunning } from 'everypath/packs';
import type { Command, Header, Packet } from '../../../../invariants/openflow/protocol.js';
import { CONTROLLER } from '../../../../invariants/openflow/protocol.js';
import { shown } from '../network/checks.js';
import { Application, attached, type Channel } from './application.js';

import type { Dialect } from './commands.js';

type Fields = Record<string | symbol, unknown>;

/** The part of a network that a handler can change. */
export interface ControllerState {
  controller: Fields;
  crafted: number;
}

export type Send = (sw: string, command: Command) => void;

/** Where an application's fields are kept. */
interface Binding {
  readonly names: readonly (string | symbol)[];
  readonly initial: () => Fields;
  /** Those of the state, while a handler runs. */
  current: Fields | undefined;
}

const bindings = new WeakMap<Application, Binding>();

/** Points each field at the explored state, so that `this` is the application for arrow functions too. */
function bind(application: Application): Binding {
  // The loader keeps #private fields under a symbol.
  const names = Reflect.ownKeys(application);
  const initial: Fields = {};
  // Held by an action, the fields would be constants, and not a part of the initial state.
  const binding: Binding = { names, initial: holdingInitialState({ initial }, () => initial), current: undefined };
  const fields = (name: string | symbol): Fields => {
    if (binding.current || !isModelRunning()) return binding.current ?? binding.initial();
    const field = `${application.constructor.name}.${String(name)}`;
    throw new Error(`${field} was used outside a handler; the fields are in the state, under "controller"`);
  };
  for (const name of names) {
    const { enumerable } = Object.getOwnPropertyDescriptor(application, name) as PropertyDescriptor;
    Object.defineProperty(initial, name, {
      value: Reflect.get(application, name),
      enumerable,
      writable: true,
      configurable: true,
    });
    Object.defineProperty(application, name, {
      get: () => fields(name)[name],
      set: (item: unknown) => {
        fields(name)[name] = item;
      },
    });
  }
  bindings.set(application, binding);
  return binding;
}

export function controllerOf(application: Application, dialect: Dialect): Controller {
  if (!(application instanceof Application) || typeof application.packet_in !== 'function') {
    const wanted = 'an instance of a class that extends Application and has a packet_in method';
    throw new Error(`"application" must be ${wanted}, not ${shown(application)}`);
  }
  return new Controller(application, dialect, bindings.get(application) ?? bind(application));
}

/** Runs an application's handlers on fields that are kept elsewhere: in the explored state, or in a copy of it. */
export class Controller {
  /** The optional handlers that the application has. */
  readonly has: Readonly<Record<'port_status' | 'flow_removed' | 'barrier_reply' | 'flowOf', boolean>>;

  constructor(
    readonly application: Application,
    private readonly dialect: Dialect,
    private readonly binding: Binding,
  ) {
    const { port_status, flow_removed, barrier_reply, flowOf } = application;
    this.has = {
      port_status: Boolean(port_status),
      flow_removed: Boolean(flow_removed),
      barrier_reply: Boolean(barrier_reply),
      flowOf: Boolean(flowOf),
    };
  }

  initialState(): ControllerState {
    return { controller: this.binding.initial(), crafted: 0 };
  }

  /** What it sends starts with the hops of `cause`, so that no loop through the controller escapes the hop limit. */
  run<Result>(
    state: ControllerState,
    send: Send,
    handle: (application: Application) => Result,
    cause?: Packet,
  ): Result {
    const { application, dialect } = this;
    const channel: Channel = {
      ...dialect,
      send: (sw, command) => {
        dialect.topology.ports(sw);
        send(sw, value(command) as Command);
      },
      stamp: (header: Header & Partial<Packet>) => ({
        ...header,
        id: header.id ?? `${CONTROLLER}.${++state.crafted}`,
        hops: Math.max(header.hops ?? 0, cause?.hops ?? 0),
      }),
    };
    this.binding.current = state.controller;
    attached.now = { application, channel };
    try {
      const result = handle(application);
      if (result instanceof Promise) {
        result.catch(() => {});
        throw new Error('a handler must not be async');
      }
      this.#refuseNewFields();
      return result;
    } finally {
      this.binding.current = undefined;
      attached.now = undefined;
    }
  }

  #refuseNewFields(): void {
    const added = Object.keys(this.application).find((name) => !this.binding.names.includes(name));
    if (added === undefined) return;
    Reflect.deleteProperty(this.application, added);
    throw new Error(`${this.application.constructor.name}.${added} needs an initial value in the class, such as null`);
  }
}
