// The buttons that go somewhere: the enabled actions with their choices, and along the path.
import type { Transition } from '../../execute/interpreter.js';
import { violatedBy } from '../../report/marks.js';
import { classes, type Markup, markup } from '../../report/markup.js';
import { problem, warningList } from '../../report/parts/basics.js';
import { counted } from '../../trace/text.js';
import { formatMoves, formatPlace } from '../browser/place.js';
import type { Journey, Navigator } from '../navigator.js';
import { showChoices, showDifferences, showEffects, summarize } from './describe.js';

const MOST_BUTTONS = 500;
const DIGITS = 9;

function drawStarts(navigator: Navigator, { place, states }: Journey): Markup | false {
  const { interpreter } = navigator;
  if (place.at > 0 || interpreter.starts.length < 2) return false;
  const buttons = interpreter.starts.slice(0, MOST_BUTTONS).map(({ state }, initial) => {
    const isCurrent = initial === place.initial;
    return markup`<button class="move ${isCurrent && 'planned'}" data-key="start ${initial}"
      data-place="${formatPlace(navigator.startOf(initial))}"><b>${initial}</b>
      <small>${isCurrent ? 'this one' : summarize(showDifferences(interpreter, states[0], state))}</small></button>`;
  });
  return markup`<h3>Start from another initial state</h3>${buttons}`;
}

export function drawMoves(navigator: Navigator, journey: Journey): Markup {
  const { interpreter } = navigator;
  const { actions } = interpreter.program;
  const { at } = journey.place;
  const state = journey.states[at];
  const byProcess = new Map<string, Transition[]>();
  const all = navigator.successors(state);
  for (const transition of all.slice(0, MOST_BUTTONS)) {
    const { process = '' } = actions[transition.action];
    if (!byProcess.get(process)?.push(transition)) byProcess.set(process, [transition]);
  }

  let number = 0;
  const drawMove = (transition: Transition): Markup => {
    const moves = formatMoves([navigator.moveOf(transition)]);
    const violated = violatedBy(interpreter, [
      ...transition.reports,
      ...navigator.violationsIn(transition.state).items,
    ]);
    const effect = violated.length > 0 ? `✗ ${violated.join(', ')}` : showEffects(interpreter, state, transition);
    const kinds = classes({ planned: transition === journey.walk.transitions[at], bad: violated.length > 0 });
    const key = ++number <= DIGITS && number;
    return markup`<button class="move ${kinds}" data-at="${at}" data-moves="${moves}" data-key="${moves}"
      ${key && markup`aria-keyshortcuts="${key}"`}><kbd aria-hidden="true">${key}</kbd><b>${actions[transition.action].name}
      <span>${showChoices(transition)}</span></b><small>${effect}</small></button>`;
  };
  const groups = [...byProcess].map(
    ([process, transitions]) =>
      markup`${(process !== '' || byProcess.size > 1) && markup`<h3>${process || 'other'}</h3>`}${transitions.map(drawMove)}`,
  );

  const outcomes = actions.map((_, action) => navigator.branches(state, action));
  const errors = [...outcomes, navigator.violationsIn(state)].flatMap(({ error }) => error ?? []);
  const distinct = new Map(errors.map((error) => [error.message, error]));
  const disabled = actions.filter((_, action) => outcomes[action].items.length === 0 && !outcomes[action].error);
  const folded = markup`<details class="disabled"><summary data-key="disabled">${counted(disabled.length, 'disabled action')}</summary>
    ${disabled.map(({ name }) => markup`<code>${name}</code> `)}</details>`;
  const cut = warningList(
    navigator.isCut(state) ? ['Outside the constraint: the search takes none of these steps.'] : [],
  );
  return markup`${cut}${[...distinct.values()].map(problem)}${groups}
    ${all.length > MOST_BUTTONS && markup`<p class="remark">… and ${all.length - MOST_BUTTONS} more</p>`}
    ${navigator.isTerminal(state) && markup`<p class="remark">A terminal state: no action is enabled.</p>`}
    ${disabled.length > 0 && folded}${drawStarts(navigator, journey)}`;
}

/** At the end of a loop, forward goes round again. */
export function drawNavigation({ place: { at, moves } }: Journey, loop = moves.length): Markup {
  const button = (label: string, key: string, glyph: string, to: number): Markup =>
    markup`<button data-at="${to}" data-key="${label}" aria-label="${label}" title="${label} (${key})"
      aria-keyshortcuts="${key}" ${(to === at || to < 0 || to > moves.length) && markup`disabled`}>${glyph}</button>`;
  return markup`${button('Start', 'Home', '⇤', 0)}${button('Back', 'ArrowLeft', '←', at - 1)}
    <output>step ${at} of ${moves.length}</output>
    ${button('Forward', 'ArrowRight', '→', (at === moves.length ? loop : at) + 1)}${button('End', 'End', '⇥', moves.length)}`;
}
