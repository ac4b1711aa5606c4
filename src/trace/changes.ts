import { fieldName, fieldSuffix } from '../values/field-names.js';
import { termToJson } from '../values/json.js';
import type { Term } from '../values/term.js';
import { thaw } from '../values/thaw.js';
import type { Change } from './types.js';

const KEYED = new Set<Term['kind']>(['record', 'map', 'Map', 'Record']);

function collect(path: string, before: Term | undefined, after: Term | undefined, changes: Change[]): void {
  if (before === after) return;
  if (before && after && before.kind === after.kind) {
    const isList = before.kind === 'array' || before.kind === 'List';
    if (isList && before.items.length === after.items.length) {
      for (const [index, item] of before.items.entries())
        collect(path + fieldSuffix(index), item, after.items[index], changes);
      return;
    }
    if (KEYED.has(before.kind)) {
      const [old, now] = [before, after].map(
        ({ keys, items }) => new Map(keys.map((key, index) => [key, items[index]])),
      );
      for (const key of new Set([...before.keys, ...after.keys])) {
        if (old.get(key) !== now.get(key)) collect(path + fieldSuffix(thaw(key)), old.get(key), now.get(key), changes);
      }
      return;
    }
  }
  changes.push({
    field: fieldName(path),
    ...(before && { before: termToJson(before) }),
    ...(after && { after: termToJson(after) }),
  });
}

/** The innermost fields that differ between two whole states, whose parts have the given paths. */
export function changesBetween(before: Term, after: Term, paths: readonly string[]): Change[] {
  const changes: Change[] = [];
  for (const [part, path] of paths.entries()) collect(path, before.items[part], after.items[part], changes);
  return changes;
}
