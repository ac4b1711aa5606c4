import { loadModel, loadPlugins } from '../load/load.js';
import type { AnyModel } from '../model/spec.js';
import type { Plugin } from '../run/options.js';
import { UserError } from '../support/errors.js';
import { unlessAborted } from '../support/interruption.js';

const LOADING_SECONDS = 60;

/** Bounds the loading of users' files, whose top-level `await` may never end. */
export async function whileLoading<Value>(
  file: string,
  signal: AbortSignal,
  load: () => Promise<Value>,
): Promise<Value> {
  let giveUp = (): void => {};
  const stalled = new Promise<never>((_, reject) => {
    giveUp = () => reject(new UserError(`${file} never finished loading: a top-level await did not end`));
  });
  // The timer does not hold the process, so a wait that nothing can end is noticed at once.
  const timer = setTimeout(giveUp, LOADING_SECONDS * 1000).unref();
  process.prependOnceListener('beforeExit', giveUp);
  try {
    return await unlessAborted(signal, () => Promise.race([load(), stalled]));
  } finally {
    clearTimeout(timer);
    process.off('beforeExit', giveUp);
  }
}

/** The model and plugins that a command works on. */
export async function loadSubject(
  file: string,
  plugins: readonly string[],
  signal: AbortSignal,
): Promise<{ model: AnyModel; invariants: Plugin<unknown>[] }> {
  const model = await whileLoading(file, signal, () => loadModel(file));
  return { model, invariants: await whileLoading(plugins.join(' or '), signal, () => loadPlugins(plugins)) };
}
