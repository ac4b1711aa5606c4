// What clients asked and were told. It holds no more of the order of events than consistency depends on.
import { value } from '../values/value.js';

export interface Call<Operation = unknown, Result = unknown> {
  readonly operation: Operation;
  /** By other client, how many of its calls came up to the last that had completed when this one was invoked. */
  readonly after: Readonly<Record<string, number>>;
  /** A call that is `pending`, or was `abandoned` in a crash, may take effect at any later time, or never. */
  readonly status: 'pending' | 'completed' | 'abandoned';
  readonly result?: Result;
}

/** A value: each client's calls, in order. `value({})` is the empty one. */
export type History<Operation = unknown, Result = unknown> = Readonly<
  Record<string, readonly Call<Operation, Result>[]>
>;

const callsOf = (history: History, client: string): readonly Call[] =>
  Object.hasOwn(history, client) ? history[client] : [];

const isWaiting = (history: History, client: string): boolean => callsOf(history, client).at(-1)?.status === 'pending';

function withLastCall(history: History, client: string, change: Partial<Call>): History {
  const calls = history[client];
  return value({ ...history, [client]: calls.with(-1, { ...calls[calls.length - 1], ...change }) });
}

/** The history after a client has begun an operation. */
export function invoked<Given extends History>(history: Given, client: string, operation: unknown): Given {
  if (isWaiting(history, client)) {
    throw new Error(`${client} invoked an operation before its last one completed. Give each its own client`);
  }
  const counts = Object.entries(history).map(
    ([other, calls]) => [other, calls.findLastIndex(({ status }) => status === 'completed') + 1] as const,
  );
  const after = Object.fromEntries(counts.filter(([other, count]) => other !== client && count > 0));
  const call: Call = { operation, after, status: 'pending' };
  return value<History>({ ...history, [client]: [...callsOf(history, client), call] }) as Given;
}

/** The history after a client has learnt the result of its operation. */
export function completed<Given extends History>(history: Given, client: string, result?: unknown): Given {
  if (!isWaiting(history, client)) throw new Error(`${client} completed an operation, but has none pending`);
  return withLastCall(history, client, { status: 'completed', ...(result !== undefined && { result }) }) as Given;
}

/** The history after a client has crashed. */
export const abandoned = (history: History, client: string): History =>
  isWaiting(history, client) ? withLastCall(history, client, { status: 'abandoned' }) : history;
