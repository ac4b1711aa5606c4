// The probe client: one application that works any number of sockets for its owner, and logs each event as JSONL.
// It takes the path of its log and the user id to become.
import { createHash } from 'node:crypto';
import { openSync, writeSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { serveOperations } from '../agent/operations.js';
import type { Endpoint } from '../udp.js';
import { type Connection, connect } from './connection.js';
import type { ClientRecord, CloseMode, OpenOptions, Outcome } from './types.js';

const REFUSALS = ['ECONNREFUSED', 'ECONNRESET', 'EPERM', 'EPIPE', 'EOF'];

const [logPath, userId] = process.argv.slice(2);
const log = openSync(logPath, 'a');
process.setgid?.(Number(userId));
process.setuid?.(Number(userId));

interface Held {
  id: number;
  options: OpenOptions;
  connection?: Connection;
  /** Why it did not open. */
  failure?: unknown;
}

const sockets = new Map<number, Held>();
let opened = 0;

const digest = (data: Buffer): Partial<ClientRecord> => ({
  sha256: createHash('sha256').update(data).digest('hex'),
  bytes: data.length,
});

function outcomeOf(error: unknown): { outcome: Outcome; code: string } {
  const { code = String(error) } = error as NodeJS.ErrnoException;
  return { outcome: code === 'ETIMEDOUT' ? 'timeout' : REFUSALS.includes(code) ? 'refused' : 'error', code };
}

async function logged(
  event: ClientRecord['event'],
  held: Held,
  known: Partial<ClientRecord>,
  work: () => Promise<Partial<ClientRecord> | undefined>,
): Promise<ClientRecord> {
  const result = await work().then((found) => ({ outcome: 'ok' as const, ...found }), outcomeOf);
  const { protocol, to, localPort } = held.options;
  const record: ClientRecord = {
    version: 1,
    time: new Date().toISOString(),
    pid: process.pid,
    event,
    socket: held.id,
    protocol,
    family: isIPv6(to.address) ? 6 : 4,
    localPort: held.connection?.localPort ?? localPort,
    ...known,
    ...result,
  };
  writeSync(log, `${JSON.stringify(record)}\n`);
  return record;
}

function using(
  event: 'send' | 'receive',
  id: number,
  known: Partial<ClientRecord>,
  work: (connection: Connection) => Promise<Partial<ClientRecord> | undefined>,
): Promise<ClientRecord> {
  const held = sockets.get(id) as Held;
  return logged(event, held, known, () => (held.connection ? work(held.connection) : Promise.reject(held.failure)));
}

const operations = {
  open(options: OpenOptions & { timeoutMs: number }): Promise<ClientRecord> {
    const held: Held = { id: ++opened, options };
    sockets.set(held.id, held);
    return logged('open', held, { remote: options.to }, async () => {
      try {
        held.connection = await connect(options, 'lines');
        return undefined;
      } catch (error) {
        held.failure = error;
        throw error;
      }
    });
  },

  send(id: number, text: string, to: Endpoint, { halfClose }: Pick<ClientRecord, 'halfClose'>): Promise<ClientRecord> {
    const data = Buffer.from(text);
    return using('send', id, { remote: to, halfClose, ...digest(data) }, async (connection) => {
      await connection.send(data, to, halfClose);
      return undefined;
    });
  },

  receive(id: number, timeoutMs: number): Promise<ClientRecord> {
    return using('receive', id, {}, async (connection) => {
      const { data, from } = await connection.receive(timeoutMs);
      return { remote: from, ...digest(data) };
    });
  },

  close(id: number, mode: CloseMode): Promise<ClientRecord> {
    const held = sockets.get(id) as Held;
    return logged('close', held, {}, async () => {
      await held.connection?.close(mode);
      held.connection = undefined;
      held.failure = { code: 'EBADF' };
      return undefined;
    });
  },

  /** Sends one DNS message on a socket of its own. Both messages are in hexadecimal. */
  async ask(options: OpenOptions & { timeoutMs: number }, question: string) {
    let connection: Connection | undefined;
    try {
      connection = await connect(options, 'lengths');
      await connection.send(Buffer.from(question, 'hex'), options.to);
      const answer = (await connection.receive(options.timeoutMs)).data.toString('hex');
      return { outcome: 'ok' as Outcome, code: '', answer, localPort: connection.localPort };
    } catch (error) {
      return { ...outcomeOf(error), answer: '', localPort: connection?.localPort };
    } finally {
      await connection?.close('abortive');
    }
  },
};

export type ClientOperations = typeof operations;

serveOperations(operations);
