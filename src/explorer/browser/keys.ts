// Every shortcut presses a button that names it in `aria-keyshortcuts`, so keys and clicks cannot differ.
import { byId, closest } from './dom.js';

function focusMove(offset: number): void {
  const moves = [...byId('moves').querySelectorAll('button')];
  const index = moves.indexOf(document.activeElement as HTMLButtonElement);
  moves.at(index < 0 ? Math.min(offset, 0) : (index + offset) % moves.length)?.focus();
}

/** `settled` waits for the view that is on its way, so that quick typing acts on the right state. */
export function listenToKeys(settled: () => Promise<void>): void {
  let typed = Promise.resolve();
  document.addEventListener('keydown', (event) => {
    const { key, altKey, ctrlKey, metaKey, target } = event;
    // A panel that has the focus itself is being scrolled.
    if (altKey || ctrlKey || metaKey || (target instanceof Element && target.matches('.scroll'))) return;
    if (key === 'ArrowDown' || key === 'ArrowUp') {
      if (closest(event, '.scroll:not(#moves)')) return;
      event.preventDefault();
      focusMove(key === 'ArrowDown' ? 1 : -1);
    } else if (/^([1-9+-]|Arrow\w+|Home|End)$/.test(key)) {
      event.preventDefault();
      const press = () => document.querySelector<HTMLElement>(`[aria-keyshortcuts="${key}"]`)?.click();
      typed = typed.then(settled).then(press);
    }
  });
}
