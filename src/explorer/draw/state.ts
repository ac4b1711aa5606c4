// A state as a tree, with what the last step changed marked.

import { type Content, classes, type Markup, markup } from '../../report/markup.js';
import { counted, showJson } from '../../trace/text.js';
import { termToJson } from '../../values/json.js';
import type { Term } from '../../values/terms/term.js';

const MOST_ITEMS = 100;
const MOST_ROWS = 3000;
const MOST_LEVELS = 12;
const SHORT_TEXT = 28;
const SHORT_NEW_TEXT = 120;
const SMALL_STATE = 1200;

interface Entry {
  label: string;
  now?: Term;
  old?: Term;
}

const show = (term: Term): string => showJson(termToJson(term));
const isSet = ({ kind }: Term): boolean => /set$/i.test(kind);

/** The children of a value, each beside what it was. Those that are gone come last. */
function entriesOf(now: Term, old: Term | undefined): Entry[] {
  const keyed = (term?: Term) => new Map(term?.items.map((item, index) => [term.keys[index] ?? index, item]));
  const [has, had] = [keyed(now), keyed(old?.kind === now.kind ? old : undefined)];
  return [...new Set([...has.keys(), ...had.keys()])].map((key) => ({
    label: isSet(now) ? '•' : typeof key === 'number' ? String(key) : show(key),
    now: has.get(key),
    old: had.get(key),
  }));
}

class Tree {
  #rows = 0;

  /** A state that is not `small` starts folded, except where it changed. */
  constructor(readonly small: boolean) {}

  children(now: Term, old: Term | undefined, path: readonly string[]): Content {
    const all = entriesOf(now, old);
    const shown = all
      .filter((entry, index) => index < MOST_ITEMS || (old && entry.now !== entry.old))
      .slice(0, Math.max(0, MOST_ROWS - this.#rows));
    this.#rows += shown.length;
    const rest = all.length - shown.length;
    return [
      shown.map((entry) => this.entry(entry, path)),
      rest > 0 && markup`<li>… ${counted(rest, 'more item')}</li>`,
    ];
  }

  entry({ label, now, old }: Entry, parents: readonly string[]): Markup {
    const kinds = classes({ changed: now !== old });
    const name = markup`<var>${label}</var>`;
    const text = now && show(now);
    const isLeaf = !now?.items.length || parents.length >= MOST_LEVELS;
    if (!now || isLeaf || String(text).length <= (now === old ? SHORT_TEXT : old ? 0 : SHORT_NEW_TEXT)) {
      const was = old && now !== old && markup`<del>${show(old)}</del> `;
      return markup`<li class="leaf ${kinds}">${name} <span>${was}${now === old ? text : now && markup`<ins>${text}</ins>`}</span></li>`;
    }
    const path = [...parents, label];
    const isFlat = now.items.every(({ items }) => items.length === 0);
    const isOpen = now !== old || (this.small && (!isFlat || now.keys.length > 0) && path.length < 3);
    return markup`<li class="${kinds}"><details ${isOpen && markup`open`}>
      <summary data-key="${JSON.stringify(path)}">${name} <span>${text}</span></summary>
      <ul>${this.children(now, old, path)}</ul></details></li>`;
  }
}

/** `paths` names the parts of a state: the model's, then each invariant's. */
export function drawState(now: Term, old: Term, paths: readonly string[]): Markup {
  const tree = new Tree(JSON.stringify(termToJson(now)).length < SMALL_STATE);
  const memories = paths.flatMap((label, part) => {
    const entry = { label, now: now.items[part], old: old.items[part] };
    const isAbsent = entry.now.kind === 'primitive' && entry.now.value === undefined;
    return part === 0 || isAbsent ? [] : tree.entry(entry, []);
  });
  return markup`<ul class="tree">${tree.children(now.items[0], old.items[0], [])}</ul>
    ${memories.length > 0 && markup`<h3>Kept by invariants</h3><ul class="tree">${memories}</ul>`}`;
}
