import { asModel, loadPlugins } from '../load/load.js';
import { originOf } from '../load/origin.js';
import type { Machine, Model } from '../model/spec.js';
import type { CheckResult } from '../search/result.js';
import { UserError } from '../support/errors.js';
import { checkFields, isObject, type Rule, TEXT } from '../support/validate.js';
import { check as search } from './check.js';
import { type CheckOptions, OPTION_RULES } from './options.js';
import { errorResult } from './results/results.js';

export { asModel };

/** The flags of `everypath check` that name files. */
interface FileOptions {
  /** Files of invariants, as for `--invariant`. */
  invariant?: string | readonly string[];
  /** Where to save the trace of a violation. Without it, none is saved. */
  traceOut?: string;
}

type OrUndefined<Options> = { [Name in keyof Options]: Options[Name] | undefined };
export type LibraryOptions<State, Parameters> = OrUndefined<CheckOptions<State, Parameters> & FileOptions>;

const RULES: Record<string, Rule> = {
  ...OPTION_RULES,
  invariant: [
    'a file or a list of files; invariants themselves go in "invariants"',
    (value) => [value].flat().every(TEXT[1]),
  ],
  traceOut: TEXT,
};

function withoutInfiniteLimits<Options>(options: Options): Options {
  if (!isObject(options)) return options;
  const limits = Object.keys(options).filter((name) => name.startsWith('max') && options[name] === Infinity);
  return { ...options, ...Object.fromEntries(limits.map((name) => [name, undefined])) };
}

/** Searches a model, or an XState machine. A broken model or a bad option gives the verdict `error`, and does not throw. */
export async function check<State, Parameters extends object>(
  subject: Model<State, Parameters> | Machine<State>,
  options: LibraryOptions<NoInfer<State>, NoInfer<Parameters>> = {},
): Promise<CheckResult> {
  try {
    const model = await asModel(subject);
    const given = withoutInfiniteLimits(options);
    checkFields('the options', given, RULES);
    const { invariant = [], traceOut, invariants: listed = [], ...rest } = given;
    const files = [invariant].flat();
    const invariants = [listed, await loadPlugins(files)];
    if (traceOut === undefined) return await search(model, { ...rest, invariants });
    const { refuseSourceFiles, saveTraces } = await import('./results/save.js');
    refuseSourceFiles({ 'trace-out': traceOut });
    const result = await search(model, { ...rest, invariants });
    saveTraces(result, originOf(model, invariants) ?? { model: originOf(model)?.model, plugins: files }, {
      given: traceOut,
    });
    return result;
  } catch (error) {
    if (error instanceof UserError) return errorResult(error);
    throw error;
  }
}
