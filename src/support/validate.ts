import { inspect } from 'node:util';
import { ModelError } from './errors.js';
import { didYouMean } from './spelling.js';

// Written by hand because every check passes through here: importing zod, or zod/mini, takes 120 ms of CPU time, where
// a whole small check takes 280 ms. Files that only other commands read have zod schemas.

/** What a field must be, in words, and the test for it. */
export type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const ANYTHING: Rule = ['anything', () => true];
export const TEXT: Rule = ['a non-empty string', (value) => typeof value === 'string' && value !== ''];
export const BOOLEAN: Rule = ['true or false', (value) => typeof value === 'boolean'];
export const FUNCTION: Rule = ['a function', (value) => typeof value === 'function'];
export const LIST: Rule = ['a list', Array.isArray];
export const OBJECT: Rule = ['an object', isObject];
export const AMOUNT: Rule = ['a number, zero or more', (value) => typeof value === 'number' && value >= 0];
export const COUNT: Rule = ['a whole number, zero or more', (value) => Number.isInteger(value) && Number(value) >= 0];

export function oneOf(...words: string[]): Rule {
  return [words.map((word) => `"${word}"`).join(' or '), (value) => words.includes(value as string)];
}

export function wholeNumber(least: number, most: number): Rule {
  return [
    `a whole number from ${least} to ${most}`,
    (value) => Number.isInteger(value) && Number(value) >= least && Number(value) <= most,
  ];
}

/** An object is not shown, since it may be large or hold a password. */
const unlike = (value: unknown): string =>
  value === undefined || Object(value) === value ? '' : `, not ${inspect(value, { maxStringLength: 80 })}`;

/** Unknown fields are refused: a misspelt `invariants` or `when` would otherwise change the verdict in silence. */
export function checkFields(
  what: string,
  value: unknown,
  rules: Readonly<Record<string, Rule>>,
  required: readonly string[] = [],
): void {
  if (!isObject(value)) throw new ModelError(`${what} must be an object${unlike(value)}`);
  for (const field of [...Object.keys(value), ...required]) {
    if (!Object.hasOwn(rules, field)) {
      throw new ModelError(`${what} has an unknown field "${field}"${didYouMean(field, Object.keys(rules))}`);
    }
    const [expected, accepts] = rules[field];
    const omitted = value[field] === undefined && !required.includes(field);
    if (!omitted && !accepts(value[field]))
      throw new ModelError(`${what}: "${field}" must be ${expected}${unlike(value[field])}`);
  }
}
