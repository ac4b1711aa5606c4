// One given schedule. Where it ends, the plainest moves follow.
import { UserError } from '../../support/errors.js';
import { isObject } from '../../support/validate.js';
import type { PathStep } from '../../trace/retrace.js';
import type { Scheduler } from '../execution/moves.js';
import type { AsyncOptions, AsyncViolation } from '../types.js';

const SCHEDULE_VERSION = 1;
const SCHEDULE = /^v(\d+):((?:\d+=\d+,?)*)$/;
/** What a trace file keeps as its parameters. */
const SAVED_OPTIONS = Object.fromEntries(
  ['faults', 'lateTimers', 'lateImmediates', 'maxLatency', 'random', 'now'].map((name) => [name, undefined]),
);

/** Takes `picks` before `end`, and `last` there. */
export function following(picks: readonly number[], end = picks.length, last = 0): Scheduler {
  const at = (position: number): number => (position < end ? (picks[position] ?? 0) : position === end ? last : 0);
  return {
    move: (moves, position) => (moves.length > 1 ? at(position) : 0),
    value: (count, position) => (count > 1 ? at(position) : 0),
  };
}

/** The deviations, as in `v1:0=1,4=2`. */
export const scheduleText = (picks: readonly number[]): string =>
  `v${SCHEDULE_VERSION}:${picks.flatMap((pick, position) => (pick > 0 ? `${position}=${pick}` : [])).join(',')}`;

/** Names outlast a change of the code or the bounds better than positions do. The first step is the body's start. */
function followingNames(steps: readonly PathStep[]): Scheduler {
  let step = 0;
  let choice = 0;
  return {
    move(moves) {
      choice = 0;
      return ++step < steps.length ? moves.findIndex(({ label }) => label === steps[step].action) : 0;
    },
    value: () => steps[step]?.picks?.[choice++] ?? 0,
  };
}

/** The scheduler for the option `replay`, and the options that were saved with it. */
export async function readReplay(replay: NonNullable<AsyncOptions['replay']>) {
  if (typeof replay !== 'string') {
    const { trace: steps = [], now } = (isObject(replay) ? replay : { trace: replay }) as Partial<AsyncViolation>;
    if (!steps.every((step) => typeof step?.action === 'string')) throw new UserError('"replay" is not a trace');
    return { scheduler: followingNames(steps), saved: now === undefined ? {} : { now } };
  }
  const [, version, deviations] = SCHEDULE.exec(replay.trim()) ?? [];
  if (version === undefined) {
    const [{ readTraceFile }, { restoreParams }] = await Promise.all([
      import('../../trace/read.js'),
      import('../../trace/saved-params.js'),
    ]);
    const { trace, params = {} } = readTraceFile(replay);
    const { params: saved, unknown } = restoreParams(params, SAVED_OPTIONS);
    if (unknown.length > 0)
      throw new UserError(`${replay} has the parameter "${unknown[0]}", which is no bound of a check`);
    return { scheduler: followingNames(trace), saved: saved as AsyncOptions };
  }
  if (Number(version) !== SCHEDULE_VERSION)
    throw new UserError(`the schedule has version ${version}, and this release reads version ${SCHEDULE_VERSION}`);
  const picks: number[] = [];
  for (const [, position, pick] of deviations.matchAll(/(\d+)=(\d+)/g)) picks[Number(position)] = Number(pick);
  return { scheduler: following(picks), saved: {} };
}
