import type { Interpreter } from '../execute/interpreter.js';
import { fieldName, fieldSuffix } from '../values/field-names.js';
import { termToJson } from '../values/json.js';
import { sameTerms, type Term } from '../values/terms/term.js';
import { showJson } from './text.js';
import type { Change } from './types.js';

const KEYED = new Set<Term['kind']>(['record', 'map', 'Map', 'Record', 'ValueMap']);

const suffixOf = (key: Term): string =>
  key.kind === 'primitive' ? fieldSuffix(key.value) : `[${showJson(termToJson(key))}]`;

/** Whether the keys that stay have kept their order, and no two keys look the same. */
function isEntrywise(before: Term, after: Term): boolean {
  const [old, now] = [new Set(before.keys), new Set(after.keys)];
  if (old.size < before.keys.length || now.size < after.keys.length) return false;
  return sameTerms(
    before.keys.filter((key) => now.has(key)),
    after.keys.filter((key) => old.has(key)),
  );
}

function collect(path: string, before: Term | undefined, after: Term | undefined, changes: Change[]): void {
  if (before === after) return;
  if (before && after && before.kind === after.kind && before.type === after.type) {
    const isList = before.kind === 'array' || before.kind === 'List';
    if (isList && before.items.length === after.items.length) {
      for (const [index, item] of before.items.entries())
        collect(path + fieldSuffix(index), item, after.items[index], changes);
      return;
    }
    if (KEYED.has(before.kind) && isEntrywise(before, after)) {
      const [old, now] = [before, after].map(
        ({ keys, items }) => new Map(keys.map((key, index) => [key, items[index]])),
      );
      for (const key of new Set([...before.keys, ...after.keys])) {
        if (old.get(key) !== now.get(key)) collect(path + suffixOf(key), old.get(key), now.get(key), changes);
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

/** The innermost fields that differ between two whole states. */
export function changesBetween(interpreter: Interpreter, from: Term, to: Term): Change[] {
  const [before, after] = [interpreter.pictureOf(from), interpreter.pictureOf(to)];
  const changes: Change[] = [];
  for (const [part, path] of interpreter.paths.entries()) collect(path, before.items[part], after.items[part], changes);
  return changes;
}
