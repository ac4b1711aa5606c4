import { type Box, COLOURS, type Picture } from './picture.js';

/** What Mermaid draws without being configured for more. */
export const MERMAID_LIMITS = { arrows: 500, characters: 50_000 };

/** Even between quotes, Mermaid looks for HTML, Markdown, maths, icons and directives. Its entity codes are inert. */
const escaped = (text: string): string =>
  text.replace(/[^\p{L}\p{N} ,.=(){}…✗/-]|^[ -]|(?<=^\d+)[.)]/gu, (found) => `#${found.codePointAt(0)};`);

const label = (lines: string[]): string => `"${lines.map(escaped).join('<br/>') || ' '}"`;

export function mermaidText({ caption, boxes, arrows }: Picture): string {
  const { initial, violating, text } = COLOURS;
  const marked = (name: keyof Box, style: string): string[] => {
    const ids = boxes.filter((box) => box[name]).map(({ id }) => `s${id}`);
    return ids.length > 0 ? [`  classDef ${name} ${style}`, `  class ${ids.join(',')} ${name}`] : [];
  };
  const red = arrows.flatMap((arrow, index) => (arrow.violating ? [index] : []));
  return [
    'flowchart TD',
    `  %% ${escaped(caption)}`,
    ...boxes.map(({ id, lines, terminal }) => `  s${id}${terminal ? `[[${label(lines)}]]` : `(${label(lines)})`}`),
    ...arrows.map(({ from, to, lines }) => `  s${from} -->|${label(lines)}| s${to}`),
    ...marked('initial', `fill:${initial.fill},stroke:${initial.line},stroke-width:2px,color:${text}`),
    ...marked('violating', `fill:${violating.fill},stroke:${violating.line},color:${text}`),
    ...marked('cut', 'stroke-dasharray:4 3'),
    ...(red.length > 0 ? [`  linkStyle ${red.join(',')} stroke:${violating.line},stroke-width:2px`] : []),
  ].join('\n');
}
