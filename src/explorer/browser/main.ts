// The URL holds the place. A button changes the URL, and the server draws what is there.
import { download, followStatus, post } from './api.js';
import { byId, closest, fill } from './dom.js';
import { listenToKeys } from './keys.js';
import { extend, formatPlace, parseMoves, parsePlace } from './place.js';
import type { View } from './protocol.js';
import { switchTheme } from './theme.js';
import { holdingStill, showCurrent, zoomBy } from './viewport.js';

/** The place that the buttons on the page were drawn for. */
let drawn: string | undefined;
let latest: Promise<void> = Promise.resolve();
let requests = 0;
const opened = new Set<string>();
const closed = new Set<string>();

async function fetchView(): Promise<void> {
  const request = ++requests;
  const view = await post<View>('/view', { place: location.hash.slice(1), opened: [...opened], closed: [...closed] });
  if (!view || request !== requests) return;
  fill(view.panels);
  byId('workspace').inert = view.place === undefined;
  if (view.place === undefined || view.place === drawn) return;
  drawn = view.place;
  showCurrent();
  const row = byId('trace').querySelector('.current');
  for (const each of [row?.nextElementSibling?.firstElementChild, row?.firstElementChild])
    each?.scrollIntoView({ block: 'nearest' });
}

function draw(): Promise<void> {
  latest = fetchView();
  return latest;
}

function goTo(place: string): void {
  if (place !== location.hash.slice(1)) history.pushState(null, '', place === '' ? location.pathname : `#${place}`);
  void draw();
}

function toggle(id: string, isOpen: boolean): void {
  (isOpen ? opened : closed).delete(id);
  (isOpen ? closed : opened).add(id);
  void holdingStill(id, draw);
}

document.addEventListener('click', (event) => {
  const row = closest(event, 'summary') ? undefined : closest(event, '.step');
  // A click that ends a selection of text is not meant to go anywhere.
  const button = closest(event, 'button') ?? (getSelection()?.isCollapsed ? row?.querySelector('button') : undefined);
  if (!button) return;
  const { at, moves = '', place, save, zoom, toggle: state } = button.dataset;
  if (at !== undefined) goTo(formatPlace(extend(parsePlace(drawn ?? ''), Number(at), parseMoves(moves))));
  else if (place !== undefined) goTo(place);
  else if (state !== undefined) toggle(state, button.ariaExpanded === 'true');
  else if (save !== undefined) void download(save, drawn ?? '');
  else if (zoom !== undefined) zoomBy(Number(zoom));
  else if (button.id === 'theme') switchTheme();
});
addEventListener('popstate', draw);
listenToKeys(() => latest);
followStatus(({ title, panels }, isStale) => {
  document.title = title;
  fill(panels);
  if (isStale) void draw();
});
