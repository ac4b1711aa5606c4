// Small pieces that the explorer and the reports share.
import type { Counts, ErrorReport } from '../../search/result.js';
import { grouped, showWhole } from '../../trace/text.js';
import type { Json } from '../../values/json.js';
import { lines, type Markup, markup } from '../markup.js';

export type Tone = 'good' | 'bad' | 'warn' | 'quiet';

/** Each tone has a sign too, so that nothing depends on colour alone. */
const SIGNS: Record<Tone, string> = { good: '✓', bad: '✗', warn: '?', quiet: '–' };

export const sign = (tone: Tone): Markup => markup`<span class="sign ${tone}" aria-hidden="true">${SIGNS[tone]}</span>`;

export const badge = (tone: Tone, text: string): Markup => markup`<span class="badge ${tone}">${text}</span>`;

export const VERDICT_TONES = { pass: 'good', violation: 'bad', error: 'bad', incomplete: 'warn' } as const;

export function countFigures({ states, transitions, depth, terminalStates }: Counts): Record<string, string> {
  return {
    states: grouped(states),
    transitions: grouped(transitions),
    depth: grouped(depth),
    terminal: grouped(terminalStates),
  };
}

export function figureList(figures: Record<string, string>): Markup {
  const items = Object.entries(figures).map(([name, value]) => markup`<div><dt>${name}</dt><dd>${value}</dd></div>`);
  return markup`<dl class="figures">${items}</dl>`;
}

export function paramList(params: Record<string, Json>): Markup {
  const items = Object.entries(params).map(([name, value]) => markup`<li>${name}=<b>${showWhole(value)}</b></li>`);
  return markup`<ul class="params" aria-label="Parameters">${items}</ul>`;
}

export function warningList(warnings: readonly string[]): Markup {
  return markup`${warnings.map((warning) => markup`<p class="notice warn">${warning}</p>`)}`;
}

export function problem({ message, location }: ErrorReport): Markup {
  return markup`<div class="notice bad"><pre>${lines(message)}</pre>${location && markup`<code>at ${location}</code>`}</div>`;
}
