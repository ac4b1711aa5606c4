// Built-ins that are virtual while an execution runs. Executions are synchronous, so no other code can meet them then;
// at any other time a shim only passes the call on.
import { syncBuiltinESMExports } from 'node:module';
import { runInThisContext } from 'node:vm';
import { ambientSources } from '../../execute/outside/ambient.js';
import type { Execution } from '../execution/execution.js';

export interface Call {
  execution: Execution;
  // biome-ignore lint/suspicious/noExplicitAny: each built-in has arguments of its own
  args: any[];
  self: unknown;
  isNew: boolean;
  /** Calls the built-in itself, outside the execution. */
  forward(args?: unknown[]): unknown;
}

export type Handler = (call: Call) => unknown;

interface Options {
  /** Stays in place for good, because code may capture it as it loads. */
  lasting?: boolean;
  /** Also covers a stub, such as a test runner's fake timer. */
  coversStubs?: boolean;
}

interface Place extends Options {
  name: string;
  holder(): object | undefined;
  key: string;
  /** By original. Lasting shims share one map, so that `timers.setTimeout` stays the global one. */
  made: WeakMap<object, object>;
}

interface Shared {
  execution?: Execution;
  /** Those of the copy of this module whose execution it is. */
  handlers?: Map<string, Handler>;
  /** From a built-in, or from a shim, to the shim. */
  shims: WeakMap<object, object>;
}

// Jest loads this module again for each test file, under a global of its own, while Node's modules stay the same.
const realGlobal = runInThisContext('globalThis');
const SHARED = Symbol.for('everypath.async');
if (!realGlobal[SHARED]) Object.defineProperty(realGlobal, SHARED, { value: { shims: new WeakMap() } });
const shared: Shared = realGlobal[SHARED];

/** Jest gives tests a copy of `process`, which hears of no unhandled rejection. */
export const realProcess: NodeJS.Process = realGlobal.process;

const places: Place[] = [];
const handlers = new Map<string, Handler>();

export const currentExecution = (): Execution | undefined => shared.execution;
export const isShim = (thing: object): boolean => shared.shims.get(thing) === thing;

export function setExecution(execution: Execution | undefined): void {
  shared.execution = execution;
  shared.handlers = execution && handlers;
}

/** Runs code that is no part of the execution, such as printing. */
export function outside<Result>(run: () => Result): Result {
  const { execution } = shared;
  shared.execution = undefined;
  try {
    return run();
  } finally {
    if (!execution?.isAbandoned) shared.execution = execution;
  }
}

function shimOf(original: object, { name, made }: Place): object {
  const call = (self: unknown, args: unknown[], isNew: boolean, pass: (args: unknown[]) => unknown): unknown => {
    const { execution } = shared;
    const handler = execution && shared.handlers?.get(name);
    if (!handler) return pass(args);
    return handler({ execution, args, self, isNew, forward: (given = args) => outside(() => pass(given)) });
  };
  const shim =
    made.get(original) ??
    new Proxy(original as () => unknown, {
      apply: (target, self, args) => call(self, args, false, (given) => Reflect.apply(target, self, given)),
      construct: (target, args, newTarget) =>
        call(undefined, args, true, (given) => Reflect.construct(target, given, newTarget)) as object,
    });
  made.set(original, shim);
  shared.shims.set(shim, shim);
  return shim;
}

/** Gives the way to undo it, if there was anything to do. */
function cover(place: Place, accepts: (found: object) => boolean): (() => void) | undefined {
  const { holder, key } = place;
  const object = holder() as Record<string, unknown> | undefined;
  const found = object?.[key];
  if (!object || typeof found !== 'function' || isShim(found) || !accepts(found)) return undefined;
  const before = Object.getOwnPropertyDescriptor(object, key);
  const value = shimOf(found, place);
  const enumerable = before?.enumerable ?? false;
  Reflect.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });
  return () => {
    if (object[key] !== value) return;
    if (before) Reflect.defineProperty(object, key, before);
    else Reflect.deleteProperty(object, key);
  };
}

/** Has calls of these members go to `handle` during executions. `label` is what users call the holder. */
export function intercept(
  label: string,
  holder: Place['holder'],
  keys: readonly string[],
  handle: (call: Call, name: string) => unknown,
  options: Options = {},
): void {
  for (const key of keys) {
    const name = label ? `${label}.${key}` : key;
    handlers.set(name, (call) => handle(call, name));
    places.push({ name, holder, key, made: options.lasting ? shared.shims : new WeakMap(), ...options });
  }
}

export function installLastingShims(): void {
  for (const place of places) if (place.lasting) cover(place, () => true);
  syncBuiltinESMExports();
}

/** Puts every shim in place, for a slice of a search. Gives the way to undo that. */
export function coverBuiltIns(): () => void {
  const sources: object[] = ambientSources();
  const undos = places.map((place) =>
    cover(place, (found) => !place.lasting || place.coversStubs === true || sources.includes(found)),
  );
  return () => {
    for (const undo of undos.splice(0).reverse()) undo?.();
  };
}
