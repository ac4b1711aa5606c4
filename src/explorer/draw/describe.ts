import type { Interpreter, Transition } from '../../execute/interpreter.js';
import { changesBetween } from '../../trace/changes.js';
import { showChange } from '../../trace/print.js';
import { tell } from '../../trace/tell.js';
import { showJson } from '../../trace/text.js';
import { valueToJson } from '../../values/json.js';
import type { Term } from '../../values/terms/term.js';

export const showChoices = ({ choices }: Transition): string => choices.map(valueToJson).map(showJson).join(', ');

export const showMove = ({ program }: Interpreter, transition: Transition): string =>
  `${program.actions[transition.action].name} ${showChoices(transition)}`.trimEnd();

/** What a step leaves behind, in one line. */
export function showEffect(interpreter: Interpreter, from: Term, { state, events }: Transition): string {
  const { told } = tell(interpreter.program.spec, events);
  if (told?.length) return told.join('; ');
  const changes = changesBetween(interpreter, from, state).slice(0, 8);
  const shown = changes.map((change) => {
    const whole = showChange(change);
    const old = change.before === undefined ? '' : `${showJson(change.before)} `;
    return `${change.field} ${whole.startsWith(old) ? whole.slice(old.length) : whole}`;
  });
  return shown.join(', ') || 'no change';
}
