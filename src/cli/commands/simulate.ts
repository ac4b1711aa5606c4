import { DEFAULT_WALKS, simulate } from '../../run/simulate.js';
import { DEFAULT_WALK_DEPTH } from '../../search/plan.js';
import { counted, type Paint, shellWord } from '../../trace/text.js';
import type { Arguments, Flags, Report } from '../command.js';
import { CLUSTER_FLAGS, countFlag, SEARCH_FLAGS, textFlag } from '../flags/flags.js';
import { REPORT_FLAGS, reportSearch } from './check.js';

export const flags = {
  ...REPORT_FLAGS,
  seed: textFlag('seed', 'The same seed gives the same walks; by default it is random'),
  walks: countFlag('walks', `The number of walks; by default ${DEFAULT_WALKS}`, 1),
  'max-depth': countFlag('max-depth', `The most steps in one walk; by default ${DEFAULT_WALK_DEPTH}`, 0),
  'max-time': SEARCH_FLAGS['max-time'],
  'max-memory': SEARCH_FLAGS['max-memory'],
  strategy: SEARCH_FLAGS.strategy,
  workers: SEARCH_FLAGS.workers,
  cluster: CLUSTER_FLAGS.cluster,
} as const satisfies Flags;

export async function run(args: Arguments<typeof flags, { model: string }>, signal: AbortSignal): Promise<Report> {
  const { seed, walks, maxDepth, maxTime, maxMemory, strategy, workers, cluster } = args;
  const { result, print } = await reportSearch(args, signal, (model, options) =>
    simulate(model, { ...options, seed, walks, maxDepth, maxTime, maxMemory, strategy, workers, cluster }),
  );
  const source = `  ${counted(result.walks, 'walk')} from --seed ${shellWord(result.seed)}`;
  const lines = (paint: Paint): string[] => [print(paint), ...(result.walks > 0 ? [paint('dim', source)] : [])];
  return { result, print: (paint) => lines(paint).join('\n') };
}
