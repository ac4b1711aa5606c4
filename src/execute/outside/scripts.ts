import { findSourceMap, SourceMap, type SourceMapping } from 'node:module';
import { isAbsolute, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { forEachScript, internalsOf } from './inspector.js';

/** Whose code a script is. `opaque` code keeps nothing that a verdict depends on: Node, test runners, `immutable`. */
export type Author = 'user' | 'library' | 'engine' | 'opaque';

interface Script {
  url: string;
  sourceMapURL?: string;
  map?: SourceMap;
}

const pathOf = (url: string): string => (url.startsWith('file:') ? fileURLToPath(url) : url).replaceAll('\\', '/');

const PACKAGE = pathOf(import.meta.url).replace(/^(.*\/)src\/.*/, '$1');
const OPAQUE =
  /^node:|\/node_modules\/(immutable|vitest|@vitest|tinyspy|chai|jest(-[\w-]+)?|@jest|expect|mocha|sinon|@sinonjs|ava)\//;
const INLINE_MAP = /^data:[^,]*base64,/;

const scripts = new Map<string, Script>();
let ownScriptId: string | undefined;

/** Listing the scripts takes 30 ms the first time, so callers ask only when they must. */
function scriptOf(scriptId: string): Script {
  if (!scripts.has(scriptId)) {
    forEachScript(({ scriptId: id, url, sourceMapURL }) => {
      if (url && !scripts.has(id)) scripts.set(id, { url, sourceMapURL });
    });
  }
  if (!scripts.has(scriptId)) scripts.set(scriptId, { url: '' });
  return scripts.get(scriptId) as Script;
}

/** The build joins most of the engine into one script, which is known without a list. */
export function isOwnScript(scriptId: string): boolean {
  ownScriptId ??= internalsOf(isOwnScript).FunctionLocation?.scriptId;
  return scriptId === ownScriptId;
}

const authors = new Map<string, Author>();

function authorAt(path: string): Author {
  // The packs, actors, models and invariants that ship here follow the rules for users' code, wherever they are
  // installed. Nothing behind the engine's own code is watched, and a user's application lies behind a pack's.
  const inPackage = path.startsWith(PACKAGE) ? path.slice(PACKAGE.length) : '';
  if (/^(models|invariants|src\/actors|src\/packs\/[^/]+)\//.test(inPackage)) return 'user';
  if (inPackage.startsWith('src/')) return 'engine';
  if (OPAQUE.test(path)) return 'opaque';
  return path.includes('/node_modules/') ? 'library' : 'user';
}

export const isEngineFile = (url: string | null | undefined): boolean => !!url && authorAt(pathOf(url)) === 'engine';

export function authorOf(scriptId: string): Author {
  if (!authors.has(scriptId)) authors.set(scriptId, authorAt(pathOf(scriptOf(scriptId).url)));
  return authors.get(scriptId) as Author;
}

function mapOf(script: Script): SourceMap | undefined {
  const { url, sourceMapURL = '' } = script;
  script.map ??= INLINE_MAP.test(sourceMapURL)
    ? new SourceMap(JSON.parse(Buffer.from(sourceMapURL.replace(INLINE_MAP, ''), 'base64').toString()))
    : findSourceMap(url);
  return script.map;
}

/** Where a function was written, as `file:line:column`. Built-ins and evaluated text have no such place. */
export function locationOf(fn: object): string | undefined {
  const { FunctionLocation: position, TargetFunction: target } = internalsOf(fn);
  if (!position) return target && locationOf(target);
  const script = scriptOf(position.scriptId);
  if (!script.url) return undefined;
  const entry: Partial<SourceMapping> = mapOf(script)?.findEntry(position.lineNumber, position.columnNumber) ?? {};
  const { originalSource = '', originalLine = position.lineNumber, originalColumn = position.columnNumber } = entry;
  const path = pathOf(originalSource.startsWith('file:') ? originalSource : script.url);
  const nearby = isAbsolute(path) ? relative(process.cwd(), path) : path;
  return `${nearby.startsWith('..') ? path : nearby}:${originalLine + 1}:${originalColumn + 1}`;
}
