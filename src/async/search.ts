// Runs schedules until one fails, and makes sure that what it concludes does not rest on state between executions.
import { locationOf } from '../execute/outside/scripts.js';
import type { Pausing } from '../search/driver.js';
import { ModelError } from '../support/errors.js';
import { Execution, ScheduleMisfit, type Subject } from './execution/execution.js';
import type { Scheduler } from './execution/moves.js';
import { Timeline } from './execution/timeline.js';
import { Host } from './host/host.js';
import { outside } from './host/shims.js';
import { Leftovers, type Snapshot } from './leftovers/leftovers.js';
import { Reach } from './leftovers/reach.js';
import { Exhaustive, type Schedules } from './schedules/exhaustive.js';
import { following } from './schedules/replay.js';
import { Sample } from './schedules/sample.js';

/** Once one execution was cut there is no pass to be had, and each cut one is slow. */
const MOST_CUT_STEPS = 1_000_000;
const MOST_SHRINKS = 300;
const MOST_PROMISE_AUDITS = 50;
const MAKE_IT_INSIDE = 'Make that state inside the body, or reset it as the body starts';

/** An execution, with its timeline. */
export interface Recorded {
  execution: Execution;
  timeline: Timeline;
}

export class Search {
  readonly host: Host;
  readonly warnings: string[] = [];
  executions = 0;
  /** The execution that failed or broke. */
  found: Recorded | undefined = undefined;
  error: ModelError | undefined = undefined;
  /** The first execution that reached the limit of steps. */
  cut: Recorded | undefined = undefined;
  isExhausted = false;
  /** Whether no schedule with fewer deviations fails. */
  isSimplest = false;
  /** The execution that is running, or ran last. */
  latest: Execution | undefined = undefined;
  readonly #leftovers: Leftovers;
  #runs = 0;

  constructor(readonly subject: Subject) {
    const reach = new Reach(subject.body);
    this.host = new Host(reach.captured);
    this.#leftovers = new Leftovers(reach, subject.settings.shared);
  }

  /** For after a termination, which may have left a timeline listening. */
  stopRecording(): void {
    this.latest?.timeline?.awaits.stop();
  }

  #run(scheduler: Scheduler, timeline?: Timeline, afterFirstStep?: () => void): Execution {
    const execution = new Execution(this.subject, scheduler, timeline);
    execution.afterFirstStep = afterFirstStep;
    this.#runs++;
    this.latest = execution;
    this.host.run(execution);
    return execution;
  }

  #record(scheduler: Scheduler, afterFirstStep?: () => void): Recorded {
    const timeline = new Timeline();
    return { execution: this.#run(scheduler, timeline, afterFirstStep), timeline };
  }

  #recordWithSnapshot(scheduler: Scheduler): Recorded & { snapshot: Snapshot } {
    let snapshot: Snapshot = [];
    const recorded = this.#record(scheduler, () => {
      snapshot = outside(() => this.#leftovers.snapshot());
    });
    return { ...recorded, snapshot };
  }

  /** True if the search ends with this execution. */
  #endsWith(recorded: Recorded): boolean {
    const { error, failure, isCut } = recorded.execution;
    if (isCut) this.cut ??= recorded;
    if (!error && !failure) return false;
    this.found = recorded;
    this.error = error;
    return true;
  }

  *replay(scheduler: Scheduler): Pausing<void> {
    yield;
    this.executions = 1;
    this.#endsWith(this.#record(scheduler));
  }

  *explore(): Pausing<void> {
    const { seed, faults, maxExecutions } = this.subject.settings;
    const schedules: Schedules = seed === undefined ? new Exhaustive() : new Sample(seed, faults);
    const exhaustive = seed === undefined;
    this.executions = 1;
    const first = this.#recordWithSnapshot(exhaustive ? (schedules.next() as Scheduler) : following([]));
    this.isSimplest = true;
    if (this.#endsWith(first)) return;
    const firstPicks = [...first.execution.decisions.picks];
    schedules.record(first.execution.decisions, first.execution.isCut);

    const { foreignPromises } = this.host;
    let [foreign, audits, cutSteps] = [foreignPromises.size, 0, 0];
    let stray: Execution | undefined;
    for (;;) {
      yield;
      const scheduler = schedules.next();
      this.isExhausted = !scheduler;
      if (!scheduler || this.executions >= maxExecutions || cutSteps > MOST_CUT_STEPS) break;
      this.isSimplest = schedules.isInOrder;
      this.executions++;
      const execution = this.#run(scheduler);
      const { failure, error, isCut, decisions, steps } = execution;
      const isNewlyForeign = foreignPromises.size > foreign && audits++ < MOST_PROMISE_AUDITS;
      if (failure || error || isNewlyForeign || (isCut && !this.cut)) {
        const again = this.#record(following(decisions.picks));
        const isSame = agree(execution, again.execution) && !(error instanceof ScheduleMisfit);
        // Recording finds errors that a plain run does not.
        if (!isSame && (!again.execution.error || again.execution.error instanceof ScheduleMisfit)) {
          if (error && !(error instanceof ScheduleMisfit)) this.error = error;
          else stray = again.execution;
          break;
        }
        if (this.#endsWith(again)) break;
      }
      if (audits > MOST_PROMISE_AUDITS) foreignPromises.clear();
      foreign = foreignPromises.size;
      if (isCut) cutSteps += steps;
      if (schedules.record(decisions, isCut)) continue;
      stray = execution;
      break;
    }
    if (this.error) return;
    yield;
    this.error = this.#audit(first, firstPicks, stray);
    if (this.error) this.found = undefined;
    else if (this.found && !this.isSimplest) yield* this.#shrink(this.found);
  }

  /** Repeats the first schedule, which must go as it did. */
  #audit(
    first: Recorded & { snapshot: Snapshot },
    picks: number[],
    stray: Execution | undefined,
  ): ModelError | undefined {
    const runs = this.#runs;
    const last = this.#recordWithSnapshot(following(picks));
    const { error, failure } = last.execution;
    if (error && !(error instanceof ScheduleMisfit)) return error;
    const leftovers = this.#leftovers.compare(first.snapshot, last.snapshot, runs);
    const named = leftovers.map(
      ({ name, location }) => `${name}${location ? ` (read in the function at ${location})` : ''}`,
    );
    const suspects = named.length > 0 ? ` Changed since the first: ${named.join(', ')}.` : '';
    const explain = (what: string, cause?: unknown): ModelError => {
      const at = cause || suspects ? '' : ` The body is at ${locationOf(this.subject.body)}.`;
      const message = `the body depends on state left from an earlier execution: ${what}.${suspects}${at}`;
      return new ModelError(`${message} ${MAKE_IT_INSIDE}`, { cause });
    };
    const difference = first.timeline.differenceFrom(last.timeline);
    if (failure) return explain('a schedule that passed at first fails when it is repeated', failure.thrown);
    if (difference) {
      const { first = 'nothing', later = 'nothing', site } = difference;
      return explain(`under one schedule it did "${first}" at first, and "${later}" later`, site);
    }
    if (stray) return explain('the same decisions led to other calls than before');
    // A failure that repeats is one that Node could produce, in a process that has run the body before.
    if (this.found) return undefined;
    const certain = leftovers.findIndex(({ isCertain }) => isCertain);
    if (certain >= 0) {
      const exempt = `If it cannot affect the check, list it in the option shared: ['${leftovers[certain].name}']`;
      const message = `${named[certain]} holds state left from an earlier execution, which may hide a failure`;
      return new ModelError(`${message}. ${MAKE_IT_INSIDE}. ${exempt}`);
    }
    for (const name of named)
      this.warnings.push(`${name} changes between executions. If that is meant, list it in the option shared`);
    return undefined;
  }

  /** Drops each deviation that the failure does not need. */
  *#shrink({ execution }: Recorded): Pausing<void> {
    let { picks } = execution.decisions;
    let tries = 0;
    const deviations = (list: number[]): number => list.filter(Boolean).length;
    for (let position = 0; position < picks.length && tries < MOST_SHRINKS; position++) {
      if (picks[position] === 0) continue;
      for (const simpler of [picks.slice(0, position), picks.with(position, 0), picks.toSpliced(position, 1)]) {
        yield;
        tries++;
        const { failure, error, decisions } = this.#run(lenient(following(simpler)));
        if (error || failure?.name !== execution.failure?.name || deviations(decisions.picks) >= deviations(picks))
          continue;
        [picks, position] = [decisions.picks, -1];
        break;
      }
    }
    const shrunk = this.#record(following(picks));
    if (shrunk.execution.failure && !shrunk.execution.error) this.found = shrunk;
  }
}

const agree = (one: Execution, other: Execution): boolean =>
  one.hash === other.hash && one.failure?.name === other.failure?.name && !one.error === !other.error;

/** Takes the last move where the pick is beyond them. */
const lenient = (scheduler: Scheduler): Scheduler => ({
  move: (moves, position) => Math.min(scheduler.move(moves, position), moves.length - 1),
  value: (count, position) => Math.min(scheduler.value(count, position), count - 1),
});
