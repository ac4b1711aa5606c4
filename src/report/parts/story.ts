// What one step of a trace did. What is long starts folded, and nothing is left out.
import { showChange } from '../../trace/print.js';
import { counted, LONGEST_VALUE, showJson, showWhole } from '../../trace/text.js';
import type { StepStory } from '../../trace/types.js';
import type { Json } from '../../values/json.js';
import { type Content, type Markup, markup } from '../markup.js';

const MOST_LINES = 12;

/** `key` tells it from the page's other folds. */
const fold = (key: string, summary: string, content: Content): Markup =>
  markup`<details><summary data-key="${key}">${summary}</summary>${content}</details>`;

/** The values, by their labels, if `showJson` would cut one of them. */
function inFull(key: string, values: [label: string, value: Json | undefined][], summary = 'in full'): Content {
  const texts = values.flatMap(([label, value]) => (value === undefined ? [] : { label, text: showWhole(value) }));
  const rows = texts.map(({ label, text }) => markup`<li><var>${label}</var> ${text}</li>`);
  return texts.some(({ text }) => text.length > LONGEST_VALUE) && fold(key, summary, markup`<ul>${rows}</ul>`);
}

const numbered = (values: readonly Json[]): [string, Json][] => values.map((value, at) => [`${at + 1}.`, value]);

function capped(key: string, items: Markup[], noun: string): Content {
  const rest = items.slice(MOST_LINES);
  const folded = fold(key, counted(rest.length, `more ${noun}`), markup`<ul>${rest}</ul>`);
  return [items.slice(0, MOST_LINES), rest.length > 0 && markup`<li>${folded}</li>`];
}

export function stepStory({ changes, events, told }: StepStory, choices: readonly Json[], key: string): Markup {
  const changed = changes.map((change, at) => {
    const whole = inFull(`${key} change ${at}`, Object.entries({ before: change.before, after: change.after }));
    return markup`<li><var>${change.field}</var> ${showChange(change)}${whole}</li>`;
  });
  const fired = events.map(({ name, args }, at) => {
    const whole = inFull(`${key} event ${at}`, numbered(args));
    return markup`<li class="event">» <b>${name}</b>(${args.map(showJson).join(', ')})${whole}</li>`;
  });
  const raw = markup`<ul>${capped(`${key} changes`, changed, 'change')}${capped(`${key} events`, fired, 'test point')}</ul>
    ${inFull(`${key} choices`, numbered(choices), 'the choices in full')}`;
  if (!told?.length) return raw;
  // The model's own sentences come first.
  const summary = `${counted(changes.length, 'change')}, ${counted(events.length, 'test point')}`;
  return markup`${told.map((sentence) => markup`<p>${sentence}</p>`)}${fold(key, summary, raw)}`;
}
