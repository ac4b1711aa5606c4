// The probe client's sockets. Each failure is an error with a `code`; a wait that runs out has ETIMEDOUT.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { isIPv6, Socket } from 'node:net';
import { setImmediate as nextPoll } from 'node:timers/promises';
import type { Endpoint } from '../udp.js';
import type { CloseMode, OpenOptions } from './types.js';

export interface Message {
  data: Buffer;
  from: Endpoint;
}

export interface Connection {
  localPort: number;
  send(data: Buffer, to: Endpoint, halfClose?: true): Promise<void>;
  receive(timeoutMs: number): Promise<Message>;
  close(mode: CloseMode): Promise<void>;
}

/** How a TCP stream is cut into messages: at line ends, or after two bytes of length as for DNS. */
type Framing = 'lines' | 'lengths';
type Options = OpenOptions & { timeoutMs: number };

const GRACEFUL_CLOSE_MS = 2000;
const failure = (code: string): Error => Object.assign(new Error(code), { code });

function within<Value>(timeoutMs: number, work: Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(reject, timeoutMs, failure('ETIMEDOUT'));
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

class Inbox {
  /** Set once nothing more can arrive. */
  ended: Error | undefined;
  readonly #unread: (Message | Error)[] = [];
  #wake = (): void => {};

  add(item: Message | Error): void {
    this.#unread.push(item);
    this.#wake();
  }

  end(error: Error): void {
    this.ended ??= error;
    this.#wake();
  }

  async take(timeoutMs: number): Promise<Message> {
    // What the kernel already holds takes a whole turn of the event loop to be read.
    if (timeoutMs === 0) await nextPoll().then(() => nextPoll());
    if (this.#unread.length === 0 && !this.ended) {
      const arrival = new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      await within(timeoutMs, arrival);
    }
    const item = this.#unread.shift() ?? (this.ended as Error);
    if (item instanceof Error) throw item;
    return item;
  }
}

const finished = (start: (done: (error?: Error | null) => void) => void): Promise<void> =>
  new Promise((resolve, reject) => start((error) => (error ? reject(error) : resolve())));

async function connectUdp({ to, localPort = 0, connected = true }: Options): Promise<Connection> {
  const socket = createSocket(isIPv6(to.address) ? { type: 'udp6', ipv6Only: true } : { type: 'udp4' });
  const inbox = new Inbox();
  try {
    await once(socket.bind(localPort), 'listening');
    if (connected) await finished((done) => socket.connect(to.port, to.address, done));
  } catch (error) {
    socket.close();
    throw error;
  }
  socket.on('message', (data, { address, port }) => inbox.add({ data, from: { address, port } }));
  socket.on('error', (error) => inbox.add(error));
  return {
    localPort: socket.address().port,
    send: (data, { address, port }) =>
      finished((done) => (connected ? socket.send(data, done) : socket.send(data, port, address, done))),
    receive: (timeoutMs) => inbox.take(timeoutMs),
    close: () => finished((done) => socket.close(done)),
  };
}

function readMessages(socket: Socket, framing: Framing, from: Endpoint, inbox: Inbox): void {
  let unread = Buffer.alloc(0);
  const nextEnd = (): number => {
    if (framing === 'lines') return unread.indexOf('\n') + 1 || Infinity;
    return unread.length < 2 ? Infinity : 2 + unread.readUInt16BE();
  };
  socket.on('data', (chunk: Buffer) => {
    unread = Buffer.concat([unread, chunk]);
    for (let end = nextEnd(); end <= unread.length; end = nextEnd()) {
      inbox.add({ data: unread.subarray(framing === 'lines' ? 0 : 2, end), from });
      unread = unread.subarray(end);
    }
  });
}

async function connectTcp({ to, localPort, timeoutMs }: Options, framing: Framing): Promise<Connection> {
  const socket = new Socket();
  const inbox = new Inbox();
  const closed = new Promise((resolve) => socket.once('close', resolve));
  socket.on('error', (error) => inbox.end(error)).on('end', () => inbox.end(failure('EOF')));
  readMessages(socket, framing, to, inbox);
  try {
    socket.connect({ host: to.address, port: to.port, localPort, noDelay: true });
    await within(timeoutMs, once(socket, 'connect'));
  } catch (error) {
    socket.destroy();
    await closed;
    throw error;
  }
  return {
    localPort: socket.localPort as number,
    async send(data, _to, halfClose) {
      if (inbox.ended) throw inbox.ended;
      const length = framing === 'lengths' ? [Buffer.of(data.length >> 8, data.length)] : [];
      const written = finished((done) => socket.write(Buffer.concat([...length, data]), done));
      if (halfClose) socket.end();
      await within(timeoutMs, written).catch((error) => Promise.reject(inbox.ended ?? error));
    },
    receive: (timeout) => inbox.take(timeout),
    async close(mode) {
      if (mode === 'abortive' && !inbox.ended) socket.resetAndDestroy();
      else socket.end();
      await within(GRACEFUL_CLOSE_MS, closed).catch(() => socket.destroy());
      await closed;
    },
  };
}

export function connect(options: Options, framing: Framing): Promise<Connection> {
  return options.protocol === 'udp' ? connectUdp(options) : connectTcp(options, framing);
}
