import { realpathSync, statSync } from 'node:fs';
import Module from 'node:module';
import { pathToFileURL } from 'node:url';
import { MessageChannel } from 'node:worker_threads';
import '../execute/outside/ambient.js';
import { withLoadingPatches } from '../execute/outside/patches.js';
import { type Invariant, isInvariant } from '../model/invariant.js';
import { isProperty, type Property } from '../model/properties.js';
import { type AnyModel, isModel } from '../model/spec.js';
import { ModelError, messageOf, UserError } from '../support/errors.js';
import { showValue } from '../values/field-names.js';
import { isMachine } from '../xstate/machine.js';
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
  if (!isFile || !/\.m?[jt]s$/i.test(file)) {
    throw new UserError(`the ${what} must be a .ts, .mts, .js or .mjs file, and ${file} is not`);
  }
  return pathToFileURL(realpathSync(file)).href;
}

async function installHooks(onImport: ((path: string) => void) | undefined): Promise<void> {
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

/**
 * The default export of a user's file. Files loaded in one `generation` share their imports;
 * a new one reads the file again, with all that it imports by path.
 */
export async function loadDefault(what: string, file: string, generation = 0): Promise<unknown> {
  const url = urlOf(what, file);
  await prepareLoader();
  let exported: Record<string | symbol, unknown>;
  try {
    exported = await withLoadingPatches(() => import(`${url}?everypath=${generation}`));
  } catch (cause) {
    throw new ModelError(`the ${what} file ${file} does not load: ${messageOf(cause)}`, { cause });
  }
  if (exported.default !== undefined) return exported.default;
  const names = Object.keys(exported).filter((name) => name !== 'default');
  const hint = names.length > 0 ? `, only ${names.join(', ')}` : '';
  throw new UserError(`the ${what} file ${file} has no default export${hint}`);
}

/** Loads a model's file as the command line does. Threads and clusters can run only a model that came this way. */
export async function loadModel(file: string, generation?: number): Promise<AnyModel> {
  const model = await modelIn(file, generation);
  noteOrigin(model, realpathSync(file));
  return model;
}

async function modelIn(file: string, generation?: number): Promise<AnyModel> {
  const model = await loadDefault('model', file, generation);
  if (isModel(model)) return model;
  if (isMachine(model)) return (await import('../xstate/index.js')).fromXState(model);
  throw new UserError(
    `${file} must default-export the result of defineModel(…) or an XState machine, not ${showValue(model)}`,
  );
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
