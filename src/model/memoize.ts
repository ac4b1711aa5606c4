import { isValue } from '../values/value.js';
import { standingFor } from './stand-ins.js';

interface Results<Result> {
  next?: Map<unknown, Results<Result>>;
  known?: { result: Result };
}

const NEGATIVE_ZERO = Symbol('-0');

const isFixed = (thing: unknown): boolean =>
  typeof thing === 'object' ? thing === null || isValue(thing) : typeof thing !== 'function';

/**
 * Caches the results of a pure function, which a model may not do in a variable of its own. Only calls whose
 * arguments and result are primitives or values are cached, so that the cache never changes what a call means.
 */
export function memoize<Args extends unknown[], Result>(compute: (...args: Args) => Result): (...args: Args) => Result {
  const results: Results<Result> = {};
  return standingFor({ [compute.name || 'memoized']: compute }, (...args: Args): Result => {
    if (!args.every(isFixed)) return compute(...args);
    let node = results;
    for (const argument of args) {
      const key = Object.is(argument, -0) ? NEGATIVE_ZERO : argument;
      node.next ??= new Map();
      if (!node.next.has(key)) node.next.set(key, {});
      node = node.next.get(key) as Results<Result>;
    }
    if (node.known) return node.known.result;
    const result = compute(...args);
    if (isFixed(result)) node.known = { result };
    return result;
  });
}
