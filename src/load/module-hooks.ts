// Node's module hooks for users' files. Where Node has no `registerHooks` they run on a thread of their own, and there
// `next` gives a promise.
// A user's file is one that `loadDefault` was given, or that such a file imports by path. Its URL carries a tag.
import { readFileSync } from 'node:fs';
import type { LoadFnOutput, LoadHook, ResolveFnOutput, ResolveHook } from 'node:module';
import { fileURLToPath } from 'node:url';
import { decodeText } from '../support/decode.js';
import { compileDependency, compileModule } from './compile.js';
import { findFile, TYPESCRIPT } from './find-file.js';

const TAG = /\?everypath=\d+$/;
const BY_PATH = /^(\.\.?(\/|$)|\/|file:)/;
const OURS = /^everypath(\/|$)/;
const LENT = /^(immutable|xstate)(\/|$)/;
const ENGINE = new URL('..', import.meta.url).href;
/** The engine, with the models and invariants that were built with it. */
const BUILT = new URL('..', ENGINE).href;

/** These are ES modules whatever they look like, so that they run in strict mode. */
const entries = new Set<string>();
/** The packages' files that users' files import, directly or not. They keep their URLs, and so load only once. */
const dependencies = new Set<string>();

/** Is told the path of each of the user's files, before it is read. */
export interface ImportListener {
  postMessage(path: string): void;
}
let listener: ImportListener | undefined;

export function initialize(given: ImportListener | undefined): void {
  listener = given;
}

type Later<Value> = Value | Promise<Value>;

const after = <Value, Result>(value: Later<Value>, use: (value: Value) => Result): Later<Result> =>
  value instanceof Promise ? value.then(use) : use(value);

function orElse<Value>(first: () => Later<Value>, second: () => Later<Value>): Later<Value> {
  try {
    const value = first();
    return value instanceof Promise ? value.catch(second) : value;
  } catch {
    return second();
  }
}

function noteDependency(resolved: ResolveFnOutput): ResolveFnOutput {
  if (resolved.url.startsWith('file:') && !resolved.url.startsWith(BUILT)) dependencies.add(resolved.url);
  return resolved;
}

export const resolve: ResolveHook = (specifier, context, next) => {
  const { parentURL = '' } = context;
  if (TAG.test(specifier)) {
    entries.add(specifier);
    listener?.postMessage(fileURLToPath(specifier));
  }
  const fromHere = () => next(specifier, { ...context, parentURL: import.meta.url });
  if (OURS.test(specifier)) return fromHere();
  if (LENT.test(specifier)) return orElse(() => next(specifier, context), fromHere);
  const tag = parentURL.match(TAG)?.[0] ?? '';
  const parent = parentURL.replace(TAG, '');
  const isFromUser = tag !== '' || TYPESCRIPT.test(parent);
  // `require` takes no URL, and finds its files itself.
  if (!isFromUser || !BY_PATH.test(specifier) || [...context.conditions].includes('require')) {
    const resolved = next(specifier, context);
    return isFromUser || dependencies.has(parent) ? after(resolved, noteDependency) : resolved;
  }
  const file = findFile(new URL(specifier, parent).href, parent);
  if (!file.startsWith(ENGINE)) listener?.postMessage(fileURLToPath(file));
  return after(next(file, context), (resolved) =>
    resolved.url.startsWith(ENGINE) || resolved.url.includes('?')
      ? resolved
      : { url: noteDependency(resolved).url + tag },
  );
};

const readText = (url: string): string => decodeText(readFileSync(new URL(url)));

const isCommonJs = (source: string): boolean =>
  /\bmodule\.exports\b|\bexports\.\w+\s*=/.test(source) && !/(^|;)\s*(import[\s{*'"]|export[\s{*])/m.test(source);

function lowered(url: string, loaded: LoadFnOutput): LoadFnOutput {
  // `require` leaves the format open where no package.json gives it.
  const format = loaded.format ?? 'commonjs';
  if (!dependencies.has(url) || (format !== 'module' && format !== 'commonjs')) return loaded;
  const text = loaded.source ?? readText(url);
  const source = compileDependency(url, typeof text === 'string' ? text : new TextDecoder().decode(text), format);
  return source === undefined ? loaded : { ...loaded, source };
}

export const load: LoadHook = (taggedUrl, context, next) => {
  const url = taggedUrl.replace(TAG, '');
  const asDependency = (format = context.format) =>
    after(next(taggedUrl, { ...context, format }), (loaded) => lowered(url, loaded));
  if (!url.startsWith('file:')) return next(taggedUrl, context);
  if (url === taggedUrl && !TYPESCRIPT.test(url)) return asDependency();
  const path = fileURLToPath(url);
  const asModule = (source: string) => ({ format: 'module', source, shortCircuit: true });
  if (/\.json$/i.test(path)) return asModule(`export default JSON.parse(${JSON.stringify(readText(url))});`);
  if (!/\.m?[jt]s$/i.test(path)) return asDependency();
  const source = readText(url);
  const isHelper = path.endsWith('.js') && !entries.has(taggedUrl);
  return isHelper && isCommonJs(source) ? asDependency('commonjs') : asModule(compileModule(url, source));
};
