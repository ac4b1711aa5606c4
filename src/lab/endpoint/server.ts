// The endpoint server. It logs each payload's SHA-256 and peer before it answers, and takes questions about that log
// on a Unix socket. It imports only Node's own modules, so that this one file can be copied to another host.
import { createHash } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { openSync, readSync, rmSync, statSync, writeSync } from 'node:fs';
import { connect, createServer, isIPv6, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Endpoint } from '../udp.js';
import type { EndpointRecord } from './types.js';

/** The server's one argument, as JSON. */
export interface EndpointSettings {
  addresses: readonly string[];
  ports: readonly number[];
  log: string;
  control: string;
  /** The loopback port of a resolver. Queries to port 53 are logged, and passed to it. */
  resolverPort?: number;
}

export type Question =
  { query: readonly string[]; waitMs?: number } | { inReplyTo: string; text: string; port?: number };
export type Answer = { records?: EndpointRecord[]; sent?: boolean; damage?: string };

type Reply = (data: Buffer, port?: number) => boolean;
type Path = Pick<EndpointRecord, 'protocol' | 'peer' | 'local'>;

const LONGEST_MESSAGE = 2 ** 21;
const settings: EndpointSettings = JSON.parse(process.argv[2]);
const log = openSync(settings.log, 'w+');
let logBytes = 0;
const arrivals = new Map<string, { position: number; length: number; reply: Reply }[]>();

function record(data: Buffer, path: Path, reply: Reply): void {
  const sha256 = createHash('sha256').update(data).digest('hex');
  const family = isIPv6(path.local.address) ? 6 : 4;
  const entry: EndpointRecord = {
    version: 1,
    time: new Date().toISOString(),
    family,
    sha256,
    bytes: data.length,
    ...path,
  };
  const length = writeSync(log, `${JSON.stringify(entry)}\n`);
  arrivals.set(sha256, [...(arrivals.get(sha256) ?? []), { position: logBytes, length, reply }]);
  logBytes += length;
}

/** A payload's own first bytes say whether to echo it, and after how long. */
function receivePayload(data: Buffer, path: Path, reply: Reply): void {
  record(data, path, reply);
  const delay = /^EP([0-9a-f]{4})/.exec(data.toString('latin1', 0, 6))?.[1];
  if (delay === '0000') reply(data);
  else if (delay) setTimeout(reply, Number.parseInt(delay, 16), data);
}

function relayDatagram(data: Buffer, reply: Reply): void {
  const socket = createSocket('udp4').on('error', () => {});
  const timer = setTimeout(() => socket.close(), 10_000);
  socket.once('message', (answer) => {
    clearTimeout(timer);
    reply(answer);
    socket.close();
  });
  socket.send(data, settings.resolverPort, '127.0.0.1');
}

/** Handles the first message in `unread`, and gives its length, or zero if it is not whole yet. */
function takeMessage(unread: Buffer, socket: Socket, path: Path): number {
  const reply: Reply = (data) => {
    if (socket.writable) socket.write(data);
    return socket.writable;
  };
  if (path.local.port === 53) {
    const end = unread.length < 2 ? Infinity : 2 + unread.readUInt16BE();
    if (end > unread.length) return 0;
    record(unread.subarray(2, end), path, reply);
    const resolver = connect(settings.resolverPort as number, '127.0.0.1').on('error', () => socket.destroy());
    resolver.on('data', (answer: Buffer) => reply(answer)).end(unread.subarray(0, end));
    return end;
  }
  if (unread.toString('latin1', 0, 5) === 'POST ') {
    const start = unread.indexOf('\r\n\r\n') + 4;
    const length = Number(/\ncontent-length: *(\d+)/i.exec(unread.toString('latin1', 0, start))?.[1] ?? 0);
    if (start < 4 || start + length > unread.length) return 0;
    const body = unread.subarray(start, start + length);
    record(body, path, reply);
    socket.write(`HTTP/1.1 200 OK\r\nContent-Length: ${length}\r\nConnection: close\r\n\r\n`);
    // The client closes. A proxy that sees this end close may drop what it has yet to pass on.
    socket.write(body);
    return start + length;
  }
  const end = unread.indexOf('\n') + 1;
  if (end > 0) receivePayload(unread.subarray(0, end), path, reply);
  return end;
}

async function listen(local: Endpoint): Promise<void> {
  const udp = createSocket(isIPv6(local.address) ? 'udp6' : 'udp4');
  udp.on('message', (data, { address, port }) => {
    const path: Path = { protocol: 'udp', peer: { address, port }, local };
    const reply: Reply = (answer, to = port) => {
      udp.send(answer, to, address, () => {});
      return true;
    };
    if (local.port !== 53) return receivePayload(data, path, reply);
    record(data, path, reply);
    relayDatagram(data, reply);
  });
  const tcp = createServer({ noDelay: true }, (socket) => {
    const path: Path = {
      protocol: 'tcp',
      peer: { address: socket.remoteAddress ?? '', port: socket.remotePort ?? 0 },
      local,
    };
    let unread = Buffer.alloc(0);
    socket.on('error', () => {});
    socket.on('data', (chunk: Buffer) => {
      unread = Buffer.concat([unread, chunk]);
      for (let taken = 1; taken > 0 && unread.length > 0; unread = unread.subarray(taken)) {
        taken = takeMessage(unread, socket, path);
      }
      if (unread.length > LONGEST_MESSAGE) socket.destroy();
    });
  });
  await Promise.all([
    once(udp.bind(local.port, local.address), 'listening'),
    once(tcp.listen(local.port, local.address), 'listening'),
  ]);
}

/** Records come from the file and not from memory, since the file is the evidence. */
function readRecords(sha256s: readonly string[]): Answer {
  try {
    if (statSync(settings.log).size !== logBytes) return { damage: 'its length is not what was written' };
    const places = [...new Set(sha256s)].flatMap((sha256) => arrivals.get(sha256) ?? []);
    const records = places.map(({ position, length }) => {
      const line = Buffer.alloc(length);
      readSync(log, line, 0, length, position);
      return JSON.parse(line.toString());
    });
    return { records };
  } catch (error) {
    return { damage: (error as Error).message };
  }
}

async function answer(question: Question): Promise<Answer> {
  if ('inReplyTo' in question) {
    return {
      sent: arrivals.get(question.inReplyTo)?.at(-1)?.reply(Buffer.from(question.text), question.port) ?? false,
    };
  }
  const deadline = Date.now() + (question.waitMs ?? 0);
  while (Date.now() < deadline && !question.query.every((sha256) => arrivals.has(sha256))) await sleep(2);
  return readRecords(question.query);
}

const ports = [...settings.ports, ...(settings.resolverPort ? [53] : [])];
await Promise.all(settings.addresses.flatMap((address) => ports.map((port) => listen({ address, port }))));
rmSync(settings.control, { force: true });
process.umask(0o077);
const control = createServer((socket) => {
  socket.on('error', () => {});
  const lines = createInterface({ input: socket }).on('error', () => {});
  lines.once('line', async (line) => socket.end(JSON.stringify(await answer(JSON.parse(line)))));
});
await once(control.listen(settings.control), 'listening');
console.log('the endpoint is ready');
