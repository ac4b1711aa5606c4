import { contentOf } from '../values/content.js';
import { TermStore } from '../values/terms/store.js';
import { compareTerms } from '../values/terms/term.js';
import type { ActorRecord, Timer } from './records.js';

// Time is not modelled, so an actor's timers are a bag, kept in canonical order.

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

/** The place of each timer that differs from the one before it. */
export function distinctTimers({ timers }: ActorRecord): number[] {
  const fields = ['event', 'to', 'id', 'superseded'] as const;
  const places = timers.map((_, index) => index);
  return places.filter((at) => at === 0 || fields.some((field) => timers[at][field] !== timers[at - 1][field]));
}
