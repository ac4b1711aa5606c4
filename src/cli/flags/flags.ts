import type { Params } from '../../model/spec.js';
import type { CheckOptions } from '../../run/options.js';
import { UserError } from '../../support/errors.js';
import type { Arguments, Flags } from '../command.js';

/** A flag that takes one value. */
function single<Value>(name: string, describe: string, parse: (text: string) => Value) {
  const coerce = (given: string): Value => {
    if (given.trim() === '') throw new UserError(`--${name} needs a value`);
    return parse(given);
  };
  return { type: 'string', describe, coerce } as const;
}

export const textFlag = (name: string, describe: string) => single(name, describe, String);
export const fileFlag = textFlag;

export function numberFlag(name: string, describe: string, wanted: string, accepts: (value: number) => boolean) {
  return single(name, describe, (text) => {
    const value = Number(text.replace(/(?<=\d)_(?=\d)/g, ''));
    if (!Number.isFinite(value) || !accepts(value)) throw new UserError(`--${name} takes ${wanted}, not "${text}"`);
    return value;
  });
}

export function wordFlag<const Word extends string>(name: string, describe: string, words: readonly Word[]) {
  return single(name, `${describe}: ${words.join(', ')}`, (text) => {
    if (words.includes(text as Word)) return text as Word;
    throw new UserError(`--${name} takes ${words.join(' or ')}, not "${text}"`);
  });
}

export const countFlag = (name: string, describe: string, least: number) =>
  numberFlag(name, describe, `a whole number, ${least} or more`, (value) => Number.isInteger(value) && value >= least);
const amountFlag = (name: string, describe: string) =>
  numberFlag(name, describe, 'a number, 0 or more', (value) => value >= 0);

function parseParams(pairs: string[]): Params {
  return Object.fromEntries(
    pairs.map((pair) => {
      const split = pair.indexOf('=');
      if (split < 1) throw new UserError(`--param takes name=value, not "${pair}"`);
      return [pair.slice(0, split).trim(), pair.slice(split + 1)];
    }),
  );
}

const REPEATABLE = { type: 'string', array: true } as const;

/** Every command on a model takes these. */
export const MODEL_FLAGS = {
  param: { ...REPEATABLE, describe: 'Set a parameter, as name=value (repeatable)', coerce: parseParams },
  invariant: { ...REPEATABLE, describe: 'Also check the invariants in this file (repeatable)' },
  export: textFlag('export', 'Use this export of the model file, not the default one'),
  json: { type: 'boolean', describe: 'Print one JSON object and nothing else' },
} as const satisfies Flags;

export const SEARCH_FLAGS = {
  'max-states': countFlag('max-states', 'Stop after this many states', 1),
  'max-depth': countFlag('max-depth', 'Go no further than this many steps', 0),
  'max-time': amountFlag('max-time', 'Stop after this many seconds'),
  'max-memory': amountFlag('max-memory', 'Stop before the process uses this many MiB'),
  reduction: wordFlag('reduction', 'The partial-order reduction', ['none', 'dpor']),
  'no-cache': { type: 'boolean', describe: 'Remember only the current path, and count executions' },
  'verify-reduction': { type: 'boolean', describe: 'Run the reduced and the plain search, and compare them' },
  symmetry: { type: 'boolean', describe: "Visit one state of each orbit of the model's symmetry" },
  strategy: textFlag('strategy', 'Take only the actions that this strategy of the model keeps'),
  workers: countFlag('workers', "The number of threads; by default the machine's cores, once the search is large", 1),
} as const satisfies Flags;

export const CHECKPOINT_FLAGS = {
  checkpoint: fileFlag('checkpoint', 'Save the search in this folder: at intervals, at a limit and on Ctrl-C'),
  'checkpoint-every': amountFlag('checkpoint-every', 'The seconds between checkpoints'),
  resume: fileFlag('resume', 'Go on from the checkpoint in this folder'),
} as const satisfies Flags;

export const CLUSTER_FLAGS = {
  cluster: textFlag('cluster', 'Have the workers of the Redis at this URL do the search'),
  partitions: countFlag(
    'partitions',
    'Into how many jobs a cluster splits each level; by default 3 for each thread of its workers',
    1,
  ),
} as const satisfies Flags;

export function searchOptions(args: Arguments<typeof SEARCH_FLAGS>): CheckOptions<unknown> {
  const { maxStates, maxDepth, maxTime, maxMemory, reduction, symmetry, strategy, workers } = args;
  return {
    maxStates,
    maxDepth,
    maxTime,
    maxMemory,
    reduction,
    symmetry,
    strategy,
    workers,
    cache: !args.noCache,
    verifyReduction: args.verifyReduction,
  };
}
