import type { Json } from '../../values/json.js';
import { type Markup, markup } from '../markup.js';

/** Where a real system left the model. Steps are counted from 1. */
export interface Divergence {
  step: number;
  expected: Json;
  observed: Json;
}

const isNested = (value: Json | undefined): value is Record<string, Json> =>
  typeof value === 'object' && value !== null;

/** Indented JSON, in which whatever `other` does not have at the same place is marked. */
function marked(value: Json, other: Json | undefined, indent = ''): Markup {
  const entries = isNested(value) ? Object.entries(value) : [];
  if (entries.length === 0) {
    const text = JSON.stringify(value);
    return text === JSON.stringify(other) ? markup`${text}` : markup`<mark>${text}</mark>`;
  }
  const isList = Array.isArray(value);
  const theirs = new Map(isNested(other) && Array.isArray(other) === isList ? Object.entries(other) : []);
  const rows = entries.map(([key, item], index) => {
    const label = !isList && `${JSON.stringify(key)}: `;
    const content = marked(item, theirs.get(key), `${indent}  `);
    const isSame = isNested(item) || JSON.stringify(item) === JSON.stringify(theirs.get(key));
    const row = isSame ? markup`${label}${content}` : markup`<mark>${label}${JSON.stringify(item)}</mark>`;
    return markup`${indent}  ${row}${index < entries.length - 1 && ','}\n`;
  });
  return markup`${isList ? '[' : '{'}\n${rows}${indent}${isList ? ']' : '}'}`;
}

/** Both values whole, since the difference may lie anywhere. */
export function comparison({ expected, observed }: Divergence): Markup {
  const side = (title: string, own: Json, other: Json): Markup =>
    markup`<div class="${title}"><h3>${title}</h3><pre>${marked(own, other)}</pre></div>`;
  return markup`<div class="comparison">${side('expected', expected, observed)}${side('observed', observed, expected)}</div>`;
}
