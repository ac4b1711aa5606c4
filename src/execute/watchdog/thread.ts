// The watchdog's thread. Only the inspector can reach a thread that never returns to its event loop, so through it the
// watchdog asks a call that is slow or growing whether it has passed a limit, and terminates it if so.

import { Session } from 'node:inspector';
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, Worker, workerData } from 'node:worker_threads';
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
} from './seats.js';

const MIB = 2 ** 20;
const TICK_MS = 5;
const ASK_EVERY_MS = 250;
const ASK_EVERY_BYTES = 16 * MIB;
/** A thread that is inside a system call cannot answer. */
const PATIENCE_MS = 1000;

const { words, catchesSigint } = workerData as { words: Int32Array; catchesSigint: boolean };
/** By seat: its call, when that was first seen, and when it is next asked. */
const watched = new Map<number, { call: number; since: number; askAt: number; rss: number }>();
let sigint: Worker | undefined;

type Reply = { result?: { value?: unknown } } | undefined;
type Send = (method: string, params?: object) => Promise<Reply>;

/** Gives `use` a way to send to the main thread, or to each worker thread, as their sessions do not tell them apart. */
function reach(session: Session, isMain: boolean, use: (send: Send) => void): void {
  session.connectToMainThread();
  if (isMain) {
    use((method, params) => new Promise((resolve) => session.post(method, params, (_, reply) => resolve(reply))));
    return;
  }
  const waiting: ((reply: Reply) => void)[] = [];
  session.on('NodeWorker.receivedMessageFromWorker', ({ params }) => {
    const { id, result } = JSON.parse(params.message);
    waiting[id]?.(result);
  });
  session.on('NodeWorker.attachedToWorker', ({ params: { sessionId } }) =>
    use(
      (method, params) =>
        new Promise((resolve) => {
          const message = JSON.stringify({ id: waiting.push(resolve) - 1, method, params });
          session.post('NodeWorker.sendMessageToWorker', { sessionId, message });
        }),
    ),
  );
  session.post('NodeWorker.enable', { waitForDebuggerOnStart: false });
}

function patiently<Value>(promise: Promise<Value>): Promise<Value | undefined> {
  return Promise.race([promise, sleep(PATIENCE_MS, undefined)]);
}

async function inspect(inspection: Inspection): Promise<Answer | undefined> {
  const { seat } = inspection;
  const session = new Session();
  const expression = `globalThis[Symbol.for('${INSPECT}')]?.inspect?.(${JSON.stringify(inspection)})`;
  const heard = await patiently(
    new Promise<{ answer: Answer; send: Send }>((resolve) =>
      reach(session, words[seat + OWNER] === 1, async (send) => {
        const answer = (await send('Runtime.evaluate', { expression }))?.result?.value as Answer | undefined;
        if (answer) resolve({ answer, send });
      }),
    ),
  );
  if (heard?.answer === 'stop') await patiently(heard.send('Runtime.terminateExecution'));
  // A process that exits with a session open says that it waits for the debugger.
  session.disconnect();
  return heard?.answer;
}

function startSigint(): Worker {
  return new Worker(new URL('./sigint.js', import.meta.url)).on('message', (signal) => {
    Atomics.store(words, INTERRUPTED, 1);
    parentPort?.postMessage(signal);
  });
}

async function watchSeat(seat: number): Promise<void> {
  const [call, now, rss] = [words[seat + CALL], performance.now(), process.memoryUsage.rss()];
  const seen = watched.get(seat);
  if (seen?.call !== call) {
    watched.set(seat, { call, since: now, askAt: now + ASK_EVERY_MS, rss });
    return;
  }
  const isOverLimit = rss > words[seat + MAX_MIB] * MIB;
  if (now < seen.askAt && rss - seen.rss < (isOverLimit ? MIB : ASK_EVERY_BYTES)) return;
  if (catchesSigint && now - seen.since >= ASK_EVERY_MS) sigint ??= startSigint();
  if (Atomics.compareExchange(words, seat + STATE, TAKEN, INSPECTED) !== TAKEN) return;
  const answer = words[seat + CALL] === call && (await inspect({ seat, ms: now - seen.since, rss }));
  Atomics.compareExchange(words, seat + STATE, INSPECTED, TAKEN);
  Atomics.notify(words, seat + STATE);
  seen.askAt = answer === 'later' ? now : now + ASK_EVERY_MS;
  seen.rss = rss;
}

parentPort?.postMessage('ready');
for (;;) {
  const calls = Atomics.load(words, CALLS);
  let isIdle = true;
  for (let seat = FIRST_SEAT; seat < END_OF_SEATS; seat += SEAT_WORDS) {
    if (words[seat + STATE] === FREE) continue;
    isIdle = false;
    await watchSeat(seat);
  }
  // Once it passes signals on, this thread must keep its event loop turning.
  if (isIdle && !sigint) Atomics.wait(words, CALLS, calls);
  if (sigint) await sleep(TICK_MS);
  else Atomics.wait(words, STARTED, 1, TICK_MS);
}
