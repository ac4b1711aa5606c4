// Each state node is a box around the diagram of its children.
import type { Unreached } from '../../model/chart-parts.js';
import type { Arrow } from '../../report/graph/picture.js';
import { classes, type Markup, markup } from '../../report/markup.js';
import type { Statechart, StateOutline } from '../../xstate/statecharts.js';
import { diagram, type Shape, sizeOf } from './diagram.js';

const INSET = { width: 28, height: 10 };

/** The keys that lead from a node to each node within it, by id. */
function pathsIn({ id, children }: StateOutline): Map<string, string[]> {
  const inner = children.flatMap((child) => [...pathsIn(child)].map(([each, path]) => [each, [child.key, ...path]]));
  return new Map([[id, []], ...inner] as [string, string[]][]);
}

const within = (node: StateOutline): StateOutline[] => [node, ...node.children.flatMap(within)];

/** A transition between two children, or nodes inside them, is an arrow between those children. */
function arrowsAmong(node: StateOutline, children: StateOutline[]): Arrow[] {
  const paths = pathsIn(node);
  const arrows = new Map<string, Arrow>();
  for (const [from, child] of children.entries()) {
    for (const { id, transitions } of within(child)) {
      for (const [label, target] of transitions.flatMap((each) => each.targets.map((to) => [each.label, to]))) {
        const [, ...source] = paths.get(id) ?? [];
        const [key, ...inner] = paths.get(target) ?? [];
        const to = children.findIndex((other) => other.key === key);
        if (to < 0 || to === from) continue;
        const arrow = arrows.get(`${from} ${to}`) ?? { from, to, lines: [], violating: false };
        const [start, end] = [source.length > 0 && `${source.join('.')}:`, inner.length > 0 && `→ ${inner.join('.')}`];
        arrow.lines.push([start, label, end].filter(Boolean).join(' '));
        arrows.set(`${from} ${to}`, arrow);
      }
    }
  }
  return [...arrows.values()];
}

/** The transitions that no arrow shows: those that stay in the node, or lead to one around it. */
function notesOn(node: StateOutline, ancestors: readonly StateOutline[]): string[] {
  const paths = pathsIn(node);
  return node.transitions.flatMap(({ label, targets }) => {
    if (targets.length === 0) return label;
    return targets.flatMap((target) => {
      const name = paths.get(target)?.join('.') ?? ancestors.find(({ id }) => id === target)?.key;
      return name === undefined ? [] : `${label} ${name ? `→ ${name}` : '↺'}`;
    });
  });
}

function shapeOf(node: StateOutline, ancestors: StateOutline[], active: string[], unreached: string[]): Shape {
  const { id, key, type, isInitial } = node;
  // The user may have walked beyond the constraint.
  const isUnreached = unreached.includes(id) && !active.includes(id);
  const title = `${isInitial ? '▸ ' : ''}${key}${type === 'history' ? ' (history)' : ''}`;
  const notes = [...(isUnreached ? ['never reached'] : []), ...notesOn(node, ancestors)];
  const children = node.children.toSorted((left, right) => +right.isInitial - +left.isInitial);
  const shapes = children.map((child) => shapeOf(child, [...ancestors, node], active, unreached));
  const inner = shapes.length > 0 ? diagram(shapes, arrowsAmong(node, children)) : undefined;
  const kinds = classes({
    parent: inner,
    region: ancestors.at(-1)?.type === 'parallel',
    final: type === 'final',
    active: active.includes(id),
    current: active.includes(id) && !inner,
    unreached: isUnreached,
  });
  const content = markup`<div class="state ${kinds}" data-id="${id}" aria-current="${String(active.includes(id))}">
    <b>${title}</b>${notes.map((note) => markup`<small>${note}</small>`)}${inner?.content}</div>`;
  const { width, height } = sizeOf([title, ...notes]);
  if (!inner) return { width, height, content };
  return { width: Math.max(width, inner.width + INSET.width), height: height + inner.height + INSET.height, content };
}

export function drawStatecharts(charts: readonly Statechart[], unreached: readonly Unreached[] = []): Markup {
  const drawn = charts.map((chart) => {
    const { address, listedAs, status, root, active } = chart;
    const { states = [] } = unreached.find((each) => each.address === listedAs) ?? {};
    const { content } = diagram([shapeOf(root, [], active, states)], []);
    return markup`${(charts.length > 1 || status !== 'active') && markup`<h3>${address}: ${status}</h3>`}${content}`;
  });
  return markup`<div class="canvas">${drawn}</div>`;
}
