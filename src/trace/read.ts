import { UserError } from '../support/errors.js';
import { isObject } from '../support/validate.js';
import { showValue } from '../values/field-names.js';
import { readJsonFile, TRACE_VERSION, type TraceFile } from './file.js';
import { traceSchema } from './schema.js';

/** A state's 1,000 levels may take three levels of JSON each. */
const MAX_JSON_NESTING = 3100;

function isTooDeep(content: unknown): boolean {
  let level = [content];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > MAX_JSON_NESTING) return true;
    level = level.flatMap((value) => (typeof value === 'object' && value !== null ? Object.values(value) : []));
  }
  return false;
}

export function readTraceFile(path: string): TraceFile {
  const content = readJsonFile(path);
  const refuse = (problem: string): UserError => new UserError(`${path} ${problem}`);
  if (isObject(content) && 'vars' in content && 'states' in content) {
    throw refuse('is an ITF export, which holds no choices: replay the trace file that was saved with it');
  }
  const { version, trace, model } = isObject(content) ? content : ({} as Record<string, unknown>);
  if (typeof version === 'number' && version > TRACE_VERSION && (trace ?? model) !== undefined) {
    throw refuse(
      `has version ${version}, and this release reads traces up to version ${TRACE_VERSION}: upgrade everypath`,
    );
  }
  if (version === undefined || trace === undefined)
    throw refuse('is not an everypath trace: it needs "version" and "trace"');
  if (version !== TRACE_VERSION) throw refuse(`has version ${showValue(version)}, where a trace has ${TRACE_VERSION}`);
  if (isTooDeep(content)) throw refuse(`is nested more than ${MAX_JSON_NESTING} levels deep`);
  const { data, error } = traceSchema.safeParse(content);
  if (data) return data;
  const [{ path: keys, message }] = error.issues;
  const field = keys.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('');
  throw refuse(`is not a valid trace: ${field && `${field.slice(1)}: `}${message}`);
}
