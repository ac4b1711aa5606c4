import { printable } from '../trace/text.js';

/** HTML or XML that is safe to write as it stands. Any other value in a template is escaped. */
export class Markup {
  constructor(readonly text: string) {}
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

/** One line that XML can hold: controls, lone surrogates and non-characters are spelt out. */
export const visible = (text: string): string =>
  printable(text).replace(/[\p{Cs}\ufffe\uffff]/gu, (found) => `\\u${found.charCodeAt(0).toString(16)}`);

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (Array.isArray(content)) return content.map(render).join('');
  if (content === false || content === undefined) return '';
  return visible(String(content)).replace(/[&<>"']/g, (found) => ENTITIES[found]);
}

/** Values may stand between tags, or inside an attribute's quotes. */
export function markup(strings: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(strings.reduce((text, next, index) => text + render(values[index - 1]) + next));
}

/** Text that keeps its line breaks, for a `<pre>`. */
export const lines = (text: string): Markup => new Markup(text.split(/\r?\n/).map(render).join('\n'));

/** The names whose condition holds, for a `class` attribute. */
export const classes = (conditions: Record<string, unknown>): string =>
  Object.keys(conditions)
    .filter((name) => conditions[name])
    .join(' ');
