import { Field, splitFields } from '../../report/graph/fields.js';
import { type Content, type Markup, markup } from '../../report/markup.js';
import { sequenceDiagram } from '../../report/parts/sequence.js';
import { UserError } from '../../support/errors.js';
import { changesBetween } from '../../trace/changes.js';
import { canonical } from '../../trace/describes.js';
import { narrate } from '../../trace/narrate.js';
import { thaw } from '../../values/copy.js';
import { fieldName, fieldSuffix } from '../../values/field-names.js';
import { termToJson } from '../../values/json.js';
import type { Term } from '../../values/terms/term.js';
import { statechartsIn } from '../../xstate/statecharts.js';
import { formatPlace, parsePlace } from '../browser/place.js';
import type { View } from '../browser/protocol.js';
import { type Judgement, judge, type Recorded } from '../judge.js';
import type { Question } from '../messages.js';
import type { Journey, Navigator } from '../navigator.js';
import { drawGraph, type Marks } from './graph.js';
import { drawMoves, drawNavigation } from './moves.js';
import { drawComparison, drawState } from './state.js';
import { drawStatecharts } from './statechart.js';

const MOST_PINS = 8;
const MOST_SUGGESTIONS = 100;

const warning = (text: string): Markup => markup`<p class="notice warn">${text}</p>`;

/** A mistake in what the user typed costs only the panel that it was typed for. */
function orMistake<Value>(make: () => Value): { value?: Value; mistake?: string } {
  try {
    return { value: make() };
  } catch (error) {
    if (error instanceof UserError) return { mistake: error.message };
    throw error;
  }
}

function fieldsOf({ interpreter }: Navigator, list: string): Field[] {
  return [...new Set(splitFields(list))].map((name) => new Field(name, interpreter.store));
}

function drawNearby(navigator: Navigator, journey: Journey, question: Question, marks: Omit<Marks, 'pins'>) {
  const { value: pins = [], mistake } = orMistake(() => fieldsOf(navigator, question.pins));
  const nearby = drawGraph(navigator, journey, question, { ...marks, pins: pins.slice(0, MOST_PINS) });
  const unseen = pins.slice(0, MOST_PINS).map((pin) => orMistake(() => pin.refuseIfUnseen()).mistake);
  const mistakes = [mistake, pins.length > MOST_PINS && `cards show ${MOST_PINS} fields at most`, ...unseen];
  const texts = mistakes.flatMap((text) => (text ? text.replace('no state', 'no state in the picture') : []));
  return { nearby, mistakes: texts.map(warning) };
}

function drawCharts({ interpreter: { program, store } }: Navigator, state: Term, { unreached }: Question): Markup {
  return drawStatecharts(statechartsIn(program.states[0], thaw(store, state)[0]), unreached);
}

function drawTrace(navigator: Navigator, journey: Journey, whole: Judgement['violation']): Markup {
  const { place, walk } = journey;
  return sequenceDiagram({
    ...narrate(navigator.interpreter, walk),
    at: place.at,
    loop: whole?.loop,
    divergence: whole?.departure,
    violationsAt: (steps) => [
      ...navigator.violationsAt(journey, steps),
      ...(whole && steps === place.moves.length ? [whole] : []),
    ],
    causeOf: (index) => navigator.causeOf(journey, index),
  });
}

function compare(navigator: Navigator, state: Term, text?: string): { compared?: Term; comparison?: Markup } {
  if (text === undefined) return {};
  const { place, states, obstacle } = navigator.follow(parsePlace(text));
  if (obstacle) return { comparison: warning(`The marked state's path does not fit the model: ${obstacle}`) };
  const compared = states[place.at];
  const link = markup`<button data-place="${text}" data-key="marked" title="Go to it, at step ${place.at}">marked</button>`;
  return { compared, comparison: drawComparison(changesBetween(navigator.interpreter, compared, state), link) };
}

function groupOf(navigator: Navigator, model: Term, list: string): string | undefined {
  const values = orMistake(() => fieldsOf(navigator, list).map((field) => [field.name, termToJson(field.read(model))]));
  return values.value && canonical(Object.fromEntries(values.value));
}

/** Everything on the page that depends on the place. */
export function drawView(navigator: Navigator, question: Question, recorded?: Recorded): View {
  const { interpreter } = navigator;
  const journey = navigator.follow(parsePlace(question.place));
  const { place, states, obstacle } = journey;
  const judgement = judge(navigator, journey, recorded);
  const loop = judgement?.violation?.loop;
  const [now, old] = [place.at, Math.max(0, place.at - 1)].map((at) => interpreter.pictureOf(states[at]));
  const [model] = now.items;
  const { compared, comparison } = compare(navigator, states[place.at], question.compare);
  const names = model.keys.slice(0, MOST_SUGGESTIONS).filter(({ kind }) => kind === 'primitive');
  const panels: Record<string, Content> = {
    notice: obstacle && warning(`This path does not fit the model as it is now: ${obstacle}`),
    navigation: drawNavigation(journey, loop),
    moves: drawMoves(navigator, journey),
    state: [comparison, drawState(now, old, interpreter.paths, splitFields(question.pins))],
    fields: names.map(({ value }) => markup`<option value="${fieldName(fieldSuffix(value))}"></option>`),
    showing: judgement && markup`<span class="${judgement.tone}">${judgement.summary}</span>`,
    trace: drawTrace(navigator, journey, judgement?.violation),
    mistakes: '',
    ...(question.mode === 'nearby' && drawNearby(navigator, journey, question, { loop, compared })),
    ...(question.mode === 'chart' && { chart: drawCharts(navigator, states[place.at], question) }),
  };
  return {
    place: formatPlace(place),
    fits: obstacle === undefined,
    group: groupOf(navigator, model, question.groupBy),
    panels: Object.fromEntries(Object.entries(panels).map(([id, content]) => [id, markup`${content}`.text])),
  };
}
