import { buildImmutable } from './immutables.js';
import type { Term } from './term.js';

/** A fresh, ordinary JavaScript copy of a term. */
export function thaw(term: Term): unknown {
  const entries = (): [unknown, unknown][] => term.keys.map((key, index) => [thaw(key), thaw(term.items[index])]);
  switch (term.kind) {
    case 'primitive':
      return term.value;
    case 'array':
      return term.items.map(thaw);
    case 'record':
      return Object.fromEntries(entries());
    case 'set':
      return new Set(term.items.map(thaw));
    case 'map':
      return new Map(entries());
    default:
      return buildImmutable(term, thaw);
  }
}
