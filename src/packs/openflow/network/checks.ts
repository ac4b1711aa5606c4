import { inspect } from 'node:util';
import { value } from 'everypath';

export const shown = (value: unknown): string => inspect(value, { breakLength: Infinity });

/** An application may pass on a record of its own, whose order of keys must not join the state for that. */
export const unordered = <Data>(data: Data): Data =>
  data && Object.getPrototypeOf(data) === Object.prototype ? (value(data) as Data) : data;

/** A value tells `{ a: undefined }` from `{}`, and a header or a match must not. */
export function defined<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, item]) => item !== undefined)) as Fields;
}

/** A misspelt option would otherwise change the verdict in silence. */
export function requireFields(what: string, value: unknown, known: readonly string[]): void {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new Error(`${what} must be an object, not ${shown(value)}`);
  }
  const unknown = Object.keys(value).find((field) => !known.includes(field));
  if (unknown !== undefined) throw new Error(`${what} has no field "${unknown}"; it has ${known.join(', ')}`);
}

export function requireCount(what: string, value: unknown, most = 1000): number {
  if (Number.isInteger(value) && Number(value) >= 0 && Number(value) <= most) return Number(value);
  throw new Error(`${what} must be a whole number from 0 to ${most}, not ${shown(value)}`);
}
