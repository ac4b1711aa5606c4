// From traces to places.
import { createHash } from 'node:crypto';
import { canonical } from '../trace/describes.js';
import { showJson } from '../trace/text.js';
import type { Counterexample, Trace } from '../trace/types.js';
import type { Json } from '../values/json.js';
import { formatPlace, type Move } from './browser/place.js';
import type { Lead } from './messages.js';

/** A short name for values, fit for a URL: their text if that is plain, and else a hash. */
export function labelOf(values: readonly Json[]): string {
  const text = values.map(showJson).join(',');
  if (/^[\w.,-]{1,24}$/.test(text) && values.every((value) => typeof value !== 'object')) return text;
  return `~${createHash('sha256').update(values.map(canonical).join()).digest('hex').slice(0, 8)}`;
}

export function moveOf(action: string, picks: readonly number[], choices: readonly Json[]): Move {
  return { action, picks: [...picks], ...(choices.length > 0 && { chose: labelOf(choices) }) };
}

export const movesOf = ({ trace, story }: Trace): Move[] =>
  trace.map(({ action, choices }, index) => moveOf(action, story[index].picks, choices));

export function placeOf(path: Trace, show?: string): string {
  return formatPlace({ initial: path.initial, moves: movesOf(path), at: path.trace.length, loop: path.loop, show });
}

export function leadOf(kind: Lead['kind'], found: Omit<Counterexample, 'shortest'>): Lead {
  const { invariant, message, pathless, trace } = found;
  return { kind, invariant, message, steps: trace.length, place: pathless ? undefined : placeOf(found, invariant) };
}
