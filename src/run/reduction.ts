import type { Interpreter } from '../execute/interpreter.js';
import type { Program } from '../model/program.js';
import type { Budget } from '../search/limits.js';
import type { SearchOutcome } from '../search/outcome.js';
import type { PlainSearch } from '../search/reduce/dpor/index.js';
import type { CheckOptions } from './options.js';

type Options = Pick<CheckOptions, 'all' | 'reduction' | 'cache' | 'maxDepth' | 'tuning'>;

/** Why only the whole space gives the right verdict, if that is so. */
function needsWholeSpace({ spec }: Program, { maxDepth }: Options): string | undefined {
  if (spec.floors?.length) return 'coverage floors count every transition';
  if (maxDepth !== undefined) return 'a reduced search reaches states by longer paths, and the depth is limited';
  return undefined;
}

/** Runs the search that `reduction` and `cache` ask for. */
export async function searchWithReduction(
  interpreter: Interpreter,
  budget: Budget,
  options: Options,
  plain: PlainSearch,
): Promise<SearchOutcome> {
  const { program } = interpreter;
  const reduces = (options.reduction ?? program.spec.reduction) === 'dpor';
  if (!reduces && options.cache !== false) return plain(budget);
  const { searchCached, searchStateless, unreduced } = await import('../search/reduce/dpor/index.js');
  if (options.cache === false) return searchStateless(interpreter, budget, options, reduces);
  const reason = needsWholeSpace(program, options);
  return reason ? unreduced(await plain(budget), reason) : searchCached(interpreter, budget, options, plain);
}
