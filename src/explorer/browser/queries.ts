// The questions that take a search: where a condition holds, and what the graph looks like in groups.
import { post } from './api.js';
import { byId, fill } from './dom.js';
import type { Found, Panels } from './protocol.js';
import { settings } from './settings.js';

/** Only the latest question of each kind is answered. */
const asked = { find: 0, groups: 0 };
/** The fields of the groups that are drawn or on their way. */
let groupedBy: string | undefined;
let currentGroup: string | undefined;

export async function find(place: string, goTo: (place: string) => Promise<unknown>): Promise<void> {
  const [input, answer] = [byId<HTMLInputElement>('condition'), byId('answer')];
  const request = ++asked.find;
  answer.hidden = true;
  if (input.value.trim() === '') return;
  const found = await post<Found>('/find', { place, condition: input.value }, 'Looking for the nearest such state…');
  if (request !== asked.find) return;
  const target = found instanceof Error ? undefined : found.place;
  if (target !== undefined) {
    await goTo(target);
    // The keys that step are of more use now than those that type.
    input.blur();
  }
  answer.className = `notice ${found instanceof Error ? 'bad' : target === undefined ? 'warn' : 'good'}`;
  answer.textContent = found.message;
  answer.hidden = false;
}

// The answer lies over other controls, so it goes as soon as the user does anything else.
for (const type of ['pointerdown', 'keydown']) {
  document.addEventListener(type, () => {
    byId('answer').hidden = true;
  });
}

export function markGroup(key = currentGroup): void {
  currentGroup = key;
  for (const group of byId('groups').querySelectorAll<HTMLElement>('[data-group]')) {
    group.classList.toggle('current', group.dataset.group === key);
    group.firstElementChild?.setAttribute('aria-current', String(group.dataset.group === key));
  }
}

function remark(kind: string, textContent: string): Panels {
  return { groups: Object.assign(document.createElement('p'), { className: kind, textContent }).outerHTML };
}

/** Whether it drew new groups. They are kept until the fields or the model change. */
export async function drawGroups(isStale: boolean): Promise<boolean> {
  const { mode, groupBy } = settings;
  if (isStale) groupedBy = undefined;
  if (mode !== 'groups' || groupBy === groupedBy) return false;
  groupedBy = groupBy;
  const request = ++asked.groups;
  const isEmpty = groupBy.trim() === '';
  const advice = 'Name a field above, such as mode, flows[*].route or inbox.length, to see one card for each value.';
  fill(remark('remark', isEmpty ? advice : 'Grouping…'));
  if (isEmpty) return false;
  const panels = await post<Panels>('/groups', { place: '', groupBy }, 'Grouping the states…');
  if (request !== asked.groups) return false;
  if (panels instanceof Error) groupedBy = undefined;
  fill(panels instanceof Error ? remark('notice bad', panels.message) : panels);
  markGroup();
  return true;
}
