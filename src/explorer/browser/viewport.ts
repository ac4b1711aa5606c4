// Moving about in the drawn graph: dragging, zooming, and keeping a node in sight.
import { byId, closest } from './dom.js';

const ZOOMS = { least: 0.3, most: 1.5, step: 1.25, leastToFit: 0.7 };
/** The room for the two columns that follow a state, in widths of a card. */
const AHEAD = 3.5;
const pane = byId('graph');
const zooms = new WeakMap<Element, number>();

const drawing = (): HTMLElement => pane.querySelector('[data-in]:not([hidden])') as HTMLElement;

function setZoom(zoom: number): void {
  zooms.set(drawing(), zoom);
  drawing().style.setProperty('--zoom', String(zoom));
}

/** Shows the current state: among its neighbours, with room on its right for what follows it. */
export function showCurrent(): void {
  const node = [...drawing().querySelectorAll('.current')].at(-1)?.getBoundingClientRect();
  if (!node) return;
  const frame = pane.getBoundingClientRect();
  const share = drawing().id === 'nearby' ? frame.width - node.width * AHEAD : (frame.width - node.width) / 2;
  const left = frame.left + Math.max(16, share);
  pane.scrollBy(node.left - left, node.top + node.height / 2 - frame.top - frame.height / 2);
}

/** Shrinks a whole diagram to its pane, as far as it stays readable. */
export function fitDiagram(): void {
  const canvas = drawing().querySelector('.canvas');
  if (!canvas || drawing().id === 'nearby') return;
  setZoom(1);
  const { width, height } = canvas.getBoundingClientRect();
  const spare = drawing().firstElementChild === canvas ? 0 : (drawing().firstElementChild?.clientHeight ?? 0) + 16;
  const fitting = Math.min(1, (pane.clientWidth - 2) / width, (pane.clientHeight - spare) / height);
  setZoom(Math.max(ZOOMS.leastToFit, fitting));
}

/** Redraws, while one node stays where it is on the screen. */
export async function holdingStill(id: string, redraw: () => Promise<unknown>): Promise<void> {
  const locate = () => pane.querySelector(`[data-state="${id}"]`)?.getBoundingClientRect();
  const before = locate();
  await redraw();
  const after = locate();
  if (before && after) pane.scrollBy(after.left - before.left, after.top - before.top);
}

export function zoomBy(steps: number): void {
  setZoom(Math.min(ZOOMS.most, Math.max(ZOOMS.least, (zooms.get(drawing()) ?? 1) * ZOOMS.step ** steps)));
  showCurrent();
}

pane.addEventListener('pointerdown', (event) => {
  if (event.pointerType === 'mouse' && !closest(event, 'button')) pane.setPointerCapture(event.pointerId);
});
pane.addEventListener('pointermove', ({ pointerId, movementX, movementY }) => {
  if (pane.hasPointerCapture(pointerId)) pane.scrollBy(-movementX, -movementY);
});
for (const type of ['pointerover', 'focusin']) {
  pane.addEventListener(type, (event) => {
    const id = closest(event, '.node')?.dataset.state;
    for (const edge of pane.querySelectorAll<SVGElement>('.edge')) {
      edge.classList.toggle('lit', id !== undefined && [edge.dataset.from, edge.dataset.to].includes(id));
    }
  });
}
