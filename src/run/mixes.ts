import { livenessOf } from '../model/liveness.js';
import type { Program } from '../model/program.js';
import { UserError } from '../support/errors.js';

/** The options that decide what kind of search runs. */
interface SearchKind {
  reduction?: string;
  cache?: boolean;
  symmetry?: boolean;
  strategy?: string;
  checkpoint?: string;
  resume?: string;
  checkpointEvery?: number;
  maxStates?: number;
  maxDepth?: number;
  maxMemory?: number;
  workers?: number;
  cluster?: string;
  partitions?: number;
}

/** What to call each feature, if this run uses it. */
function featuresOf(program: Program, options: SearchKind) {
  const { reduction, cache, symmetry, strategy, checkpoint, resume } = options;
  const [liveness] = livenessOf(program);
  const reducer = reduction ?? program.spec.reduction ?? 'none';
  return {
    liveness: liveness && `the liveness property "${liveness.name}"`,
    floors: (program.spec.floors ?? []).length > 0 && "the model's coverage floors",
    reduction:
      reducer !== 'none' &&
      (reduction ? `--reduction ${reducer}` : "the model's reduction (which --reduction none turns off)"),
    stateless: cache === false && '--no-cache',
    symmetry: symmetry && '--symmetry',
    strategy: strategy !== undefined && '--strategy',
    checkpoints: resume === undefined ? checkpoint !== undefined && '--checkpoint' : '--resume',
    cluster: options.cluster !== undefined && '--cluster',
    threads: options.workers !== undefined && '--workers',
    stateLimit: options.maxStates !== undefined && '--max-states',
    depthLimit: options.maxDepth !== undefined && '--max-depth',
    memoryLimit: options.maxMemory !== undefined && '--max-memory',
  };
}

type Feature = keyof ReturnType<typeof featuresOf>;

/** These keep more about a search than the states that it has seen and has yet to expand. */
const BEYOND_PLAIN: readonly Feature[] = ['liveness', 'reduction', 'stateless', 'symmetry', 'strategy'];

const UNSOUND: readonly [Feature, Feature, reason: string][] = [
  ['reduction', 'liveness', 'the orders that it leaves out may be the only fair loops'],
  ['stateless', 'liveness', 'a fair loop may pass through a state twice, and only the whole graph shows it'],
  ['symmetry', 'liveness', 'a loop among orbits does not say which process moved, so fairness cannot be judged on it'],
  ['strategy', 'liveness', 'a dropped action would look disabled, so an unfair loop would pass for a fair one'],
  ['symmetry', 'floors', 'one state stands for each orbit, so the counts are not those of the model'],
  ['stateless', 'floors', 'a transition is counted once for each path to it, so the counts are not those of the model'],
  ['symmetry', 'reduction', 'a race that is found in one state of an orbit names the wrong processes for the others'],
  ['symmetry', 'stateless', 'it works by remembering orbits, and a stateless search remembers nothing'],
  ['strategy', 'reduction', 'the reduction relies on orders that the strategy may drop'],
  ['strategy', 'stateless', 'only the breadth-first search and simulate follow a strategy'],
  ...BEYOND_PLAIN.map((feature): [Feature, Feature, string] => [
    'checkpoints',
    feature,
    'a checkpoint holds only a plain breadth-first search',
  ]),
  ...BEYOND_PLAIN.map((feature): [Feature, Feature, string] => [
    'cluster',
    feature,
    'a cluster runs only a plain breadth-first search',
  ]),
  ['cluster', 'checkpoints', 'the search is kept in Redis, and the same command goes on with one that was killed'],
  ['cluster', 'threads', 'give --workers to each `everypath worker` instead'],
  ['cluster', 'stateLimit', 'no job knows how many states the others have found'],
  ['cluster', 'depthLimit', 'no job knows which steps lead beyond the limit'],
  ['cluster', 'memoryLimit', 'the states are in Redis, whose maxmemory is the limit'],
];

/** A mix that could give a wrong verdict, or in which one option would be ignored, is refused with the reason. */
export function refuseUnsoundMixes(program: Program, options: SearchKind): void {
  const used = featuresOf(program, options);
  if (options.checkpointEvery !== undefined && !used.checkpoints)
    throw new UserError('--checkpoint-every needs --checkpoint');
  if (options.partitions !== undefined && !used.cluster) throw new UserError('--partitions needs --cluster');
  for (const [first, second, reason] of UNSOUND) {
    if (used[first] && used[second])
      throw new UserError(`${used[first]} cannot be used with ${used[second]}: ${reason}`);
  }
}

/** For a command that runs several searches. */
export function refuseCheckpoints(command: string, { checkpoint, resume }: SearchKind): void {
  if (checkpoint === undefined && resume === undefined) return;
  const flag = resume === undefined ? '--checkpoint' : '--resume';
  throw new UserError(`${flag} cannot be used with ${command}: that runs several searches, and a checkpoint holds one`);
}

/** Why this search gets no more threads, if it does not. That changes its speed only. */
export function singleThreadedBecause(program: Program, options: SearchKind): string | undefined {
  if (options.maxStates !== undefined) return 'with --max-states, which states are counted would depend on the threads';
  const used = featuresOf(program, options);
  const feature = BEYOND_PLAIN.find((each) => used[each]);
  return feature && `threads are not used with ${used[feature]}`;
}
