import { byId, fill, showTrouble } from './dom.js';
import type { Download, Status } from './protocol.js';

const GONE = 'The explorer is not running. This page will catch up when it is back.';
/** An answer that comes sooner needs no sign. */
const PATIENCE_MS = 600;

/** What the page has been waiting for, for a while. */
const overdue = new Set<{ doing: string }>();

function showWaiting(): void {
  const [first] = overdue;
  byId('waiting').hidden = !first;
  (byId('waiting').firstElementChild as Element).textContent = first?.doing ?? '';
}

/** Gives the answer, or why there is none. `doing` is shown if it takes long. */
export async function post<Answer>(route: string, body: object, doing = ''): Promise<Answer | Error> {
  const wait = { doing };
  const timer = setTimeout(() => doing && overdue.add(wait) && showWaiting(), PATIENCE_MS);
  try {
    const response = await fetch(route, { method: 'POST', body: JSON.stringify(body) });
    return response.ok ? await response.json() : new Error(await response.text());
  } catch {
    return new Error(GONE);
  } finally {
    clearTimeout(timer);
    if (overdue.delete(wait)) showWaiting();
  }
}

export async function download(kind: string, place: string): Promise<void> {
  const file = await post<Download>(`/save/${kind}`, { place }, 'Running the path…');
  showTrouble(file instanceof Error ? file.message : undefined);
  if (file instanceof Error) return;
  const href = URL.createObjectURL(new Blob([file.text], { type: 'application/json' }));
  Object.assign(document.createElement('a'), { href, download: file.name }).click();
  URL.revokeObjectURL(href);
}

/** A browser allows a server few connections, so a tab that is out of sight gives up its own. */
export function followStatus(listener: (status: Status, isStale: boolean) => void): void {
  let source: EventSource | undefined;
  let revision: number | undefined;
  const connect = (): void => {
    source?.close();
    if (document.hidden) return;
    source = new EventSource('/status');
    source.onmessage = ({ data }) => {
      const status: Status = JSON.parse(data);
      listener(status, status.revision !== revision);
      revision = status.revision;
    };
    source.onerror = () => {
      revision = undefined;
      fill({ verdict: '<span class="badge warn">disconnected</span>' });
      showTrouble(GONE);
    };
  };
  document.addEventListener('visibilitychange', connect);
  connect();
}
