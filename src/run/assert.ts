import type { Machine, Model } from '../model/spec.js';
import type { CheckResult } from '../search/result.js';
import { PLAIN } from '../trace/text.js';
import { check, type LibraryOptions } from './library-check.js';
import { printResult, printWarnings } from './results/print-result.js';

/** A test that passes shows no result, and a warning may say that it checked less than its author thinks. */
export function warnOf({ model, warnings }: Pick<CheckResult, 'model' | 'warnings'>): void {
  const named = warnings.map((warning) => `${model}: ${warning}`);
  for (const line of printWarnings(named, PLAIN)) console.warn(line);
}

/**
 * Returns the result of a pass, and prints its warnings.
 * Anything else, `incomplete` too, throws an error that carries it as `result`.
 */
export async function assertModel<State, Parameters extends object>(
  model: Model<State, Parameters> | Machine<State>,
  options: LibraryOptions<NoInfer<State>, NoInfer<Parameters>> = {},
): Promise<CheckResult> {
  const result = await check(model, options);
  if (result.verdict === 'pass') {
    warnOf(result);
    return result;
  }
  // Not enumerable, or test runners would print the trace a second time, as an object.
  throw Object.defineProperty(new Error(printResult(result, PLAIN)), 'result', { value: result });
}
