import { contentOf } from './content.js';
import { showValue } from './field-names.js';
import { type Arrange, arrangedFields } from './field-order.js';
import { TermStore, UnsupportedValue } from './terms/store.js';
import type { Term } from './terms/term.js';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

function primitiveToJson(value: unknown): Json {
  if (value === undefined) return { '#undefined': true };
  if (typeof value === 'bigint') return { '#bigint': String(value) };
  if (Object.is(value, -0)) return { '#number': '-0' };
  return typeof value === 'number' && !Number.isFinite(value) ? { '#number': String(value) } : (value as Json);
}

/** For content, as `content.ts` makes it. What JSON lacks becomes an object with one key that starts with `#`. */
export function termToJson(term: Term, arrange?: Arrange): Json {
  const toJson = (inner: Term): Json => termToJson(inner, arrange);
  const entries = (): Json[][] => term.keys.map((key, index) => [toJson(key), toJson(term.items[index])]);
  switch (term.kind) {
    case 'primitive':
      return primitiveToJson(term.value);
    case 'array':
      return term.items.map(toJson);
    case 'record': {
      const fields = Object.fromEntries(arrangedFields(term, arrange).map(([name, item]) => [name, toJson(item)]));
      const record = term.keys.some((key) => String(key.value).startsWith('#')) ? { '#record': fields } : fields;
      return term.type === undefined ? record : { '#instance': [term.type, record] };
    }
    case 'Record':
      return { '#Record': Object.fromEntries(entries()) };
    case 'object':
      return { [`#${term.type}`]: toJson(term.items[0]) };
    case 'map':
    case 'Map':
    case 'OrderedMap':
    case 'ValueMap':
    case 'Bag':
      return { [`#${term.kind}`]: entries() };
    default:
      return { [`#${term.kind}`]: term.items.map(toJson) };
  }
}

/** Choices and test-point arguments need not be fit to be state; those that are not get a description. */
export function arrangedToJson(value: unknown, arrange: Arrange | undefined): Json {
  try {
    return termToJson(contentOf(new TermStore(), value), arrange);
  } catch (error) {
    if (error instanceof UnsupportedValue) return { '#unserializable': showValue(value) };
    throw error;
  }
}

export const valueToJson = (value: unknown): Json => arrangedToJson(value, undefined);
