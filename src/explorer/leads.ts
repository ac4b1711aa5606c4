import type { Counterexample, Trace } from '../trace/types.js';
import { formatPlace } from './browser/place.js';
import type { Lead } from './messages.js';

export function placeOf({ initial, trace, story }: Trace, show?: string): string {
  const moves = trace.map(({ action }, index) => ({ action, picks: story[index].picks }));
  return formatPlace({ initial, moves, at: moves.length, show });
}

export function leadOf(kind: Lead['kind'], found: Omit<Counterexample, 'shortest'>): Lead {
  const { invariant, message, loop, pathless, trace } = found;
  return {
    kind,
    invariant,
    message,
    loop,
    steps: trace.length,
    place: pathless ? undefined : placeOf(found, invariant),
  };
}
