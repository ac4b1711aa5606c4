import type { Interpreter, Transition } from '../../execute/interpreter.js';
import { changesBetween } from '../../trace/changes.js';
import { showChange } from '../../trace/print.js';
import { tell } from '../../trace/tell.js';
import { showJson } from '../../trace/text.js';
import { valueToJson } from '../../values/json.js';
import type { Term } from '../../values/terms/term.js';

/** In characters. */
const SUMMARY_LENGTH = 48;

export const showChoices = ({ choices }: Transition): string => choices.map(valueToJson).map(showJson).join(', ');

export const showMove = ({ program }: Interpreter, transition: Transition): string =>
  `${program.actions[transition.action].name} ${showChoices(transition)}`.trimEnd();

/** Each field that differs, with what it is in the second state. */
export function showDifferences(interpreter: Interpreter, from: Term, to: Term): string[] {
  const changes = changesBetween(interpreter, from, to);
  // What came says more than what went.
  changes.sort((left, right) => +(left.after === undefined) - +(right.after === undefined));
  return changes.map((change) => {
    const whole = showChange(change);
    const old = change.before === undefined ? '' : `${showJson(change.before)} `;
    return `${change.field} ${whole.startsWith(old) ? whole.slice(old.length) : whole}`;
  });
}

const effects = new WeakMap<Transition, string[]>();

/** What a step leaves behind: the model's sentences for it, or else its changes. */
export function effectsOf(interpreter: Interpreter, from: Term, transition: Transition): string[] {
  const found =
    effects.get(transition) ??
    tell(interpreter.program.spec, transition.events).told ??
    showDifferences(interpreter, from, transition.state);
  effects.set(transition, found);
  return found;
}

/** The first item, and as many more as fit a line or two. */
export function summarize(items: readonly string[], room = SUMMARY_LENGTH): string {
  let count = 1;
  while (count < items.length && items.slice(0, count + 1).join('; ').length <= room) count++;
  const rest = items.length > count ? `; ${items.length - count} more` : '';
  return (items.slice(0, count).join('; ') || 'no change') + rest;
}

/** The model's own sentences are never cut. */
export function showEffects(interpreter: Interpreter, from: Term, transition: Transition): string {
  const { told } = tell(interpreter.program.spec, transition.events);
  return told?.join('; ') ?? summarize(effectsOf(interpreter, from, transition));
}
