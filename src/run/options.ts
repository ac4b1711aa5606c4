import type { Tuning } from '../cache/tuning.js';
import type { Plugin } from '../load/load.js';
import type { Nested, Params } from '../model/spec.js';
import type { CheckpointOptions } from '../scale/checkpoint/checkpoints.js';
import type { Limits } from '../search/limits.js';
import {
  AMOUNT,
  BOOLEAN,
  COUNT,
  checkFields,
  FUNCTION,
  LIST,
  OBJECT,
  oneOf,
  type Rule,
  TEXT,
} from '../support/validate.js';

export type { Plugin };

export interface CheckOptions<State = never, Parameters = Params> extends Limits, CheckpointOptions {
  /** Text is parsed as the type of the parameter's default. */
  params?: { [Name in keyof Parameters]?: Parameters[Name] | string };
  /** Checked besides the model's own. */
  invariants?: Nested<Plugin<State>>;
  /** Go on after a violation, and report one trace for each invariant that has one. */
  all?: boolean;
  /** Report a trace to a state that satisfies each `sometimes`. */
  witnesses?: boolean;
  /** Say how often each action and property had to run. */
  profile?: boolean;
  /** By default, what the model says, or else `none`. */
  reduction?: 'none' | 'dpor';
  /** False for a stateless search, which remembers only its current path. */
  cache?: boolean;
  /** Run the plain search as well as the reduced one, and compare them. */
  verifyReduction?: boolean;
  /** Visit one state of each orbit of the model's `symmetry`. */
  symmetry?: boolean;
  /** The name of one of the model's strategies. */
  strategy?: string;
  /** The number of threads. By default, the machine's cores once the search is large. */
  workers?: number;
  /** The URL of a Redis, or of any node of a Redis Cluster, whose workers then do the search. The model must come from `loadModel`. */
  cluster?: string;
  /** Into how many jobs a cluster splits each level; by default 3 for each thread of its workers. */
  partitions?: number;
  /** @internal For the engine's own tests. */
  tuning?: Tuning;
}

export const MAX_WORKERS = 256;
export const POSITIVE_COUNT: Rule = ['a whole number, one or more', (value) => COUNT[1](value) && value !== 0];

export const OPTION_RULES: Record<keyof CheckOptions, Rule> = {
  params: OBJECT,
  invariants: LIST,
  all: BOOLEAN,
  witnesses: BOOLEAN,
  profile: BOOLEAN,
  reduction: oneOf('none', 'dpor'),
  cache: BOOLEAN,
  verifyReduction: BOOLEAN,
  symmetry: BOOLEAN,
  strategy: TEXT,
  workers: [
    `a whole number from 1 to ${MAX_WORKERS}`,
    (value) => POSITIVE_COUNT[1](value) && Number(value) <= MAX_WORKERS,
  ],
  cluster: TEXT,
  partitions: POSITIVE_COUNT,
  checkpoint: TEXT,
  resume: TEXT,
  checkpointEvery: AMOUNT,
  maxStates: POSITIVE_COUNT,
  maxDepth: COUNT,
  maxTime: AMOUNT,
  maxMemory: AMOUNT,
  signal: OBJECT,
  onProgress: FUNCTION,
  tuning: OBJECT,
};

export function checkOptions(options: unknown): void {
  checkFields('the options', options, OPTION_RULES);
}
