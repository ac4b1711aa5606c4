import type { Transition } from '../../execute/interpreter.js';
import type { Field } from '../../report/graph/fields.js';
import { violatedBy } from '../../report/marks.js';
import { classes, type Markup, markup } from '../../report/markup.js';
import type { Term } from '../../values/terms/term.js';
import { formatMoves } from '../browser/place.js';
import type { PageRequest } from '../browser/protocol.js';
import type { Journey, Navigator } from '../navigator.js';
import { type Card, cardsOf, effectsOn, titleOf, USUAL_LINES } from './cards.js';
import { showMove, summarize } from './describe.js';
import { rowsOf } from './layout.js';
import { type Edge, Neighbourhood, type Node } from './neighbourhood.js';

const CARD = { width: 198, title: 22, line: 13 };
const GAP = { x: 34, y: 6 };
const MARGIN = { x: 16, y: 8 };
const TOOLTIP_LENGTH = 400;
const ROWS = { least: 4, most: 12 };

type Point = { x: number; y: number };

export interface Marks {
  pins: Field[];
  /** The number of steps before those that repeat for ever. */
  loop?: number;
  /** The state that the current one is compared with. */
  compared?: Term;
}

/** From the middle of a card's side to another's: forwards, backwards, or round the right of one column. */
function curve(from: Point, to: Point): string {
  if (to.x === from.x) {
    const [x, y1, y2] = [from.x + CARD.width, from.y + 14, to.y - 14];
    return `M${x} ${y1}C${x + 36} ${y1 + 8} ${x + 36} ${y2 - 8} ${x} ${y2}`;
  }
  const [x1, x2, drop] = to.x > from.x ? [from.x + CARD.width, to.x, 0] : [from.x, to.x + CARD.width, 15];
  const [y1, y2] = [from.y + drop, to.y + drop];
  return `M${x1} ${y1}C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}`;
}

/** The step that closes a loop passes under all the cards, where none can hide it. */
const underpass = (from: Point, to: Point, reach: number, floor: number): string =>
  `M${from.x + 30} ${from.y + reach}V${floor - 10}q0 10 -10 10H${to.x + CARD.width - 20}q-10 0 -10 -10V${to.y + reach}`;

export function drawGraph(navigator: Navigator, journey: Journey, request: PageRequest, marks: Marks): Markup {
  const { interpreter } = navigator;
  const { pins, loop, compared } = marks;
  const height = CARD.title + CARD.line * (pins.length || USUAL_LINES);
  const room = Math.floor((request.height - 2 * MARGIN.y) / (height + GAP.y));
  const near = new Neighbourhood(navigator, journey, request, Math.min(Math.max(room, ROWS.least), ROWS.most));
  const [nodes, edges] = [[...near.nodes.values()], [...near.edges.values()]];
  const rows = rowsOf(nodes, near.rows);
  const top = Math.min(...rows.values());
  const pointOf = (node: Node): Point => ({
    x: MARGIN.x + node.column * (CARD.width + GAP.x),
    y: MARGIN.y + Math.round(((rows.get(node) ?? 0) - top) * (height + GAP.y) + height / 2),
  });
  const points = nodes.map(pointOf);
  const right = Math.max(...points.map(({ x }) => x)) + CARD.width + MARGIN.x;
  const floor = Math.max(...points.map(({ y }) => y)) + height / 2 + (loop === undefined ? 0 : 18);

  const onPath = new Set<Transition>(journey.walk.transitions);
  const inLoop = new Set<Transition | Term>(
    loop === undefined ? [] : [...journey.walk.transitions.slice(loop), ...journey.states.slice(loop)],
  );
  const violations = new Map(
    nodes.map((node) => {
      const arrivals = [
        ...interpreter.starts.filter(({ state }) => state === node.state),
        ...edges.flatMap(({ to, transition }) => (to === node ? transition : [])),
      ];
      const reports = [...arrivals.flatMap((each) => each.reports), ...navigator.violationsIn(node.state).items];
      const names = violatedBy(interpreter, reports);
      return [node, names.length > 0 ? `violates ${names.join(', ')}` : undefined];
    }),
  );
  const cards = cardsOf(interpreter, nodes, pins, (node) => violations.get(node));

  const drawEdge = ({ from, to, transition }: Edge): Markup => {
    const [looping, back] = [inLoop.has(transition), to.column <= from.column];
    const kinds = { taken: onPath.has(transition), back, looping, bad: transition.reports.length > 0 };
    const [start, end] = [pointOf(from), pointOf(to)];
    const shape = looping && to.column < from.column ? underpass(start, end, height / 2, floor) : curve(start, end);
    return markup`<path class="edge ${classes(kinds)}" data-from="${from.id}" data-to="${to.id}" marker-end="url(#head)"
      d="${shape}"><title>${showMove(interpreter, transition)}</title></path>`;
  };

  const drawNode = (node: Node): Markup => {
    const { id, state, route, hidden, via } = node;
    const { title, lines } = cards.get(node) as Card;
    const [bad, terminal, looping] = [violations.get(node), navigator.isTerminal(state), inLoop.has(state)];
    const name = titleOf(interpreter, node);
    const notes = [
      bad,
      terminal && 'terminal',
      looping && 'in the loop',
      via && summarize(effectsOn(interpreter, node), TOOLTIP_LENGTH),
    ];
    const [current, taken] = [node === near.current, route.more.length === 0];
    const kinds = classes({
      current,
      taken,
      bad,
      terminal,
      looping,
      cut: navigator.isCut(state),
      compared: state === compared,
    });
    const isOpen = hidden === 0;
    const glyph = isOpen ? '−' : `+${hidden ?? ''}`;
    const toggle = markup`<button class="toggle" data-toggle="${id}" data-key="toggle ${id}" aria-expanded="${String(isOpen)}"
      aria-label="${glyph} ${isOpen ? 'Hide' : 'Show'} what follows ${name}">${glyph}</button>`;
    const stays = edges.some(({ from, to }) => from === node && to === node);
    const moves = formatMoves(route.more.map((transition) => navigator.moveOf(transition)));
    const { x, y } = pointOf(node);
    return markup`<div class="node ${kinds}" data-state="${id}"
      style="left:${x}px;top:${y - height / 2}px;width:${CARD.width}px;height:${height}px">
      <button class="card" data-at="${route.at}" data-moves="${moves}" data-key="node ${id}" aria-current="${String(current)}"
        title="${name}&#10;${notes.filter(Boolean).join(' · ')}">
      <b>${bad && '✗ '}${title}${stays && markup` <i title="some step changes nothing">↺</i>`}</b>
      ${lines.map((line) => markup`<small>${line}</small>`)}</button>${!terminal && toggle}</div>`;
  };

  // Of the edges between two states one is enough, and the path's is painted last.
  const weight = ({ transition }: Edge): number => +onPath.has(transition) + +inLoop.has(transition);
  const ordered = edges.toSorted((left, right) => weight(left) - weight(right));
  const distinct = new Map(ordered.map((edge) => [`${edge.from.id} ${edge.to.id}`, edge]));
  const drawn = [...distinct.values()].filter(({ from, to, transition }) => from !== to || inLoop.has(transition));
  return markup`<div class="canvas" style="width:${right}px;height:${floor + MARGIN.y}px">
    <svg width="${right}" height="${floor + MARGIN.y}" aria-hidden="true">${drawn.map(drawEdge)}</svg>
    ${nodes.map(drawNode)}</div>`;
}
