// Every shortcut presses a button that names it in `aria-keyshortcuts`, so keys and clicks cannot differ.
import { byId, closest } from './dom.js';
import { enterList, moveInList } from './lists.js';

/** `settled` waits for the view that is on its way, so that quick typing acts on the right state. */
export function listenToKeys(settled: () => Promise<boolean>): void {
  let typed = Promise.resolve(true);
  document.addEventListener('keydown', (event) => {
    const { key, altKey, ctrlKey, metaKey } = event;
    const input = closest(event, 'input');
    if (key === 'Escape') input?.blur();
    if (altKey || ctrlKey || metaKey || input) return;
    if (key === '/') {
      event.preventDefault();
      byId<HTMLInputElement>('condition').select();
      byId('condition').focus();
    } else if (key === 'ArrowDown' || key === 'ArrowUp') {
      if (moveInList(closest(event, '.list') ?? byId('moves'), key === 'ArrowDown' ? 1 : -1)) event.preventDefault();
    } else if (/^([1-9c+-]|Arrow\w+|Home|End)$/.test(key)) {
      event.preventDefault();
      const press = (): void => document.querySelector<HTMLElement>(`[aria-keyshortcuts="${key}"]`)?.click();
      // Keys that were typed ahead of a step that failed were meant for another state.
      const before = typed;
      const mine: Promise<boolean> = before.then(async (isOnCourse) => {
        const goesOn = isOnCourse && (await settled());
        if (goesOn) press();
        return goesOn || typed === mine;
      });
      typed = mine;
    }
  });
  // The address holds the place, so these links must not change it.
  byId('skip').addEventListener('click', (event) => {
    const link = closest(event, 'a');
    event.preventDefault();
    if (link) enterList(byId((link as HTMLAnchorElement).hash.slice(1)));
  });
}
