// Who made a call, for telling a model's use of randomness or the clock from a library's own.

export const MAX_FRAMES = 50;
const PACKAGE = /.*node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/;
/** They stamp what they print. */
const LOGGERS = ['debug', 'pino', '@jest/console'];

export interface Caller {
  file: string;
  name: string | null;
  library: string | undefined;
}

/** The frames that led to `callee`, innermost first. */
export function callSitesOf(callee: (...args: never[]) => unknown, limit: number): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = { stack: [] as NodeJS.CallSite[] };
  Object.assign(Error, { prepareStackTrace: (_: Error, sites: unknown) => sites, stackTraceLimit: limit });
  Error.captureStackTrace(holder, callee);
  const sites = holder.stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites;
}

export function callersOf(callee: (...args: never[]) => unknown): Caller[] {
  // Built-ins and the conditions of breakpoints have no file. A copy of the user's function has only a source URL.
  const fileOf = (site: NodeJS.CallSite) => site.getFileName() || site.getScriptNameOrSourceURL();
  return callSitesOf(callee, MAX_FRAMES)
    .filter(fileOf)
    .map((site) => {
      const file = fileOf(site) as string;
      return { file, name: site.getFunctionName(), library: PACKAGE.exec(file)?.[1].replace('\\', '/') };
    });
}

/** Those as far as the first that is neither Node's nor a package's. */
export function libraryCallers(callee: (...args: never[]) => unknown): Caller[] {
  const callers = callersOf(callee);
  const end = callers.findIndex(
    ({ file, library }) => library === 'everypath' || !(library || file.startsWith('node:')),
  );
  return end < 0 ? callers : callers.slice(0, end);
}

/** Whether these callers are known to keep what they get from the model. */
export function isHarmless(callers: readonly Caller[]): boolean {
  const [{ library, name } = { library: undefined, name: null }] = callers;
  // Redux probes reducers with an action type that none can know, and its toolkit warns of slow checks.
  if (library === 'redux' || (library === '@reduxjs/toolkit' && name?.endsWith('measureTime'))) return true;
  return callers.some(
    (caller) => caller.file.startsWith('node:internal/console/') || LOGGERS.includes(caller.library ?? ''),
  );
}
