// A library's variables are free to change, since most are caches. A counter whose value the library hands out is not.
import { types } from 'node:util';
import { isAssigned, sourceOf } from './free-variables.js';
import type { FunctionFacts } from './functions.js';

/** The counters of these functions of libraries, each with a function that counts it. */
export function countersOf(
  functions: ReadonlyMap<object, FunctionFacts>,
): [fn: object, name: string, isOfPool: boolean][] {
  const counted = new Map<string, [object, string]>();
  const [flowing, reset, pools] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const [fn, { analysis, scriptId, variables }] of functions) {
    for (const { name, global } of variables) {
      const uses = analysis?.free.get(name);
      if (!uses || global) continue;
      const key = `${scriptId} ${name}`;
      if (uses.some(({ flows }) => flows)) flowing.add(key);
      if (!isAssigned(uses)) continue;
      if (isAssigned(uses.filter(({ counts }) => !counts))) reset.add(key);
      // Beside a map, a counter numbers the entries of a cache.
      const isOfCache = variables.some(({ value }) => types.isMap(value) || types.isWeakMap(value));
      if (isOfCache || !uses.some(({ counts }) => counts)) continue;
      counted.set(key, [fn, name]);
      if (/random/i.test(analysis?.source ?? '')) pools.add(key);
    }
  }
  // One that starts afresh is a cursor for the length of a call, unless it is the place in a pool of random bytes.
  return [...counted]
    .filter(([key]) => flowing.has(key) && (!reset.has(key) || pools.has(key)))
    .map(([key, it]) => [...it, pools.has(key)]);
}

/** Istanbul, which Jest measures coverage with, has each statement count itself through a function that nothing else reads. */
export const countsCoverage = (name: string, value: unknown): boolean =>
  /^cov_[\da-z]+$/.test(name) && typeof value === 'function' && /\bactualCoverage\b/.test(sourceOf(value));
