// A trace as a sequence diagram: a table with a lane for each process and a row for each step.

import { lanesOf } from '../../trace/messages/sendings.js';
import { counted, grouped, showJson } from '../../trace/text.js';
import type { Trace } from '../../trace/types.js';
import { type Content, classes, type Markup, markup } from '../markup.js';
import { comparison, type Divergence } from './comparison.js';
import { inSentences, MessageLanes } from './messages.js';
import { stepStory } from './story.js';

/** How many steps the explorer draws at one time, and a report shows before any fold is opened. */
const MOST_ROWS = 200;
const ROWS_IN_A_FOLD = 500;
/** In characters. */
const LANE = { least: 5, mostUnbroken: 14, most: 26, padding: 3 };
const BREAKS = /(?<=[._ /,-])|(?=\()|(?<=[a-z])(?=[A-Z])/;

export interface Sequence extends Trace {
  /** The index of the step at which a cycle starts; the number of steps, if the path stays in its last state. */
  loop?: number;
  divergence?: Divergence;
  /** What is violated after this many steps. */
  violationsAt(steps: number): readonly { invariant: string; message: string }[];
  /** The index of the earlier step that enabled this one. */
  causeOf?(index: number): number | undefined;
  /** The number of steps that are taken. Given this, each row is a button that goes there. */
  at?: number;
}

/** Lets a name wrap between its words, so that many lanes fit side by side. */
const breakable = (name: string): Content => name.split(BREAKS).map((part) => markup`${part}<wbr>`);

const range = (from: number, to: number): number[] => Array.from({ length: to - from }, (_, offset) => from + offset);
const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);

function widthFor(texts: string[], most: number): number {
  const longest = texts.reduce((found, { length }) => Math.max(found, length), LANE.least);
  return Math.min(longest, most) + LANE.padding;
}

class Diagram {
  readonly #first: number = 0;
  readonly #shown: number[];
  readonly #lanes: string[];
  readonly #messages: MessageLanes | undefined;

  constructor(readonly sequence: Sequence) {
    const { story, at } = sequence;
    if (at !== undefined) this.#first = Math.max(0, Math.min(at - MOST_ROWS / 2, story.length - MOST_ROWS));
    this.#shown = range(this.#first, Math.min(story.length, at === undefined ? Infinity : this.#first + MOST_ROWS));
    this.#lanes = lanesOf(this.#shown.map((index) => story[index]));
    this.#messages = story[0]?.messages && new MessageLanes(sequence, this.#lanes, breakable);
  }

  draw(): Markup {
    const { story, loop, initial } = this.sequence;
    const start = initial > 0 ? `initial state at index ${initial}` : 'initial state';
    const heads = this.#lanes.map((lane) => markup`<div class="lane"><span>${breakable(lane)}</span></div>`);
    const repeats =
      loop === story.length ? 'the path stays in this state for ever' : `back to step ${(loop ?? 0) + 1}, for ever`;
    const lifelines = this.#messages?.cells(0) ?? this.#lanes.map(() => markup`<div class="lane"></div>`);
    return markup`<table class="sequence" style="${this.#widths()}">
      <thead><tr><th scope="col">step</th><th scope="col" class="lanes">${heads}</th>
        <th scope="col" class="story">changes and test points</th></tr></thead>
      <tbody>${this.#row(0, lifelines, markup`<span class="remark">${start}</span>`)}</tbody>
      ${this.sequence.at === undefined ? this.#allSteps() : this.#stepsNearby()}
      <tbody>
        ${loop !== undefined && this.#banner('looping loop-note', `↺ ${repeats}`)}
        ${this.#violations(story.length)}
      </tbody></table>`;
  }

  /** A lane has room for its longest word, and grows until its names fit on one line. */
  #widths(): string {
    const { trace, story } = this.sequence;
    const texts = this.#lanes.map((lane) => {
      const steps = this.#shown.filter((index) => story[index].process === lane).map((index) => trace[index]);
      return [lane, ...steps.flatMap(({ action, choices }) => [action, choices.map(showJson).join(', ')])];
    });
    const words = texts.map((names) => names.flatMap((name) => name.split(BREAKS)));
    const least = words.map((each) => widthFor(each, LANE.mostUnbroken));
    const most = texts.map((each) => widthFor(each, LANE.most));
    const usual = most.map((width) => Math.min(width, LANE.mostUnbroken + LANE.padding));
    const columns = least.map((width, lane) => `minmax(${width}ch,${most[lane]}fr)`).join(' ');
    return `--lanes:${columns};--least:${sum(least)}ch;--usual:${sum(usual)}ch;--most:${sum(most)}ch`;
  }

  #stepsNearby(): Markup {
    const [first, { length }] = [this.#first, this.sequence.story];
    const end = first + this.#shown.length;
    const jump = (count: number, word: string, at: number): Content =>
      count > 0 &&
      this.#banner(
        'more',
        markup`<button data-at="${at}" data-key="${word}">${counted(count, `${word} step`)}</button>`,
      );
    return markup`<tbody>${jump(first, 'earlier', first)}${this.#shown.map((index) => this.#step(index))}
      ${jump(length - end, 'later', end + 1)}</tbody>`;
  }

  /** The middle of a long trace is folded. The style sheet opens it, so that a report needs no script. */
  #allSteps(): Content {
    const { length } = this.#shown;
    const rows = (from: number, to: number): Markup[] => range(from, to).map((index) => this.#step(index));
    if (length <= MOST_ROWS) return markup`<tbody>${rows(0, length)}</tbody>`;
    const [head, tail] = [MOST_ROWS / 2, length - MOST_ROWS / 2];
    const folds = range(0, Math.ceil((tail - head) / ROWS_IN_A_FOLD)).map((number) => {
      const from = head + number * ROWS_IN_A_FOLD;
      const to = Math.min(from + ROWS_IN_A_FOLD, tail);
      const summary = markup`<details><summary>steps ${grouped(from + 1)} to ${grouped(to)}</summary></details>`;
      return markup`<tbody class="folded">${this.#banner('more', summary)}${rows(from, to)}</tbody>`;
    });
    return markup`<tbody>${rows(0, head)}</tbody>${folds}<tbody>${rows(tail, length)}</tbody>`;
  }

  #banner(kind: string, content: Content): Markup {
    return markup`<tr class="${kind}"><td class="banner" colspan="3">${content}</td></tr>`;
  }

  #violations(steps: number): Markup[] {
    return this.sequence
      .violationsAt(steps)
      .map(({ invariant, message }) => this.#banner('violated', markup`<b>✗ ${invariant}</b> ${message}`));
  }

  #row(steps: number, lanes: Content, details: Content): Markup {
    const { at, loop = Infinity, divergence, story } = this.sequence;
    const kinds = classes({ step: true, current: steps === at, ahead: steps > (at ?? steps), looping: steps > loop });
    const button = markup`<button data-at="${steps}" data-key="step ${steps}" aria-label="Go to step ${steps}"
      aria-current="${steps === at ? 'step' : 'false'}">${steps}</button>`;
    return markup`${steps === loop + 1 && this.#banner('looping loop-note', 'the loop starts here')}
      <tr class="${kinds}"><th scope="row">${at === undefined ? steps : button}</th>
        <td class="lanes">${lanes}</td><td class="story">${details}</td></tr>
      ${divergence?.step === steps && this.#banner('diverged', comparison(divergence))}
      ${steps < story.length && this.#violations(steps)}`;
  }

  #step(index: number): Markup {
    const { story, trace } = this.sequence;
    const details = stepStory(inSentences(story[index]), trace[index].choices, `details ${index}`);
    return this.#row(index + 1, this.#messages?.cells(index + 1) ?? this.#laneCells(index), details);
  }

  /** The step's box, and an arrow to it from the process that enabled it. */
  #laneCells(index: number): Markup[] {
    const { trace, story, causeOf } = this.sequence;
    const { action, choices } = trace[index];
    const { process } = story[index];
    const own = this.#lanes.indexOf(process);
    const cause = causeOf?.(index);
    const source = cause === undefined ? -1 : this.#lanes.indexOf(story[cause].process);
    const from = source < 0 ? own : source;
    const [left, right] = [Math.min(from, own), Math.max(from, own)];
    const chosen = choices.length > 0 && markup`<span>${breakable(choices.map(showJson).join(', '))}</span>`;
    const box = markup`<div class="box ${classes({ 'from-left': from < own, 'from-right': from > own })}"
      title="${process}"><b>${breakable(action)}</b>${chosen}</div>`;
    const tail = markup`<span class="cause" title="enabled by step ${(cause ?? 0) + 1}">${(cause ?? 0) + 1}</span>`;
    return this.#lanes.map((_, lane) => {
      const kinds = classes({ 'wire-left': lane > left && lane <= right, 'wire-right': lane >= left && lane < right });
      return markup`<div class="lane ${kinds}">${lane === own ? box : lane === from && tail}</div>`;
    });
  }
}

export const sequenceDiagram = (sequence: Sequence): Markup => new Diagram(sequence).draw();
