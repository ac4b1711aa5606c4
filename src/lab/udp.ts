import { isIP } from 'node:net';
import type { Agent } from './agent/agent.js';
import { LabError } from './programs.js';

export interface Endpoint {
  address: string;
  port: number;
}

export interface Datagram {
  payload: string;
  from: Endpoint;
}

/** A socket in a node. Datagrams that one node sends along one route arrive in order, even from different sockets. */
export interface UdpSocket {
  readonly endpoint: Endpoint;
  send(payload: string, to: Endpoint): Promise<void>;
  /** Waits for a datagram that is sure to come. A minute of silence is an error. */
  receive(): Promise<Datagram>;
  /** Takes every datagram that has reached the socket, without waiting for more. */
  drain(): Promise<Datagram[]>;
  close(): Promise<void>;
}

function checked(endpoint: Endpoint): Endpoint {
  // A name would be looked up, which a lab cannot do.
  if (!isIP(endpoint.address)) throw new LabError(`"${endpoint.address}" is not an IP address`);
  return endpoint;
}

export async function openUdp(agent: Agent, local: Endpoint): Promise<UdpSocket> {
  const { id, port } = await agent.call('bind', checked(local));
  return {
    endpoint: { address: local.address, port },
    send: async (payload, to) => agent.call('send', id, payload, checked(to)),
    receive: () => agent.call('receive', id),
    drain: () => agent.call('drain', id),
    close: () => agent.call('close', id),
  };
}
