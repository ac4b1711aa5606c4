// The lanes of a sequence diagram whose arrows are messages. Each row draws its own piece of every arrow.
import { besideArrows } from '../../trace/messages/chart.js';
import { sentence, showMessage, takenIn } from '../../trace/messages/sendings.js';
import { sendingsOf, type Track, tracksOf } from '../../trace/messages/tracks.js';
import { showChange } from '../../trace/print.js';
import { showJson } from '../../trace/text.js';
import type { MessageEvent, StepStory, Trace } from '../../trace/types.js';
import { type Content, classes, type Markup, markup } from '../markup.js';

interface Piece {
  track: Track;
  event: MessageEvent;
  kind: 'start' | 'through' | 'end' | 'lost';
}

/** What a step got and sent, and its other changes. The raw story is folded under them. */
export function inSentences(step: StepStory): StepStory {
  if (!step.messages?.length || step.told) return step;
  const changes = besideArrows(step).changes.map((change) => `${change.field} ${showChange(change)}`);
  const [first, ...rest] = step.messages.map(sentence);
  return { ...step, told: [first, ...changes, ...rest] };
}

export class MessageLanes {
  /** By the number of steps. */
  readonly #pieces: Piece[][];
  readonly #trackCounts = new Map<string, number>();

  constructor(
    readonly path: Trace,
    readonly lanes: readonly string[],
    readonly breakable: (name: string) => Content,
  ) {
    const ofSteps = path.story.map(({ messages = [] }) => messages);
    const rows = [sendingsOf(ofSteps.flat(), 0, 0), ...ofSteps];
    const events = rows.flat();
    const rowOf = rows.flatMap((row, steps) => row.map(() => steps));
    const tracks = tracksOf(events);
    this.#pieces = rows.map(() => []);
    for (const track of tracks.values()) {
      const event = events[track.first];
      for (let row = rowOf[track.first]; row < rowOf[track.last]; row++) {
        this.#pieces[row].push({ track, event, kind: row === event.sentAt ? 'start' : 'through' });
      }
      this.#trackCounts.set(track.from, Math.max(this.#trackCounts.get(track.from) ?? 0, track.offset + 1));
    }
    for (const [at, event] of events.entries()) {
      const track = tracks.get(event.sending);
      if (track && event.kind !== 'sent')
        this.#pieces[rowOf[at]].push({ track, event, kind: event.kind === 'lost' ? 'lost' : 'end' });
    }
  }

  /** The row after this many steps. */
  cells(steps: number): Markup[] {
    const { lanes, path } = this;
    const step = path.story[steps - 1];
    const taken = step && takenIn(step);
    const arrives = taken?.kind === 'delivered';
    const own = step ? lanes.indexOf(arrives ? taken.to : (step.messages?.[0]?.from ?? step.process)) : -1;
    const from = arrives ? lanes.indexOf(taken.from) : own;
    return lanes.map((name, lane) => {
      // The tracks lie at the right of their lane, so an arrow to the left crosses all of that lane.
      const wires = classes({
        'wire-left': arrives && (from < own ? lane > from && lane <= own : lane > own && lane <= from),
        'wire-right': arrives && (from < own ? lane > from && lane < own : lane >= own && lane < from),
      });
      const pieces = this.#pieces[steps]
        .filter(({ track }) => track.from === name)
        .map(
          ({ track, event, kind }) => markup`<i class="track ${kind} ${kind === 'end' && from < own && 'rightward'}"
          style="--track:${track.offset}" title="${sentence({ ...event, kind: 'sent' })}"></i>`,
        );
      const box = lane === own && this.#box(steps - 1, arrives ? (from < own ? 'from-left' : 'from-right') : '');
      return markup`<div class="lane tracked ${wires}" style="--tracks:${this.#trackCounts.get(name) ?? 0}">${pieces}${box}</div>`;
    });
  }

  #box(index: number, side: string): Markup {
    const { action, choices } = this.path.trace[index];
    const taken = takenIn(this.path.story[index]);
    const [name, detail] = taken
      ? [showMessage(taken.message).name, taken.kind === 'lost' ? 'lost' : '']
      : [action, choices.map(showJson).join(', ')];
    return markup`<div class="box ${side}" title="${taken ? sentence(taken) : action}">
      <b>${this.breakable(name)}</b>${detail !== '' && markup`<span>${this.breakable(detail)}</span>`}</div>`;
  }
}
