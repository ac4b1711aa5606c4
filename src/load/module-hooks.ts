// Node's module hooks for users' files. Where Node has no `registerHooks` they run on a thread of their own, and there
// `next` gives a promise.
// A user's file is one that `loadExports` was given, or that such a file imports by path or by an alias. Its URL carries
// a tag.
import Module, {
  createRequire,
  type LoadFnOutput,
  type LoadHook,
  type ResolveFnOutput,
  type ResolveHook,
} from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { requirePeers } from '../support/optional.js';
import { compileDependency, compileModule } from './compile/compile.js';
import { commonJsFacade, decoratorHelperOf, typesFacade } from './compile/facades.js';
import { hasModuleSyntax, isCommonJs } from './compile/syntax.js';
import { findFile, OURS, readSource, SCRIPT, TYPESCRIPT } from './find-file.js';
import { aliasesOf } from './project.js';

const TAG = /\?everypath=\d+$/;
/** A model with no project around it gets these from beside the engine. */
const LENT = /^(immutable|xstate)(\/|$)/;
const ENGINE = new URL('..', import.meta.url).href;
/** The engine, with the models and invariants that were built with it. */
const BUILT = new URL('..', ENGINE).href;

/** The code of the users' ES modules, by URL. */
const compiled = new Map<string, string>();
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

function orElse<Value>(first: () => Later<Value>, second: (error: unknown) => Later<Value>): Later<Value> {
  try {
    const value = first();
    return value instanceof Promise ? value.catch(second) : value;
  } catch (error) {
    return second(error);
  }
}

function noteDependency(resolved: ResolveFnOutput): ResolveFnOutput {
  if (resolved.url.startsWith('file:') && !resolved.url.startsWith(BUILT)) dependencies.add(resolved.url);
  return resolved;
}

const isPlainCommonJs = (url: string): boolean =>
  /\.cjs$/i.test(url) || (/\.js$/i.test(url) && isCommonJs(readSource(url)));

function isCommonJsPackage({ url, format }: ResolveFnOutput): boolean {
  if (format || !url.startsWith('file:')) return format === 'commonjs';
  return /\.js$/.test(url) && !hasModuleSyntax(readSource(url));
}

/** As `require` finds it: a file of a package may be named without its ending, and a folder by its index. */
function required(specifier: string, parent: string, failure: unknown): string {
  try {
    return pathToFileURL(createRequire(parent).resolve(specifier)).href;
  } catch {
    // It may be an alias for a file that is yet to be written.
    for (const path of aliasesOf(specifier, fileURLToPath(parent))) listener?.postMessage(path);
    throw failure;
  }
}

export const resolve: ResolveHook = (specifier, context, next) => {
  const { parentURL = '' } = context;
  const tag = parentURL.match(TAG)?.[0] ?? '';
  const parent = parentURL.replace(TAG, '');
  // `next` may keep the context that it is given, so each call names its parent.
  const from = (url: string, what = specifier) => next(what, { ...context, parentURL: url });
  if (TAG.test(specifier)) {
    listener?.postMessage(fileURLToPath(specifier));
    return after(next(specifier, context), (resolved) => {
      noteDependency({ url: resolved.url.replace(TAG, '') });
      return resolved;
    });
  }
  if (OURS.test(specifier)) return from(import.meta.url);
  const lend = () => {
    if (/^xstate\b/.test(specifier)) requirePeers('this model', 'xstate');
    return from(import.meta.url);
  };
  const isFromUser = tag !== '' || TYPESCRIPT.test(parent);
  // `require` takes no URL, and finds its files itself.
  if (!isFromUser || [...context.conditions].includes('require')) {
    if (LENT.test(specifier)) return orElse(() => next(specifier, context), lend);
    const resolved = next(specifier, context);
    return isFromUser || dependencies.has(parent) ? after(resolved, noteDependency) : resolved;
  }
  const helper = decoratorHelperOf(specifier);
  if (helper) return { url: helper, shortCircuit: true };
  const code = compiled.get(parentURL) ?? '';
  const file = findFile(specifier, parent);
  if (file === undefined) {
    const found = orElse(
      () => from(parentURL),
      (failure) => (LENT.test(specifier) ? lend() : from(parentURL, required(specifier, parent, failure))),
    );
    return after(found, (resolved) => {
      if (!LENT.test(specifier)) noteDependency(resolved);
      const url = isCommonJsPackage(resolved)
        ? commonJsFacade(resolved.url, specifier, parent, code)
        : typesFacade(resolved.url, specifier, code);
      return url ? { url } : resolved;
    });
  }
  if (!file.startsWith(ENGINE)) listener?.postMessage(fileURLToPath(file));
  return after(next(file, context), (resolved) => {
    if (resolved.url.startsWith(ENGINE) || resolved.url.includes('?')) return resolved;
    const url = noteDependency(resolved).url + tag;
    return { url: isPlainCommonJs(resolved.url) ? commonJsFacade(url, specifier, parent, code) : url };
  });
};

function lowered(url: string, loaded: LoadFnOutput): LoadFnOutput {
  // `require` leaves the format open where no package.json gives it.
  const format = loaded.format ?? 'commonjs';
  if (!dependencies.has(url) || (format !== 'module' && format !== 'commonjs')) return loaded;
  const text = loaded.source ?? readSource(url);
  const source = compileDependency(url, typeof text === 'string' ? text : new TextDecoder().decode(text), format);
  return source === undefined ? loaded : { ...loaded, source };
}

/** CommonJS whose text comes from hooks on a thread gets a `require` that cannot load ES modules, such as the engine. */
function withFullRequire(loaded: LoadFnOutput): LoadFnOutput {
  if (loaded.format !== 'commonjs' || typeof loaded.source !== 'string' || 'registerHooks' in Module) return loaded;
  const body = loaded.source.replace(/^#!/, '//');
  const full = "require('node:module').createRequire(__filename)";
  return { ...loaded, source: `(function (require) {${body}\n}).call(exports, ${full});` };
}

export const load: LoadHook = (taggedUrl, context, next) => {
  const url = taggedUrl.replace(TAG, '');
  const asDependency = (format = context.format) =>
    after(next(taggedUrl, { ...context, format }), (loaded) => lowered(url, loaded));
  if (!url.startsWith('file:')) return next(taggedUrl, context);
  if (url === taggedUrl && !TYPESCRIPT.test(url)) return asDependency();
  if (/\.json$/i.test(url)) {
    const value = `JSON.parse(${JSON.stringify(readSource(url))})`;
    return { format: 'module', source: `export default ${value};`, shortCircuit: true };
  }
  if (!SCRIPT.test(url)) return asDependency();
  if (isPlainCommonJs(url)) return after(asDependency('commonjs'), withFullRequire);
  const { source, format } = compileModule(url, readSource(url));
  compiled.set(taggedUrl, source);
  return withFullRequire({ source, format, shortCircuit: true });
};
