import { contentOf } from './content.js';
import { showValue } from './field-names.js';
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
export function termToJson(term: Term): Json {
  const entries = (): Json[][] => term.keys.map((key, index) => [termToJson(key), termToJson(term.items[index])]);
  switch (term.kind) {
    case 'primitive':
      return primitiveToJson(term.value);
    case 'array':
      return term.items.map(termToJson);
    case 'record': {
      const fields = Object.fromEntries(entries());
      const record = term.keys.some((key) => String(key.value).startsWith('#')) ? { '#record': fields } : fields;
      return term.type === undefined ? record : { '#instance': [term.type, record] };
    }
    case 'Record':
      return { '#Record': Object.fromEntries(entries()) };
    case 'object':
      return { [`#${term.type}`]: termToJson(term.items[0]) };
    case 'map':
    case 'Map':
    case 'OrderedMap':
    case 'ValueMap':
    case 'Bag':
      return { [`#${term.kind}`]: entries() };
    default:
      return { [`#${term.kind}`]: term.items.map(termToJson) };
  }
}

/** Choices and test-point arguments need not be fit to be state; those that are not get a description. */
export function valueToJson(value: unknown): Json {
  try {
    return termToJson(contentOf(new TermStore(), value));
  } catch (error) {
    if (error instanceof UnsupportedValue) return { '#unserializable': showValue(value) };
    throw error;
  }
}
