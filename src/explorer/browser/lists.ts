// Each `.list` is one stop for Tab, however many controls it has. The arrow keys move within it.

const controlsOf = (list: Element): HTMLElement[] => [...list.querySelectorAll<HTMLElement>('button, summary')];

function isReachable(control: HTMLElement): boolean {
  const holder = control.matches('summary') ? control.parentElement?.parentElement : control;
  return !control.matches(':disabled') && !holder?.closest('[hidden], details:not([open])');
}

const itemsOf = (list: Element): HTMLElement[] => controlsOf(list).filter(isReachable);
const isCurrent = (item?: HTMLElement | null): boolean => (item?.getAttribute('aria-current') ?? 'false') !== 'false';

function makeStop(list: HTMLElement, stop?: HTMLElement): void {
  for (const control of controlsOf(list)) control.tabIndex = control === stop ? 0 : -1;
  // A list with no controls takes the focus itself, to be scrolled.
  list.tabIndex = stop ? -1 : 0;
}

/** For a list that was drawn anew. `focused` is its control that had the focus before, if one did. */
export function settleList(list: HTMLElement, focused?: HTMLElement | null): void {
  const items = itemsOf(list);
  const same = focused && !isCurrent(focused) && items.find(({ dataset }) => dataset.key === focused.dataset.key);
  const kept = items.find((item) => item === document.activeElement);
  const stop = kept ?? (same || items.find(isCurrent)) ?? items.at(0);
  makeStop(list, stop);
  if (focused) (stop ?? list).focus({ preventScroll: true });
}

export function enterList(list: HTMLElement): void {
  (itemsOf(list).find(({ tabIndex }) => tabIndex === 0) ?? list).focus();
}

/** Whether the list has any control to move to. */
export function moveInList(list: Element, offset: number): boolean {
  const items = itemsOf(list);
  const index = items.indexOf(document.activeElement as HTMLElement);
  items.at(index < 0 ? Math.min(offset, 0) : (index + offset) % items.length)?.focus();
  return items.length > 0;
}

document.addEventListener('focusin', ({ target }) => {
  const list = target instanceof HTMLElement && target.closest<HTMLElement>('.list');
  if (list && list !== target) makeStop(list, target);
});
