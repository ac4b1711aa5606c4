import { inspect } from 'node:util';
import { ModelError } from '../support/errors.js';
import type { UnsupportedValue } from './terms/store.js';

const LONGEST_FIELD = 200;

export function showValue(value: unknown): string {
  return inspect(value, { breakLength: Infinity, compact: true, depth: 3, maxArrayLength: 12, maxStringLength: 80 });
}

/** How a key extends the name of its container: `.name`, `[3]` or `['two words']`. */
export function fieldSuffix(key: unknown): string {
  return typeof key === 'string' && /^#?[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${showValue(key)}]`;
}

/** A chain of suffixes as users write it: `.flows[0]` reads `flows[0]`. */
export function fieldName(path: string): string {
  const name = path.replace(/^\./, '') || 'the state';
  return name.length > LONGEST_FIELD ? `${name.slice(0, LONGEST_FIELD)}…` : name;
}

export function unsupportedValueError({ path, message, cause }: UnsupportedValue): ModelError {
  const field = fieldName(path);
  return new ModelError(`gave ${field} an unsupported value: ${message}`, { field, cause });
}
