// A trace as a sequence diagram: a table with a lane for each process and a row for each step.

import { showChange } from '../../trace/print.js';
import { counted, showJson } from '../../trace/text.js';
import type { Trace } from '../../trace/types.js';
import type { Json } from '../../values/json.js';
import { type Content, classes, lines, type Markup, markup } from '../markup.js';

const MOST_ROWS = 200;
const FEW_LANES = 3;
const MOST_LINES = 12;

/** Where a real system left the model. Steps are counted from 1. */
export interface Divergence {
  step: number;
  expected: Json;
  observed: Json;
}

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

/** Lets a name wrap at its punctuation, so that many lanes fit side by side. */
const breakable = (name: string): Content => name.split(/(?<=[._])|(?=\()/).map((part) => markup`${part}<wbr>`);

function capped(items: Markup[], noun: string): Content {
  const hidden = items.length - MOST_LINES;
  return [items.slice(0, MOST_LINES), hidden > 0 && markup`<li>… ${counted(hidden, `more ${noun}`)}</li>`];
}

/** Whole and line by line, since the difference may lie anywhere. */
function comparison({ expected, observed }: Divergence): Markup {
  const [left, right] = [expected, observed].map((value) => JSON.stringify(value, null, 2).split('\n'));
  const side = (title: string, own: string[], other: string[]): Markup => {
    const shared = new Set(other);
    const marked = own.map((line) => (shared.has(line) ? lines(`${line}\n`) : markup`<mark>${line}</mark>\n`));
    return markup`<div class="${title}"><h4>${title}</h4><pre>${marked}</pre></div>`;
  };
  return markup`<div class="comparison">${side('expected', left, right)}${side('observed', right, left)}</div>`;
}

class Diagram {
  readonly #first: number;
  readonly #shown: number[];
  readonly #lanes: string[];

  constructor(readonly sequence: Sequence) {
    const { story, at = story.length } = sequence;
    this.#first = Math.max(0, Math.min(at - MOST_ROWS / 2, story.length - MOST_ROWS));
    this.#shown = story.slice(this.#first, this.#first + MOST_ROWS).map((_, offset) => this.#first + offset);
    this.#lanes = [...new Set(this.#shown.map((index) => story[index].process))];
  }

  draw(): Markup {
    const { story, loop, initial } = this.sequence;
    const later = story.length - this.#first - this.#shown.length;
    const start = initial > 0 ? `initial state at index ${initial}` : 'initial state';
    const heads = this.#lanes.map((lane) => markup`<th scope="col" class="lane"><span>${lane}</span></th>`);
    const repeats =
      loop === story.length ? 'the path stays in this state for ever' : `back to step ${(loop ?? 0) + 1}, for ever`;
    return markup`<table class="sequence ${this.#lanes.length > FEW_LANES && 'crowded'}">
      <thead><tr><th scope="col">step</th>${heads}<th scope="col">changes and test points</th></tr></thead>
      <tbody>
        ${this.#row(0, markup`${this.#lanes.map(() => markup`<td class="lane"></td>`)}<td class="remark">${start}</td>`)}
        ${this.#first > 0 && this.#banner('remark', `… ${counted(this.#first, 'step')} not shown …`)}
        ${this.#shown.map((index) => this.#step(index))}
        ${later > 0 && this.#banner('remark', `… ${counted(later, 'step')} not shown …`)}
        ${loop !== undefined && this.#banner('looping loop-note', `↺ ${repeats}`)}
        ${this.#violations(story.length)}
      </tbody></table>`;
  }

  #banner(kind: string, content: Content): Markup {
    return markup`<tr class="${kind}"><th></th><td colspan="${this.#lanes.length + 1}">${content}</td></tr>`;
  }

  #violations(steps: number): Markup[] {
    return this.sequence
      .violationsAt(steps)
      .map(({ invariant, message }) => this.#banner('violated', markup`<b>✗ ${invariant}</b> ${message}`));
  }

  #row(steps: number, cells: Markup): Markup {
    const { at, loop = Infinity, divergence, story } = this.sequence;
    const kinds = classes({ step: true, current: steps === at, ahead: steps > (at ?? steps), looping: steps > loop });
    const button = markup`<button data-at="${steps}" data-key="step ${steps}" aria-label="Go to step ${steps}"
      aria-current="${steps === at ? 'step' : 'false'}" tabindex="${steps === at ? 0 : -1}">${steps}</button>`;
    return markup`${steps === loop + 1 && this.#banner('looping loop-note', 'the loop starts here')}
      <tr class="${kinds}"><th scope="row">${at === undefined ? steps : button}</th>${cells}</tr>
      ${divergence?.step === steps && this.#banner('diverged', comparison(divergence))}
      ${steps < story.length && this.#violations(steps)}`;
  }

  #step(index: number): Markup {
    const { changes, events, told } = this.sequence.story[index];
    const changed = changes.map((change) => markup`<li><var>${change.field}</var> ${showChange(change)}</li>`);
    const fired = events.map(
      ({ name, args }) => markup`<li class="event">» <b>${name}</b>(${args.map(showJson).join(', ')})</li>`,
    );
    const raw = markup`<ul>${capped(changed, 'change')}${capped(fired, 'test point')}</ul>`;
    const summary = `${counted(changes.length, 'change')}, ${counted(events.length, 'test point')}`;
    // The model's own sentences come first, if it has any.
    const details = told?.length
      ? markup`<td>${told.map((sentence) => markup`<p>${sentence}</p>`)}
        <details><summary data-key="details ${index}">${summary}</summary>${raw}</details></td>`
      : markup`<td>${raw}</td>`;
    return this.#row(index + 1, markup`${this.#laneCells(index)}${details}`);
  }

  /** The step's box, and an arrow to it from the process that enabled it. */
  #laneCells(index: number): Markup[] {
    const { trace, story, causeOf } = this.sequence;
    const { action, choices } = trace[index];
    const own = this.#lanes.indexOf(story[index].process);
    const cause = causeOf?.(index);
    const source = cause === undefined ? -1 : this.#lanes.indexOf(story[cause].process);
    const from = source < 0 ? own : source;
    const [left, right] = [Math.min(from, own), Math.max(from, own)];
    const box = markup`<div class="box ${classes({ 'from-left': from < own, 'from-right': from > own })}">
      <b>${breakable(action)}</b>${choices.length > 0 && markup`<span>${choices.map(showJson).join(', ')}</span>`}</div>`;
    const tail = markup`<span class="cause" title="enabled by step ${(cause ?? 0) + 1}">${(cause ?? 0) + 1}</span>`;
    return this.#lanes.map((_, lane) => {
      const kinds = classes({ 'wire-left': lane > left && lane <= right, 'wire-right': lane >= left && lane < right });
      return markup`<td class="lane ${kinds}">${lane === own ? box : lane === from && tail}</td>`;
    });
  }
}

export const sequenceDiagram = (sequence: Sequence): Markup => new Diagram(sequence).draw();
