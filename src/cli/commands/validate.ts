import { printValidation } from '../../conform/logs/print.js';
import { DEFAULT_MAX_HIDDEN, DEFAULT_MAX_STATES, validate } from '../../conform/logs/validate.js';
import { grouped } from '../../trace/text.js';
import type { Arguments, Flags, Report } from '../command.js';
import { countFlag, MODEL_FLAGS, SEARCH_FLAGS } from '../flags/flags.js';
import { loadSubject } from '../subject.js';

export const flags = {
  export: MODEL_FLAGS.export,
  param: MODEL_FLAGS.param,
  json: MODEL_FLAGS.json,
  hidden: { type: 'string', array: true, describe: 'Let these actions happen with no line in the log (repeatable)' },
  'max-hidden': countFlag('max-hidden', `The most hidden steps in a row; by default ${grouped(DEFAULT_MAX_HIDDEN)}`, 0),
  'max-states': countFlag(
    'max-states',
    `The most states to try for one line; by default ${grouped(DEFAULT_MAX_STATES)}`,
    1,
  ),
  'max-time': SEARCH_FLAGS['max-time'],
  'max-memory': SEARCH_FLAGS['max-memory'],
} as const satisfies Flags;

export async function run(
  args: Arguments<typeof flags, { model: string; log: string }>,
  signal: AbortSignal,
): Promise<Report> {
  const { param: params, hidden, maxHidden, maxStates, maxTime, maxMemory } = args;
  const { model } = await loadSubject(args.model, [], signal);
  const [log, name] = args.log === '-' ? [process.stdin, 'standard input'] : [args.log, args.log];
  const result = await validate(model, log, { params, hidden, maxHidden, maxStates, maxTime, maxMemory, signal });
  return { result, print: (paint) => printValidation(result, name, paint) };
}
