import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { messageOf } from '../../support/errors.js';
import { Channel } from '../agent/channel.js';
import { askOperation } from '../agent/operations.js';
import type { LabNode } from '../node.js';
import { onSharedCore } from '../one-core.js';
import type { LabProcess } from '../process.js';
import { TargetError } from '../target/errors.js';
import type { AppResult } from '../target/target.js';
import type { Endpoint } from '../udp.js';
import { addressesIn, dnsQuestion } from './dns.js';
import type { ClientOperations } from './main.js';
import { sha256Of } from './payload.js';
import type { Client, ClientSocket, CloseMode, Family, OpenOptions, Protocol } from './types.js';

/** A socket that is gone, with everywhere that it sent to. */
export interface ClosedSocket {
  protocol: Protocol;
  localPort: number;
  destinations: Endpoint[];
}

export interface ClientSetup {
  node: Pick<LabNode, 'spawn'>;
  /** A Node.js executable under the application's name. */
  path: string;
  userId: number;
  /** The path of its log inside the lab, and from outside. */
  log: { inside: string; outside: string };
  patienceMs: number;
  onClosed(socket: ClosedSocket): Promise<void>;
}

/** The owner's side of one probe client. */
export class ProbeClient implements Client {
  readonly path: string;
  #running: { child: LabProcess; channel: Channel } | undefined;
  readonly #open = new Map<ClientSocket, ClosedSocket>();
  #logTaken = 0;

  constructor(readonly setup: ClientSetup) {
    this.path = setup.path;
  }

  async open(options: OpenOptions): Promise<ClientSocket> {
    const { protocol, to, timeoutMs = this.setup.patienceMs } = options;
    const opened = await this.#call('open', { ...options, timeoutMs });
    const running = this.#running;
    const use: ClosedSocket = { protocol, localPort: opened.localPort ?? 0, destinations: [to] };
    const id = (): number => {
      if (this.#running === running) return opened.socket;
      throw new TargetError('harness', `a socket of ${this.path} was used after its process was killed`);
    };
    const socket: ClientSocket = {
      opened,
      send: async ({ text }, destination = to, manner = {}) => {
        if (!use.destinations.includes(destination)) use.destinations.push(destination);
        return this.#call('send', id(), text, destination, manner);
      },
      receive: async (wait = {}) => this.#call('receive', id(), wait.timeoutMs ?? timeoutMs),
      close: async (mode: CloseMode = 'graceful') => {
        const record = await this.#call('close', id(), mode);
        if (this.#open.delete(socket)) await this.setup.onClosed(use);
        return record;
      },
    };
    this.#open.set(socket, use);
    return socket;
  }

  async resolve(name: string, family: Family, server: string, protocol: Protocol): Promise<AppResult> {
    const question = dnsQuestion(name, family);
    const to = { address: server, port: 53 };
    const options = { protocol, to, timeoutMs: this.setup.patienceMs };
    const { outcome, code, answer, localPort } = await this.#call('ask', options, question.toString('hex'));
    if (localPort) await this.setup.onClosed({ protocol, localPort, destinations: [to] });
    const output = outcome === 'ok' ? addressesIn(Buffer.from(answer, 'hex')).join('\n') : '';
    return { outcome, sha256: sha256Of(question), output, detail: code };
  }

  takeJsonl(): string {
    const { outside } = this.setup.log;
    if (this.#logTaken === 0 && !existsSync(outside)) return '';
    const file = openSync(outside, 'r');
    try {
      const { size } = fstatSync(file);
      const bytes = Buffer.alloc(Math.max(size - this.#logTaken, 0));
      readSync(file, bytes, 0, bytes.length, this.#logTaken);
      const isCut = size < this.#logTaken || (bytes.length > 0 && bytes.at(-1) !== 10);
      if (isCut) throw new TargetError('evidence', `the log of the client ${this.path} is cut`);
      this.#logTaken = size;
      return bytes.toString();
    } finally {
      closeSync(file);
    }
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#open.keys()].map((socket) => socket.close('abortive')));
  }

  async kill(): Promise<void> {
    const child = this.#running?.child;
    const lost = [...this.#open.values()];
    this.#running = undefined;
    this.#open.clear();
    await child?.stop();
    for (const socket of lost) await this.setup.onClosed(socket);
  }

  async #call<Name extends keyof ClientOperations>(
    operation: Name,
    ...args: Parameters<ClientOperations[Name]>
  ): Promise<Awaited<ReturnType<ClientOperations[Name]>>> {
    try {
      this.#running ??= this.#start();
      const { value, error } = await askOperation<never>(this.#running.channel, operation, args);
      if (error !== undefined) throw new Error(error);
      return value;
    } catch (error) {
      throw new TargetError('harness', `the client ${this.path} could not ${operation}: ${messageOf(error)}`);
    }
  }

  #start(): { child: LabProcess; channel: Channel } {
    const { node, path, userId, log } = this.setup;
    const main = fileURLToPath(new URL('main.js', import.meta.url));
    const child = node.spawn(onSharedCore([path, main, log.inside, String(userId)]), { env: { NODE_OPTIONS: '' } });
    return { child, channel: new Channel('it', child) };
  }
}
