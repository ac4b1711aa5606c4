import { styleText } from 'node:util';
import type { Json } from '../values/json.js';

export type Style = 'red' | 'green' | 'yellow' | 'cyan' | 'bold' | 'dim';
export type Paint = (style: Style, text: string) => string;

export const PLAIN: Paint = (_style, text) => text;
export const COLOURED: Paint = (style, text) => styleText(style, text, { validateStream: false });

// Controls, line separators and the marks that reorder text: any of them could forge a line of output.
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };
export const LONGEST_VALUE = 200;

/** Users' text, made safe for one line of a terminal. */
export function printable(text: string): string {
  return text.replace(
    UNSAFE,
    (found) => SHORT_ESCAPES[found] ?? `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function shellWord(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  if (printable(word) === word) return `'${word.replaceAll("'", "'\\''")}'`;
  return `$'${printable(word.replace(/['\\]/g, '\\$&'))}'`;
}

/** By hand, because the first use of `Intl` takes as long as a small search. */
export const grouped = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** The tag and content of a value that JSON lacks, such as `{ "#set": [1] }`. */
export function tagOf(value: Json | undefined): [tag: string, content: Json] | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  const entries = Object.entries(value);
  return entries.length === 1 && entries[0][0].startsWith('#') ? [entries[0][0].slice(1), entries[0][1]] : undefined;
}

/** A string needs no quotes unless it could be taken for something else. */
function showString(text: string): string {
  const isWord = /^[A-Za-z_][\w.:/-]*$/.test(text) && !/^(true|false|null|undefined|NaN|Infinity)$/.test(text);
  return isWord ? text : JSON.stringify(text);
}

function showFields(fields: Json): string {
  const shown = Object.entries(fields as object).map(([key, value]) => `${showString(key)}: ${showWhole(value)}`);
  return `{${shown.join(', ')}}`;
}

function showTagged(tag: string, content: Json): string {
  if (tag === 'undefined') return tag;
  if (tag === 'bigint') return `${content}n`;
  if (tag === 'same') return `(same as ${content})`;
  if (tag === 'instance' && Array.isArray(content)) return `${content[0]} ${showWhole(content[1])}`;
  if (!Array.isArray(content)) return typeof content === 'object' ? showFields(content ?? {}) : String(content);
  if (/(map|bag)$/i.test(tag))
    return `{${content.map((entry) => [entry].flat().map(showWhole).join(' => ')).join(', ')}}`;
  return /set$/i.test(tag) ? `{${content.map(showWhole).join(', ')}}` : showWhole(content);
}

/** However long. It is not `printable`. */
export function showWhole(value: Json): string {
  if (typeof value === 'string') return showString(value);
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map(showWhole).join(', ')}]`;
  const tagged = tagOf(value);
  return tagged ? showTagged(...tagged) : showFields(value);
}

export function shortened(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest).replace(/[\ud800-\udbff]$/, '')}…` : text;
}

export const showJson = (value: Json): string => shortened(printable(showWhole(value)), LONGEST_VALUE);
