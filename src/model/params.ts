import { UserError } from '../support/errors.js';
import { didYouMean } from '../support/spelling.js';
import type { Params } from './spec.js';

const BOOLEAN_WORDS = new Map([
  ['true', true],
  ['false', false],
  ['1', true],
  ['0', false],
]);

function typeName(value: unknown): string {
  return Array.isArray(value) ? 'array' : typeof value;
}

function parseText(text: string, type: string): unknown {
  const trimmed = text.trim();
  if (trimmed === '') return undefined;
  if (type === 'boolean') return BOOLEAN_WORDS.get(trimmed.toLowerCase());
  if (type === 'number') return Number(trimmed);
  try {
    return type === 'bigint' ? BigInt(trimmed) : JSON.parse(trimmed);
  } catch {
    return undefined;
  }
}

function convert(name: string, given: unknown, fallback: unknown): unknown {
  // Such a default names no type, so anything goes.
  if (fallback === undefined || fallback === null) return given;
  const type = typeName(fallback);
  const value = typeof given === 'string' && type !== 'string' ? parseText(given, type) : given;
  if (typeName(value) === type && value !== null && !Number.isNaN(value)) return value;
  const wanted = type === 'array' || type === 'object' ? `a JSON ${type}` : `a ${type}`;
  throw new UserError(`parameter "${name}" takes ${wanted}, not "${String(given)}"`);
}

/** The defaults overlaid with `given`, in which text parses as its default's type. */
export function resolveParams(defaults: Params, given: Params = {}): Params {
  const params = { ...defaults };
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(defaults, name)) {
      const hint = didYouMean(name, Object.keys(defaults)) || '; this model has none';
      throw new UserError(`unknown parameter "${name}"${hint}`);
    }
    if (value !== undefined) params[name] = convert(name, value, defaults[name]);
  }
  return params;
}
