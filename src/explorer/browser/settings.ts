// How the user looks at the model. It lasts as long as the tab, and is no part of the address.
import { byId } from './dom.js';
import { settleList } from './lists.js';
import type { Mode, PageRequest } from './protocol.js';

type Settings = Pick<PageRequest, 'mode' | 'pins' | 'groupBy' | 'compare'>;

export const settings: Settings = {
  mode: 'nearby',
  pins: '',
  groupBy: '',
  ...JSON.parse(sessionStorage.getItem('settings') ?? '{}'),
};

export function change(changes: Partial<Settings>): void {
  sessionStorage.setItem('settings', JSON.stringify(Object.assign(settings, changes)));
  for (const id of ['pins', 'groupBy'] as const) byId<HTMLInputElement>(id).value = settings[id];
  for (const part of document.querySelectorAll<HTMLElement>('[data-in]'))
    part.hidden = part.dataset.in !== settings.mode;
  for (const button of byId('modes').querySelectorAll('button')) {
    button.setAttribute('aria-current', String(button.dataset.mode === settings.mode));
  }
  byId('compare').textContent = settings.compare === undefined ? 'Compare' : 'Stop comparing';
  for (const id of ['modes', 'graph']) settleList(byId(id));
}

export function offerModes(modes: readonly Mode[]): void {
  for (const button of byId('modes').querySelectorAll('button')) {
    button.hidden = !modes.includes(button.dataset.mode as Mode);
  }
  if (!modes.includes(settings.mode)) change({ mode: 'nearby' });
}

export function togglePin(field: string, isPinned: boolean): void {
  const others = settings.pins.split(/,(?![^[]*\])/).map((each) => each.trim());
  const pins = [...others.filter((each) => each !== '' && each !== field), ...(isPinned ? [] : [field])];
  change({ pins: pins.join(', '), mode: 'nearby' });
}

change({});
