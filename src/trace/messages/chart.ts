// A trace as a message sequence chart, in text.

import { counted, type Paint, printable, showJson } from '../text.js';
import type { Change, MessageEvent, StepStory, Trace, TraceStep } from '../types.js';
import { isMessageEvent, lanesOf, sentence, takenIn } from './sendings.js';
import { sendingsOf, tracksOf } from './tracks.js';

interface Row {
  label?: number;
  text: string;
  /** The lane that acts, where no message says so. */
  lane?: string;
  event?: MessageEvent;
}

export interface Wording {
  showStep(step: TraceStep): string;
  /** The lines that go under a step. */
  detailsOf(index: number): string[];
}

const LIFELINE = '┆';
/** The column before it is for the head of an arrow. */
const FIRST_TRACK = 2;
const WIDEST_NAME = 12;

/** A step without what its arrows show, or its test points for calls. */
export function besideArrows(step: StepStory): StepStory {
  const { messages, events, changes } = step;
  if (!messages) return step;
  const hasCalls = events.some(({ name }) => name === 'invoked' || name === 'completed');
  const isShown = ({ field }: Change): boolean =>
    (messages.length > 0 && /^network\b/.test(field)) || (hasCalls && /^history\b/.test(field));
  return {
    ...step,
    events: events.filter((event) => !isMessageEvent(event)),
    changes: changes.filter((change) => !isShown(change)),
  };
}

function rowsOfStep({ trace, story }: Trace, index: number, paint: Paint, wording: Wording): Row[] {
  const { process, messages = [] } = story[index];
  const taken = takenIn(story[index]);
  const isEnvelope = (choice: unknown): boolean => taken?.to === Object(choice).to && 'message' in Object(choice);
  const choices = trace[index].choices.filter((choice) => !isEnvelope(choice)).map(showJson);
  const head = taken
    ? sentence(taken) + (choices.length > 0 ? `, and chooses ${choices.join(', ')}` : '')
    : wording.showStep(trace[index]);
  return [
    { label: index + 1, text: paint('bold', head), lane: messages[0]?.from ?? process, event: taken },
    ...wording.detailsOf(index).map((detail) => ({ text: `  ${detail}` })),
    ...messages.filter((event) => event !== taken).map((event) => ({ text: `  ${sentence(event)}`, event })),
  ];
}

/** Where steps are left out, and at the start, the rows for what was sent there and is taken in a step that shows. */
function rowsOf(trace: Trace, shown: readonly number[], paint: Paint, wording: Wording): Row[] {
  const events = shown.flatMap((index) => trace.story[index].messages ?? []);
  const sentIn = (first: number, last: number): Row[] =>
    sendingsOf(events, first, last).map((event) => ({ label: event.sentAt, text: sentence(event), event }));
  return shown.flatMap((index, at) => {
    const gap = at === 0 ? 0 : index - shown[at - 1] - 1;
    const skipped =
      gap > 0 ? [{ text: `… ${counted(gap, 'step')} not shown …` }, ...sentIn(index - gap + 1, index)] : [];
    return [...(at === 0 ? sentIn(0, 0) : skipped), ...rowsOfStep(trace, index, paint, wording)];
  });
}

/** `shown` has the indices of the steps to print. */
export function printChart(trace: Trace, shown: readonly number[], paint: Paint, wording: Wording): string[] {
  const rows = rowsOf(trace, shown, paint, wording);
  const tracks = tracksOf(rows.map(({ event }) => event));
  const columns = new Map<string, number>();
  let header = '';
  for (const lane of lanesOf(shown.map((index) => trace.story[index]))) {
    const offsets = [...tracks.values()].map(({ from, offset }) => (from === lane ? offset : 0));
    const name = printable(lane);
    const fitted = name.length > WIDEST_NAME ? `…${name.slice(1 - WIDEST_NAME)}` : name;
    columns.set(lane, header.length);
    header += `${fitted} `.padEnd(FIRST_TRACK + Math.max(0, ...offsets) + 3);
  }
  const columnOf = (lane: string): number => columns.get(lane) as number;

  function draw({ event, lane }: Row, at: number): string {
    const cells: string[] = Array(header.length).fill(' ');
    for (const column of columns.values()) cells[column] = LIFELINE;
    for (const { from, offset, first, last } of tracks.values()) {
      if (at > first && at < last) cells[columnOf(from) + FIRST_TRACK + offset] = '│';
    }
    const cross = (left: number, right: number): void => {
      for (let column = left; column < right; column++) cells[column] = cells[column] === '│' ? '┼' : '─';
    };
    const track = event && tracks.get(event.sending);
    const start = event ? columnOf(event.from) + (track ? FIRST_TRACK + track.offset : 1) : 0;
    if (event?.kind === 'sent') {
      cross(columnOf(event.from), start);
      cells[columnOf(event.from)] = '├';
      cells[start] = track ? '╮' : '╴';
    } else if (event?.kind === 'lost') cells[start] = '✗';
    else if (event) {
      const end = columnOf(event.to);
      const isRightward = end > start;
      cross(Math.min(start, end), Math.max(start, end));
      cells[start] = (track?.last === at ? '╯╰' : '┤├')[Number(isRightward)];
      cells[isRightward ? end - 1 : end + 1] = isRightward ? '>' : '<';
      cells[end] = '●';
    } else if (lane !== undefined) cells[columnOf(lane)] = '●';
    return cells.join('').replaceAll(LIFELINE, paint('dim', LIFELINE));
  }

  const width = String(trace.trace.length).length;
  const margin = (label?: number): string => `  ${String(label ?? '').padStart(width)}  `;
  return [margin() + header.trimEnd(), ...rows.map((row, at) => margin(row.label) + draw(row, at) + row.text)];
}
