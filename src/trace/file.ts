import { existsSync, realpathSync } from 'node:fs';
import { dirname, relative, resolve, sep } from 'node:path';
import { readText } from '../support/decode.js';
import { messageOf, UserError } from '../support/errors.js';
import { mapFile } from '../support/model-file.js';
import { isObject } from '../support/validate.js';
import type { Json } from '../values/json.js';
import type { PathStep } from './retrace.js';
import type { Counterexample, Trace } from './types.js';

export const TRACE_VERSION = 1;
const MAX_MIB = 64;

export interface TraceFile {
  version: typeof TRACE_VERSION;
  model?: string;
  params?: Record<string, Json>;
  plugins?: string[];
  origin?: string;
  invariant?: string;
  message?: string;
  initial?: number;
  loop?: number;
  departure?: Counterexample['departure'];
  trace: PathStep[];
}

/** What a trace was found on. The paths are relative to the working directory. */
export interface Source {
  model: string;
  plugins: readonly string[];
  params: Record<string, Json>;
}

/** A model that was handed to the library may have no file. */
export type KnownSource = Omit<Source, 'model'> & { model?: string };

export function stepsWithPicks({ trace, story }: Pick<Trace, 'story'> & { trace: readonly PathStep[] }): PathStep[] {
  return trace.map((step, index) => (story[index]?.picks.length > 0 ? { ...step, picks: story[index].picks } : step));
}

/** JSON with one line for each item of the field `list`, which comes last, so that files compare well. */
export function jsonByLines(head: object, list: string, items: readonly unknown[]): string {
  const fields = Object.entries(head)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `  ${JSON.stringify(name)}: ${JSON.stringify(value)},\n`);
  const lines = items.map((item) => `\n    ${JSON.stringify(item)}`);
  return `{\n${fields.join('')}  "${list}": [${lines.join(',')}\n  ]\n}\n`;
}

/** The text of a trace file that will be written at `path`, whose folder exists. A path need not violate anything. */
export function traceFileText(path: string, source: KnownSource, violation: Trace & Partial<Counterexample>): string {
  const origin = realpathSync(dirname(path));
  const link = (file: string): string => relative(origin, realpathSync(file)).replaceAll(sep, '/');
  const { invariant, message, initial, loop, departure } = violation;
  const head: Omit<TraceFile, 'trace'> = {
    version: TRACE_VERSION,
    ...(source.model !== undefined && { model: mapFile(source.model, link) }),
    params: source.params,
    plugins: source.plugins.map(link),
    origin,
    invariant,
    message,
    initial,
    ...(loop !== undefined && { loop }),
    ...(departure && { departure }),
  };
  return jsonByLines(head, 'trace', stepsWithPicks(violation));
}

/** Finds a file that a trace names: from the trace's folder, else from where it was written, else from here. */
export function locate(path: string, { origin }: TraceFile, link: string): string {
  const folders = [dirname(realpathSync(path)), ...(origin ? [origin] : []), '.'];
  return mapFile(link, (file) => {
    const places = folders.map((folder) => resolve(folder, file));
    return places.find(existsSync) ?? places[0];
  });
}

export function readJsonFile(path: string): unknown {
  const text = readText(path, MAX_MIB, `the trace file ${path}`).trim();
  try {
    return JSON.parse(text);
  } catch (error) {
    if (text === '') throw new UserError(`the trace file ${path} is empty`);
    const problem = text.startsWith('{') ? 'is cut off or is not valid JSON' : 'is not JSON';
    throw new UserError(`the trace file ${path} ${problem}: ${messageOf(error)}`);
  }
}

export function looksLikeTrace(content: unknown): content is Record<string, unknown> {
  return isObject(content) && 'version' in content && Array.isArray(content.trace);
}
