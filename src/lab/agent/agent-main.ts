// The probe agent: a process that holds a node's sockets and works them for the lab's owner.
import { createSocket, type Socket } from 'node:dgram';
import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import { setImmediate as nextPoll } from 'node:timers/promises';
import type { Datagram, Endpoint } from '../udp.js';
import { serveOperations } from './operations.js';

interface Mailbox {
  socket: Socket;
  unread: Datagram[];
  readers: { resolve(datagram: Datagram): void; reject(error: Error): void }[];
}

const mailboxes = new Map<number, Mailbox>();
let opened = 0;
let arrivals = 0;

function mailbox(id: number): Mailbox {
  const found = mailboxes.get(id);
  if (!found) throw new Error('the socket is closed');
  return found;
}

const operations = {
  async bind({ address, port }: Endpoint): Promise<{ id: number; port: number }> {
    const box: Mailbox = { socket: createSocket(isIPv6(address) ? 'udp6' : 'udp4'), unread: [], readers: [] };
    box.socket.on('message', (payload, from) => {
      arrivals++;
      const datagram = { payload: payload.toString(), from: { address: from.address, port: from.port } };
      const reader = box.readers.shift();
      if (reader) reader.resolve(datagram);
      else box.unread.push(datagram);
    });
    try {
      await once(box.socket.bind(port, address), 'listening');
    } catch (error) {
      box.socket.close();
      throw error;
    }
    mailboxes.set(++opened, box);
    return { id: opened, port: box.socket.address().port };
  },

  send(id: number, payload: string, to: Endpoint): Promise<void> {
    return new Promise((resolve, reject) => {
      mailbox(id).socket.send(payload, to.port, to.address, (error) => (error ? reject(error) : resolve()));
    });
  },

  async receive(id: number): Promise<Datagram> {
    const { unread, readers } = mailbox(id);
    return unread.shift() ?? new Promise((resolve, reject) => readers.push({ resolve, reject }));
  },

  async drain(id: number): Promise<Datagram[]> {
    // The kernel's queues are empty once a whole turn of the event loop has read nothing.
    await nextPoll();
    for (let before = -1; before !== arrivals; await nextPoll()) before = arrivals;
    return mailbox(id).unread.splice(0);
  },

  async close(id: number): Promise<void> {
    const { socket, readers } = mailbox(id);
    mailboxes.delete(id);
    for (const reader of readers) reader.reject(new Error('the socket is closed'));
    await once(socket.close(), 'close');
  },
};

export type AgentOperations = typeof operations;

serveOperations(operations);
