import { makePayload } from '../client/payload.js';
import type { ClientRecord, ClientSocket, Payload } from '../client/types.js';
import type { EndpointRecord } from '../endpoint/types.js';
import type { Endpoint } from '../udp.js';
import type { Action } from './rules.js';
import type { Target } from './target.js';

/** UNKNOWN: the evidence conflicts or is incomplete. */
export type Route = Action | 'UNKNOWN';

/** The route that one payload took, from the endpoint's records of it and the client's last word on it. */
export function routeOf(
  { network, capabilities }: Pick<Target, 'network' | 'capabilities'>,
  records: readonly EndpointRecord[],
  { outcome }: Pick<ClientRecord, 'outcome'>,
): Route {
  if (records.length === 0) {
    const stopped = outcome === 'refused' || (outcome === 'timeout' && !capabilities.prompt_refusal.enabled);
    return stopped ? 'BLOCK' : 'UNKNOWN';
  }
  const peers = { DIRECT: network.client, PROXY: network.proxy, PROXY2: network.secondProxy };
  const routes = records.map(({ peer, family }): Route => {
    const fitting = Object.entries(peers).filter(([, addresses]) => addresses?.[family] === peer.address);
    return fitting.length === 1 ? (fitting[0][0] as Action) : 'UNKNOWN';
  });
  return new Set(routes).size === 1 ? routes[0] : 'UNKNOWN';
}

export interface Exchange {
  route: Route;
  payload: Payload;
  sent: ClientRecord;
  /** Undefined when the payload could not be sent. */
  reply?: ClientRecord;
  records: EndpointRecord[];
}

/** Sends a payload, waits for its echo or its refusal, and asks the endpoint what it saw. */
export async function exchange(
  target: Target,
  socket: ClientSocket,
  { payload = makePayload(), to }: { payload?: Payload; to?: Endpoint } = {},
): Promise<Exchange> {
  const sent = await socket.send(payload, to);
  const reply = sent.outcome === 'ok' ? await socket.receive() : undefined;
  const records = await target.endpoint.query([payload.sha256]);
  return { route: routeOf(target, records, reply ?? sent), payload, sent, reply, records };
}
