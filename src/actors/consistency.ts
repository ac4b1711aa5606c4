// Linearizability (Herlihy and Wing, 1990) and sequential consistency (Lamport, 1979), by a search for a legal order.
import { fail } from 'node:assert';
import { always, type Property, sometimes } from '../model/properties.js';
import { ANYTHING, checkFields, FUNCTION, isObject } from '../support/validate.js';
import { showValue } from '../values/field-names.js';
import { value } from '../values/value.js';
import type { Call, History } from './history.js';

/** What the system should look like to its clients, if they took turns. States and results are plain data. */
export interface SequentialObject<State = unknown, Operation = unknown, Result = unknown> {
  initial: State;
  /** Gives the next state and the result, and changes nothing. */
  apply(state: State, operation: Operation): { state: State; result?: Result };
}

export type RegisterOperation<Content> = { type: 'read' } | { type: 'write'; value: Content };

/** A read gives the latest value, and a write gives nothing. */
export function register<Content>(initial: Content): SequentialObject<Content, RegisterOperation<Content>, Content> {
  return {
    initial,
    apply(state, operation) {
      if (operation?.type === 'read') return { state, result: state };
      if (operation?.type === 'write' && 'value' in operation) return { state: operation.value };
      throw new Error(`a register takes { type: 'read' } or { type: 'write', value }, not ${showValue(operation)}`);
    },
  };
}

interface Placed extends Call {
  client: string;
  index: number;
}

/** One step of a legal order. A call that never completed has the result that the object gave it. */
export interface Turn {
  client: string;
  operation: unknown;
  result: unknown;
}

type Precedes = (earlier: Placed, later: Placed) => boolean;

const inProgramOrder: Precedes = (earlier, later) => earlier.client === later.client && earlier.index < later.index;
const inRealTime: Precedes = (earlier, later) =>
  inProgramOrder(earlier, later) ||
  (Object.hasOwn(later.after, earlier.client) && earlier.index < later.after[earlier.client]);

function applied(object: SequentialObject, state: unknown, operation: unknown): { state: unknown; result: unknown } {
  const outcome: unknown = object.apply(state, operation);
  if (isObject(outcome) && 'state' in outcome) return { state: value(outcome.state), result: value(outcome.result) };
  throw new Error(`the apply of a sequential object must return { state, result }, not ${showValue(outcome)}`);
}

function legalOrder(history: History, object: SequentialObject, precedes: Precedes): Turn[] | undefined {
  const calls = Object.entries(value(history) as History).flatMap(([client, own]) =>
    own.map((call, index): Placed => ({ ...call, client, index })),
  );
  const maskOf = (test: (call: Placed) => boolean): bigint =>
    calls.reduce(
      (mask, call, at) => (call.status === 'completed' && test(call) ? mask | (1n << BigInt(at)) : mask),
      0n,
    );
  const required = maskOf(() => true);
  const before = calls.map((later) => maskOf((earlier) => precedes(earlier, later)));
  // Orders that place the same calls and leave the same state have the same future.
  const tried = new Map<unknown, Set<bigint>>();

  function extend(placed: bigint, state: unknown): Turn[] | undefined {
    if ((required & ~placed) === 0n) return [];
    const masks = tried.get(state) ?? new Set();
    if (masks.has(placed)) return undefined;
    tried.set(state, masks.add(placed));
    for (const [at, { client, operation, status, result }] of calls.entries()) {
      const bit = 1n << BigInt(at);
      if ((placed & bit) !== 0n || (before[at] & ~placed) !== 0n) continue;
      const next = applied(object, state, operation);
      if (status === 'completed' && !Object.is(next.result, result)) continue;
      const rest = extend(placed | bit, next.state);
      if (rest) return [{ client, operation, result: next.result }, ...rest];
    }
    return undefined;
  }
  return extend(0n, value(object.initial));
}

/** An order of the calls that the object allows, and in which each follows all that completed before it began. */
export const linearization = (history: History, object: SequentialObject): Turn[] | undefined =>
  legalOrder(history, object, inRealTime);

/** An order of the calls that the object allows, and that keeps each client's own order. */
export const sequentialOrder = (history: History, object: SequentialObject): Turn[] | undefined =>
  legalOrder(history, object, inProgramOrder);

function showHistory(history: History): string {
  const showCall = ({ operation, status, result }: Call): string =>
    showValue(operation) +
    (status !== 'completed' ? ` (${status})` : result === undefined ? '' : ` → ${showValue(result)}`);
  return Object.entries(history)
    .map(([client, calls]) => `${client}: ${calls.map(showCall).join(', ')}`)
    .join('; ');
}

type Checks = <State extends { history: History }>(object: SequentialObject, name?: string) => Property<State>[];

function checksOf<State extends { history: History }>(
  name: string,
  object: SequentialObject,
  precedes: Precedes,
): Property<State>[] {
  if (typeof object?.apply !== 'function' || typeof object === 'function') {
    checkFields(`the sequential object of "${name}"`, object, { initial: ANYTHING, apply: FUNCTION }, ['apply']);
  }
  return [
    always(
      name,
      ({ history }) =>
        legalOrder(history, object, precedes) !== undefined || fail(`no order explains ${showHistory(history)}`),
    ),
    // A model that records nothing would pass.
    sometimes(`${name}: an operation completes`, ({ history }) =>
      Object.values(history).some((calls) => calls.some(({ status }) => status === 'completed')),
    ),
  ];
}

/** Properties of the state's `history`: it always has a `linearization`, and some operation completes. */
export const linearizable: Checks = (object, name = 'linearizable') => checksOf(name, object, inRealTime);

/** Properties of the state's `history`: it always has a `sequentialOrder`, and some operation completes. */
export const sequentiallyConsistent: Checks = (object, name = 'sequentially consistent') =>
  checksOf(name, object, inProgramOrder);
