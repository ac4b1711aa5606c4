import { messageOf } from '../../support/errors.js';
import { ANYTHING, BOOLEAN, checkFields } from '../../support/validate.js';
import { here } from '../host/callers.js';
import type { Controller, WrapOptions } from '../types.js';
import type { Execution } from './execution.js';
import { Operation, type Request as OperationRequest } from './operation.js';

type AnyFunction = (...args: unknown[]) => unknown;
type Shared = Pick<OperationRequest, 'fail' | 'connection' | 'wrappedAt'>;

const IO_RULES = { fail: ANYTHING };
const WRAP_RULES = { fail: ANYTHING, ordered: BOOLEAN };
/** What a page's own requests are relative to. Nothing is sent there. */
const ORIGIN = 'http://localhost';

function start(execution: Execution, request: OperationRequest): Promise<unknown> {
  return execution.isCurrent('the t') ? new Operation(execution, request).promise : new Promise(() => {});
}

/** A slip in the use of `t` is an error of the check, and no violation. */
function demand(execution: Execution, member: string, isMet: boolean, wanted: string): void {
  if (!isMet) throw execution.refuse(`called t.${member}, which takes ${wanted}`);
}

function demandNamed(execution: Execution, member: string, name: unknown, fn: unknown): void {
  demand(execution, member, typeof name === 'string' && typeof fn === 'function', 'a name and a function');
}

function sharedOf(execution: Execution, member: string, options: WrapOptions | undefined): Shared {
  const wrappedAt = member === 'io' ? undefined : execution.timeline && here();
  if (options === undefined) return { wrappedAt };
  try {
    checkFields(`the options of t.${member}`, options, member === 'io' ? IO_RULES : WRAP_RULES);
  } catch (error) {
    throw execution.refuse(`made a slip: ${messageOf(error)}`);
  }
  return { fail: options.fail, connection: options.ordered ? [] : undefined, wrappedAt };
}

function wrap(execution: Execution, name: string, fn: AnyFunction, shared: Shared, target?: object): AnyFunction {
  const { fail, connection, wrappedAt } = shared;
  return function (this: unknown, ...args) {
    return start(execution, { name, run: () => fn.apply(target ?? this, args), fail, connection, args, wrappedAt });
  };
}

function wrapAll(execution: Execution, name: string, target: object, shared: Shared): object {
  const methods = new Map<string, { fn: unknown; wrapped: AnyFunction }>();
  // The proxy's own target is empty, since a frozen one would have to give its methods as they are.
  return new Proxy(Object.create(Object.getPrototypeOf(target)), {
    get(_, key) {
      const fn = Reflect.get(target, key);
      if (typeof fn !== 'function' || typeof key === 'symbol' || key in Object.prototype) return fn;
      if (methods.get(key)?.fn !== fn)
        methods.set(key, { fn, wrapped: wrap(execution, `${name}.${key}`, fn, shared, target) });
      return methods.get(key)?.wrapped;
    },
    set: (_, key, value) => Reflect.set(target, key, value),
    has: (_, key) => key in target,
    ownKeys: () => Reflect.ownKeys(target),
    getOwnPropertyDescriptor(_, key) {
      const descriptor = Reflect.getOwnPropertyDescriptor(target, key);
      return descriptor && { ...descriptor, configurable: true };
    },
  });
}

/** An abort rejects the call at once, and the server may still act on the request. */
function standInFetch(execution: Execution, serve: (request: Request) => unknown, shared: Shared): typeof fetch {
  return async (input, init) => {
    const request = new Request(typeof input === 'string' ? new URL(input, ORIGIN) : input, init);
    const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
    signal?.throwIfAborted();
    const name = `${request.method} ${new URL(request.url).pathname}`;
    const response = start(execution, { name, run: () => serve(request), ...shared }) as Promise<Response>;
    if (!signal) return response;
    return new Promise((resolve, reject) => {
      const abort = (): void => reject(signal.reason);
      signal.addEventListener('abort', abort);
      response.then(resolve, reject).then(() => signal.removeEventListener('abort', abort));
    });
  };
}

/** Its members need no `this`, so a body may take them apart. */
export function controllerOf(execution: Execution): Controller {
  const { judges } = execution.subject;
  const controller = {
    io(name: string, run?: () => unknown, options?: WrapOptions) {
      demandNamed(execution, 'io', name, run ?? start);
      const fail = options && sharedOf(execution, 'io', options).fail;
      return start(execution, { name, run: run ?? undefined, fail });
    },
    wrap(name: string, fn: AnyFunction, options?: WrapOptions) {
      demandNamed(execution, 'wrap', name, fn);
      return wrap(execution, name, fn, sharedOf(execution, 'wrap', options));
    },
    wrapAll(name: string, target: object, options?: WrapOptions) {
      demand(execution, 'wrapAll', typeof name === 'string' && Object(target) === target, 'a name and an object');
      return wrapAll(execution, name, target, sharedOf(execution, 'wrapAll', options));
    },
    fetch(serve: (request: Request) => unknown, options?: WrapOptions) {
      demand(execution, 'fetch', typeof serve === 'function', 'a function from a Request to a Response');
      execution.fetch = standInFetch(execution, serve, sharedOf(execution, 'fetch', options));
      return execution.fetch;
    },
    spawn(name: string, run: () => unknown) {
      demandNamed(execution, 'spawn', name, run);
      return start(execution, { name, run, isSpawn: true });
    },
    choose(name: string, values: Iterable<unknown>) {
      const list = typeof values === 'object' && values !== null && Symbol.iterator in values ? [...values] : [];
      demand(execution, 'choose', typeof name === 'string' && list.length > 0, 'a name and at least one value');
      return execution.isCurrent('the t') ? execution.choose(name, list) : list[0];
    },
    always(name: string, predicate: () => unknown) {
      demandNamed(execution, 'always', name, predicate);
      if (execution.isCurrent('the t')) judges.always(name, predicate);
    },
    idle: () => (execution.isCurrent('the t') ? execution.idle() : new Promise(() => {})),
    emit(name: string, ...args: unknown[]) {
      demand(execution, 'emit', typeof name === 'string', 'the name of a test point');
      if (execution.isCurrent('the t')) judges.emit(name, args);
    },
  };
  return controller as unknown as Controller;
}
