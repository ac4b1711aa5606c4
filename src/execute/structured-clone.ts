// The built-in refuses a proxy, and goes through a `Map` unseen.
import { types } from 'node:util';
import { draftOf } from '../values/draft-of.js';
import { builtInOf } from '../values/types/built-ins.js';
import { defineField } from '../values/types/registry.js';
import type { Draft } from './drafts/draft.js';
import { patchDuringRuns } from './outside/patches.js';

function withoutDrafts(original: unknown, copies: Map<unknown, unknown>): unknown {
  if (typeof original !== 'object' || original === null) return original;
  if (copies.has(original)) return copies.get(original);
  const inner = (item: unknown): unknown => withoutDrafts(item, copies);
  const draft = draftOf<Draft>(original);
  if (types.isMap(original) || types.isSet(original)) {
    draft?.readOrder();
    const copy = types.isMap(original) ? new Map() : new Set();
    copies.set(original, copy);
    for (const [key, item] of Object.getPrototypeOf(copy).entries.call(original)) {
      if (copy instanceof Map) copy.set(inner(key), inner(item));
      else copy.add(inner(item));
    }
    return copy;
  }
  const isRecord = draft
    ? builtInOf(original) === 'Object'
    : Object.prototype.toString.call(original) === '[object Object]';
  if (!isRecord && !Array.isArray(original)) return original;
  const copy = Array.isArray(original) ? new Array(original.length) : {};
  copies.set(original, copy);
  for (const [key, item] of Object.entries(original)) defineField(copy, key, inner(item));
  return copy;
}

patchDuringRuns(
  globalThis,
  'structuredClone',
  (clone) => (value, options) => clone(withoutDrafts(value, new Map()) as never, options),
);
