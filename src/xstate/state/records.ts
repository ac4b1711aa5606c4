import type { StateValue } from 'xstate';
import { sortedKeys, storedKeys } from '../../values/draft-of.js';
import type { ActorRef } from '../actors/ref.js';
import type { MachineEvent } from '../types.js';

// How a system of actors lies in the model's state. An actor's address is its parent's, a slash and its id.
// What the machine's own code made is stored as it is. All else shares nothing, and is read in the order of its keys,
// but for `children` and `systemIds`, whose order the search keeps once the machine's own code observes it.

export interface Timer {
  event: MachineEvent;
  /** In milliseconds, unless delays are not honoured. */
  delay?: number;
  /** Orders the starts of all the actors' timers, from 0. It is `now` until no message is in flight. */
  started?: number | 'now';
  /** The receiver's address, if it is not the sender; null if it has stopped. */
  to?: string | null;
  id?: string;
  /** XState can cancel only the latest timer with an id. */
  superseded?: true;
}

export interface ActorRecord {
  status: 'absent' | 'active' | 'done' | 'error' | 'livelock';
  value: StateValue | null;
  context: Record<string, unknown> | null;
  ref: ActorRef | null;
  /** Or the error. */
  output: unknown;
  history: Record<string, string[]>;
  /** The order in which XState will try the `always` of parallel regions, if not that of the document. */
  entered: string[];
  /** Addresses by the keys of the snapshot's `children`. */
  children: Record<string, string>;
  timers: Timer[];
  /** Messages in flight, by sender. */
  inbox: Record<string, MachineEvent[]>;
  /** The sources that lead from the root machine to this actor's logic. */
  source: string[];
  /** For an actor that is not run: its key in `outcomes`, and its input where they depend on it. */
  awaits: { key: string; input?: unknown } | null;
}

export interface SystemState extends ActorRecord {
  /** Actors whose addresses are known in advance, and which therefore have slots of their own. */
  actors: Record<string, ActorRecord>;
  spawned: Record<string, ActorRecord>;
  systemIds: Record<string, string>;
  /** By the number of a draw, what it put into the id of a child. */
  generatedIds: Record<string, string>;
  livelock: string | null;
}

export function vacantRecord(): ActorRecord {
  return {
    status: 'absent',
    value: null,
    context: null,
    ref: null,
    output: undefined,
    history: {},
    entered: [],
    children: {},
    timers: [],
    inbox: {},
    source: [],
    awaits: null,
  };
}

const escapeId = (id: string): string => String(id).replaceAll('%', '%25').replaceAll('/', '%2F');

export const addressOf = (parent: string | undefined, id: string): string =>
  parent === undefined ? escapeId(id) : `${parent}/${escapeId(id)}`;

export const idOf = (address: string): string =>
  address
    .slice(address.lastIndexOf('/') + 1)
    .replaceAll('%2F', '/')
    .replaceAll('%25', '%');

export const parentOf = (address: string): string | undefined =>
  address.includes('/') ? address.slice(0, address.lastIndexOf('/')) : undefined;

export const rootOf = (address: string): string => address.split('/', 1)[0];

export const isWithin = (address: string, ancestor: string): boolean =>
  address === ancestor || address.startsWith(`${ancestor}/`);

export function recordAt(state: SystemState, address: string): ActorRecord | undefined {
  return address.includes('/') ? (state.actors[address] ?? state.spawned[address]) : state;
}

export const sortedEntries = <Item>(record: Record<string, Item>): [string, Item][] =>
  sortedKeys(record).map((key) => [key, record[key]]);

export const mapValues = <From, To>(record: Record<string, From>, map: (value: From) => To): Record<string, To> =>
  Object.fromEntries(sortedKeys(record).map((key) => [key, map(record[key])]));

export const mapChildren = <To>({ children }: ActorRecord, map: (address: string) => To): Record<string, To> =>
  Object.fromEntries(storedKeys(children).map((key) => [key, map(children[key])]));

/** Listing the keys of a copy, or of what XState made of one, observes the order of the stored record. */
export function orderedAs<Copy extends object>(stored: object, copy: Copy): Copy {
  return new Proxy(copy, { ownKeys: () => Reflect.ownKeys(stored) && Reflect.ownKeys(copy) });
}

/** XState's order of regions depends on how they were entered. */
export const sortedValue = (value: StateValue): StateValue =>
  typeof value === 'string' ? value : mapValues(value as Record<string, StateValue>, sortedValue);

export function allRecords(state: SystemState, root: string): [string, ActorRecord][] {
  return [[root, state], ...sortedEntries(state.actors), ...sortedEntries(state.spawned)];
}

export const hasMail = (record: ActorRecord): boolean => sortedKeys(record.inbox).length > 0;

const anyHasMail = (records: Record<string, ActorRecord>): boolean =>
  sortedKeys(records).some((address) => hasMail(records[address]));

export function isSettled(state: SystemState): boolean {
  return !hasMail(state) && !anyHasMail(state.actors) && !anyHasMail(state.spawned);
}
