// Whose code is running, and where.
import { isAbsolute, relative, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { type Caller, callersOf, isHarmless, MAX_FRAMES } from '../../execute/outside/callers.js';
import { locationOfThrow } from '../../support/location.js';

const ENGINE_URL = new URL('../..', import.meta.url);
const ENGINE_PATH = fileURLToPath(ENGINE_URL);
const RUNNER = /^(vitest|@vitest\/.*|tinypool|birpc|jest-.*|@jest\/.*)$/;

const isEngine = (text: string): boolean => text.includes(ENGINE_URL.href) || text.includes(ENGINE_PATH);
export const isNode = ({ file }: Caller): boolean => file.startsWith('node:');
export const isUser = (caller: Caller): boolean => !caller.library && !isNode(caller);

/** Innermost first, without the engine's own. */
export const callers = (): Caller[] => callersOf(callers).filter(({ file }) => !isEngine(file));

/** Whether it is a logger's doing, or the test runner's own, such as sending on what was printed. */
export function isBystander(all: readonly Caller[]): boolean {
  const user = all.findIndex(isUser);
  if (isHarmless(user < 0 ? all : all.slice(0, user))) return true;
  const libraries = all.flatMap(({ library }) => library ?? []);
  return user < 0 && libraries.length > 0 && libraries.every((library) => RUNNER.test(library));
}

/** The current stack. Its text is made only if it is read. */
export function here(): Error {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = MAX_FRAMES;
  const site = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return site;
}

const withoutFolder = (frame: string): string =>
  frame.replace(`${pathToFileURL(process.cwd()).href}/`, '').replace(process.cwd() + sep, '');

/** A stack without the frames of the engine and of Node. */
export function usersStack(stack: string): string {
  const isNoise = (line: string) => /^\s+at /.test(line) && (isEngine(line) || /[( ]node:|\((<anon|index )/.test(line));
  return stack
    .split('\n')
    .filter((line) => !isNoise(line))
    .map((line) => (/^\s+at /.test(line) ? withoutFolder(line) : line))
    .join('\n');
}

export function shortPath(location: string): string {
  const nearby = isAbsolute(location) ? relative(process.cwd(), location) : location;
  return nearby.startsWith('..') ? location : nearby;
}

/** The user's line in the first of these stacks that has one, or else a library's. */
export function lineOf(...sites: (Error | undefined)[]): string | undefined {
  const own = sites.map(locationOfThrow).find(Boolean);
  if (own) return shortPath(own);
  return /.*node_modules[\\/]([^\n)]+:\d+:\d+)/.exec(usersStack(sites[0]?.stack ?? ''))?.[1];
}
