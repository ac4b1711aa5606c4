// The protocol of register.ts, written again as real processes that talk over UDP on loopback and log each step.
//   node register.system.js LOG [--puts N] [--forgetful]
//   everypath validate register.ts LOG --param servers=3 --param puts=N
import { type ChildProcess, fork } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { appendFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import type { Copy, Message } from './register.js';

const SERVERS = ['s1', 's2', 's3'];
const CLIENTS = ['c1', 'c2'];
const QUORUM = 2;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    puts: { type: 'string', default: '3' },
    /** The bug: a server says that it stored a copy, and did not. */
    forgetful: { type: 'boolean', default: false },
    id: { type: 'string' },
  },
});
const [log] = positionals;

/** Gives the state to log, or nothing to leave the message for later. */
type Handler = (from: string, message: Message) => object | undefined;
type Send = (to: string, message: Message) => void;

const byAge = (left: Copy, right: Copy): number => left.clock - right.clock || left.writer.localeCompare(right.writer);

function server(id: string, send: Send): Handler {
  let copy: Copy = { clock: 0, writer: id, content: null };
  let job: { client: string; asked: Message; found: Copy[]; chosen?: Copy; acks: number } | undefined;
  const tellPeers = (message: Message): void => {
    for (const peer of SERVERS) if (peer !== id) send(peer, message);
  };
  const offer = (other: Copy): void => {
    if (byAge(other, copy) > 0) copy = other;
  };
  return (from, message) => {
    const { request } = message;
    const own = job?.asked.request === request ? job : undefined;
    switch (message.type) {
      case 'put':
      case 'get':
        if (job) return undefined;
        job = { client: from, asked: message, found: [copy], acks: 1 };
        tellPeers({ type: 'query', request });
        break;
      case 'query':
        send(from, { type: 'reply', request, copy });
        break;
      case 'reply':
        if (own && own.found.push(message.copy) === QUORUM) {
          const newest = own.found.toSorted(byAge)[QUORUM - 1];
          const { asked } = own;
          own.chosen = asked.type === 'put' ? { clock: newest.clock + 1, writer: id, content: asked.content } : newest;
          offer(own.chosen);
          tellPeers({ type: 'store', request, copy: own.chosen });
        }
        break;
      case 'store':
        if (!flags.forgetful) offer(message.copy);
        send(from, { type: 'stored', request });
        break;
      case 'stored':
        if (own?.chosen && ++own.acks === QUORUM) {
          const { content } = own.chosen;
          send(own.client, own.asked.type === 'put' ? { type: 'putOk', request } : { type: 'getOk', request, content });
          job = undefined;
        }
    }
    return { copy };
  };
}

function client(id: string, send: Send, finish: () => void): Handler {
  const puts = Number(flags.puts);
  let done = 0;
  const ask = (): void => {
    const request = `${id}.${done + 1}`;
    const to = SERVERS[(CLIENTS.indexOf(id) + done) % SERVERS.length];
    send(to, done < puts ? { type: 'put', request, content: request } : { type: 'get', request });
  };
  ask();
  return () => {
    if (++done <= puts) ask();
    else setImmediate(finish);
    return { done };
  };
}

async function runProcess(id: string): Promise<void> {
  process.on('disconnect', () => process.exit());
  const socket = createSocket('udp4').bind(0, '127.0.0.1');
  const inbox: { from: string; to: string; message: Message }[] = [];
  let drain = (): void => {};
  socket.on('message', (bytes) => {
    inbox.push(JSON.parse(String(bytes)));
    drain();
  });
  await once(socket, 'listening');
  process.send?.(socket.address().port);
  const [ports] = await once(process, 'message');

  const outbox: [string, Message][] = [];
  const send: Send = (to, message) => void outbox.push([to, message]);
  const handle = CLIENTS.includes(id) ? client(id, send, () => process.send?.('done')) : server(id, send);
  drain = () => {
    for (let at = 0; at < inbox.length; at++) {
      const state = handle(inbox[at].from, inbox[at].message);
      if (!state) continue;
      const entry = { action: `deliver(${id})`, choices: inbox.splice(at, 1), state: { actors: { [id]: state } } };
      // A step is logged before its messages leave, so the one file has every cause before its effects.
      appendFileSync(log, `${JSON.stringify(entry)}\n`);
      at = -1;
    }
    for (const [to, message] of outbox.splice(0)) {
      socket.send(JSON.stringify({ from: id, to, message }), ports[to], '127.0.0.1');
    }
  };
  drain();
}

async function runAll(): Promise<void> {
  if (log === undefined) throw new Error('usage: register.system.js LOG [--puts N] [--forgetful]');
  writeFileSync(log, '');
  const ids = [...SERVERS, ...CLIENTS];
  const children = ids.map((id) => fork(fileURLToPath(import.meta.url), [...process.argv.slice(2), '--id', id]));
  const heardFrom = async (child: ChildProcess): Promise<unknown> => (await once(child, 'message'))[0];
  const ports = await Promise.all(children.map(heardFrom));
  const finished = children.slice(SERVERS.length).map(heardFrom);
  for (const child of children) child.send(Object.fromEntries(ids.map((id, at) => [id, ports[at]])));
  await Promise.all(finished);
  for (const child of children) child.disconnect();
}

await (flags.id === undefined ? runAll() : runProcess(flags.id));
