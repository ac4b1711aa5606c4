import { COVERS } from '../../conform/cover/goals.js';
import type { CoverOptions } from '../../conform/cover/plan.js';
import type { Arguments, Flags } from '../command.js';
import { countFlag, SEARCH_FLAGS, textFlag, wordFlag } from './flags.js';

/** For the commands that cover a model with paths. */
export const COVER_FLAGS = {
  cover: wordFlag('cover', 'What the paths cover', COVERS),
  seed: textFlag('seed', 'Take a random sample of the paths, from this seed'),
  'max-paths': countFlag('max-paths', 'Stop after this many paths', 1),
  'path-length': countFlag('path-length', 'Fill each path up to this many steps', 1),
  'max-states': SEARCH_FLAGS['max-states'],
  'max-depth': SEARCH_FLAGS['max-depth'],
  'max-time': SEARCH_FLAGS['max-time'],
  'max-memory': SEARCH_FLAGS['max-memory'],
} as const satisfies Flags;

export function coverOptions(args: Arguments<typeof COVER_FLAGS>): CoverOptions<unknown> {
  const { cover, seed, maxPaths, pathLength, maxStates, maxDepth, maxTime, maxMemory } = args;
  return { cover, seed, maxPaths, pathLength, maxStates, maxDepth, maxTime, maxMemory };
}
