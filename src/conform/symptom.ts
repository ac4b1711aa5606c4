// What tells one fault of a real system from another, as far as observations show.

import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../support/validate.js';
import type { Observation } from '../trace/types.js';
import type { Json } from '../values/json.js';

export interface Symptom {
  /** The action, and the fields that differ or that it threw. */
  kind: string;
  /** The same with the words that differ. Numbers never count, since ports, ids and sizes vary within one fault. */
  name: string;
  fields: string[];
}

type Difference = [field: string, words: string];

const withoutNumbers = (text: string): string => text.replace(/\d+/g, 'N');
const isWord = (value: Json | undefined): boolean => typeof value !== 'number' && Object(value) !== value;

function differences(expected: Json | undefined, observed: Json | undefined, field: string): Difference[] {
  if (isDeepStrictEqual(expected, observed)) return [];
  if (Array.isArray(expected) && Array.isArray(observed)) {
    if (expected.length !== observed.length) return [[field, expected.length < observed.length ? 'longer' : 'shorter']];
    // The words in a list are data.
    return expected.flatMap((item, at): Difference[] =>
      isObject(item)
        ? differences(item, observed[at], field)
        : isDeepStrictEqual(item, observed[at])
          ? []
          : [[field, '']],
    );
  }
  if (isObject(expected) && isObject(observed)) {
    const keys = [...new Set([...Object.keys(expected), ...Object.keys(observed)])].sort();
    return keys.flatMap((key) => differences(expected[key] as Json, observed[key] as Json, `${field}.${key}`));
  }
  return [[field, isWord(expected) && isWord(observed) ? `${observed} for ${expected}` : '']];
}

export function symptomOf({ action, expected, observed, threw }: Observation): Symptom {
  const found: Difference[] = threw === undefined ? differences(expected, observed, 'observed') : [['threw', threw]];
  const distinct = (texts: string[]): string[] => [...new Set(texts.map(withoutNumbers))];
  const fields = distinct(found.map(([field]) => field));
  const described = distinct(found.map((difference) => difference.join(' ').trim()));
  const verb = action.replace(/\(.*\)$/s, '');
  return { kind: `${verb}: ${fields.join(', ')}`, name: `${verb}: ${described.join(', ')}`, fields };
}

/** Whether a step diverges, and not merely because an earlier one did and left the system out of step. */
export function isDeparture(observations: readonly Observation[], index: number): boolean {
  const seen = observations[index];
  if (seen.matches) return false;
  if (index === 0 || observations[index - 1].matches) return true;
  const earlier = observations.slice(0, index).flatMap((each) => (each.matches ? [] : symptomOf(each).fields));
  return seen.threw === undefined && symptomOf(seen).fields.some((field) => !earlier.includes(field));
}
