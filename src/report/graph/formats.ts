import { requirePeers } from '../../support/optional.js';
import { jsonByLines } from '../../trace/file.js';
import { grouped } from '../../trace/text.js';
import { dotText } from './dot.js';
import { MERMAID_LIMITS, mermaidText } from './mermaid.js';
import { type Picture, pictureOf } from './picture.js';
import type { Graph } from './types.js';

export const FORMATS = ['dot', 'mermaid', 'json', 'svg'] as const;
export type Format = (typeof FORMATS)[number];

const EXTENSIONS: Record<Format, RegExp> = {
  dot: /\.(dot|gv)$/i,
  mermaid: /\.(mmd|mermaid)$/i,
  json: /\.json$/i,
  svg: /\.svg$/i,
};
/** Past this many arrows, Graphviz's search for the tidiest layout takes minutes, so it is cut short. */
const MOST_ARROWS_TO_POLISH = 200;

export const formatOfFile = (path: string): Format | undefined => FORMATS.find((name) => EXTENSIONS[name].test(path));

/** JSON is read by programs, so it may be far larger than a picture. */
export const defaultMaxNodes = (format: Format): number => (format === 'json' ? 100_000 : 500);

async function svgText(picture: Picture): Promise<string> {
  requirePeers('drawing an SVG picture', '@viz-js/viz');
  const viz = await (await import('@viz-js/viz')).instance();
  const hurried = { nslimit: 1, nslimit1: 1, mclimit: 0.2, splines: 'line' };
  const graphAttributes = picture.arrows.length > MOST_ARROWS_TO_POLISH ? hurried : {};
  return viz.renderString(dotText(picture), { format: 'svg', graphAttributes }).trimEnd();
}

export async function graphText(graph: Graph, format: Format, maxNodes: number, warnings: string[]): Promise<string> {
  if (format === 'json') {
    const { edges, ...head } = graph;
    return jsonByLines(head, 'edges', edges).trimEnd();
  }
  const picture = pictureOf(graph, maxNodes);
  if (format !== 'mermaid') return format === 'svg' ? svgText(picture) : dotText(picture);
  const text = mermaidText(picture);
  const { arrows, characters } = MERMAID_LIMITS;
  if (picture.arrows.length > arrows || text.length > characters) {
    warnings.push(
      `by default Mermaid draws at most ${arrows} arrows and ${grouped(characters)} characters: try --group-by`,
    );
  }
  return text;
}
