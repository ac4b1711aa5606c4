import type { Panels } from './protocol.js';

export const byId = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;

export const closest = ({ target }: Event, selector: string): HTMLElement | null =>
  target instanceof Element ? target.closest<HTMLElement>(selector) : null;

const shown = new Map<string, string>();
/** The branches of the state's tree that the user has folded or unfolded. */
const folds = new Map<string | undefined, boolean>();

document.addEventListener('click', (event) => {
  const summary = closest(event, 'summary');
  if (summary) folds.set(summary.dataset.key, !summary.closest('details')?.open);
});

/** Replaces what has changed. The keyboard's focus stays on the element with the same key, or in its panel. */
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
    if (!hadFocus) continue;
    const keyed = [...panel.querySelectorAll<HTMLElement>('[data-key]:not(:disabled)')];
    (keyed.find(({ dataset }) => dataset.key === focused?.dataset.key) ?? keyed[0])?.focus({ preventScroll: true });
  }
}

export function showTrouble(message?: string): void {
  byId('trouble').textContent = message ?? '';
  byId('trouble').hidden = message === undefined;
}
