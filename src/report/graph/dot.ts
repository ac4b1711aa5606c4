import { type Arrow, type Box, COLOURS, type Picture } from './picture.js';

/** Graphviz reads both backslash escapes and HTML entities in a label. */
const escaped = (text: string): string => text.replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;');

const label = (lines: string[]): string => `label="${lines.map((line) => `${escaped(line)}\\l`).join('')}"`;

function boxLine({ id, lines, initial, terminal, cut, violating }: Box): string {
  const colours = violating ? COLOURS.violating : initial && COLOURS.initial;
  const attributes = [
    label(lines),
    colours && `color="${colours.line}", fillcolor="${colours.fill}"`,
    initial && 'penwidth=2',
    terminal && 'peripheries=2',
    cut && 'style="rounded,filled,dashed"',
  ];
  return `  s${id} [${attributes.filter(Boolean).join(', ')}];`;
}

function arrowLine({ from, to, lines, violating }: Arrow): string {
  const { line } = COLOURS.violating;
  const marked = violating ? `, color="${line}", fontcolor="${line}", penwidth=2` : '';
  return `  s${from} -> s${to} [${label(lines.map((text) => ` ${text} `))}${marked}];`;
}

export function dotText({ caption, boxes, arrows }: Picture): string {
  const { plain, text } = COLOURS;
  const font = `fontname="Courier", fontcolor="${text}"`;
  return [
    'digraph states {',
    `  graph [label="${escaped(caption)}", labelloc=t, fontname="Helvetica", fontcolor="${text}", pad=0.2];`,
    `  node [shape=box, style="rounded,filled", color="${plain.line}", fillcolor="${plain.fill}", ${font}, fontsize=10];`,
    `  edge [color="${plain.line}", arrowsize=0.7, ${font}, fontsize=9];`,
    ...boxes.map(boxLine),
    ...arrows.map(arrowLine),
    '}',
  ].join('\n');
}
