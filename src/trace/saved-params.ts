import type { Params } from '../model/spec.js';
import { UserError } from '../support/errors.js';
import { ValueMap, ValueSet } from '../values/collections.js';
import type { Json } from '../values/json.js';
import { describes } from './describes.js';
import { showJson, tagOf } from './text.js';

function fieldsFromJson(fields: object): object {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, fromJson(value)]));
}

function fromJson(value: Json): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(fromJson);
  const [tag, content = null] = tagOf(value) ?? [];
  if (tag === undefined) return fieldsFromJson(value);
  if (tag === 'undefined') return undefined;
  if (tag === 'bigint') return BigInt(content as string);
  if (tag === 'number') return Number(content);
  if (tag === 'record') return fieldsFromJson(content as object);
  if (tag === 'set') return new Set(fromJson(content) as unknown[]);
  if (tag === 'map') return new Map(fromJson(content) as [unknown, unknown][]);
  if (tag === 'ValueSet') return new ValueSet(fromJson(content) as unknown[]);
  if (tag === 'ValueMap') return new ValueMap(fromJson(content) as [unknown, unknown][]);
  if (tag === 'Date') return new Date(content as string);
  throw new TypeError(`no way to rebuild a ${tag}`);
}

/** The values of the parameters in a trace file. Those that the model does not have are set apart. */
export function restoreParams(saved: Record<string, Json>, defaults: Params): { params: Params; unknown: string[] } {
  const params: Params = {};
  const unknown = Object.keys(saved).filter((name) => !Object.hasOwn(defaults, name));
  for (const [name, value] of Object.entries(saved)) {
    // A default may be something that JSON can only describe, such as a function.
    if (unknown.includes(name) || describes(value, defaults[name])) continue;
    try {
      params[name] = fromJson(value);
    } catch {
      throw new UserError(`the trace's parameter "${name}" cannot be rebuilt from ${showJson(value)}`);
    }
  }
  return { params, unknown };
}
