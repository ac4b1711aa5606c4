import { livenessOf } from '../model/liveness.js';
import type { Program } from '../model/program.js';
import { UserError } from '../support/errors.js';
import type { SearchPlan } from './plan.js';

type Given = SearchPlan['limits'] &
  Partial<Pick<SearchPlan, 'cache' | 'symmetry' | 'view' | 'strategy' | 'all' | 'witnesses' | 'sample' | 'tuning'>>;

/** The options that decide what kind of search runs. */
export interface SearchRequest extends Given {
  reduction?: string;
  checkpoint?: string;
  resume?: string;
  checkpointEvery?: number;
  workers?: number;
  cluster?: string;
  partitions?: number;
}

export const usesView = ({ spec }: Program, { view = true, sample }: SearchRequest): boolean =>
  view && !sample && spec.view !== undefined;

/** What to call each feature, if this run uses it. */
function featuresOf(program: Program, request: SearchRequest) {
  const { reduction, cache, symmetry, strategy, checkpoint, resume, sample } = request;
  const [liveness] = livenessOf(program);
  const reducer = reduction ?? program.spec.reduction ?? 'none';
  const ofWholeSearch = {
    liveness: liveness && `the liveness property "${liveness.name}"`,
    floors: (program.spec.floors ?? []).length > 0 && "the model's coverage floors",
    reduction:
      reducer !== 'none' &&
      (reduction ? `--reduction ${reducer}` : "the model's reduction (which --reduction none turns off)"),
  };
  return {
    ...(sample ? {} : ofWholeSearch),
    stateless: cache === false && '--no-cache',
    symmetry: symmetry && '--symmetry',
    view: usesView(program, request) && "the model's view",
    strategy: strategy !== undefined && '--strategy',
    checkpoints: resume === undefined ? checkpoint !== undefined && '--checkpoint' : '--resume',
    cluster: request.cluster !== undefined && '--cluster',
    threads: request.workers !== undefined && '--workers',
  };
}

type Feature = keyof ReturnType<typeof featuresOf>;

const NEEDS_PATH = 'a stateless search decides from its whole path, and has no levels to save or to share out';
const IS_PROVISIONAL = 'what it prunes rests on every conflict seen so far, so no part of it is final before the end';

/** Pairs that could give a wrong verdict, or of which one would mean nothing. The manual shows this table. */
export const CONFLICTS: readonly [Feature, Feature, reason: string][] = [
  ['reduction', 'liveness', 'the orders that it leaves out may be the only fair loops'],
  ['stateless', 'liveness', 'a fair loop may pass through a state twice, and only the whole graph shows it'],
  ['symmetry', 'liveness', 'a loop among orbits does not say which process moved, so fairness cannot be judged on it'],
  ['strategy', 'liveness', 'a dropped action would look disabled, so an unfair loop would pass for a fair one'],
  ['symmetry', 'floors', 'one state stands for each orbit, so the counts are not those of the model'],
  ['stateless', 'floors', 'a transition is counted once for each path to it, so the counts are not those of the model'],
  ['symmetry', 'reduction', 'a race that is found in one state of an orbit names the wrong processes for the others'],
  ['symmetry', 'stateless', 'it works by remembering orbits, and a stateless search remembers nothing'],
  ['view', 'liveness', 'a loop among views need not be a loop of the model'],
  ['view', 'floors', 'one state stands for each view, so the counts are not those of the model'],
  ['view', 'reduction', 'the steps that the reduction puts off may be lost with a state that is not kept'],
  ['view', 'stateless', 'it works by remembering views, and a stateless search remembers nothing'],
  ['strategy', 'reduction', 'the reduction relies on orders that the strategy may drop'],
  ['strategy', 'stateless', 'a stateless search counts every execution, and a strategy leaves some out'],
  ['checkpoints', 'reduction', IS_PROVISIONAL],
  ['checkpoints', 'stateless', NEEDS_PATH],
  ['cluster', 'reduction', IS_PROVISIONAL],
  ['cluster', 'stateless', NEEDS_PATH],
  ['cluster', 'liveness', 'loops are looked for in the whole graph, and no machine of a cluster holds it'],
  ['cluster', 'checkpoints', 'the search is kept in Redis, and the same command goes on with one that was killed'],
  ['cluster', 'threads', 'give --workers to each `everypath worker` instead'],
];

export function refuseConflicts(program: Program, request: SearchRequest): void {
  const used = featuresOf(program, request);
  if (request.checkpointEvery !== undefined && !used.checkpoints)
    throw new UserError('--checkpoint-every needs --checkpoint');
  if (request.partitions !== undefined && !used.cluster) throw new UserError('--partitions needs --cluster');
  for (const [first, second, reason] of CONFLICTS) {
    if (used[first] && used[second])
      throw new UserError(`${used[first]} cannot be used with ${used[second]}: ${reason}`);
  }
}

/** For a command that runs several searches. */
export function refuseCheckpoints(command: string, { checkpoint, resume }: SearchRequest): void {
  if (checkpoint === undefined && resume === undefined) return;
  const flag = resume === undefined ? '--checkpoint' : '--resume';
  throw new UserError(`${flag} cannot be used with ${command}: that runs several searches, and a checkpoint holds one`);
}
