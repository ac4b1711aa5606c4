// The one place where the suite's files are read, so that every mistake names its file, its JSON path and its cause.
import type { z } from 'zod';
import { readText } from '../../support/decode.js';
import { messageOf, UserError } from '../../support/errors.js';
import { didYouMean } from '../../support/spelling.js';
import { isObject } from '../../support/validate.js';
import { printable } from '../../trace/text.js';

const MAX_MIB = 8;
const MAX_NESTING = 64;
const LONGEST_QUOTE = 60;
const MISTAKES_SHOWN = 200;

export interface Place {
  file: string;
  path: readonly PropertyKey[];
}

export const within = ({ file, path }: Place, ...keys: PropertyKey[]): Place => ({ file, path: [...path, ...keys] });

export function describePlace({ file, path }: Place): string {
  return `${file}: $${path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('')}`;
}

export const mistakeAt = (place: Place, cause: string): UserError =>
  new UserError(printable(`${describePlace(place)}: ${cause}`));

/** Gathers the mistakes of parts that do not depend on each other, so that one run reports them all. */
export class Mistakes {
  private readonly lines = new Set<string>();

  get count(): number {
    return this.lines.size;
  }

  note(place: Place, cause: string): void {
    this.lines.add(mistakeAt(place, cause).message);
  }

  /** Undefined when the work met a mistake. */
  attempt<Result>(work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      for (const line of error.message.split('\n')) this.lines.add(line);
      return undefined;
    }
  }

  throwIfAny(): void {
    if (this.count === 0) return;
    const more = this.count > MISTAKES_SHOWN ? [`and ${this.count - MISTAKES_SHOWN} more`] : [];
    throw new UserError([...[...this.lines].slice(0, MISTAKES_SHOWN), ...more].join('\n'));
  }
}

export function quoted(value: unknown): string {
  const text = JSON.stringify(value);
  return text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
}

const lineAt = (text: string, offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;

/** `JSON.parse` keeps the last of two equal names without a word, and the lost one may be a list of assertions. */
function checkStructure(file: string, text: string): void {
  const open: { names: Set<string>; key: string | number }[] = [];
  for (const { 0: token, 1: name, 2: colon, index } of text.matchAll(/("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[[\]{},]/g)) {
    const inner = open[open.length - 1];
    if (token === '{' || token === '[') open.push({ names: new Set(), key: 0 });
    else if (token === '}' || token === ']') open.pop();
    else if (token === ',' && typeof inner.key === 'number') inner.key++;
    else if (colon) {
      inner.key = String(JSON.parse(name)).toLowerCase();
      const place = { file, path: open.map(({ key }) => key) };
      if (inner.names.has(inner.key)) throw mistakeAt(place, `is given again on line ${lineAt(text, index)}`);
      inner.names.add(inner.key);
    }
    if (open.length > MAX_NESTING) throw new UserError(`${file} is nested more than ${MAX_NESTING} levels deep`);
  }
}

/** PowerShell reads names in any letter case, and writes null for a field that has no value. */
function normalised(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(normalised);
  if (!isObject(value)) return value;
  const fields = Object.entries(value).filter(([name, field]) => field !== null && name !== '$schema');
  return Object.fromEntries(fields.map(([name, field]) => [name.toLowerCase(), normalised(field)]));
}

export function readDocument(file: string): Record<string, unknown> {
  const text = readText(file, MAX_MIB);
  if (text.trim() === '') throw new UserError(`${file} is empty`);
  let content: unknown;
  try {
    content = JSON.parse(text);
  } catch (error) {
    const position = /position (\d+)/.exec(messageOf(error));
    const where = position ? ` on line ${lineAt(text, Number(position[1]))}` : '';
    throw mistakeAt({ file, path: [] }, `is not valid JSON${where}: ${messageOf(error).replace(/\s+/g, ' ')}`);
  }
  if (!isObject(content)) throw mistakeAt({ file, path: [] }, 'must be an object');
  checkStructure(file, text);
  return normalised(content) as Record<string, unknown>;
}

type Issue = z.core.$ZodIssue;

const weightOf = (issues: Issue[]): number =>
  issues.reduce((sum, issue) => {
    if (issue.code === 'unrecognized_keys') return sum + issue.keys.length;
    return sum + (issue.code === 'invalid_type' && issue.path.length === 0 ? 1000 : 1);
  }, 0);

function causesOf(issues: Issue[], outer: Place): [Place, string][] {
  // A misspelt field is also a missing one, and the spelling is the cause.
  const misspelt = new Set(issues.flatMap(({ code, path }) => (code === 'unrecognized_keys' ? [path.join()] : [])));
  return issues.flatMap((issue): [Place, string][] => {
    const place = within(outer, ...issue.path);
    if (issue.code === 'invalid_union' && issue.errors.length > 0)
      return causesOf(issue.errors.toSorted((a, b) => weightOf(a) - weightOf(b))[0], place);
    if (issue.code === 'unrecognized_keys') {
      const known = issue.message.split(' ');
      return issue.keys.map((key) => [within(place, key), `is not a known field${didYouMean(key, known)}`]);
    }
    if (issue.input === undefined) return misspelt.has(issue.path.slice(0, -1).join()) ? [] : [[place, 'is missing']];
    const cause = issue.message.replace(/^Invalid (input: |option: |discriminator value\. )/, '');
    const isQuotable = typeof issue.input !== 'object' && issue.code !== 'invalid_type';
    return [[place, isQuotable ? `${cause}, not ${quoted(issue.input)}` : cause]];
  });
}

export function validated<Schema extends z.ZodType>(schema: Schema, value: unknown, place: Place): z.output<Schema> {
  const { data, error } = schema.safeParse(value, {
    reportInput: true,
    // The message is the only way to carry the known fields out.
    error: ({ code, inst }) =>
      code === 'unrecognized_keys' ? Object.keys((inst as z.ZodObject).shape).join(' ') : undefined,
  });
  if (error)
    throw new UserError(
      causesOf(error.issues, place)
        .map(([at, cause]) => mistakeAt(at, cause).message)
        .join('\n'),
    );
  return data;
}
