// A log as batches of lines, and a line as an entry.
import { createReadStream, existsSync, statSync } from 'node:fs';
import { Readable } from 'node:stream';
import { encodingOf } from '../../support/decode.js';
import { messageOf, UserError } from '../../support/errors.js';
import { isObject } from '../../support/validate.js';
import { type Json, valueToJson } from '../../values/json.js';

/** One step of a real system. */
export interface LogEntry {
  action?: string;
  choices?: readonly unknown[];
  /** Any part of the state after the step. */
  state?: unknown;
}

/** A file of JSON lines, a stream of one, or the lines themselves, as text or as entries. */
export type Log = string | URL | Readable | Iterable<LogEntry | string> | AsyncIterable<LogEntry | string>;

export interface Entry {
  action?: string;
  choices?: Json[];
  state?: Json;
}

const MAX_LINE_MIB = 16;
const MAX_NESTING = 200;
const BATCH = 1000;
const MOST_IGNORED = 20;
const FIELDS = ['action', 'choices', 'state'];
/** Ignoring one of these would check less than the log says. */
const SLIPS = new Map(Object.entries({ actions: 'action', choice: 'choices', states: 'state' }));
/** Stands for a line that was not read to its end. */
const TOO_LONG = Symbol('too long');

async function* linesIn(chunks: AsyncIterable<Buffer | string>): AsyncGenerator<unknown[]> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let rest = '';
  for await (const chunk of chunks) {
    if (typeof chunk !== 'string') decoder ??= new TextDecoder(encodingOf(chunk));
    const lines = (typeof chunk === 'string' ? chunk : (decoder?.decode(chunk, { stream: true }) ?? '')).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() as string;
    yield lines;
    if (rest.length > MAX_LINE_MIB * 2 ** 20) return yield [TOO_LONG];
  }
  yield [rest + (decoder?.decode() ?? '')];
}

/** Not so a stream, a generator or a named pipe. */
export const canBeReadAgain = (log: Log): boolean =>
  typeof log === 'string' || log instanceof URL
    ? !String(log).startsWith('/dev/') && existsSync(log) && statSync(log).isFile()
    : Array.isArray(log);

/** Lines come as they are, blank ones too, so that they can be counted. */
export async function* batchesOf(log: Log): AsyncGenerator<unknown[]> {
  if (typeof log === 'string' || log instanceof URL) {
    try {
      yield* linesIn(createReadStream(log));
    } catch (error) {
      const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
      const name = String(log).slice(0, 200);
      throw new UserError(`the log ${name} ${isMissing ? 'does not exist' : `cannot be read: ${messageOf(error)}`}`);
    }
  } else if (log instanceof Readable && !log.readableObjectMode) yield* linesIn(log);
  else if (Array.isArray(log)) for (let at = 0; at < log.length; at += BATCH) yield log.slice(at, at + BATCH);
  // One at a time, since a generator may change what it has handed out.
  else if (Symbol.asyncIterator in Object(log) || Symbol.iterator in Object(log))
    for await (const line of log) yield [line];
  else throw new UserError('the log must be the name of a file, a stream, or a list of entries');
}

const isDeeper = (json: unknown, levels: number): boolean =>
  typeof json === 'object' &&
  json !== null &&
  (levels === 0 || Object.values(json).some((item) => isDeeper(item, levels - 1)));

export class EntryParser {
  /** The other fields that lines had, such as a time. */
  readonly ignored = new Set<string>();

  /** Nothing for a blank line. Throws `UserError` with the end of a sentence about the line. */
  parse(line: unknown): Entry | undefined {
    if (line === TOO_LONG || (typeof line === 'string' && line.length > MAX_LINE_MIB * 2 ** 20)) {
      throw new UserError(`is longer than the limit of ${MAX_LINE_MIB} MiB`);
    }
    if (typeof line !== 'string') return this.#entryOf(line, valueToJson);
    // This drops a carriage return, and the byte-order mark of a file that was appended.
    const text = line.trim();
    if (text === '') return undefined;
    let parsed: unknown;
    try {
      parsed = JSON.parse(text);
    } catch (error) {
      throw new UserError(`is not one whole JSON object: ${messageOf(error)}`);
    }
    if (text.length > 2 * MAX_NESTING && isDeeper(parsed, MAX_NESTING)) {
      throw new UserError(`is nested deeper than the limit of ${MAX_NESTING} levels`);
    }
    return this.#entryOf(parsed, (json) => json as Json);
  }

  #entryOf(line: unknown, toJson: (field: unknown) => Json): Entry {
    if (!isObject(line)) throw new UserError('is not a JSON object');
    const entry: Record<string, Json> = {};
    for (const [given, field] of Object.entries(line)) {
      const name = given.toLowerCase();
      if (SLIPS.has(name)) throw new UserError(`has "${given}"; did you mean "${SLIPS.get(name)}"?`);
      if (!FIELDS.includes(name)) {
        if (this.ignored.size < MOST_IGNORED) this.ignored.add(given);
      } else if (name in entry) throw new UserError(`has "${name}" twice`);
      // Many languages write a field that is not set as null.
      else if (field !== null && field !== undefined) entry[name] = toJson(field);
    }
    const { action, choices, state } = entry;
    if (Object.keys(entry).length === 0) throw new UserError('has none of "action", "choices" and "state"');
    if (action !== undefined && typeof action !== 'string') throw new UserError('has an "action" that is no string');
    if (choices !== undefined && !Array.isArray(choices)) throw new UserError('has "choices" that are no list');
    if (state !== undefined && typeof state !== 'object') throw new UserError('has a "state" that is no object');
    return entry;
  }
}
