// The URL holds the place. A button changes the URL, and the server draws what is there.
import { download, followStatus, post } from './api.js';
import { byId, closest, fill, reveal, showTrouble } from './dom.js';
import { listenToKeys } from './keys.js';
import { extend, formatPlace, parseMoves, parsePlace } from './place.js';
import type { Mode, View } from './protocol.js';
import { drawGroups, find, markGroup } from './queries.js';
import { change, offerModes, settings, togglePin } from './settings.js';
import { switchTheme } from './theme.js';
import { fitDiagram, holdingStill, showCurrent, zoomBy } from './viewport.js';

const RESIZE_MS = 120;

/** The place that the buttons on the page were drawn for. */
let drawn: string | undefined;
/** Whether the view that is on its way will have been drawn. */
let latest = Promise.resolve(true);
let requests = 0;
let height = byId('graph').offsetHeight;
const opened = new Set<string>();
const closed = new Set<string>();

const addressOf = (place: string): string => (place === '' ? location.pathname : `#${place}`);

/** Brings the current state into sight in each panel. */
function showPlace(): void {
  showCurrent();
  const [moves, state, trace] = ['moves', 'state', 'trace'].map((id) => byId(id));
  const row = trace.querySelector('.current');
  const after = row?.nextElementSibling ?? row?.parentElement?.nextElementSibling?.firstElementChild;
  if (row) reveal(trace, row, after ?? row, trace.querySelector('thead')?.clientHeight);
  const box = row?.querySelector('.box')?.getBoundingClientRect();
  if (box) trace.scrollLeft += box.right + 40 - trace.getBoundingClientRect().right;
  const planned = moves.querySelector('.planned');
  if (planned) reveal(moves, planned);
  const changed = state.querySelector('.differences, .leaf.changed');
  if (changed) reveal(state, changed);
}

async function fetchView(): Promise<boolean> {
  const request = ++requests;
  const asked = { ...settings, place: location.hash.slice(1), opened: [...opened], closed: [...closed], height };
  const view = await post<View>('/view', asked, 'The model is still running this step…');
  if (request !== requests) return !(view instanceof Error);
  showTrouble(view instanceof Error ? view.message : undefined);
  if (view instanceof Error) return false;
  fill(view.panels);
  markGroup(view.group);
  byId('workspace').inert = view.place === undefined;
  if (view.place === undefined) return true;
  // An address that does not fit is kept, since the next edit may make it fit again.
  if (view.fits && view.place !== asked.place) history.replaceState(null, '', addressOf(view.place));
  if (view.place !== drawn) showPlace();
  drawn = view.place;
  return true;
}

function draw(): Promise<boolean> {
  const drawing = fetchView();
  latest = drawing;
  void drawing.then(() => {
    if (latest === drawing) latest = Promise.resolve(true);
  });
  return drawing;
}

/** For a change in what the graph's panel shows, or in its size. */
async function drawAnew(isStale = false): Promise<void> {
  const frame = (): void => {
    fitDiagram();
    showPlace();
  };
  await Promise.all([draw().then(frame), drawGroups(isStale).then((isNew) => isNew && frame())]);
}

function goTo(place: string): Promise<boolean> {
  if (place !== location.hash.slice(1)) history.pushState(null, '', addressOf(place));
  return draw();
}

function toggle(id: string, isOpen: boolean): void {
  (isOpen ? opened : closed).delete(id);
  (isOpen ? closed : opened).add(id);
  void holdingStill(id, draw);
}

function compareWith(place: string | undefined): void {
  change({ compare: place });
  void draw().then(() => byId('state').scrollTo(0, 0));
}

/** Those that do not lead to a place. */
function press(button: HTMLElement): void {
  const { save, zoom, toggle: state, pin, mode } = button.dataset;
  const isPressed = button.getAttribute('aria-pressed') === 'true';
  if (state !== undefined) toggle(state, button.getAttribute('aria-expanded') === 'true');
  else if (save !== undefined) void download(save, drawn ?? '');
  else if (zoom !== undefined) zoomBy(Number(zoom));
  else if (button.id === 'theme') switchTheme();
  else if (button.id === 'stop') void post('/stop', { place: '' });
  else if (button.id === 'compare') compareWith(settings.compare === undefined ? drawn : undefined);
  else if (button.matches('.enlarge')) {
    for (const other of button.closest('.column')?.querySelectorAll('.enlarge') ?? []) {
      other.setAttribute('aria-pressed', String(other === button && !isPressed));
    }
  } else if (pin !== undefined) {
    togglePin(pin, isPressed);
    void draw().then(showCurrent);
  } else if (mode !== undefined) {
    change({ mode: mode as Mode });
    if (mode === 'groups' && settings.groupBy === '') byId('groupBy').focus();
    void drawAnew();
  }
}

document.addEventListener('click', (event) => {
  const row = closest(event, 'details') ? undefined : closest(event, '.step');
  // A click that ends a selection of text is not meant to go anywhere.
  const isSelecting = !getSelection()?.isCollapsed && !event.shiftKey;
  const button = closest(event, 'button') ?? (isSelecting ? undefined : row?.querySelector('button'));
  if (!button) return;
  const { at, moves = '', place: given } = button.dataset;
  const place = at === undefined ? given : formatPlace(extend(parsePlace(drawn ?? ''), Number(at), parseMoves(moves)));
  if (place === undefined) press(button);
  else if (event.shiftKey) compareWith(place);
  else void goTo(place);
  // In a narrow window the findings lie under the panels that show them.
  if (given !== undefined && closest(event, '.findings')) scrollTo(0, 0);
});
byId('find').addEventListener('submit', (event) => {
  event.preventDefault();
  void find(drawn ?? '', goTo);
});
for (const id of ['pins', 'groupBy'] as const) {
  byId(id).addEventListener('change', () => {
    change({ [id]: byId<HTMLInputElement>(id).value });
    void drawAnew();
  });
}
let resizing: number | undefined;
new ResizeObserver(() => {
  clearTimeout(resizing);
  resizing = setTimeout(() => {
    const before = height;
    height = byId('graph').offsetHeight;
    if (drawn !== undefined) void (height === before ? showPlace() : drawAnew());
  }, RESIZE_MS);
}).observe(byId('graph-panel'));
addEventListener('popstate', draw);
listenToKeys(() => latest);
followStatus(({ title, modes, panels }, isStale) => {
  document.title = title;
  fill(panels);
  offerModes(modes);
  if (isStale) void drawAnew(true);
});
