import type { Limits } from '../../search/limits.js';
import type { Arguments } from '../command.js';
import { SEARCH_FLAGS } from './flags.js';

/** For commands that bound a search, but do not let users pick its method. */
export const LIMIT_FLAGS = {
  'max-states': SEARCH_FLAGS['max-states'],
  'max-depth': SEARCH_FLAGS['max-depth'],
  'max-time': SEARCH_FLAGS['max-time'],
  'max-memory': SEARCH_FLAGS['max-memory'],
} as const;

export function limitsOf({ maxStates, maxDepth, maxTime, maxMemory }: Arguments<typeof LIMIT_FLAGS>): Limits {
  return { maxStates, maxDepth, maxTime, maxMemory };
}
