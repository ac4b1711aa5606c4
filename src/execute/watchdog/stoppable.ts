import { runInThisContext } from 'node:vm';
import { getEnvironmentData, MessageChannel, setEnvironmentData, threadId, Worker } from 'node:worker_threads';
import { withOriginalPlaces } from '../outside/code/copies.js';
import { endPatches } from '../outside/patches.js';
import { running, type UserCode } from './running.js';
import {
  type Answer,
  CALL,
  CALLS,
  END_OF_SEATS,
  FIRST_SEAT,
  FREE,
  INSPECT,
  INSPECTED,
  INTERRUPTED,
  type Inspection,
  MAX_MIB,
  OWNER,
  SEAT_WORDS,
  STARTED,
  STATE,
  TAKEN,
  THREAD_ENTRY,
} from './seats.js';

export interface Terms<Reason> {
  /** Above this, the call is asked at every sign of growth. */
  maxBytes: number;
  /** Whether to wait for the watchdog to start, in which time a loop can take much memory. */
  fromTheStart: boolean;
  /** Why the call must stop, if it must. It interrupts user code, so it may read no clock and change nothing else. */
  reasonToStop(seen: { ms: number; rss: number; run: number; interrupted: boolean }): Reason | undefined;
}

/** User code that was terminated. */
export interface Stopped<Reason> extends UserCode {
  reason: Reason;
  stack?: string;
}

interface Watchdog {
  words: Int32Array;
  catchesSigint?: boolean;
  thread?: Worker;
  ready?: Promise<void>;
  inspect?(inspection: Inspection): Answer | undefined;
}

function newWords(): Int32Array {
  const words = new Int32Array(new SharedArrayBuffer(END_OF_SEATS * 4));
  setEnvironmentData(INSPECT, words);
  return words;
}

const inherited = getEnvironmentData(INSPECT) as Int32Array | undefined;
// A test runner may load this module many times, each with a global object that the inspector does not see.
const global = runInThisContext('globalThis');
if (!global[Symbol.for(INSPECT)])
  Object.defineProperty(global, Symbol.for(INSPECT), { value: { words: inherited ?? newWords() } });
const watchdog: Watchdog = global[Symbol.for(INSPECT)];

/** One thread serves a process and its workers from their first search on, and nobody need wait for it to start. */
function start(): void {
  if (Atomics.load(watchdog.words, STARTED) === 1) return;
  // A thread started from here ends with this one, so the parent must not count on it.
  if (watchdog.words === inherited) watchdog.words = newWords();
  const { words, catchesSigint } = watchdog;
  Atomics.store(words, STARTED, 1);
  const thread = new Worker(THREAD_ENTRY, { execArgv: [], env: {}, workerData: { words, catchesSigint } });
  watchdog.thread = thread;
  watchdog.ready = new Promise<void>((resolve) => {
    thread.on('message', (message) => (message === 'SIGINT' ? process.emit('SIGINT', 'SIGINT') : resolve()));
    // Node may be built without the inspector. Limits then hold between steps only.
    thread.on('error', () => resolve());
  });
  thread.unref();
}

/** Has Ctrl-C stop user code that never returns. For a program that handles SIGINT, before its first search. */
export function stopOnSigint(): void {
  watchdog.catchesSigint = true;
}

/** A thread that is terminated leaves its seat taken. */
export function forgetThread(id: number): void {
  const { words } = watchdog;
  for (let seat = FIRST_SEAT; seat < END_OF_SEATS; seat += SEAT_WORDS) {
    if (words[seat + OWNER] !== id + 1) continue;
    Atomics.store(words, seat + STATE, FREE);
    Atomics.store(words, seat + OWNER, 0);
  }
}

function takeSeat(maxBytes: number): number {
  const { words } = watchdog;
  let seat = FIRST_SEAT;
  while (Atomics.compareExchange(words, seat + OWNER, 0, threadId + 1) !== 0) seat += SEAT_WORDS;
  words[seat + MAX_MIB] = Math.min(maxBytes / 2 ** 20, 2 ** 30);
  words[seat + CALL]++;
  Atomics.store(words, seat + STATE, TAKEN);
  Atomics.add(words, CALLS, 1);
  Atomics.notify(words, CALLS);
  return seat;
}

function sitOutInspection(seat: number): void {
  while (Atomics.wait(watchdog.words, seat + STATE, INSPECTED, 1) !== 'not-equal');
}

function leaveSeat(seat: number): void {
  const { words } = watchdog;
  // So that no termination that was meant for this call can hit what comes after it.
  while (Atomics.compareExchange(words, seat + STATE, TAKEN, FREE) === INSPECTED) sitOutInspection(seat);
  Atomics.store(words, seat + OWNER, 0);
  watchdog.inspect = undefined;
  running.hold = undefined;
}

/**
 * Runs `body`, and terminates it inside user code once the terms give a reason. Whatever that code could change is
 * then in no state to be used again. Termination unwinds the whole stack, so `body` gets a task of its own.
 */
export async function stoppable<Value, Reason>(
  body: () => Value,
  { maxBytes, fromTheStart, reasonToStop }: Terms<Reason>,
): Promise<{ value: Value } | { stopped: Stopped<Reason> }> {
  start();
  const { port1: sender, port2: tasks } = new MessageChannel();
  // The watchdog's thread does not keep the process alive, so this must.
  tasks.ref();
  if (fromTheStart) await watchdog.ready;
  return new Promise((resolve, reject) => {
    let seat = -1;
    let stop: { reason: Reason; code: UserCode; where: Error } | undefined;
    const inspect = ({ seat: asked, ms, rss }: Inspection): Answer | undefined => {
      if (asked !== seat) return undefined;
      const interrupted = Atomics.load(watchdog.words, INTERRUPTED) === 1;
      const reason = reasonToStop({ ms, rss, run: running.count, interrupted });
      if (reason === undefined) return 'go on';
      if (!running.source || running.source.mayStop?.() === false) return 'later';
      stop = { reason, code: running.source.describeRun(), where: deepError() };
      running.hold = () => sitOutInspection(seat);
      // Timers may fire before the clean-up does, and must find the built-ins as they were.
      abandon();
      return 'stop';
    };
    const run = (): void => {
      watchdog.inspect = inspect;
      seat = takeSeat(maxBytes);
      let settle: () => void;
      try {
        const value = body();
        settle = () => resolve({ value });
      } catch (error) {
        settle = () => reject(error);
      }
      // It may have outrun its termination, but no longer under watch.
      if (stop) return;
      leaveSeat(seat);
      sender.close();
      settle();
    };
    const cleanUp = (): void => {
      if (!stop) return;
      leaveSeat(seat);
      sender.close();
      abandon();
      running.end();
      resolve({ stopped: { reason: stop.reason, ...stop.code, stack: withOriginalPlaces(stop.where.stack) } });
    };
    tasks.on('message', (isFirst) => (isFirst ? run() : cleanUp()));
    sender.postMessage(true);
    sender.postMessage(false);
  });
}

function abandon(): void {
  running.source?.abandonRun();
  endPatches();
}

/** The user's frame may lie beneath many of the engine's. */
function deepError(): Error {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 50;
  const error = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return error;
}
