import { showTrouble } from './dom.js';
import type { Download, Status } from './protocol.js';

const GONE = 'The explorer is not running. This page will catch up when it is back.';

/** Shows a failure in the page, and then gives nothing. */
export async function post<Answer>(route: string, body: object): Promise<Answer | undefined> {
  try {
    const response = await fetch(route, { method: 'POST', body: JSON.stringify(body) });
    showTrouble(response.ok ? undefined : await response.text());
    return response.ok ? await response.json() : undefined;
  } catch {
    showTrouble(GONE);
    return undefined;
  }
}

export async function download(kind: string, place: string): Promise<void> {
  const file = await post<Download>(`/save/${kind}`, { place });
  if (!file) return;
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
      showTrouble(GONE);
    };
  };
  document.addEventListener('visibilitychange', connect);
  connect();
}
