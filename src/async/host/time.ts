// Timers and clocks.
import os from 'node:os';
import timers from 'node:timers';
import promises from 'node:timers/promises';
import { Immediate, Timer } from '../execution/timers.js';
import { type Call, intercept } from './shims.js';
import { refusing } from './uncontrolled.js';

const ALWAYS = { lasting: true, coversStubs: true };

interface WaitOptions {
  signal?: AbortSignal;
  ref?: boolean;
}

const hasCallback = ({ args }: Call): boolean => typeof args[0] === 'function';

// Node itself refuses bad arguments, in its own words.
function startTimer(call: Call, name: string): unknown {
  if (!hasCallback(call)) return call.forward();
  const [callback, delay, ...args] = call.args;
  return new Timer(call.execution, callback, delay, args, name === 'setInterval');
}

function startImmediate(call: Call): unknown {
  const [callback, ...args] = call.args;
  return hasCallback(call) ? new Immediate(call.execution, callback, args) : call.forward();
}

function clear({ execution, args: [handle], forward }: Call, name: string): void {
  const own = typeof handle === 'object' ? handle : execution.loop.timerWithId(handle);
  if (own instanceof (name === 'clearImmediate' ? Immediate : Timer)) own.close();
  else if (!(own instanceof Timer || own instanceof Immediate)) forward();
}

function abortError({ reason }: AbortSignal): Error {
  const error = new Error('The operation was aborted', { cause: reason });
  return Object.assign(error, { name: 'AbortError', code: 'ABORT_ERR' });
}

function wait({ signal, ref }: WaitOptions = {}, start: (done: () => void) => Timer | Immediate, value?: unknown) {
  if (signal?.aborted) return Promise.reject(abortError(signal));
  let abort = (): void => {};
  const waiting = new Promise((resolve, reject) => {
    const handle = start(() => resolve(value));
    if (ref === false) handle.unref();
    abort = () => {
      handle.close();
      reject(abortError(signal as AbortSignal));
    };
  });
  signal?.addEventListener('abort', abort);
  return signal ? waiting.finally(() => signal.removeEventListener('abort', abort)) : waiting;
}

const sleep = ({ execution }: Call, delay: unknown, value: unknown, options?: WaitOptions) =>
  wait(options, (done) => new Timer(execution, done, delay, [], false), value);
const nextTurn = ({ execution }: Call, value?: unknown, options?: WaitOptions) =>
  wait(options, (done) => new Immediate(execution, done, []), value);

async function* ticks({ execution, args: [delay, value, options = {}] }: Call): AsyncGenerator<unknown> {
  const { signal, ref } = options as WaitOptions;
  if (signal?.aborted) throw abortError(signal);
  let owed = 0;
  let wake = (): void => {};
  const tick = (): void => {
    owed++;
    wake();
  };
  const timer = new Timer(execution, tick, delay, [], true);
  if (ref === false) timer.unref();
  const abort = (): void => {
    timer.close();
    wake();
  };
  signal?.addEventListener('abort', abort);
  try {
    while (!signal?.aborted) {
      if (owed === 0) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
      for (; owed > 0; owed--) yield value;
    }
    throw abortError(signal);
  } finally {
    timer.close();
    signal?.removeEventListener('abort', abort);
  }
}

function timeoutSignal({ execution, args: [delay], forward }: Call): unknown {
  if (!Number.isInteger(delay) || delay < 0 || delay >= 2 ** 32) return forward();
  const controller = new AbortController();
  const abort = () => controller.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
  new Timer(execution, abort, delay, [], false).unref();
  return controller.signal;
}

const wallClock = ({ execution }: Call): number => execution.settings.now + execution.loop.now;
const uptime = ({ execution }: Call): number => execution.settings.uptime + execution.loop.now;

function date(call: Call): unknown {
  if (!call.isNew) return new Date().toString();
  return call.forward(call.args.length > 0 ? call.args : [wallClock(call)]);
}

function hrtime(call: Call): [number, number] {
  const [seconds, nanoseconds] = call.args[0] ?? [0, 0];
  const elapsed = uptime(call) * 1e6 - seconds * 1e9 - nanoseconds;
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}

const ownerOfNow = (): object => (Object.hasOwn(performance, 'now') ? performance : Object.getPrototypeOf(performance));
const temporalNow = () => Reflect.get(globalThis, 'Temporal')?.Now;

/** Every other reading follows from the instant. */
function temporal(call: Call, name: string): unknown {
  const instant = Reflect.get(globalThis, 'Temporal').Instant.fromEpochMilliseconds(wallClock(call));
  if (name.endsWith('instant')) return instant;
  const zoned = instant.toZonedDateTimeISO(call.args[0] ?? temporalNow().timeZoneId());
  return name.includes('zoned') ? zoned : zoned[name.replace(/.*plain(.*)ISO/, 'toPlain$1')]();
}

export function interceptTime(): void {
  for (const holder of [() => globalThis, () => timers]) {
    intercept('', holder, ['setTimeout', 'setInterval'], startTimer, ALWAYS);
    intercept('', holder, ['setImmediate'], startImmediate, ALWAYS);
    intercept('', holder, ['clearTimeout', 'clearInterval', 'clearImmediate'], clear, ALWAYS);
  }
  const add = (label: string, holder: () => object, key: string, handle: (call: Call) => unknown): void =>
    intercept(label, holder, [key], handle, ALWAYS);
  const scheduler = () => Object.getPrototypeOf(promises.scheduler);
  add(
    'promises',
    () => promises,
    'setTimeout',
    (call) => sleep(call, call.args[0], call.args[1], call.args[2]),
  );
  add(
    'promises',
    () => promises,
    'setImmediate',
    (call) => nextTurn(call, call.args[0], call.args[1]),
  );
  add('promises', () => promises, 'setInterval', ticks);
  add('scheduler', scheduler, 'wait', (call) => sleep(call, call.args[0], undefined, call.args[1]));
  add('scheduler', scheduler, 'yield', nextTurn);
  add('AbortSignal', () => AbortSignal, 'timeout', timeoutSignal);

  add('Date', () => Date, 'now', wallClock);
  add('', () => globalThis, 'Date', date);
  // So that `date.constructor === Date` stays true.
  intercept('Date.prototype', () => Date.prototype, ['constructor'], date, { lasting: true });
  add('performance', ownerOfNow, 'now', uptime);
  add(
    'process.hrtime',
    () => process.hrtime,
    'bigint',
    (call) => BigInt(uptime(call)) * 1_000_000n,
  );
  add('process', () => process, 'hrtime', hrtime);
  add(
    'process',
    () => process,
    'uptime',
    (call) => uptime(call) / 1000,
  );
  const readings = ['instant', 'plainDateISO', 'plainTimeISO', 'plainDateTimeISO', 'zonedDateTimeISO'];
  intercept('Temporal.Now', temporalNow, readings, temporal, ALWAYS);
  const refuse = refusing('a real clock', 'Use Date or performance.now, which are virtual');
  intercept('os', () => os, ['uptime'], refuse, { lasting: true });
  intercept('process', () => process, ['cpuUsage'], refuse, { lasting: true });
}
