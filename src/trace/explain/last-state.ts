import type { Interpreter } from '../../execute/interpreter.js';
import { fieldName, fieldSuffix } from '../../values/field-names.js';
import { type Arrange, arrangedFields } from '../../values/field-order.js';
import { termToJson } from '../../values/json.js';
import type { TermStore } from '../../values/terms/store.js';
import type { Term } from '../../values/terms/term.js';
import { showJson } from '../text.js';
import type { Field } from '../types.js';

/** A record that is longer than this is shown field by field. */
const LONGEST_RECORD = 80;
const DEEPEST = 4;

/** The fields of a record that were read, each with what was read inside it. */
export type Reads = Map<string, Reads>;

/** Has the records of a plain copy note what is read of them. They stay the same objects, unlike behind a proxy. */
export function noteReads(store: TermStore, record: unknown, reads: Reads, depth = 0): void {
  if (typeof record !== 'object' || record === null || store.atoms.has(record) || depth >= DEEPEST) return;
  if (Object.getPrototypeOf(record)?.constructor?.name !== 'Object') return;
  for (const [key, { value, configurable, enumerable, get }] of Object.entries(
    Object.getOwnPropertyDescriptors(record),
  )) {
    if (!configurable || get) continue;
    let isNoted = false;
    const read = (): unknown => {
      if (!reads.has(key)) reads.set(key, new Map());
      if (!isNoted) noteReads(store, value, reads.get(key) as Reads, depth + 1);
      isNoted = true;
      return value;
    };
    Object.defineProperty(record, key, { get: read, enumerable });
  }
}

function fieldsIn(term: Term, path: string, arrange: Arrange, reads: Reads | undefined, depth: number): Field[] {
  const value = termToJson(term, arrange);
  const isSplit = depth === 0 || (depth < DEEPEST && showJson(value).length > LONGEST_RECORD);
  if (term.kind !== 'record' || term.keys.length === 0 || !isSplit) return [{ field: fieldName(path), value }];
  const fields = arrangedFields(term, arrange);
  const read = fields.filter(([name]) => reads?.has(name));
  return (read.length > 0 ? read : fields).flatMap(([name, item]) =>
    fieldsIn(item, path + fieldSuffix(name), arrange, reads?.get(name), depth + 1),
  );
}

/** The fields of the model's state that were read; all of them, if none was. */
export function fieldsOf(interpreter: Interpreter, state: Term, arrange: Arrange, reads?: Reads): Field[] {
  return fieldsIn(interpreter.pictureOf(state).items[0], '', arrange, reads, 0);
}
