import { availableParallelism } from 'node:os';
import type { Tuning } from '../cache/tuning.js';
import { livenessOf } from '../model/liveness.js';
import type { Program } from '../model/program.js';
import { refuseConflicts, type SearchRequest, usesView } from './conflicts.js';
import type { Limits } from './limits.js';

export const DEFAULT_WALK_DEPTH = 200;
/** Each thread learns the trees anew and keeps its own, so by default a large machine does not use all its cores. */
const MOST_DEFAULT_THREADS = 16;

export const defaultThreads = (): number => Math.min(availableParallelism(), MOST_DEFAULT_THREADS);

/** What kind of search runs. It is plain data, so threads, checkpoints and the cluster carry it as it is. */
export interface SearchPlan {
  order: 'breadth-first' | 'depth-first' | 'random';
  /** Whether the depth-first order remembers states. */
  cache: boolean;
  /** Whether DPOR selects the transitions. */
  reduces: boolean;
  /** Why it does not, although that was asked for. */
  unreducedBecause?: string;
  strategy?: string;
  symmetry: boolean;
  /** Whether states are told apart by the model's view. */
  view: boolean;
  /** Whether the graph is kept, to be searched for fair loops. */
  liveness: boolean;
  /** Go on after a violation, to find one trace for each invariant that has one. */
  all: boolean;
  /** Whether to trace a route to a state that satisfies each `sometimes`. */
  witnesses?: boolean;
  limits: Omit<Limits, 'signal' | 'onProgress'>;
  /** For the random order. */
  sample?: { seed: string; walks: number };
  /** The most threads, with the calling one. Unless the user asked for them, they start once the search is large. */
  threads: { count: number; atOnce: boolean };
  tuning?: Tuning;
}

/** Why only the whole space gives the right verdict, if that is so. */
function needsWholeSpace({ spec }: Program, { maxDepth, cache }: SearchRequest): string | undefined {
  if (spec.constraint) return 'a step that leaves the constraint disables all the others';
  if (cache === false) return undefined;
  if (spec.floors?.length) return 'coverage floors count every transition';
  if (maxDepth !== undefined) return 'a reduced search reaches states by longer paths, and the depth is limited';
  return undefined;
}

/** Resolves options into a plan, or refuses them. */
export function planFor(program: Program, request: SearchRequest = {}): SearchPlan {
  refuseConflicts(program, request);
  const { cache = true, symmetry = false, all = false, strategy, sample, workers, tuning } = request;
  const { maxStates, maxDepth = sample && DEFAULT_WALK_DEPTH, maxTime, maxMemory } = request;
  const wantsReduction = !sample && (request.reduction ?? program.spec.reduction) === 'dpor';
  const unreducedBecause = wantsReduction ? needsWholeSpace(program, request) : undefined;
  const reduces = wantsReduction && !unreducedBecause;
  return {
    order: sample ? 'random' : reduces || !cache ? 'depth-first' : 'breadth-first',
    cache,
    reduces,
    unreducedBecause,
    strategy,
    symmetry,
    view: usesView(program, request),
    liveness: !sample && livenessOf(program).length > 0,
    all,
    witnesses: request.witnesses,
    limits: { maxStates, maxDepth, maxTime, maxMemory },
    sample,
    threads: { count: Math.min(workers ?? defaultThreads(), sample?.walks ?? Infinity), atOnce: workers !== undefined },
    tuning: symmetry && program.spec.symmetry?.some(Array.isArray) ? { ...tuning, wholeCollections: true } : tuning,
  };
}
