// What every picture format shows: boxes and arrows with their lines of text.

import { UserError } from '../../support/errors.js';
import { isObject } from '../../support/validate.js';
import { showStep } from '../../trace/print.js';
import { counted, grouped, showJson, tagOf } from '../../trace/text.js';
import type { Json } from '../../values/json.js';
import { visible } from '../markup.js';
import type { Graph, GraphEdge, GraphNode } from './types.js';

const MOST_NODE_LINES = 24;
const MOST_ARROW_LINES = 5;
const LONGEST_LINE = 240;
const ARROWS_PER_NODE = 4;

export interface Box extends Pick<GraphNode, 'id' | 'initial' | 'terminal' | 'cut'> {
  lines: string[];
  violating: boolean;
}

export interface Arrow extends Pick<GraphEdge, 'from' | 'to'> {
  lines: string[];
  violating: boolean;
}

export interface Picture {
  caption: string;
  boxes: Box[];
  arrows: Arrow[];
}

function fitted(lines: string[], most: number): string[] {
  const kept = lines.length > most ? [...lines.slice(0, most - 1), `… ${lines.length - most + 1} more`] : lines;
  return kept.map((line) => visible(line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line));
}

function fieldLines({ state, invariants = {} }: GraphNode): string[] {
  const line = ([name, value]: [string, unknown]): string => `${name} = ${showJson(value as Json)}`;
  const own = isObject(state) && !tagOf(state) ? Object.entries(state).map(line) : [showJson(state)];
  return [...own, ...Object.entries(invariants).map(line)];
}

/** Between groups, `send(0)` and `send(1)` are one line. */
function actionLines(edges: GraphEdge[]): string[] {
  const families = new Map<string, string[]>();
  for (const { action } of edges) {
    const family = action.replace(/\(.*\)$/s, '(…)');
    families.set(family, [...(families.get(family) ?? []), action]);
  }
  return [...families].map(([family, actions]) => (actions.length > 1 ? family : actions[0]));
}

export function arrowsOf({ edges, groupBy }: Pick<Graph, 'edges' | 'groupBy'>): Arrow[] {
  const isGrouped = groupBy.length > 0;
  const bundles = new Map<string, GraphEdge[]>();
  for (const edge of edges) {
    // Nearly every action can stay within a group, so those arrows would say nothing.
    if (isGrouped && edge.from === edge.to && edge.violates.length === 0) continue;
    const key = `${edge.from} ${edge.to} ${edge.violates.length > 0}`;
    if (!bundles.get(key)?.push(edge)) bundles.set(key, [edge]);
  }
  return [...bundles.values()].map((bundle) => {
    const [{ from, to, violates }] = bundle;
    const lines = isGrouped
      ? actionLines(bundle)
      : bundle.map(({ action, choices = [] }) => showStep({ action, choices }));
    return { from, to, lines: fitted(lines, MOST_ARROW_LINES), violating: violates.length > 0 };
  });
}

export function pictureOf(graph: Graph, maxNodes: number): Picture {
  const arrows = arrowsOf(graph);
  if (arrows.length > maxNodes * ARROWS_PER_NODE) {
    throw new UserError(
      `the graph has ${grouped(arrows.length)} arrows, which is too large to read: the limit is ${ARROWS_PER_NODE} times ` +
        '--max-nodes. Group states by a few fields with --group-by, draw a part with --max-depth, or raise --max-nodes',
    );
  }
  const isGrouped = graph.groupBy.length > 0;
  const all = graph.nodes.map(fieldLines);
  // A field that is the same everywhere would only take room.
  const constant = new Set(
    isGrouped || all.length < 2 ? [] : all[0].filter((line) => all.every((lines) => lines.includes(line))),
  );
  const boxes = graph.nodes.map(({ id, initial, terminal, cut, count, violates }) => {
    const fields = all[id].filter((line) => !constant.has(line));
    const notes = [...(isGrouped ? [counted(count, 'state')] : []), ...violates.map((name) => `✗ ${name}`)];
    const lines = [...fitted(fields, MOST_NODE_LINES), ...fitted(notes, MOST_NODE_LINES)];
    return { id, initial, terminal, cut, lines, violating: violates.length > 0 };
  });
  const size = `${counted(graph.states, 'state')}, ${counted(graph.transitions, 'transition')}`;
  const [caption] = fitted([`${graph.model}: ${size}${graph.incomplete ? `; ${graph.incomplete.message}` : ''}`], 1);
  return { caption, boxes, arrows };
}

export const COLOURS = {
  plain: { fill: '#f6f7fb', line: '#9aa1b5' },
  initial: { fill: '#e6e9ff', line: '#4a55d2' },
  violating: { fill: '#ffe9e9', line: '#c62a2f' },
  text: '#1c2030',
} as const;
