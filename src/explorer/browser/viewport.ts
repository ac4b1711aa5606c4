// Moving about in the drawn graph: dragging, zooming, and keeping a node in sight.
import { byId, closest } from './dom.js';

const ZOOMS = { least: 0.3, most: 1.5, step: 1.25 };
const pane = byId('graph');
let zoom = 1;

/** Shows the current state, with room on its right for what follows it. */
export function showCurrent(): void {
  const node = pane.querySelector('.node.current')?.getBoundingClientRect();
  if (!node) return;
  const frame = pane.getBoundingClientRect();
  const left = frame.left + Math.max(16, frame.width / 2 - node.width * 1.15);
  pane.scrollBy(node.left - left, node.top + node.height / 2 - frame.top - frame.height / 2);
}

/** Redraws, while one node stays where it is on the screen. */
export async function holdingStill(id: string, redraw: () => Promise<void>): Promise<void> {
  const locate = () => pane.querySelector(`[data-state="${id}"]`)?.getBoundingClientRect();
  const before = locate();
  await redraw();
  const after = locate();
  if (before && after) pane.scrollBy(after.left - before.left, after.top - before.top);
}

export function zoomBy(steps: number): void {
  zoom = Math.min(ZOOMS.most, Math.max(ZOOMS.least, zoom * ZOOMS.step ** steps));
  pane.style.setProperty('--zoom', String(zoom));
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
      edge.classList.toggle('lit', edge.dataset.from === id || edge.dataset.to === id);
    }
  });
}
