// Whether JSON from a log agrees with what the model has. It reads no more of the model's value than the log gives.
import { types } from 'node:util';
import { isObject } from '../../support/validate.js';
import { describes } from '../../trace/describes.js';
import { tagOf } from '../../trace/text.js';
import { Bag, ValueMap, ValueSet } from '../../values/collections.js';
import { fieldSuffix } from '../../values/field-names.js';
import type { Json } from '../../values/json.js';
import { immutableKindOf } from '../../values/types/immutables.js';

export interface Difference {
  /** As a chain of suffixes. */
  path: string;
  /** At each level of the path, how many items of the log agreed before it. */
  agreed: number[];
  logged: Json;
  /** Missing where the model has no such field. */
  model?: { has: unknown };
}

type Fields = Record<string, unknown>;

const isSet = (thing: object): boolean =>
  thing instanceof ValueSet || thing instanceof Set || types.isSet(thing) || /Set$/.test(immutableKindOf(thing) ?? '');
const isMap = (thing: object): boolean =>
  thing instanceof ValueMap || thing instanceof Map || types.isMap(thing) || /Map$/.test(immutableKindOf(thing) ?? '');

const isSame = (logged: Json, actual: unknown): boolean => difference(logged, actual, true) === undefined;

function hasMembers(logged: readonly Json[], members: unknown[]): boolean {
  if (logged.length !== members.length) return false;
  return logged.every((item) => {
    const at = members.findIndex((member) => isSame(item, member));
    return at >= 0 && members.splice(at, 1);
  });
}

function agreesAsPrimitive(logged: Json, actual: unknown): boolean {
  if (typeof actual === 'bigint')
    return (typeof logged === 'string' || Number.isSafeInteger(logged)) && `${logged}` === `${actual}`;
  return logged === (actual ?? null);
}

const within = (key: unknown, index: number, found: Difference): Difference => ({
  ...found,
  path: fieldSuffix(key) + found.path,
  agreed: [index, ...found.agreed],
});

function differenceOfList(logged: Json[], actual: object, isWhole: boolean): Difference | boolean {
  if (actual instanceof Bag) {
    return hasMembers(
      logged,
      [...actual].flatMap((member) => Array(actual.count(member)).fill(member)),
    );
  }
  if (isSet(actual) || isMap(actual)) return hasMembers(logged, [...(actual as Iterable<unknown>)]);
  if (!(Symbol.iterator in actual)) return false;
  const items = Array.isArray(actual) ? actual : [...(actual as Iterable<unknown>)];
  if (items.length !== logged.length) return false;
  for (const [index, item] of logged.entries()) {
    const found = difference(item, items[index], isWhole);
    if (found) return within(index, index, found);
  }
  return true;
}

/** What a name in JSON stands for: a map's entry, whose key may be a number, or a field. */
function lookUp(actual: object, name: string): { has: unknown } | undefined {
  if (isMap(actual)) {
    const map = actual as Map<unknown, unknown>;
    const keys = [name, ...(`${Number(name)}` === name ? [Number(name)] : [])].filter((key) => map.has(key));
    if (keys.length > 0 || name !== 'size') return keys.length > 0 ? { has: map.get(keys[0]) } : undefined;
  } else if (immutableKindOf(actual) === 'List' && /^\d+$/.test(name)) {
    return lookUp([...(actual as Iterable<unknown>)], name);
  }
  return name in actual ? { has: (actual as Fields)[name] } : undefined;
}

function namesOf(actual: object): string[] {
  if (isMap(actual)) return Array.from((actual as Map<unknown, unknown>).keys(), String);
  const record = immutableKindOf(actual) ? (actual as { toObject(): object }).toObject() : actual;
  return Object.keys(record).filter((name) => (record as Fields)[name] !== undefined);
}

function differenceOfFields(logged: Record<string, Json>, actual: object, isWhole: boolean): Difference | boolean {
  const names = Object.keys(logged);
  const isCollection = Symbol.iterator in actual && immutableKindOf(actual) !== 'Record';
  // `JSON.stringify` writes any `Set` or `Map` so, which must not agree with every one.
  if (names.length === 0 && isCollection)
    return !Array.isArray(actual) && [...(actual as Iterable<unknown>)].length === 0;
  if (isWhole && isCollection && !isMap(actual)) return false;
  if (isWhole && namesOf(actual).some((name) => !Object.hasOwn(logged, name))) return false;
  for (const [index, name] of names.entries()) {
    const field = lookUp(actual, name);
    const found = field ? difference(logged[name], field.has, isWhole) : { path: '', agreed: [], logged: logged[name] };
    if (found) return within(Array.isArray(actual) && /^\d+$/.test(name) ? Number(name) : name, index, found);
  }
  return true;
}

function compare(logged: Json, actual: unknown, isWhole: boolean): Difference | boolean {
  const [tag, content] = tagOf(logged) ?? [];
  if (tag !== undefined && describes(logged, actual)) return true;
  if (typeof actual !== 'object' || actual === null) return agreesAsPrimitive(logged, actual);
  if (Array.isArray(content) && /^(value)?(set|map)$/i.test(tag ?? '')) {
    return (/set/i.test(tag ?? '') ? isSet(actual) : isMap(actual)) && differenceOfList(content, actual, true);
  }
  if (Array.isArray(logged)) return differenceOfList(logged, actual, isWhole);
  if (isObject(logged)) return differenceOfFields(logged as Record<string, Json>, actual, isWhole);
  return actual instanceof Date && actual.toJSON() === logged;
}

/** The first place where they disagree. Unless `isWhole`, the log may leave out fields, at any depth. */
export function difference(logged: Json, actual: unknown, isWhole: boolean): Difference | undefined {
  const found = logged === actual || compare(logged, actual, isWhole);
  return found === true ? undefined : found || { path: '', agreed: [], logged, model: { has: actual } };
}
