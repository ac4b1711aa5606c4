import type { Transition } from '../../execute/interpreter.js';
import { violatedBy } from '../../report/marks.js';
import { classes, type Markup, markup } from '../../report/markup.js';
import { formatMoves } from '../browser/place.js';
import type { Journey } from '../navigator.js';
import { showEffect, showMove } from './describe.js';
import { rowsOf } from './layout.js';
import type { Edge, Neighbourhood, Node } from './neighbourhood.js';

const CARD = { width: 152, height: 37 };
const PITCH = { x: 194, y: 43 };
const MARGIN = { x: 20, y: 8 };

type Point = { x: number; y: number };

/** From a card's side to another's: forwards, backwards, or round the right of one column. */
function curve(from: Point, to: Point): string {
  const [y1, y2] = [from.y + CARD.height / 2, to.y + CARD.height / 2];
  if (to.x === from.x) {
    const x = from.x + CARD.width;
    return `M${x} ${y1 + 12}C${x + 40} ${y1 + 12} ${x + 40} ${y2 - 12} ${x} ${y2 - 12}`;
  }
  const [x1, x2, drop] = to.x > from.x ? [from.x + CARD.width, to.x, 0] : [from.x, to.x + CARD.width, 13];
  return `M${x1} ${y1 + drop}C${(x1 + x2) / 2} ${y1 + drop} ${(x1 + x2) / 2} ${y2 + drop} ${x2} ${y2 + drop}`;
}

export function drawGraph({ navigator, nodes, edges, current }: Neighbourhood, journey: Journey): Markup {
  const { interpreter } = navigator;
  const rows = rowsOf([...nodes.values()]);
  const top = Math.min(...rows.values());
  const pointOf = (node: Node): Point => ({
    x: MARGIN.x + node.column * PITCH.x,
    y: MARGIN.y + Math.round(((rows.get(node) ?? 0) - top) * PITCH.y),
  });
  const onPath = new Set<Transition>(journey.walk.transitions);
  const allEdges = [...edges.values()];

  const drawEdge = ({ from, to, transition }: Edge): Markup => {
    const kinds = { taken: onPath.has(transition), back: to.column <= from.column, bad: transition.reports.length > 0 };
    return markup`<path class="edge ${classes(kinds)}" data-from="${from.id}" data-to="${to.id}" marker-end="url(#head)"
      d="${curve(pointOf(from), pointOf(to))}"><title>${showMove(interpreter, transition)}</title></path>`;
  };

  const drawNode = (node: Node): Markup => {
    const { id, state, parent, via, route, hidden } = node;
    const arriving = allEdges.filter(({ to }) => to === node);
    const start = interpreter.starts.find((each) => each.state === state);
    const violated = violatedBy(interpreter, [
      ...(start?.reports ?? []),
      ...arriving.flatMap(({ transition }) => transition.reports),
      ...navigator.violationsIn(state).items,
    ]);
    const terminal = navigator.isTerminal(state);
    const title = via ? showMove(interpreter, via) : start ? 'initial state' : '… earlier steps';
    const effect = parent && via ? showEffect(interpreter, parent.state, via) : '';
    const notes = [violated.length > 0 && `violates ${violated.join(', ')}`, terminal && 'terminal', effect];
    const note = notes.filter(Boolean).join(' · ');
    const kinds = { current: node === current, taken: route.more.length === 0, bad: violated.length > 0, terminal };
    const isOpen = hidden === 0;
    const toggle = markup`<button class="toggle" data-toggle="${id}" data-key="toggle ${id}" aria-expanded="${String(isOpen)}"
      aria-label="${isOpen ? 'Hide' : 'Show'} what follows ${title}">${isOpen ? '−' : `+${hidden ?? ''}`}</button>`;
    const loops = arriving.some(({ from }) => from === node);
    const moves = formatMoves(route.more.map((transition) => navigator.moveOf(transition)));
    const { x, y } = pointOf(node);
    return markup`<div class="node ${classes(kinds)}" data-state="${id}"
      style="left:${x}px;top:${y}px;width:${CARD.width}px;height:${CARD.height}px">
      <button class="card" data-at="${route.at}" data-moves="${moves}" data-key="node ${id}" title="${title}&#10;${note}">
      <b>${violated.length > 0 && '✗ '}${title}${loops && markup` <i title="some step changes nothing">↺</i>`}</b>
      <small>${note}</small></button>${!terminal && toggle}</div>`;
  };

  const points = [...nodes.values()].map(pointOf);
  const width = Math.max(...points.map(({ x }) => x)) + CARD.width + 2 * MARGIN.x;
  const height = Math.max(...points.map(({ y }) => y)) + CARD.height + MARGIN.y;
  // Of the edges between two states one is enough, and the path's is painted last.
  const ordered = allEdges.toSorted((left, right) => +onPath.has(left.transition) - +onPath.has(right.transition));
  const distinct = new Map(ordered.map((edge) => [`${edge.from.id} ${edge.to.id}`, edge]));
  return markup`<div class="canvas" style="width:${width}px;height:${height}px">
    <svg width="${width}" height="${height}" aria-hidden="true">
    <marker id="head" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" markerUnits="userSpaceOnUse"
      orient="auto"><path d="M0 0 8 4 0 8z" fill="context-stroke"/></marker>
    ${[...distinct.values()].filter(({ from, to }) => from !== to).map(drawEdge)}</svg>
    ${[...nodes.values()].map(drawNode)}</div>`;
}
