// In a chart, a message leaves its sender's lifeline, runs down a track beside it, and crosses over when it arrives.
import type { MessageEvent } from '../types.js';

export interface Track {
  from: string;
  /** Counted from 0 among the sender's tracks. */
  offset: number;
  /** Indices into the events. */
  first: number;
  last: number;
}

/** By sending, for each that a later event takes. Each gets the nearest track that is free. */
export function tracksOf(events: readonly (MessageEvent | undefined)[]): Map<number, Track> {
  const lasts = new Map(events.flatMap((event, at) => (event ? [[event.sending, at] as const] : [])));
  const tracks = new Map<number, Track>();
  let open: Track[] = [];
  for (const [first, event] of events.entries()) {
    const last = event?.kind === 'sent' ? (lasts.get(event.sending) as number) : first;
    if (!event || last === first) continue;
    open = open.filter((track) => track.last > first);
    const busy = new Set(open.map(({ from, offset }) => (from === event.from ? offset : -1)));
    const track = { from: event.from, offset: 0, first, last };
    while (busy.has(track.offset)) track.offset++;
    open.push(track);
    tracks.set(event.sending, track);
  }
  return tracks;
}

/** The sendings, in the steps from `first` to `last`, of the messages that these events take. */
export function sendingsOf(events: readonly MessageEvent[], first: number, last: number): MessageEvent[] {
  const taken = events.filter(({ kind, sentAt }) => kind !== 'sent' && sentAt >= first && sentAt <= last);
  const distinct = new Map(taken.map((event): [number, MessageEvent] => [event.sending, { ...event, kind: 'sent' }]));
  return [...distinct.values()].sort((left, right) => left.sending - right.sending);
}
