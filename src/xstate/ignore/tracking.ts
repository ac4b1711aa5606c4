// Which of the machine's assigners or actions is running, and at what place in its text.
import { type Fields, fieldsReached } from './flow.js';

type Callable = (...args: never[]) => unknown;

const MAX_FRAMES = 100;

/** In place of a field, for code whose result is dropped. */
export const NOWHERE = '';

let running: { code: Callable; field: string | undefined } | undefined;

/** `field` is the one that gets the result, if `code` works out only one. */
export function callTracked<Result>(code: (...args: never[]) => Result, args: unknown[], field?: string): Result {
  const outer = running;
  running = { code, field };
  try {
    return code(...(args as never[]));
  } finally {
    running = outer;
  }
}

/** The offset in the running function's source of the call or the read that led here. */
export function currentOffset(): number | undefined {
  if (!running) return undefined;
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_: Error, sites: unknown) => sites, stackTraceLimit: MAX_FRAMES });
  const sites = new Error().stack as unknown as NodeJS.CallSite[];
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  const site = sites[sites.findIndex((each) => each.getFunctionName() === callTracked.name) - 1];
  if (!site) return undefined;
  const linesBefore = (site.getLineNumber() ?? 0) - (site.getEnclosingLineNumber() ?? 0);
  const column = site.getColumnNumber() ?? 0;
  if (linesBefore === 0) return column - (site.getEnclosingColumnNumber() ?? 0);
  const lines = Function.prototype.toString.call(running.code).split('\n', linesBefore);
  return lines.join('\n').length + column;
}

/** The fields that the value being fetched now can reach. `read` is the field that it comes from, if any. */
export function currentFields(read?: string): Fields {
  if (running?.field === NOWHERE) return [];
  const offset = currentOffset();
  if (!running || offset === undefined) return undefined;
  return fieldsReached(Function.prototype.toString.call(running.code), offset, running.field, read);
}
