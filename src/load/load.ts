import { realpathSync, statSync } from 'node:fs';
import Module from 'node:module';
import { pathToFileURL } from 'node:url';
import { types } from 'node:util';
import { runInThisContext } from 'node:vm';
import { MessageChannel } from 'node:worker_threads';
import '../execute/outside/ambient.js';
import { withLoadingPatches } from '../execute/outside/patches.js';
import { type Invariant, isInvariant } from '../model/invariant.js';
import { isProperty, type Property } from '../model/properties.js';
import { type AnyModel, isModel } from '../model/spec.js';
import { ModelError, messageOf, UserError } from '../support/errors.js';
import { mapFile, splitExport } from '../support/model-file.js';
import { didYouMean } from '../support/spelling.js';
import { showValue } from '../values/field-names.js';
import { isMachine } from '../xstate/machine.js';
import { SCRIPT } from './find-file.js';
import { noteOrigin } from './origin.js';
import { PrivateScope, SCOPE_KEY } from './private-members.js';

/** An invariant, or its class. */
export type Plugin<State = never> = Invariant | Property<State> | (new () => Invariant);

let hooked: Promise<void> | undefined;

function urlOf(what: string, file: string): string {
  let isFile: boolean;
  try {
    isFile = statSync(file).isFile();
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new UserError(
      `the ${what} file ${file} ${isMissing ? 'does not exist' : `cannot be read: ${messageOf(error)}`}`,
    );
  }
  if (!isFile || !SCRIPT.test(file)) {
    throw new UserError(
      `the ${what} must be a TypeScript or JavaScript file, such as .ts, .mts, .js or .mjs, and ${file} is not`,
    );
  }
  return pathToFileURL(realpathSync(file)).href;
}

async function installHooks(onImport: ((path: string) => void) | undefined): Promise<void> {
  if (runInThisContext('globalThis') !== globalThis) {
    throw new UserError(
      "this test runner loads files itself, so import the model or invariant, or use everypath's command",
    );
  }
  process.setSourceMapsEnabled(true);
  Object.defineProperty(globalThis, Symbol.for(SCOPE_KEY), { value: PrivateScope, configurable: true });
  const { registerHooks } = Module as { registerHooks?(hooks: object): void };
  if (registerHooks) {
    const { initialize, resolve, load } = await import('./module-hooks.js');
    initialize(onImport && { postMessage: onImport });
    registerHooks({ resolve, load });
    return;
  }
  const channel = onImport && new MessageChannel();
  if (onImport) channel?.port1.on('message', onImport);
  // The path holds from the bundle too.
  Module.register('../load/module-hooks.js', import.meta.url, {
    data: channel?.port2,
    transferList: channel && [channel.port2],
  });
}

/** Has Node compile users' files from now on. The first call may ask to be told the path of each. */
export function prepareLoader(onImport?: (path: string) => void): Promise<void> {
  hooked ??= installHooks(onImport);
  return hooked;
}

type Exports = Record<string, unknown>;

/**
 * What a user's file exports. Files loaded in one `generation` share their imports;
 * a new one reads the file again, with all that it imports by path.
 */
async function loadExports(what: string, file: string, generation = 0): Promise<Exports> {
  const url = urlOf(what, file);
  await prepareLoader();
  let exported: Exports;
  try {
    exported = await withLoadingPatches(() => import(`${url}?everypath=${generation}`));
  } catch (cause) {
    throw new ModelError(`the ${what} file ${file} does not load: ${messageOf(cause)}`, { cause });
  }
  // CommonJS gives all its exports as the default one.
  const { default: whole } = exported as { default?: Exports };
  return whole?.__esModule === true ? whole : exported;
}

function defaultOf(exported: Exports, what: string, file: string): unknown {
  if (exported.default !== undefined) return exported.default;
  const names = Object.keys(exported).filter((name) => name !== 'default');
  const hint = names.length > 0 ? `, only ${names.join(', ')}` : '';
  throw new UserError(`the ${what} file ${file} has no default export${hint}`);
}

export async function loadDefault(what: string, file: string, generation?: number): Promise<unknown> {
  return defaultOf(await loadExports(what, file, generation), what, file);
}

/**
 * Loads a model's file as the command line does; `FILE#NAME` takes a named export. Threads and clusters can run only a
 * model that came this way.
 */
export async function loadModel(file: string, generation?: number): Promise<AnyModel> {
  const model = await asModel(await exportOf(file, generation));
  noteOrigin(model, mapFile(file, realpathSync));
  return model;
}

/** The body of an async check, and the export `options` beside it. */
export interface LoadedBody {
  body(t: unknown): unknown;
  options: unknown;
}

/** Nothing, unless the export is a function that is async or takes `t`. Any other is rather a slip for a model. */
export async function loadBody(path: string): Promise<LoadedBody | undefined> {
  const { file, name = 'default' } = splitExport(path);
  const { [name]: body, options } = await loadExports('model', file);
  const isBody = typeof body === 'function' && (body.length > 0 || types.isAsyncFunction(body)) && !isCheckable(body);
  return isBody ? { body: body as LoadedBody['body'], options } : undefined;
}

const isCheckable = (value: unknown): boolean => isModel(value) || isMachine(value);

/** An XState machine as a model. Anything else stays as it is. */
export async function asModel(given: unknown): Promise<AnyModel> {
  return isMachine(given) ? (await import('../xstate/index.js')).fromXState(given) : (given as AnyModel);
}

async function exportOf(model: string, generation?: number): Promise<unknown> {
  const { file, name } = splitExport(model);
  const loaded = await loadExports('model', file, generation);
  const exported: Exports = { ...(!isCheckable(loaded.default) && (loaded.default as object)), ...loaded };
  // Newer versions of Node add this name to those of CommonJS.
  const names = Object.keys(exported).filter((key) => key !== 'module.exports' && isCheckable(exported[key]));
  const chosen = name ?? (names.length === 1 ? names[0] : 'default');
  if (names.includes(chosen)) return exported[chosen];
  const wanted = 'the result of defineModel(…) or an XState machine';
  if (name !== undefined && name in exported)
    throw new UserError(`the export ${name} of ${file} must be ${wanted}, not ${showValue(exported[name])}`);
  if (name !== undefined) throw new UserError(`${file} has no export "${name}"${didYouMean(name, names)}`);
  if (names.length > 1) throw new UserError(`${file} exports ${names.join(', ')}: choose one with --export NAME`);
  throw new UserError(`${file} must default-export ${wanted}, not ${showValue(defaultOf(loaded, 'model', file))}`);
}

const isPlugin = (value: unknown): value is Plugin<unknown> =>
  isInvariant(value) ||
  isProperty(value) ||
  (typeof value === 'function' && 'reportViolation' in (value.prototype ?? {}));

export async function loadPlugins(files: readonly string[], generation?: number): Promise<Plugin<unknown>[]> {
  const plugins = new Set<Plugin<unknown>>();
  for (const file of files) {
    const exported = await loadDefault('invariant', file, generation);
    const entries: unknown[] = [exported].flat(Infinity);
    if (entries.length === 0 || !entries.every(isPlugin)) {
      throw new UserError(
        `${file} must default-export an invariant, its class, or a list of them, not ${showValue(exported)}`,
      );
    }
    for (const entry of entries) {
      plugins.add(entry);
      noteOrigin(entry, realpathSync(file));
    }
  }
  return [...plugins];
}
