import { showValue } from '../values/field-names.js';
import { type Json, valueToJson } from '../values/json.js';
import { tagOf } from './text.js';

const UNORDERED = new Set(['set', 'map', 'Set', 'Map', 'ValueSet', 'ValueMap', 'Bag']);

/** Equal for values that differ only in the order in which someone wrote fields or members. */
export function canonical(value: Json): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  const [tag, content] = tagOf(value) ?? [''];
  if (tag === 'number' && content === '-0') return '0';
  if (UNORDERED.has(tag) && Array.isArray(content)) return `${tag}(${content.map(canonical).sort()})`;
  const fields = Object.keys(value).sort();
  return `{${fields.map((field) => `${JSON.stringify(field)}:${canonical(value[field])}`)}}`;
}

/** Whether JSON from a trace file stands for a value. A file may give any value as the text that Node prints for it. */
export function describes(saved: Json, value: unknown): boolean {
  const [tag, text] = tagOf(saved) ?? [];
  return (tag === 'unserializable' && text === showValue(value)) || canonical(saved) === canonical(valueToJson(value));
}
