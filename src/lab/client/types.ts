import type { Endpoint } from '../udp.js';

export type Protocol = 'tcp' | 'udp';
export type Family = 4 | 6;
export type CloseMode = 'graceful' | 'abortive';

/** Made by `makePayload`. No two are alike, so a hash names one. */
export interface Payload {
  text: string;
  sha256: string;
}

export interface OpenOptions {
  protocol: Protocol;
  /** Its address gives the family. An unconnected UDP socket sends here unless told otherwise. */
  to: Endpoint;
  /** By default the system picks one. */
  localPort?: number;
  /** UDP only; true by default. */
  connected?: boolean;
  timeoutMs?: number;
}

/**
 * - `refused`: the system said no (a reset, a firewall's refusal, an end of stream), which is proof.
 * - `timeout`: nothing happened in time, which by itself proves nothing.
 * - `error`: the client could not do its part, as when the port is taken. Never a finding about the product.
 */
export type Outcome = 'ok' | 'refused' | 'timeout' | 'error';

/** One line of the probe client's JSONL. */
export interface ClientRecord {
  version: 1;
  time: string;
  pid: number;
  event: 'open' | 'send' | 'receive' | 'close';
  socket: number;
  protocol: Protocol;
  family: Family;
  outcome: Outcome;
  /** Such as ECONNREFUSED, EPERM, EOF or EADDRINUSE. */
  code?: string;
  localPort?: number;
  /** Where an `open` or `send` went, or where what was received seemed to come from. */
  remote?: Endpoint;
  sha256?: string;
  bytes?: number;
  /** The `send` also ended the sending half of the connection. */
  halfClose?: true;
}

/** What happens on the network is in the records. A method throws only when the client itself is broken. */
export interface ClientSocket {
  /** If its outcome is not `ok`, every later `send` and `receive` has that outcome too. */
  readonly opened: ClientRecord;
  /** With `halfClose`, a TCP socket then sends no more, and can still receive. */
  send(payload: Payload, to?: Endpoint, options?: { halfClose?: true }): Promise<ClientRecord>;
  /** The next payload to arrive. With `timeoutMs: 0`, one that has arrived already. */
  receive(options?: { timeoutMs?: number }): Promise<ClientRecord>;
  /** Resolves when the port is free again. */
  close(mode?: CloseMode): Promise<ClientRecord>;
}

/** One application: a long-lived process that works any number of sockets at once. */
export interface Client {
  readonly path: string;
  open(options: OpenOptions): Promise<ClientSocket>;
  /** The JSONL that the process has written since the last call. */
  takeJsonl(): string;
  /** Kills the process with its sockets. The next `open` starts another. */
  kill(): Promise<void>;
}
