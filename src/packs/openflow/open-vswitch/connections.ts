import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { pack } from '../network/frames.js';
import { TYPE } from './wire.js';

/** Only ever the bound on a hang. */
const PATIENCE_MS = 60_000;
const HEADER_BYTES = 8;

/** A Unix socket on which one request at a time waits for its reply. */
abstract class Connection<Reply> {
  protected readonly socket: Socket;
  protected unread = Buffer.alloc(0);
  #waiter: { resolve(reply: Reply): void; reject(error: Error): void } | undefined;
  #failure: Error | undefined;

  constructor(path: string) {
    this.socket = connect(path);
    this.socket.on('data', (data) => {
      this.unread = Buffer.concat([this.unread, data]);
      this.parse();
    });
    this.socket.on('error', (error) => this.fail(error.message));
    this.socket.on('close', () => this.fail('the connection has closed'));
  }

  protected abstract parse(): void;

  async opened(): Promise<this> {
    await once(this.socket, 'connect');
    return this;
  }

  close(): void {
    this.socket.destroy();
  }

  protected async exchange(request: Buffer | string): Promise<Reply> {
    if (this.#failure) throw this.#failure;
    const timer = setTimeout(() => this.fail('no answer'), PATIENCE_MS);
    this.socket.write(request);
    try {
      return await new Promise((resolve, reject) => {
        this.#waiter = { resolve, reject };
      });
    } finally {
      clearTimeout(timer);
    }
  }

  protected answer(reply: Reply): void {
    this.#waiter?.resolve(reply);
  }

  protected fail(message: string): void {
    this.#failure ??= new Error(`Open vSwitch: ${message}`);
    this.#waiter?.reject(this.#failure);
  }
}

/** What `ovs-appctl` does, without a process for each call. */
export class ControlConnection extends Connection<void> {
  call(method: string, ...params: string[]): Promise<void> {
    return this.exchange(JSON.stringify({ id: 0, method, params }));
  }

  protected parse(): void {
    let reply: { error?: unknown };
    try {
      reply = JSON.parse(this.unread.toString());
    } catch {
      // Nothing marks the end of a reply, so this one is not whole yet.
      return;
    }
    this.unread = Buffer.alloc(0);
    if (reply.error) this.fail(String(reply.error).trim());
    else this.answer();
  }
}

export class OpenFlowConnection extends Connection<Buffer> {
  /** The messages that the switch sent unasked. */
  readonly news: { type: number; body: Buffer }[] = [];
  #lastId = 0;

  constructor(
    path: string,
    private readonly version: number,
  ) {
    super(path);
  }

  send(type: number, body?: Buffer, id = 0): void {
    this.socket.write(message(this.version, type, id, body));
  }

  request(type: number, body?: Buffer): Promise<Buffer> {
    return this.exchange(message(this.version, type, ++this.#lastId, body));
  }

  protected parse(): void {
    while (this.unread.length >= HEADER_BYTES && this.unread.length >= this.unread.readUInt16BE(2)) {
      const [type, length, id] = [this.unread[1], this.unread.readUInt16BE(2), this.unread.readUInt32BE(4)];
      const body = this.unread.subarray(HEADER_BYTES, length);
      this.unread = this.unread.subarray(length);
      if (type === TYPE.error)
        this.fail(`OpenFlow error of type ${body.readUInt16BE(0)}, code ${body.readUInt16BE(2)}`);
      else if (type === TYPE.echoRequest) this.send(TYPE.echoReply, body, id);
      else if (type === TYPE.packetIn || type === TYPE.portStatus) this.news.push({ type, body });
      else if (type !== TYPE.hello && id === this.#lastId) this.answer(body);
    }
  }
}

const message = (version: number, type: number, id: number, body: Buffer = Buffer.alloc(0)): Buffer =>
  pack([1, version], [1, type], [2, HEADER_BYTES + body.length], [4, id], body);
