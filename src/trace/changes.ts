import type { Interpreter } from '../execute/interpreter.js';
import { fieldName, fieldSuffix } from '../values/field-names.js';
import { type Arrange, arrangedFields } from '../values/field-order.js';
import { termToJson } from '../values/json.js';
import { sameTerms, type Term } from '../values/terms/term.js';
import { showJson } from './text.js';
import type { Change } from './types.js';

const KEYED = new Set<Term['kind']>(['record', 'map', 'Map', 'Record', 'ValueMap']);

const suffixOf = (key: Term, arrange?: Arrange): string =>
  key.kind === 'primitive' ? fieldSuffix(key.value) : `[${showJson(termToJson(key, arrange))}]`;

/** Whether the keys that stay have kept their order, and no two keys look the same. */
function isEntrywise(before: Term, after: Term): boolean {
  const [old, now] = [new Set(before.keys), new Set(after.keys)];
  if (old.size < before.keys.length || now.size < after.keys.length) return false;
  return sameTerms(
    before.keys.filter((key) => now.has(key)),
    after.keys.filter((key) => old.has(key)),
  );
}

function keysOf(term: Term, arrange?: Arrange): readonly Term[] {
  if (term.kind !== 'record') return term.keys;
  const keys = new Map(term.keys.map((key) => [String(key.value), key]));
  return arrangedFields(term, arrange).map(([name]) => keys.get(name) as Term);
}

function changesAt(path: string, before: Term | undefined, after: Term | undefined, arrange?: Arrange): Change[] {
  if (before === after) return [];
  if (before && after && before.kind === after.kind && before.type === after.type) {
    const isList = before.kind === 'array' || before.kind === 'List';
    if (isList && before.items.length === after.items.length) {
      return before.items.flatMap((item, index) =>
        changesAt(path + fieldSuffix(index), item, after.items[index], arrange),
      );
    }
    if (KEYED.has(before.kind) && isEntrywise(before, after)) {
      const [old, now] = [before, after].map(
        ({ keys, items }) => new Map(keys.map((key, index) => [key, items[index]])),
      );
      const changed = (keys: readonly Term[]): Term[] =>
        [...new Set(keys)].filter((key) => old.get(key) !== now.get(key));
      const keys = changed([...before.keys, ...after.keys]);
      // Learning an order takes the path again, so it is asked for only where it shows.
      const ordered = keys.length > 1 ? changed([...keysOf(before, arrange), ...keysOf(after, arrange)]) : keys;
      return ordered.flatMap((key) => changesAt(path + suffixOf(key, arrange), old.get(key), now.get(key), arrange));
    }
  }
  return [
    {
      field: fieldName(path),
      ...(before && { before: termToJson(before, arrange) }),
      ...(after && { after: termToJson(after, arrange) }),
    },
  ];
}

/** The innermost fields that differ between two whole states. */
export function changesBetween(interpreter: Interpreter, from: Term, to: Term, arrange?: Arrange): Change[] {
  const [before, after] = [interpreter.pictureOf(from), interpreter.pictureOf(to)];
  return interpreter.paths.flatMap((path, part) => changesAt(path, before.items[part], after.items[part], arrange));
}
