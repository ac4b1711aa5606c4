import { inspect } from 'node:util';
import { value } from 'everypath';
import { isPlainObject, type Rule, wholeNumber } from 'everypath/packs';

export const shown = (value: unknown): string => inspect(value, { breakLength: Infinity });

/** An application may pass on a record of its own, whose order of keys must not join the state for that. */
export const unordered = <Data>(data: Data): Data => (isPlainObject(data) ? (value(data) as Data) : data);

/** A value tells `{ a: undefined }` from `{}`, and a header or a match must not. */
export function defined<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, item]) => item !== undefined)) as Fields;
}

/** The same rule for each of these fields. */
export const alike = (fields: readonly string[], rule: Rule): Record<string, Rule> =>
  Object.fromEntries(fields.map((field) => [field, rule]));

export const COUNT = wholeNumber(0, 1000);
