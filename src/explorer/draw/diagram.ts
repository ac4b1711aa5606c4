// Boxes of HTML, with labelled arrows between them.
import type { Arrow } from '../../report/graph/picture.js';
import { type Markup, markup } from '../../report/markup.js';
import { type Cell, layOut, type Size } from './layout.js';

/** Of one character in the style sheet's monospaced fonts, in pixels. */
const TEXT = { width: 7, height: 15 };
const LABEL = { width: 6.4, height: 13 };
const PADDING = { width: 30, height: 16 };
const GAP = { width: 22, height: 12 };
const LONGEST_LINE = 60;
const MOST_BETWEEN_PORTS = 12;

export interface Shape extends Size {
  content: Markup;
}

const longest = (lines: readonly string[]): number => Math.max(1, ...lines.map(({ length }) => length));

/** The size of a box around these lines, the longest of which wrap. */
export function sizeOf(lines: readonly string[]): Size {
  const columns = Math.min(LONGEST_LINE, longest(lines));
  const rows = lines.reduce((total, { length }) => total + Math.ceil(length / columns), 0);
  return { width: columns * TEXT.width + PADDING.width, height: rows * TEXT.height + PADDING.height };
}

/** The height at which an arrow meets a box: in the order of those that share the side, so that they do not cross. */
function portOf({ sides, y, height }: Cell, side: 0 | 1, neighbour: Cell): number {
  const all = sides[side].toSorted((left, right) => left.y - right.y);
  const pitch = Math.min(MOST_BETWEEN_PORTS, (height - 10) / all.length);
  return Math.round(y + (all.indexOf(neighbour) - (all.length - 1) / 2) * pitch);
}

/** It runs straight through each column, and bends in the gaps. */
function drawArrow({ lines, violating }: Arrow, route: Cell[], widths: number[], isBackward: boolean): Markup {
  const last = route.length - 1;
  const points = route.flatMap((cell, index) => {
    const { x, column, width } = cell;
    const y = index === 0 ? portOf(cell, 1, route[1]) : index === last ? portOf(cell, 0, route[last - 1]) : cell.y;
    const half = widths[column] / 2;
    return [index === 0 ? width / 2 : -half, index === last ? -width / 2 : half].map((offset) => [x + offset, y]);
  });
  if (isBackward) points.reverse();
  const parts = points.map(([x, y], index) => {
    if (index === 0 || index % 2 === 1)
      return x === points[index - 1]?.[0] ? '' : `${index === 0 ? 'M' : 'L'}${x} ${y}`;
    const [fromX, fromY] = points[index - 1];
    return `C${(fromX + x) / 2} ${fromY} ${(fromX + x) / 2} ${y} ${x} ${y}`;
  });
  const { x, y } = route[1];
  return markup`<svg aria-hidden="true"><path class="edge ${violating && 'bad'}" d="${parts.join('')}" marker-end="url(#head)"/></svg>
    ${lines.length > 0 && markup`<p class="label" style="left:${x}px;top:${y}px">${lines.map((line) => markup`${line}<br>`)}</p>`}`;
}

/** Arrows name shapes by their indices. One from a shape to itself is left out. */
export function diagram(shapes: readonly Shape[], given: readonly Arrow[]): Shape {
  const arrows = given.filter(({ from, to }) => from !== to);
  const links = arrows.map(({ from, to, lines }) => {
    return { from, to, label: { width: Math.ceil(longest(lines) * LABEL.width), height: lines.length * LABEL.height } };
  });
  const { boxes, routes, widths, width, height } = layOut(shapes, links, GAP);
  const placed = boxes.map((box, index) => {
    const corner = `left:${box.x - box.width / 2}px;top:${box.y - box.height / 2}px`;
    return markup`<div style="${corner};width:${box.width}px;height:${box.height}px">${shapes[index].content}</div>`;
  });
  const drawn = arrows.map((arrow, index) =>
    drawArrow(arrow, routes[index], widths, routes[index][0] !== boxes[arrow.from]),
  );
  const content = markup`<div class="diagram" style="width:${width}px;height:${height}px">${drawn}${placed}</div>`;
  return { width, height, content };
}
