// A built-in that code captured before it was patched can still be heard: V8 evaluates a breakpoint's condition at
// each call of it. WebAssembly is slower while a debugger is on, so only models that can reach such a one pay for it.
import { type Runtime, Session } from 'node:inspector';
import { clearInterval, setInterval } from 'node:timers';
import { runInThisContext } from 'node:vm';
import { type Callable, noteCapturedUse } from './ambient.js';

const IDLE_MS = 200;
/** A condition runs in the scope of the built-in, where any usual global may be shadowed. */
const BOX = '__everypathCaptured';

let session: Session | undefined;
let watched: Callable[] = [];
let isIdle = false;

function connect(): Session {
  const opened = new Session();
  // Under Jest, the inspector and Node's built-ins have one global, and this file and the language's have another.
  const globals = [runInThisContext('globalThis'), globalThis];
  for (const global of globals)
    Object.defineProperty(global, BOX, { value: { watched, noteCapturedUse }, configurable: true });
  opened.connect();
  opened.post('Debugger.enable');
  const timer = setInterval(() => {
    if (isIdle) {
      clearInterval(timer);
      opened.disconnect();
      for (const global of globals) delete global[BOX];
      [session, watched] = [undefined, []];
    }
    isIdle = true;
  }, IDLE_MS).unref();
  return opened;
}

/** Has calls of these built-ins reported as uses. It lasts until runs have stopped for a while, so call it before each. */
export function watchCaptured(builtIns: readonly Callable[]): void {
  for (const builtIn of builtIns) {
    isIdle = false;
    if (watched.includes(builtIn)) continue;
    session ??= connect();
    const expression = `${BOX}.watched[${watched.push(builtIn) - 1}]`;
    const condition = `${BOX}.noteCapturedUse(${expression}, typeof arguments === 'object' ? arguments.length : 0), false`;
    let found: Runtime.RemoteObject | undefined;
    session.post('Runtime.evaluate', { expression }, (_, answer) => {
      found = answer?.result;
    });
    let failure: Error | null = null;
    session.post('Debugger.setBreakpointOnFunctionCall', { objectId: found?.objectId, condition }, (error) => {
      failure = error;
    });
    if (failure) throw failure;
  }
}
