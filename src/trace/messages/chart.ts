// A trace as a message sequence chart in text. Each actor has a lifeline, and to its right a track for each message
// that it has sent and that a later step takes.
import { isMessageEvent, lanesOf, sentence, takenIn } from './sendings.js';
import { counted, type Paint, printable, showJson } from '../text.js';
import type { Change, MessageEvent, StepStory, Trace, TraceStep } from '../types.js';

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
const WIDEST_NAME = 12;

/** A step without what its arrows show, or its test points for calls. */
export function besideArrows(step: StepStory): StepStory {
  const { messages, events, changes } = step;
  if (!messages) return step;
  const hasCalls = events.some(({ name }) => name === 'invoked' || name === 'completed');
  const isShown = ({ field }: Change): boolean =>
    (messages.length > 0 && /^network\b/.test(field)) || (hasCalls && /^history\b/.test(field));
  return { ...step, events: events.filter((event) => !isMessageEvent(event)), changes: changes.filter((change) => !isShown(change)) };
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
  const taken = shown.flatMap((index) => trace.story[index].messages?.filter(({ kind }) => kind !== 'sent') ?? []);
  const sendings = [...new Map(taken.map((event) => [event.sending, event])).values()];
  const sentIn = (first: number, last: number): Row[] =>
    sendings
      .filter(({ sentAt }) => sentAt >= first && sentAt <= last)
      .sort((left, right) => left.sending - right.sending)
      .map((event): MessageEvent => ({ ...event, kind: 'sent' }))
      .map((event) => ({ label: event.sentAt, text: sentence(event), event }));
  return shown.flatMap((index, at) => {
    const gap = at === 0 ? 0 : index - shown[at - 1] - 1;
    const skipped =
      gap > 0 ? [{ text: `… ${counted(gap, 'step')} not shown …` }, ...sentIn(index - gap + 1, index)] : [];
    return [...(at === 0 ? sentIn(0, 0) : skipped), ...rowsOfStep(trace, index, paint, wording)];
  });
}

interface Track {
  from: string;
  /** Counted from the sender's lifeline. */
  offset: number;
  /** Rows. */
  first: number;
  last: number;
}

/** By sending. Each gets the nearest track that is free. */
function tracksOf(rows: readonly Row[]): Map<number, Track> {
  const lastRows = new Map(rows.flatMap(({ event }, at) => (event ? [[event.sending, at] as const] : [])));
  const tracks = new Map<number, Track>();
  for (const [first, { event }] of rows.entries()) {
    const last = event?.kind === 'sent' ? (lastRows.get(event.sending) as number) : first;
    if (!event || last === first) continue;
    const busy = [...tracks.values()].filter((track) => track.from === event.from && track.last > first);
    let offset = 2;
    while (busy.some((track) => track.offset === offset)) offset++;
    tracks.set(event.sending, { from: event.from, offset, first, last });
  }
  return tracks;
}

/** `shown` has the indices of the steps to print. */
export function printChart(trace: Trace, shown: readonly number[], paint: Paint, wording: Wording): string[] {
  const rows = rowsOf(trace, shown, paint, wording);
  const tracks = tracksOf(rows);
  const columns = new Map<string, number>();
  let header = '';
  for (const lane of lanesOf(shown.map((index) => trace.story[index]))) {
    const offsets = [...tracks.values()].map(({ from, offset }) => (from === lane ? offset : 0));
    const name = printable(lane);
    const fitted = name.length > WIDEST_NAME ? `…${name.slice(1 - WIDEST_NAME)}` : name;
    columns.set(lane, header.length);
    header += `${fitted} `.padEnd(Math.max(2, ...offsets) + 3);
  }
  const columnOf = (lane: string): number => columns.get(lane) as number;

  function draw({ event, lane }: Row, at: number): string {
    const cells: string[] = Array(header.length).fill(' ');
    for (const column of columns.values()) cells[column] = LIFELINE;
    for (const { from, offset, first, last } of tracks.values()) {
      if (at > first && at < last) cells[columnOf(from) + offset] = '│';
    }
    const track = event && tracks.get(event.sending);
    const start = event ? columnOf(event.from) + (track?.offset ?? 1) : 0;
    if (event?.kind === 'sent') {
      cells.fill('─', columnOf(event.from), start);
      cells[columnOf(event.from)] = '├';
      cells[start] = track ? '╮' : '╴';
    } else if (event?.kind === 'lost') cells[start] = '✗';
    else if (event) {
      const end = columnOf(event.to);
      const isRightward = end > start;
      cells.fill('─', Math.min(start, end), Math.max(start, end));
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
