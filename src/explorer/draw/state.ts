// A state as a tree, with what the last step changed marked.

import { type Content, classes, type Markup, markup } from '../../report/markup.js';
import { counted, showJson, showWhole } from '../../trace/text.js';
import type { Change } from '../../trace/types.js';
import { fieldName, fieldSuffix } from '../../values/field-names.js';
import { type Json, termToJson } from '../../values/json.js';
import type { Term } from '../../values/terms/term.js';

const MOST_ITEMS = 100;
const MOST_DIFFERENCES = 500;
const MOST_ROWS = 3000;
const MOST_LEVELS = 12;
const SHORT_TEXT = 28;
const SHORT_NEW_TEXT = 120;
const SMALL_STATE = 1200;

interface Entry {
  label: string;
  /** How it extends the name of its container, if a field can name it. */
  suffix?: string;
  now?: Term;
  old?: Term;
}

const show = (term: Term): string => showJson(termToJson(term));
const whole = (term: Term): string => showWhole(termToJson(term));
const isSet = ({ kind }: Term): boolean => /set$/i.test(kind);

function suffixOf(container: Term, key: Term | number): string | undefined {
  if (isSet(container)) return undefined;
  return typeof key === 'number' || key.kind === 'primitive'
    ? fieldSuffix(typeof key === 'number' ? key : key.value)
    : undefined;
}

/** The children of a value, each beside what it was. Those that are gone come last. */
function entriesOf(now: Term, old: Term | undefined): Entry[] {
  const keyed = (term?: Term) => new Map(term?.items.map((item, index) => [term.keys[index] ?? index, item]));
  const [has, had] = [keyed(now), keyed(old?.kind === now.kind ? old : undefined)];
  return [...new Set([...has.keys(), ...had.keys()])].map((key) => ({
    label: isSet(now) ? '•' : typeof key === 'number' ? String(key) : show(key),
    suffix: suffixOf(now, key),
    now: has.get(key),
    old: had.get(key),
  }));
}

/** `field` is missing where no field names the value, as in a set. */
interface Parent {
  path: readonly string[];
  field?: string;
}

class Tree {
  #rows = 0;

  /** A state that is not `small` starts folded, except where it changed. */
  constructor(
    readonly small: boolean,
    readonly pins: readonly string[],
  ) {}

  children(now: Term, old: Term | undefined, parent: Parent): Content {
    const all = entriesOf(now, old);
    const shown = all
      .filter((entry, index) => index < MOST_ITEMS || (old && entry.now !== entry.old))
      .slice(0, Math.max(0, MOST_ROWS - this.#rows));
    this.#rows += shown.length;
    const rest = all.length - shown.length;
    return [
      shown.map((entry) => this.entry(entry, parent)),
      rest > 0 && markup`<li>… ${counted(rest, 'more item')}</li>`,
    ];
  }

  entry({ label, suffix, now, old }: Entry, parent: Parent): Markup {
    const kinds = classes({ changed: now !== old });
    const name = markup`<var>${label}</var>`;
    const field = parent.field === undefined || suffix === undefined ? undefined : parent.field + suffix;
    const pin = field !== undefined && this.#pin(fieldName(field));
    const text = now && show(now);
    const isLeaf = !now?.items.length || parent.path.length >= MOST_LEVELS;
    if (!now || isLeaf || String(text).length <= (now === old ? SHORT_TEXT : old ? 0 : SHORT_NEW_TEXT)) {
      const was = old && now !== old && markup`<del>${show(old)}</del> `;
      const is = now && (now === old ? whole(now) : markup`<ins>${whole(now)}</ins>`);
      return markup`<li class="leaf ${kinds}">${pin}${name} <span>${was}${is}</span></li>`;
    }
    const path = [...parent.path, label];
    const isFlat = now.items.every(({ items }) => items.length === 0);
    const isOpen = now !== old || (this.small && (!isFlat || now.keys.length > 0) && path.length < 3);
    return markup`<li class="${kinds}">${pin}<details ${isOpen && markup`open`}>
      <summary data-key="${JSON.stringify(path)}">${name} <span>${text}</span></summary>
      <ul>${this.children(now, old, { path, field })}</ul></details></li>`;
  }

  #pin(field: string): Markup {
    return markup`<button class="pin" data-pin="${field}" data-key="pin ${field}" title="Show ${field} on the cards"
      aria-pressed="${String(this.pins.includes(field))}"></button>`;
  }
}

/** `paths` names the parts of a state: the model's, then each invariant's. */
export function drawState(now: Term, old: Term, paths: readonly string[], pins: readonly string[]): Markup {
  const tree = new Tree(JSON.stringify(termToJson(now)).length < SMALL_STATE, pins);
  const memories = paths.flatMap((label, part) => {
    const entry = { label, now: now.items[part], old: old.items[part] };
    const isAbsent = entry.now.kind === 'primitive' && entry.now.value === undefined;
    return part === 0 || isAbsent ? [] : tree.entry(entry, { path: [] });
  });
  return markup`<ul class="tree">${tree.children(now.items[0], old.items[0], { path: [], field: '' })}</ul>
    ${memories.length > 0 && markup`<h3>Kept by invariants</h3><ul class="tree">${memories}</ul>`}`;
}

/** The fields in which the current state differs from a marked one. `link` leads to that. */
export function drawComparison(changes: readonly Change[], link: Markup): Markup {
  if (changes.length === 0) {
    return markup`<p class="notice quiet">This is the marked state. Go to any other, to see how they differ.</p>`;
  }
  const cell = (value?: Json): Markup => markup`<td>${value === undefined ? '(none)' : showWhole(value)}</td>`;
  const rows = changes
    .slice(0, MOST_DIFFERENCES)
    .map(({ field, before, after }) => markup`<tr><th scope="row">${field}</th>${cell(before)}${cell(after)}</tr>`);
  const rest = changes.length - rows.length;
  return markup`<table class="differences"><caption>${counted(changes.length, 'difference')}</caption>
    <tr><th scope="col">field</th><th scope="col">${link}</th><th scope="col">here</th></tr>${rows}</table>
    ${rest > 0 && markup`<p class="remark">… and ${counted(rest, 'more field')}</p>`}`;
}
