import { once } from 'node:events';
import { connect, type NetConnectOpts } from 'node:net';
import type { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import type ssh2 from 'ssh2';
import { messageOf } from '../../support/errors.js';
import { requirePeers } from '../../support/optional.js';
import { PATIENCE_MS } from '../process.js';
import { TargetError } from '../target/errors.js';
import type { Answer, Question } from './server.js';
import type { EndpointLog, EndpointRecord } from './types.js';

export interface SshAccess {
  /** A TCP address, or the path of a Unix socket. */
  address: { host: string; port: number } | { path: string };
  user: string;
  privateKey: string;
  /** The server's public key, as a line of an OpenSSH `.pub` file. No other key is accepted. */
  hostKey: string;
  /** How often to ask whether the server is still there; 15 s by default. Three silences end the connection. */
  keepaliveMs?: number;
}

/** A server shows the first of its keys that the client offers to check, so only the pinned one's kind is offered. */
function algorithmsFor(keyType: string): ssh2.ServerHostKeyAlgorithm[] {
  if (keyType === 'ssh-rsa') return ['rsa-sha2-512', 'rsa-sha2-256', keyType];
  if (/^(ssh-ed25519|ecdsa-sha2-nistp(256|384|521))$/.test(keyType)) return [keyType as ssh2.ServerHostKeyAlgorithm];
  throw new Error('the host key must start with its type, which must be Ed25519, ECDSA or RSA');
}

async function connectSsh({
  address,
  user,
  privateKey,
  hostKey,
  keepaliveMs = 15_000,
}: SshAccess): Promise<ssh2.Client> {
  const [keyType, encoded = ''] = hostKey.trim().split(/\s+/);
  const algorithms = { serverHostKey: algorithmsFor(keyType) };
  const expected = Buffer.from(encoded, 'base64');
  const { Client } = (await import('ssh2')).default;
  const sock = connect(address as NetConnectOpts).setNoDelay(true);
  const client = new Client();
  // After the handshake, a failure shows in the requests that it breaks.
  client.on('error', () => {});
  const closed = once(client, 'close').then(() => Promise.reject(new Error('the connection closed')));
  const hostVerifier = (key: Buffer): boolean => key.equals(expected);
  const times = { readyTimeout: PATIENCE_MS, keepaliveInterval: keepaliveMs, keepaliveCountMax: 3 };
  client.connect({ sock, username: user, privateKey, hostVerifier, algorithms, ...times });
  await Promise.race([once(client, 'ready'), closed]);
  return client;
}

/** Asks the endpoint server through a channel to its Unix socket, so that no shell ever reads a question. */
export class EndpointOverSsh implements EndpointLog {
  #client: Promise<ssh2.Client> | undefined;

  constructor(
    private readonly access: SshAccess,
    private readonly controlSocket: string,
  ) {
    requirePeers('reaching an endpoint over SSH', 'ssh2');
  }

  async query(sha256s: readonly string[], { waitMs = 0 } = {}): Promise<EndpointRecord[]> {
    const { records, damage } = await this.#ask({ query: sha256s, waitMs }, waitMs);
    if (!records) throw new TargetError('evidence', `the endpoint's log is cut or corrupt: ${damage}`);
    return records;
  }

  async push(inReplyTo: string, text: string, { port }: { port?: number } = {}): Promise<boolean> {
    return (await this.#ask({ inReplyTo, text, port }, 0)).sent === true;
  }

  /** The connection, made anew if the last one ended. */
  connection(): Promise<ssh2.Client> {
    const forget = (): void => {
      this.#client = undefined;
    };
    this.#client ??= connectSsh(this.access).then(
      (client) => client.once('close', forget),
      (error) => {
        forget();
        throw new TargetError('infrastructure', `SSH to the endpoint failed: ${messageOf(error)}`);
      },
    );
    return this.#client;
  }

  async close(): Promise<void> {
    (await this.#client?.catch(() => undefined))?.destroy();
  }

  async #ask(question: Question, waitMs: number): Promise<Answer> {
    const client = await this.connection();
    const timer = setTimeout(() => client.destroy(), waitMs + PATIENCE_MS);
    try {
      const channel = await new Promise<Duplex>((resolve, reject) => {
        client.openssh_forwardOutStreamLocal(this.controlSocket, (error, opened) =>
          error ? reject(error) : resolve(opened),
        );
      });
      channel.write(`${JSON.stringify(question)}\n`);
      const answer = await text(channel);
      channel.end();
      if (answer === '') throw new Error('it gave no answer');
      return JSON.parse(answer);
    } catch (error) {
      throw new TargetError('infrastructure', `asking the endpoint over SSH failed: ${messageOf(error)}`);
    } finally {
      clearTimeout(timer);
    }
  }
}
