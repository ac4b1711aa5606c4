import { settleList } from './lists.js';
import type { Panels } from './protocol.js';

export const byId = <Kind extends HTMLElement = HTMLElement>(id: string): Kind => document.getElementById(id) as Kind;

export const closest = ({ target }: Event, selector: string): HTMLElement | null =>
  target instanceof Element ? target.closest<HTMLElement>(selector) : null;

const shown = new Map<string, string>();
/** What the user has folded or unfolded. */
const folds = new Map<string | undefined, boolean>();

document.addEventListener('click', (event) => {
  const summary = closest(event, 'summary');
  if (summary) folds.set(summary.dataset.key, !summary.closest('details')?.open);
});

/** Replaces what has changed. The keyboard's focus stays in its list. */
export function fill(panels: Panels): void {
  for (const [id, html] of Object.entries(panels)) {
    if (shown.get(id) === html) continue;
    shown.set(id, html);
    const panel = byId(id);
    const focused = document.activeElement as HTMLElement | null;
    const hadFocus = focused !== panel && panel.contains(focused);
    panel.innerHTML = html;
    for (const summary of panel.querySelectorAll<HTMLElement>('summary')) {
      const open = folds.get(summary.dataset.key);
      if (open !== undefined) summary.parentElement?.toggleAttribute('open', open);
    }
    const list = panel.closest<HTMLElement>('.list');
    if (list) settleList(list, hadFocus ? focused : null);
  }
}

export function showTrouble(message?: string): void {
  byId('trouble').textContent = message ?? '';
  byId('trouble').hidden = message === undefined;
}

/** Scrolls one pane, and never the page, to show from the top of `first` to the bottom of `last`, or else the top. */
export function reveal(pane: HTMLElement, first: Element, last = first, covered = 0): void {
  const frame = pane.getBoundingClientRect();
  const below = last.getBoundingClientRect().bottom - frame.top - pane.clientHeight;
  pane.scrollTop += Math.min(Math.max(below, 0), first.getBoundingClientRect().top - frame.top - covered);
}
