// Mistakes in what user code hands the engine, each of which would otherwise pass in silence.

import { resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { Violation } from '../model/invariant.js';
import { ModelError, messageOf } from '../support/errors.js';
import { draftOf } from '../values/draft-of.js';
import { showValue } from '../values/field-names.js';
import { locationOf } from './outside/scripts.js';

/** No code threw, so the cause is a stack of one frame: the place where the function was written. */
export function slipIn(code: object, message: string, action?: string): ModelError {
  const location = locationOf(code);
  return new ModelError(message, { action, cause: { stack: location && `    at ${resolve(location)}` } });
}

const isIterable = (value: unknown): value is Iterable<unknown> =>
  typeof (value as Iterable<unknown> | undefined)?.[Symbol.iterator] === 'function';

export function refuseDeferred(result: object, code: object): void {
  if (draftOf(result)) return;
  const tag = (result as Promise<unknown>)[Symbol.toStringTag];
  if (tag !== 'Promise' && tag !== 'Generator' && tag !== 'AsyncGenerator') return;
  // Its later writes are refused, and that must not bring the process down.
  if (tag === 'Promise') (result as Promise<unknown>).catch(() => {});
  const what = tag === 'Promise' ? 'async' : 'a generator';
  throw slipIn(code, `is ${what}, but must be synchronous. Make each wait a step of its own`);
}

/** A guard may give a collection, as `s.ready && s.queue` does. */
export function checkGuardResult(result: unknown, code: object): void {
  if (typeof result === 'function') throw slipIn(code, 'returned a function, not true or false');
  if (typeof result === 'object' && result !== null) refuseDeferred(result, code);
}

export function checkPropertyResult(result: unknown, code: object): void {
  checkGuardResult(result, code);
  if (typeof result !== 'object' || !isIterable(result)) return;
  throw slipIn(code, 'returned a collection, which is true even when empty. Test its size, or use every or some');
}

export function checkHookResult(result: unknown, code: object): void {
  if (result instanceof Violation) throw slipIn(code, 'returned a Violation; pass it to this.reportViolation');
  if (result === false) {
    throw slipIn(code, 'returned false, which reports nothing. Call this.reportViolation, or return nothing');
  }
  if (typeof result === 'object' && result !== null) refuseDeferred(result, code);
}

/** What is wrong with the arguments of `step.choose`, if anything. */
export function problemWithChoices(args: readonly unknown[]): string | undefined {
  const [values] = args;
  if (args.length !== 1) return `gave step.choose ${args.length} arguments, not one list: write step.choose([a, b])`;
  const isText = typeof values === 'string' || values instanceof String;
  return isText || !isIterable(values) ? `gave step.choose ${showValue(values)}, not a list` : undefined;
}

/** The message of a failed assertion of Node, Chai, Vitest or Jest. Nothing for any other throw. */
export function assertionMessage(thrown: unknown): string | undefined {
  if (typeof thrown !== 'object' || thrown === null) return undefined;
  // The errors of Jest's matchers, and of those added with `expect.extend`, are named only by their classes.
  const names = [(thrown as Error).name, thrown.constructor?.name];
  const isAssertion = names.some((name) => ['AssertionError', 'JestAssertionError', 'JestExtendError'].includes(name));
  return isAssertion ? stripVTControlCharacters(messageOf(thrown)).trim() : undefined;
}
