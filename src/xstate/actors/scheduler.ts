import { contentOf } from '../../values/content.js';
import { TermStore } from '../../values/terms/store.js';
import { compareTerms } from '../../values/terms/term.js';
import type { ActorRecord, Timer } from '../state/records.js';

// There is no clock: any time may pass between steps, and a timer may be late. What remains is that timers fire by
// deadline, so none overtakes a shorter one that started no later. An actor's timers are a bag, kept in canonical order.

const hasId = (timer: Timer, id: string | undefined): boolean => id !== undefined && timer.id === id;

function keep(record: ActorRecord, timers: Timer[]): void {
  if (timers.length > 1) {
    const store = new TermStore();
    timers.sort((left, right) => compareTerms(contentOf(store, left), contentOf(store, right)));
  }
  record.timers = timers;
}

function superseding(timers: Timer[], id: string | undefined): Timer[] {
  for (const timer of timers) if (hasId(timer, id)) timer.superseded = true;
  return timers;
}

export function schedule(record: ActorRecord, timer: Timer): void {
  keep(record, [...superseding(record.timers, timer.id), timer]);
}

export function cancel(record: ActorRecord, id: string): void {
  record.timers = record.timers.filter((timer) => timer.superseded || !hasId(timer, id));
}

/** As in XState, a timer that fires takes its id with it, and a later one with that id can no longer be cancelled. */
export function expire(record: ActorRecord, index: number): void {
  const others = record.timers.filter((_, at) => at !== index);
  keep(record, superseding(others, record.timers[index].id));
}

const startOf = ({ started = 0 }: Timer): number => (started === 'now' ? Infinity : started);
const isShorter = (timer: Timer, than: Timer): boolean => (timer.delay as number) < (than.delay as number);
const precedes = (first: Timer, second: Timer): boolean =>
  isShorter(first, second) && startOf(first) <= startOf(second);

/** The place of each timer that may fire next, and that differs from the one before it. */
export function dueTimers({ timers }: ActorRecord, records: readonly ActorRecord[]): number[] {
  const fields = ['event', 'to', 'id', 'superseded', 'delay', 'started'] as const;
  const isDistinct = (at: number): boolean => at === 0 || fields.some((key) => timers[at][key] !== timers[at - 1][key]);
  const isDue = (at: number): boolean => !records.some((it) => it.timers.some((other) => precedes(other, timers[at])));
  return timers.map((_, index) => index).filter((at) => isDistinct(at) && isDue(at));
}

/** Gives each timer the least `started` that leaves the same ones ahead of it, so that no other order of starts counts. */
export function renumberStarts(records: readonly ActorRecord[]): void {
  const timers = records.flatMap((record) => [...record.timers]);
  const starts = timers.map(() => 0);
  for (let isRising = true; isRising; ) {
    isRising = false;
    for (const [short, first] of timers.entries()) {
      for (const [long, second] of timers.entries()) {
        if (!isShorter(first, second)) continue;
        const [later, least] = precedes(first, second) ? [long, starts[short]] : [short, starts[long] + 1];
        if (starts[later] < least) [starts[later], isRising] = [least, true];
      }
    }
  }
  const renumbered = (timer: Timer): Timer => {
    const { event, delay, to, id, superseded } = timer;
    const started = starts[timers.indexOf(timer)] || undefined;
    const fields = Object.entries({ event, delay, to, id, superseded, started });
    return Object.fromEntries(fields.filter(([, value]) => value !== undefined)) as unknown as Timer;
  };
  for (const record of records) {
    const isStale = record.timers.some((timer) => startOf(timer) !== starts[timers.indexOf(timer)]);
    if (isStale) keep(record, record.timers.map(renumbered));
  }
}
