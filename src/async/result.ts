// Puts what a search found into words.
import { hookedPoints } from '../execute/callbacks.js';
import { errorReport } from '../run/results/error-report.js';
import type { Budget } from '../search/limits.js';
import type { StopReason } from '../search/result.js';
import { messageOf } from '../support/errors.js';
import { counted, grouped } from '../trace/text.js';
import { DEFAULT_MAX_STEPS, type Failure, MOST_IDLE_TICKS } from './execution/execution.js';
import { showValue } from './execution/timeline.js';
import { lineOf, shortPath, usersStack } from './host/callers.js';
import { boundsOf } from './options.js';
import { scheduleText } from './schedules/replay.js';
import type { Recorded, Search } from './search.js';
import type { AsyncResult, AsyncViolation } from './types.js';

const isError = (thrown: unknown): thrown is Error => typeof (thrown as Error | undefined)?.stack === 'string';

function describeHang({ execution, timeline }: Recorded): Pick<AsyncViolation, 'message' | 'stack'> {
  const waits = timeline.awaits.lines().map((line) => `    at ${line}`);
  const message =
    execution.idleTicks > 0
      ? `the body still waits after ${grouped(MOST_IDLE_TICKS)} ticks of ${timeline.ticking}, with nothing else pending`
      : 'the body waits, and nothing can wake it';
  return { message, ...(waits.length > 0 && { stack: ['The code still waits', ...waits].join('\n') }) };
}

function describe({ message, thrown }: Failure): Pick<AsyncViolation, 'message' | 'stack'> {
  if (message !== undefined) {
    const line = lineOf(thrown as Error | undefined);
    return { message, ...(line && { stack: `at ${line}` }) };
  }
  if (!isError(thrown)) return { message: typeof thrown === 'string' ? thrown : showValue(thrown) };
  const [text, stack] = [messageOf(thrown), usersStack(thrown.stack as string)];
  // Some libraries of assertions set the message after the stack was taken.
  return { message: text, stack: stack.includes(text) ? stack : `${text}\n${stack}` };
}

function violationOf(found: Recorded, shortest: boolean): AsyncViolation {
  const { failure, decisions, settings } = found.execution;
  const { kind, name } = failure as Failure;
  return {
    kind,
    invariant: name,
    ...(kind === 'hang' ? describeHang(found) : describe(failure as Failure)),
    ...found.timeline.toTrace(),
    shortest,
    schedule: scheduleText(decisions.picks),
    now: settings.now,
  };
}

function describeRunaway({ latest }: Search, budget: Budget, stop: StopReason): AsyncResult['incomplete'] {
  const described = budget.describe(stop);
  const { maxTime = Infinity, maxRunTime } = budget.limits;
  if (!described.running || stop !== 'max-time' || budget.seconds >= maxTime) return described;
  const { location = lineOf(latest?.runaway?.site) } = described.running;
  const what = `a step was still running after ${maxRunTime} s${location ? `, at ${shortPath(location)}` : ''}`;
  const why = 'an endless loop, or an endless chain of microtasks. If it is only slow, raise maxStepTime';
  const schedule = scheduleText(latest?.decisions.picks ?? []);
  return { ...described, message: `${what}: ${why}. Its schedule is '${schedule}'` };
}

function whyIncomplete(search: Search, budget: Budget, stop: StopReason | undefined): AsyncResult['incomplete'] {
  const { seed, replay, maxSteps = DEFAULT_MAX_STEPS, maxExecutions } = search.subject.settings;
  if (stop && budget.runaway) return describeRunaway(search, budget, stop);
  if (search.cut) {
    const { timeline, execution } = search.cut;
    const [line] = timeline.awaits.lines();
    const waiting = execution.loop.hasBodyReturned
      ? 'after the body had returned'
      : `with the body still waiting${line ? ` at ${line}` : ''}`;
    const ticking = timeline.ticking ? `; the next timer was ${timeline.ticking}` : '';
    return {
      reason: 'max-steps',
      message: `an execution reached the limit of ${counted(maxSteps, 'step')}, ${waiting}${ticking}`,
    };
  }
  if (replay !== undefined && !stop)
    return { reason: 'replay', message: 'the one schedule that was replayed does not fail' };
  if (seed !== undefined && stop !== 'interrupted' && stop !== 'max-memory')
    return { reason: 'sampling', message: `none of the schedules sampled with seed ${seed} fails` };
  if (stop) return budget.describe(stop);
  if (search.isExhausted) return undefined;
  return { reason: 'max-executions', message: `stopped at the limit of ${counted(maxExecutions, 'execution')}` };
}

function warningsOf({ subject: { seen, judges }, warnings }: Search): string[] {
  return [
    ...warnings,
    ...judges.unheard(hookedPoints).map((point) => `an invariant hooks the test point ${point}, which never fired`),
    ...(seen.onlyUnref
      ? ["only an unref'd timer woke the body; a process with nothing else to do would have exited"]
      : []),
    ...(seen.timersLeft ? ['timers went on after the body returned, and were followed only for a few turns'] : []),
  ];
}

export function resultOf(search: Search, budget: Budget, stop: StopReason | undefined): AsyncResult {
  const { found, error, executions, subject } = search;
  const { testPoints, labels } = subject.judges.coverage;
  const result: AsyncResult = {
    verdict: 'pass',
    name: subject.settings.name ?? 'async',
    executions,
    bounds: boundsOf(subject.settings, subject.seen.immediateBound === true),
    violations: [],
    coverage: { actions: {}, testPoints: { ...testPoints }, labels: { ...labels } },
    warnings: [],
    seconds: budget.seconds,
  };
  if (error) {
    const report = errorReport(error);
    const location = report.location ? shortPath(report.location) : lineOf(error.cause as Error | undefined);
    return {
      ...result,
      verdict: 'error',
      error: { ...report, ...(location && { location }), ...found?.timeline.toTrace() },
    };
  }
  if (found) return { ...result, verdict: 'violation', violations: [violationOf(found, search.isSimplest)] };
  const incomplete = whyIncomplete(search, budget, stop);
  return { ...result, warnings: warningsOf(search), ...(incomplete && { verdict: 'incomplete', incomplete }) };
}
